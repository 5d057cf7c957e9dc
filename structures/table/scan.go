package table

import (
	"math/rand/v2"

	"sherd/structures/arena"
)

// groupBuckets is how many buckets' entries a walk starts loading together.
const groupBuckets = 8

// All yields every entry. The table must not change meanwhile.
func (t *Table) All(yield func(entry arena.Ref) bool) {
	for s := range t.segments {
		if !s.all(t.bits, yield) {
			return
		}
	}
}

// all yields the entries of a segment, and reports whether yield took every one. It starts
// loading those of a few buckets while it yields those of the buckets before.
func (s *segment) all(bits uint8, yield func(entry arena.Ref) bool) bool {
	var rooms [2][groupBuckets * bucketSlots]arena.Ref
	var ready []arena.Ref
	for first, count := 0, 1<<bits; first < count+groupBuckets; first += groupBuckets {
		coming := rooms[first/groupBuckets%2][:0]
		for i := first; i < min(first+groupBuckets, count); i++ {
			coming = s.bucket(i).appendEntries(coming)
		}
		arena.PrefetchAll(coming, entryPrefetchBytes)
		for _, entry := range ready {
			if !yield(entry) {
				return false
			}
		}
		ready = coming
	}
	return true
}

// Scan visits the entries whose places lie from cursor up to the cursor that it
// returns, which is zero at the end. It visits count entries on average, and all
// that remain if count is at least Len. The table must not change during a call.
func (t *Table) Scan(cursor uint32, count int, visit func(entry arena.Ref)) (next uint32) {
	if t.count == 0 {
		return 0
	}
	width := uint64(min(max(count, 1), t.count)) << placeBits / uint64(t.count)
	last := uint32(min(uint64(cursor)+width, 1<<placeBits-1))
	from, to := t.position(cursor), t.position(last)
	for {
		s := t.itemAt(from)
		end := min(to, from|s.positionMask())
		if t.scanBuckets(s, t.home(s, from), t.home(s, end), cursor, last, visit); end == to {
			return last + 1
		}
		from = end + 1
	}
}

// scanBuckets visits the entries with places from low to high in the buckets from first to last, and in those that they spilled into.
func (t *Table) scanBuckets(s *segment, first, last int, low, high uint32, visit func(arena.Ref)) {
	mask := t.bucketMask()
	for last < first+mask && s.bucket(last & mask)[spillAt] != 0 {
		last++
	}
	var room, within [groupBuckets * bucketSlots]arena.Ref
	for ; first <= last; first += groupBuckets {
		entries, kept := room[:0], 0
		for i := first; i <= min(first+groupBuckets-1, last); i++ {
			entries = s.bucket(i & mask).appendEntries(entries)
		}
		arena.PrefetchAll(entries, entryPrefetchBytes)
		for _, entry := range entries {
			// Counting takes no branch, which would be mispredicted in the buckets at either end.
			within[kept] = entry
			kept += 1 - int((uint64(high-low)-uint64(place(t.hashOf(entry), t.salt)-low))>>63)
		}
		for _, entry := range within[:kept] {
			visit(entry)
		}
	}
}

// Random returns an entry, each with the same probability, or zero if there is none.
func (t *Table) Random(random *rand.Rand) arena.Ref {
	// Drawing from all slots and trying again on an empty one is exactly fair.
	for t.count > 0 {
		if entry := t.drawnEntry(random.Uint64()); entry != 0 {
			return entry
		}
	}
	return 0
}

// RandomFrom is Random for a table that is picked from again and again. Its draws
// are SplitMix64 of a counter, which the caller keeps and which starts as zero,
// so it knows the coming ones and has their buckets and entries loaded in time.
func (t *Table) RandomFrom(counter *uint64, seeds *rand.Rand) arena.Ref {
	const drawsAhead = 6
	if *counter == 0 {
		*counter = seeds.Uint64()
	}
	for t.count > 0 {
		*counter++
		coming, _ := t.drawnSlot(splitMix(*counter + 2*drawsAhead))
		coming.Prefetch()
		t.drawnEntry(splitMix(*counter + drawsAhead)).PrefetchBytes(entryPrefetchBytes)
		if entry := t.drawnEntry(splitMix(*counter)); entry != 0 {
			return entry
		}
	}
	return 0
}

func splitMix(counter uint64) uint64 {
	x := counter * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// drawnSlot maps random bits to a bucket and a slot, or to no bucket.
func (t *Table) drawnSlot(draw uint64) (at arena.Ref, slot int) {
	position := uint32(draw) &^ (^uint32(0) >> t.depth)
	s := t.itemAt(position)
	if position&s.positionMask() != 0 {
		return 0, 0 // a later item of a segment's run
	}
	n := int(draw >> 32 * uint64(t.slots()) >> 32)
	return s.buckets.Add(n / bucketSlots * bucketBytes), n % bucketSlots
}

func (t *Table) drawnEntry(draw uint64) arena.Ref {
	if at, slot := t.drawnSlot(draw); at != 0 && arena.At[bucket](at)[slot] != 0 {
		return arena.At[bucket](at).entry(slot)
	}
	return 0
}
