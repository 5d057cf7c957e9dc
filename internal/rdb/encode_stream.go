package rdb

import (
	"encoding/binary"

	streams "sherd/internal/command/stream"
	"sherd/shard"
	"sherd/structures/stream"
)

// stockWindow is what a server with the default settings gives a stream whose type has no window.
var stockWindow = stream.Window{Seconds: 100, Tokens: 100}

func (c *encoder) streamType(e shard.Entry) byte {
	s := streams.Of(e)
	if s.PendingCount() > 0 {
		for g := range s.Groups {
			if c.spend(0); g.ReleasedCount() > 0 {
				c.needs(versionReleased)
				return typeStream5
			}
		}
	}
	if s.Tally() != (stream.Tally{}) || s.Due() != 0 || s.Window() != stockWindow || streams.Window(c.settings) != stockWindow {
		c.needs(versionProducers)
		return typeStream4
	}
	c.needs(versionStreams)
	return typeStream3
}

func (c *encoder) stream(form byte, e shard.Entry) {
	s, nodes := streams.Of(e), 0
	for range s.Runs {
		nodes++
		c.spend(0)
	}
	c.putCount(nodes)
	for run := range s.Runs {
		c.streamNode(run)
	}
	first, _ := s.First()
	c.putCount(s.Len())
	c.id(s.LastID)
	c.id(first.ID)
	c.id(s.MaxDeletedID)
	c.putLength(uint64(s.Added))
	c.putCount(s.GroupCount())
	for g := range s.Groups {
		c.group(g, form)
	}
	if form != typeStream3 {
		c.producers(s)
	}
}

func (c *encoder) id(id stream.ID) {
	c.putLength(id.High)
	c.putLength(id.Low)
}

func (c *encoder) rawID(id stream.ID) {
	c.bytes = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(c.bytes, id.High), id.Low)
	c.spend(streamIDBytes)
}

// streamNode writes a node whose master entry has the ID of its first entry, and the fields that the run shares.
func (c *encoder) streamNode(run stream.Run) {
	var room [16]stream.Head
	heads, next := run.Heads(room[:], 0)
	w, master := &c.node, heads[0].ID
	names, fields := run.Fields()
	w.start()
	w.integer(int64(run.Len()))
	w.integer(0)
	w.integer(int64(fields))
	w.elements(names, fields)
	w.integer(0)
	for ; len(heads) > 0; heads, next = run.Heads(room[:], next) {
		for heads = w.shortEntries(heads, run.Bytes(), fields, master); len(heads) > 0; {
			w.streamEntry(heads[0], run.Bytes(), fields, master)
			heads = w.shortEntries(heads[1:], run.Bytes(), fields, master)
		}
	}
	c.putLength(streamIDBytes)
	c.rawID(master)
	c.text(w.end())
	c.spend(run.Len() * elementCost)
}

func (w *listpackWriter) streamEntry(e stream.Head, block []byte, fields int, master stream.ID) {
	before, flags, elements := w.count, entrySameFields, fields
	if e.OwnFields != 0 {
		flags, elements = 0, 2*e.OwnFields
	}
	w.integer(int64(flags))
	w.integer(int64(e.ID.High - master.High))
	w.integer(int64(e.ID.Low - master.Low))
	if e.OwnFields != 0 {
		w.integer(int64(e.OwnFields))
	}
	w.elements(block[e.At:], elements)
	w.integer(int64(w.count - before))
}

// shortEntries is streamEntry for as long as the entries have the shared fields, IDs not far from the
// master's and short texts as values, and there is room. It calls nothing, and returns the heads that are left.
func (w *listpackWriter) shortEntries(heads []stream.Head, block []byte, fields int, master stream.ID) []stream.Head {
	const copiedBytes, frameBytes = 64, 24
	out, end, done := w.bytes[:cap(w.bytes)], len(w.bytes), 0
	if 3+fields >= listpackText6 {
		return heads
	}
entries:
	for lastStart := len(out) - frameBytes - fields*copiedBytes; done < len(heads) && end <= lastStart; done++ {
		e := &heads[done]
		millis, sequence := e.ID.High-master.High, e.ID.Low-master.Low
		if e.OwnFields != 0 || millis|sequence >= naturalLimit {
			break
		}
		frame := (*[frameBytes]byte)(out[end : end+frameBytes : end+frameBytes])
		word, size := naturalElement(millis)
		binary.LittleEndian.PutUint64(frame[:], entrySameFields|1<<8|word<<16)
		word, more := naturalElement(sequence)
		binary.LittleEndian.PutUint64(frame[2+size&7:], word)
		from, to := e.At, end+2+size+more
		for range fields {
			if from+copiedBytes > len(block) || block[from] >= copiedBytes-1 {
				break entries
			}
			// A short text starts with its length in both forms.
			value, element := (*[copiedBytes]byte)(block[from:from+copiedBytes:from+copiedBytes]), (*[copiedBytes]byte)(out[to:to+copiedBytes:to+copiedBytes])
			n := int(value[0])
			if *(*[16]byte)(element[:]), *(*[16]byte)(element[16:]) = [16]byte(value[:]), [16]byte(value[16:]); n >= 32 {
				*(*[16]byte)(element[32:]), *(*[16]byte)(element[48:]) = [16]byte(value[32:]), [16]byte(value[48:])
			}
			element[0], element[(1+n)%copiedBytes] = listpackText6|byte(n), byte(1+n)
			from, to = from+1+n, to+2+n
		}
		binary.LittleEndian.PutUint16(out[to:to+2:to+2], uint16(3+fields)|1<<8)
		end = to + 2
	}
	w.bytes, w.count = w.bytes[:end], w.count+done*(4+fields)
	return heads[done:]
}

func (c *encoder) group(g stream.Group, form byte) {
	c.text(g.Name())
	c.id(g.LastID())
	c.putLength(uint64(g.EntriesRead))
	c.putCount(g.PendingCount())
	for p := range g.PendingByID(stream.ID{}, stream.Consumer{}) {
		c.rawID(p.ID)
		c.putMillis(p.DeliveredAt)
		c.putLength(uint64(p.Deliveries))
	}
	c.putCount(g.ConsumerCount())
	for consumer := range g.Consumers {
		c.text(consumer.Name())
		c.putMillis(consumer.SeenAt)
		c.putMillis(consumer.ActiveAt)
		c.putCount(consumer.PendingCount())
		for p := range g.PendingByID(stream.ID{}, consumer) {
			c.rawID(p.ID)
		}
	}
	if form != typeStream5 {
		return
	}
	c.putCount(g.ReleasedCount())
	for p := range g.PendingByAge {
		if p.Owner.Exists() {
			break
		}
		c.rawID(p.ID)
	}
}

func (c *encoder) producers(s stream.Stream) {
	producers, _ := s.Tracked()
	c.putCount(int(s.Window().Seconds))
	c.putCount(int(s.Window().Tokens))
	c.putCount(producers)
	for p := range s.Producers {
		c.text(p.Name())
		c.putCount(p.Len())
		for token, id := range p.Tokens {
			c.text(token)
			c.id(id)
		}
	}
	c.putLength(uint64(s.Tally().Remembered))
	c.putLength(uint64(s.Tally().Duplicates))
}
