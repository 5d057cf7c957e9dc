package rdb

import (
	"bytes"
	"math"
	"slices"

	streams "sherd/internal/command/stream"
	"sherd/shard"
	"sherd/structures/listpack"
	"sherd/structures/stream"
)

// streamValue is a decoded stream. The elements of its nodes are the decoder's.
type streamValue struct {
	nodes []streamNode
	stream.Counters
	groups    []groupValue
	window    stream.Window
	producers []producerValue
	tally     stream.Tally
}

type streamNode struct {
	master     stream.ID
	start, end int
}

type groupValue struct {
	name        []byte
	lastID      stream.ID
	entriesRead int64
	// uncounted says that the form is older than entriesRead.
	uncounted bool
	pending   []pendingValue // by ID
	consumers []consumerValue
	released  []int // in pending
}

type pendingValue struct {
	stream.Pending
	claimed bool
	// consumer is one more than its index, or zero for a released entry.
	consumer int
}

type consumerValue struct {
	name             []byte
	seenAt, activeAt int64
}

type producerValue struct {
	name   []byte
	tokens [][]byte
	ids    []stream.ID
}

func (d *decoder) id() stream.ID   { return stream.ID{High: d.length(), Low: d.length()} }
func (in *input) rawID() stream.ID { return stream.ID{High: in.bigEndian(8), Low: in.bigEndian(8)} }

// names is the names met so far in one list.
type names map[string]struct{}

// uniqueName reads a name, which is valid for good.
func (d *decoder) uniqueName(met names) []byte {
	name := bytes.Clone(d.text())
	if !d.skimming {
		_, repeated := met[string(name)]
		d.require(!repeated, "a stream repeats the name of a group, consumer, producer or message")
		met[string(name)] = struct{}{}
	}
	return name
}

func (d *decoder) streamValue(form byte) {
	s := &d.stream
	*s = streamValue{nodes: s.nodes[:0], window: streams.Window(d.settings)}
	for range d.counted {
		key := input{rest: d.text()}
		node := streamNode{master: key.rawID(), start: len(d.elements.pack)}
		if d.packed((*elements).readListpack); !d.skimming {
			d.require(key.spent(), "the key of a stream's node is no ID")
			node.end = len(d.elements.pack)
			s.nodes = append(s.nodes, node)
		}
	}
	length := d.natural()
	if s.LastID, s.Added = d.id(), length; form != typeStream1 {
		_, s.MaxDeletedID, s.Added = d.id(), d.id(), int64(min(d.length(), math.MaxInt64))
	}
	if d.ok() && !d.skimming {
		d.checkEntries(length)
	}
	met := names{}
	for range d.counted {
		if g := d.group(form, met); !d.skimming {
			s.groups = append(s.groups, g)
		}
	}
	if form >= typeStream4 {
		d.producers()
	}
}

func (d *decoder) checkEntries(length int64) {
	var found int64
	var last stream.ID
	for _, node := range d.stream.nodes {
		d.fail(d.walkNode(node, func(id stream.ID, _ int, _, _ run) {
			d.require(last.Less(id), "a stream's IDs are out of order")
			found, last = found+1, id
		}))
	}
	d.require(found == length && length <= d.stream.Added && !d.stream.LastID.Less(last),
		"a stream's counters disagree with its entries")
}

// nodeReader reads the integers of a node, and skips its strings.
type nodeReader struct {
	run
	broken bool
}

func (r *nodeReader) integer() int64 {
	if e := r.next(); e != nil {
		if n, ok := e.Int(); ok {
			return n
		}
	}
	r.broken = true
	return 0
}

// fields reads how many an entry has, which is at least one.
func (r *nodeReader) fields() int64 {
	n := r.integer()
	r.broken = r.broken || n < 1 || n > int64(len(r.run))
	return n
}

func (r *nodeReader) skip(count int64) run {
	from := r.run
	for ; count > 0 && !r.broken; count-- {
		r.broken = r.next() == nil
	}
	return from[:len(from)-len(r.run)]
}

// walkNode visits the live entries. An entry's names are nil if they lie between its values.
func (d *decoder) walkNode(node streamNode, visit func(id stream.ID, fields int, names, values run)) error {
	// Sharing names is meant to save room. It must not make a small node cost without limit.
	r := nodeReader{run: d.elements.pack[node.start:node.end]}
	live, deleted, masterFields := r.integer(), r.integer(), r.fields()
	masterNames, budget := r.skip(masterFields), stream.MaxSharingRatio*(node.end-node.start)
	r.broken = r.integer() != 0 || r.broken
	for !r.broken && len(r.run) > 0 {
		flags := r.integer()
		id := stream.ID{High: node.master.High + uint64(r.integer()), Low: node.master.Low + uint64(r.integer())}
		fields, names, strings, elements := masterFields, masterNames, masterFields, 3+masterFields
		if flags&entrySameFields == 0 {
			fields, names = r.fields(), nil
			strings, elements = 2*fields, 4+2*fields
		}
		values := r.skip(strings)
		if budget -= len(names); budget < 0 {
			return damage("too many entries of a stream's node share long field names")
		}
		switch {
		case r.integer() != elements || r.broken || len(names)+len(values) > math.MaxInt32:
			r.broken = true
		case flags&entryDeleted != 0:
			deleted--
		default:
			live--
			visit(id, int(fields), names, values)
		}
	}
	if r.broken || live != 0 || deleted != 0 {
		return damage("a stream's node is malformed")
	}
	return nil
}

