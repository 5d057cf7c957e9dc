package table

import (
	"math/rand/v2"

	"sherd/structures/arena"
)

const (
	sparseDivisor = 6 // a segment this many times larger than its entries may shrink
	maxStale      = 255
)

// fullPercent is the load at which a segment splits, by depth. A shallow segment
// covers enough of the skew for one end to be much fuller than its average.
var fullPercent = [...]int{85, 68, 76, 81, 85}

func (t *Table) slots() int { return bucketSlots << (t.bits & 31) }

func (t *Table) full(s *segment) bool { return t.wouldBeFull(s, int(s.count)) }

func (t *Table) wouldBeFull(s *segment, count int) bool {
	return count*100 >= t.slots()*fullPercent[min(int(s.depth), len(fullPercent)-1)]
}

func (t *Table) needsRoom(s *segment) bool {
	return t.full(s) || int(s.stale) >= min(maxStale, t.slots()/4)
}

// Reserve sizes an empty table for count entries, up to one segment, which spares it the
// doublings on the way. An Insert must follow.
func (t *Table) Reserve(a *arena.Arena, count int) {
	if t.root.buckets != 0 {
		return
	}
	for t.bits < segmentBits && count*100 > t.slots()*fullPercent[0] {
		t.bits++
	}
	t.root.buckets, t.salt = a.AllocZeroed(bucketBytes<<t.bits), rand.Uint32()
}

// makeRoom grows the segment at position, or rebuilds it to clear stale spill bits.
func (t *Table) makeRoom(a *arena.Arena, position uint32) {
	if old := *t.segmentAt(position); t.full(&old) {
		t.grow(a, position)
	} else {
		t.install(a, position, old.depth)
		t.rehash(a, old, t.bits)
	}
}

// grow doubles the segment at position, or splits it if it has the full size.
func (t *Table) grow(a *arena.Arena, position uint32) {
	old, oldBits := *t.segmentAt(position), t.bits
	if t.bits < segmentBits {
		t.bits++
		t.install(a, position, 0)
	} else {
		if old.depth == t.depth {
			t.resizeDirectory(a, t.depth+1)
		}
		half := old.positionMask()>>1 + 1
		t.install(a, position&^half, old.depth+1)
		t.install(a, position|half, old.depth+1)
		if old.depth+1 == t.depth {
			t.deepest += 2
		}
	}
	t.rehash(a, old, oldBits)
}

// shrink merges the sparse segment at position with its sibling for as long as
// both are sparse, and halves a lone segment.
func (t *Table) shrink(a *arena.Arena, position uint32) {
	for t.depth > 0 {
		low := *t.segmentAt(position)
		high := *t.segmentAt(position ^ (low.positionMask() + 1))
		if high.depth != low.depth || int(low.count+high.count) > 2*t.slots()/sparseDivisor {
			return
		}
		if low.depth == t.depth {
			t.deepest -= 2
		}
		if t.deepest == 0 {
			t.resizeDirectory(a, t.depth-1)
		}
		t.install(a, position, low.depth-1)
		t.rehash(a, low, segmentBits)
		t.rehash(a, high, segmentBits)
		if t.deepest == 0 {
			t.countDeepest()
		}
	}
	if t.count == 0 {
		a.Free(t.root.buckets)
		*t = New(t.keyOffset)
	} else if t.bits > 0 && t.count <= t.slots()/sparseDivisor {
		old := t.root
		t.bits--
		t.install(a, 0, 0)
		t.rehash(a, old, t.bits+1)
	}
}

// install puts an empty segment of the given depth at position.
func (t *Table) install(a *arena.Arena, position uint32, depth uint8) {
	fresh := segment{buckets: a.AllocZeroed(bucketBytes << t.bits), depth: depth}
	if t.depth == 0 {
		t.root = fresh
		return
	}
	run := t.run(position, &fresh)
	for i := range run {
		run[i] = fresh
	}
}

