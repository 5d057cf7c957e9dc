package stream

import (
	"sherd/structures/arena"
	"sherd/structures/listpack"
)

// Entry is an entry being read.
type Entry struct {
	ID ID
	// Fields is how many times NextPair may be called.
	Fields int
	names  []byte // nil if the fields lie between the values
	values []byte
}

// NextPair returns the next field and its value.
func (e *Entry) NextPair() (field, value listpack.Element) {
	if e.names != nil {
		field = listpack.At(e.names, 0)
		e.names = e.names[len(field):]
	} else {
		field = listpack.At(e.values, 0)
		e.values = e.values[len(field):]
	}
	value = listpack.At(e.values, 0)
	e.values = e.values[len(value):]
	return field, value
}

// read fills in the entry at index, and reports whether it is live.
func (v view) read(index int, e *Entry) bool {
	id, tag, at := v.decode(index)
	if e.ID = id; tag&hasOwnFields == 0 {
		e.Fields, e.names, e.values = int(v.fields), v.names(), v.data[at:]
	} else {
		fields, pairs := varintAt(v.data, at)
		e.Fields, e.names, e.values = int(fields), nil, v.data[pairs:]
	}
	return tag&isDeleted == 0
}

// Get returns the entry with that ID, if there is one.
func (s Stream) Get(id ID) (e Entry, found bool) {
	b, index, found := s.locate(id)
	return e, found && b.view().read(index, &e)
}

// Has reports whether there is an entry with that ID.
func (s Stream) Has(id ID) bool {
	_, _, found := s.locate(id)
	return found
}

// Cursor walks a range of entries. Groups may change meanwhile, but entries must not.
type Cursor struct {
	// Entry is the one that Next found.
	Entry
	stream      Stream
	block       block
	view        view
	index, step int
	low, high   ID
}

// Ascend returns a cursor over the entries from low to high, both included.
func (s Stream) Ascend(low, high ID) Cursor {
	c := Cursor{stream: s, step: 1, low: low, high: high}
	if b := s.blockUpTo(low); b == 0 {
		c.enter(s.firstBlock())
	} else if before, ok := low.Previous(); ok {
		c.seek(b, before)
	} else {
		c.enter(b)
	}
	return c
}

// After returns a cursor over the entries above id.
func (s Stream) After(id ID) Cursor {
	if !id.Less(s.LastID) {
		return Cursor{}
	}
	low, _ := id.Next()
	return s.Ascend(low, MaxID)
}

// Descend returns a cursor over the entries from high down to low, both included.
func (s Stream) Descend(low, high ID) Cursor {
	c := Cursor{stream: s, step: -1, low: low, high: high}
	if b := s.blockUpTo(high); b != 0 {
		c.seek(b, high)
		c.index--
	}
	return c
}

// seek moves to the first entry of b that is above id.
func (c *Cursor) seek(b block, id ID) {
	c.block, c.view = b, b.view()
	if b != c.stream.tail {
		// A binary search would wait for one cache line after another.
		const mostBytes = 4 << 10
		arena.Ref(b).PrefetchBytes(min(len(c.view.data), mostBytes))
	}
	c.index = c.view.rank(id)
}

func (c *Cursor) enter(b block) {
	if c.block = b; b == 0 {
		return
	}
	if c.view = b.view(); c.step > 0 {
		c.index = int(c.view.firstLive)
	} else {
		c.index = int(c.view.count) - 1
	}
}

// Next moves to the next entry, and reports whether there is one.
func (c *Cursor) Next() bool {
	for c.block != 0 {
		switch {
		case c.index < 0:
			c.enter(c.stream.blockBefore(c.block))
		case c.index >= int(c.view.count):
			c.enter(c.stream.blockAfter(c.block))
		default:
			live := c.view.read(c.index, &c.Entry)
			if c.index += c.step; c.high.Less(c.ID) || c.ID.Less(c.low) {
				c.block = 0
			} else if live {
				return true
			}
		}
	}
	return false
}

// First returns the first entry, or if there is none, one with the zero ID.
func (s Stream) First() (Entry, bool) { return firstOf(s.Ascend(ID{}, MaxID)) }

// Last returns the last entry, or if there is none, one with the zero ID.
func (s Stream) Last() (Entry, bool) { return firstOf(s.Descend(ID{}, MaxID)) }

func firstOf(c Cursor) (Entry, bool) {
	if !c.Next() {
		return Entry{}, false
	}
	return c.Entry, true
}

func (s Stream) firstID() ID {
	first, _ := s.First()
	return first.ID
}