const errPending damage = "a group's pending entries disagree with its consumers'"

func (d *decoder) group(form byte, met names) groupValue {
	g := groupValue{name: d.uniqueName(met), lastID: d.id(), entriesRead: stream.Unknown, uncounted: form == typeStream1}
	if !g.uncounted {
		if g.entriesRead = int64(d.length()); g.entriesRead < stream.Unknown {
			g.entriesRead = math.MaxInt64 // Redis counts on past it
		}
	}
	for range d.counted {
		p := stream.Pending{ID: d.rawID(), DeliveredAt: max(d.millis(), 0), Deliveries: int64(min(d.length(), math.MaxInt64))}
		if !d.skimming {
			d.require(len(g.pending) == 0 || g.pending[len(g.pending)-1].ID.Less(p.ID), "a group's pending IDs are out of order")
			g.pending = append(g.pending, pendingValue{Pending: p})
		}
	}
	consumers := names{}
	for range d.counted {
		c := consumerValue{name: d.uniqueName(consumers), seenAt: d.millis()}
		if c.activeAt = c.seenAt; form >= typeStream3 {
			c.activeAt = d.millis()
		}
		if !d.skimming {
			g.consumers = append(g.consumers, c)
		}
		d.claims(&g, len(g.consumers))
	}
	if form == typeStream5 {
		d.claims(&g, 0)
	}
	d.require(!slices.ContainsFunc(g.pending, func(p pendingValue) bool { return !p.claimed }), errPending)
	return g
}

// claims reads the pending IDs of a consumer, or if that is zero, those that were released.
func (d *decoder) claims(g *groupValue, consumer int) {
	for range d.counted {
		id := d.rawID()
		if d.skimming {
			continue
		}
		i, found := slices.BinarySearchFunc(g.pending, id, func(p pendingValue, id stream.ID) int {
			if p.ID.Less(id) {
				return -1
			} else if p.ID == id {
				return 0
			}
			return 1
		})
		if d.require(found && !g.pending[i].claimed, errPending); !d.ok() {
			return
		}
		if g.pending[i].claimed, g.pending[i].consumer = true, consumer; consumer == 0 {
			g.released = append(g.released, i)
		}
	}
}

func (d *decoder) producers() {
	const errWindow damage = "a stream's window for idempotent messages is out of range"
	s, seconds, tokens := &d.stream, d.natural(), d.natural()
	d.require(1 <= seconds && seconds <= stream.MaxWindowSeconds && 1 <= tokens && tokens <= stream.MaxWindowTokens, errWindow)
	s.window = stream.Window{Seconds: int32(seconds), Tokens: int32(tokens)}
	met := names{}
	for range d.counted {
		p, sent := producerValue{name: d.uniqueName(met)}, names{}
		for range d.counted {
			if token, id := d.uniqueName(sent), d.id(); !d.skimming {
				p.tokens, p.ids = append(p.tokens, token), append(p.ids, id)
			}
		}
		if len(p.tokens) > 0 {
			s.producers = append(s.producers, p)
		}
	}
	s.tally = stream.Tally{Remembered: d.natural(), Duplicates: d.natural()}
}

func (d *decoder) storeStream(e *shard.Entry, name []byte, deadline int64) {
	if streams.Create(e, name, d.settings); deadline != 0 {
		e.SetDeadline(deadline)
	}
	s := streams.Of(*e)
	d.storeEntries(s)
	s.Counters = d.stream.Counters
	for i := range d.stream.groups {
		d.stream.groups[i].store(s)
	}
	s.SetWindow(d.stream.window)
	for _, p := range d.stream.producers {
		for i, token := range p.tokens {
			streams.Remember(*e, p.name, token, p.ids[i])
		}
	}
	s.SetTally(d.stream.tally)
}

// storeEntries gives each node a block, so that approximate trimming stops where it would have.
func (d *decoder) storeEntries(s stream.Stream) {
	var pairs [][]byte
	text := func(e listpack.Element) []byte {
		if _, isInteger := e.Int(); isInteger {
			return e.Text((*listpack.Buffer)(d.reserve(len(listpack.Buffer{}))))
		}
		return e.Text(nil)
	}
	for _, node := range d.stream.nodes {
		limits := stream.Limits{Entries: 1}
		_ = d.walkNode(node, func(id stream.ID, fields int, names, values run) { // checkEntries has walked it
			pairs, d.room = pairs[:0], d.room[:0]
			from := &names
			if names == nil {
				from = &values
			}
			for range fields {
				pairs = append(pairs, text(from.next()), text(values.next()))
			}
			s.Append(id, pairs, limits)
			limits = stream.Limits{}
		})
	}
}

func (v *groupValue) store(s stream.Stream) {
	g := s.CreateGroup(v.name, v.lastID, v.entriesRead)
	if v.uncounted {
		g.InferEntriesRead()
	}
	consumers := make([]stream.Consumer, 1+len(v.consumers))
	for i, c := range v.consumers {
		consumers[1+i] = g.CreateConsumer(c.name, c.seenAt)
		consumers[1+i].ActiveAt = c.activeAt
	}
	for _, i := range v.released {
		g.Put(v.pending[i].Pending)
	}
	for _, p := range v.pending {
		if p.Owner = consumers[p.consumer]; p.Owner.Exists() {
			g.Put(p.Pending)
		}
	}
}