// run returns the items of the directory that belong to s, which covers position.
func (t *Table) run(position uint32, s *segment) []segment {
	first := int(position &^ s.positionMask() >> (placeBits - t.depth))
	return t.directory()[first:][:1<<(t.depth-s.depth)]
}

// resizeDirectory doubles or halves the directory. Halving drops the odd items,
// so the caller must replace any segment that is then too deep.
func (t *Table) resizeDirectory(a *arena.Arena, depth uint8) {
	old := t.root.buckets
	var directory arena.Ref
	if depth > 0 {
		directory = a.Alloc(segmentBytes << depth)
	}
	if t.depth > 0 {
		if depth > 0 {
			from, to := t.directory(), arena.Slice[segment](directory, 1<<depth)
			for i := range to {
				to[i] = from[i<<t.depth>>depth]
			}
		}
		a.Free(old)
	}
	t.root, t.depth, t.deepest = segment{buckets: directory}, depth, 0
}

func (t *Table) countDeepest() {
	for s := range t.segments {
		if s.depth == t.depth && t.depth > 0 {
			t.deepest++
		}
	}
}

// lookahead is how many buckets ahead of a walk the entries are prefetched.
const lookahead = 4

// walk yields the buckets of a segment, with their entries on the way into the cache.
func (s *segment) walk(bits uint8) func(yield func(*bucket) bool) {
	return func(yield func(*bucket) bool) {
		n := 1 << bits
		for i := -lookahead; i < n; i++ {
			if i+lookahead < n {
				s.bucket(i + lookahead).prefetchEntries()
			}
			if i >= 0 && !yield(s.bucket(i)) {
				return
			}
		}
	}
}

// rehash moves the entries of a segment that was replaced into the table, and frees it.
func (t *Table) rehash(a *arena.Arena, old segment, bits uint8) {
	for from := range old.walk(bits) {
		for m := from.occupied(); m != 0; m = m.rest() {
			entry := from.entry(m.first())
			h := t.hashOf(entry)
			position := t.position(place(h, t.salt))
			s := t.segmentAt(position)
			s.arm(t.put(s, position, h, entry), from.alarm())
		}
	}
	a.Free(old.buckets)
}

// Discard takes the table apart one segment at a time, passing each entry to
// release, and reports whether it has finished. Between the first call and the
// last, no other method may be used.
func (t *Table) Discard(a *arena.Arena, release func(entry arena.Ref)) (done bool) {
	if t.root.buckets == 0 {
		return true
	}
	if t.count >= 0 {
		t.count, t.deepest = -1, 0
	}
	s := t.itemAt(t.deepest)
	s.all(t.bits, func(entry arena.Ref) bool {
		release(entry)
		return true
	})
	a.Free(s.buckets)
	if t.deepest += s.positionMask() + 1; t.deepest != 0 {
		return false
	}
	if t.depth > 0 {
		a.Free(t.root.buckets)
	}
	*t = New(t.keyOffset)
	return true
}

// Clone returns a table of the same shape and alarms, whose entries are made by cloneEntry.
func (t *Table) Clone(a *arena.Arena, cloneEntry func(arena.Ref) arena.Ref) Table {
	clone := *t
	if t.depth > 0 {
		clone.root.buckets = a.Clone(t.root.buckets)
	}
	position := uint32(0)
	for s := range t.segments {
		clone.install(a, position, s.depth)
		to := clone.itemAt(position)
		to.alarm, to.count, to.stale = s.alarm, s.count, s.stale
		copy(to.buckets.Bytes(bucketBytes<<t.bits), s.buckets.Bytes(bucketBytes<<t.bits))
		for b := range to.walk(t.bits) {
			for m := b.occupied(); m != 0; m = m.rest() {
				b.setEntry(m.first(), cloneEntry(b.entry(m.first())))
			}
		}
		position += s.positionMask() + 1
	}
	return clone
}
