package stream

import (
	"sherd/structures/arena"
	"sherd/structures/ordered"
)

// ID names an entry. High is its time in milliseconds, and Low its sequence number.
type ID = ordered.Key

// MaxID is the greatest ID.
var MaxID = ordered.MaxKey

// Counters is what a stream remembers of its past. Its user may set them, as long as
// LastID is not below an entry's ID.
type Counters struct {
	// LastID is the last that was added, and MaxDeletedID the greatest that was deleted
	// other than by trimming.
	LastID, MaxDeletedID ID
	// Added counts all the entries that were ever added.
	Added int64
}

type header struct {
	Counters
	length int
	bytes  int
	// sealed has every block but the tail, under its first ID.
	sealed    ordered.Tree[block]
	tail      block
	groups    arena.Ref // a groupSet, from the first group on
	producers arena.Ref // a producerSet, from the first producer on
	window    Window
}

// HeaderBytes is the size of a stream's header.
var HeaderBytes = arena.SizeOf[header]()

// Stream is a handle on a stream.
type Stream struct {
	*header
	arena *arena.Arena
}

// New makes the HeaderBytes of storage an empty stream.
func New(a *arena.Arena, storage []byte, window Window) Stream {
	s := Open(a, storage)
	*s.header = header{window: window}
	return s
}

// Open returns the stream whose header is in storage. The arena may be nil for reading.
func Open(a *arena.Arena, storage []byte) Stream { return Stream{arena.View[header](storage), a} }

// Exists is false of the zero Stream, which has no other use.
func (s Stream) Exists() bool { return s.header != nil }

// Len returns the number of entries.
func (s Stream) Len() int { return s.length }

// Bytes returns the memory of everything but the header.
func (s Stream) Bytes() int { return s.bytes }

// mark and settle enclose whatever allocates or frees, and keep bytes exact. They may nest.
func (s Stream) mark() int       { return s.bytes - s.arena.Used() }
func (s Stream) settle(mark int) { s.bytes = mark + s.arena.Used() }

// Blocks returns the number of blocks of entries.
func (s Stream) Blocks() int {
	if s.tail == 0 {
		return 0
	}
	return s.sealed.Len() + 1
}

// Limits says when a block is full, in the terms of Redis's nodes. Zero is no limit.
type Limits struct{ Entries, Bytes int }

// MaxEntryBytes is the most that an entry's fields and values may add up to.
const MaxEntryBytes = 1 << 30

// Append adds an entry, whose id is above LastID. Pairs is
// its fields and values in turn.
func (s Stream) Append(id ID, pairs [][]byte, limits Limits) {
	mark := s.mark()
	s.forgetFrom(id)
	if s.tail == 0 {
		s.tail = newBlock(s.arena, id, pairs, 0)
	} else if s.tail.isFull(pairs, limits) {
		// The next block will probably be as large as this one.
		size := s.tail.usedBytes()
		sealed, _ := s.sealed.Put(s.arena, s.tail.header().base)
		*sealed = s.tail.resize(s.arena, size)
		s.tail = newBlock(s.arena, id, pairs, min(size, arena.MaxSmallBytes))
	}
	s.tail = s.tail.append(s.arena, id, pairs)
	s.LastID = id
	s.length++
	s.Added = oneMore(s.Added)
	s.settle(mark)
}

// forgetFrom drops the deleted entries from id on, which exist only if LastID was set back.
func (s Stream) forgetFrom(id ID) {
	for s.tail != 0 && !s.tail.header().base.Less(id) {
		s.dropBlock(s.tail)
	}
	if s.tail == 0 {
		return
	}
	for v := s.tail.view(); !v.lastID().Less(id); {
		v.count--
		v.end, v.firstLive = uint32(v.offset(int(v.count))), min(v.firstLive, v.count)
	}
}

// Delete removes an entry, and reports whether there was one.
func (s Stream) Delete(id ID) bool {
	b, index, found := s.locate(id)
	if !found {
		return false
	}
	b.markDeleted(index)
	if s.length--; b.header().live == 0 {
		s.dropBlock(b)
	}
	if s.MaxDeletedID.Less(id) {
		s.MaxDeletedID = id
	}
	return true
}

func (s Stream) dropBlock(b block) {
	defer s.settle(s.mark())
	s.length -= int(b.header().live)
	if b != s.tail {
		s.sealed.Remove(s.arena, b.header().base)
	} else if last := s.sealed.Last(); last != nil {
		s.tail, _ = s.sealed.Remove(s.arena, last.Key)
	} else {
		s.tail = 0
	}
	s.arena.Free(arena.Ref(b))
}

// blockUpTo returns the last block that starts at or before id, or zero.
func (s Stream) blockUpTo(id ID) block {
	if s.tail == 0 || !id.Less(s.tail.header().base) {
		return s.tail
	}
	if item := s.sealed.Floor(id); item != nil {
		return item.Value
	}
	return 0
}

func (s Stream) firstBlock() block { return s.orTail(s.sealed.First()) }

func (s Stream) blockAfter(b block) block {
	if b == s.tail {
		return 0
	}
	return s.orTail(s.sealed.After(b.header().base))
}

func (s Stream) blockBefore(b block) block {
	if id, ok := b.header().base.Previous(); ok {
		return s.blockUpTo(id)
	}
	return 0
}

func (s Stream) orTail(item *ordered.Item[block]) block {
	if item == nil {
		return s.tail
	}
	return item.Value
}

func (s Stream) locate(id ID) (b block, index int, found bool) {
	if b = s.blockUpTo(id); b == 0 {
		return 0, 0, false
	}
	v := b.view()
	index = v.rank(id) - 1
	at, flags, _ := v.decode(index)
	return b, index, at == id && flags&isDeleted == 0
}
