package table

import (
	"math/bits"
	"math/rand/v2"

	"sherd/structures/arena"
)

// Rack is a keyspace's table, or in cluster mode its row of tables, one for each
// slot. A row makes a slot's keys as cheap to count and to list as a table's. Its
// methods are those of a Table, with cursors that are a table's number in the high
// half and that table's cursor in the low half.
//
// Unlike a Table it holds a Go pointer, and must not live in an arena.
type Rack struct {
	whole Table // only its key offset is used if there is a row
	row   *row
	draws uint64 // the counter of whole.RandomFrom
}

// row has the tables of slots that lie a fixed stride apart.
type row struct {
	tables []Table
	// reciprocal divides a slot by the stride.
	reciprocal uint64
	keyOffset  uint8

	_       [bucketBytes]byte // keeps what is written apart from what other cores read for hints
	count   int
	shelves []shelf
	// turn is how far sampling, or else Discard, has come.
	turn uint32
}

// shelf sums up a run of tables, so that no walk need look at each of thousands.
type shelf struct {
	count    int
	occupied uint64 // a bit for each table that has entries
	alarm    Tick   // a lower bound
}

const shelfTables = 64

// NewRack returns an empty rack with one table.
func NewRack(keyOffset uint8) Rack { return Rack{whole: New(keyOffset)} }

// NewSlottedRack returns an empty rack for every stride-th slot from first on, out
// of so many. The hashes that it is given come from InSlot.
func NewSlottedRack(keyOffset uint8, first, stride, slots int) Rack {
	tables := (slots - first + stride - 1) / stride
	return Rack{row: &row{tables: make([]Table, tables), shelves: make([]shelf, (tables+shelfTables-1)/shelfTables),
		reciprocal: 1<<32/uint64(stride) + 1, keyOffset: keyOffset}}
}

func (w *row) index(slot int) int { return int(uint64(slot) * w.reciprocal >> 32) }

// Of returns the table for h. It may be read, but changed only through the rack.
// Like a Table's guesses, Of may be called by others than the owner.
//
//go:norace
func (r *Rack) Of(h Hash) *Table {
	if w := r.row; w != nil {
		return &w.tables[uint64(h.Slot())*w.reciprocal>>32]
	}
	return &r.whole
}

// Len returns the number of entries.
func (r *Rack) Len() int {
	if r.row != nil {
		return r.row.count
	}
	return r.whole.count
}

// Find is Table.Find.
func (r *Rack) Find(h Hash, key []byte) arena.Ref { return r.Of(h).Find(h, key) }

// GuessBucket is Table.GuessBucket.
func (r *Rack) GuessBucket(h Hash) arena.Ref { return r.Of(h).GuessBucket(h) }

// Replace is Table.Replace.
func (r *Rack) Replace(h Hash, old, moved arena.Ref) { r.Of(h).Replace(h, old, moved) }

// Insert is Table.Insert.
func (r *Rack) Insert(a *arena.Arena, h Hash, entry arena.Ref) (moved bool) {
	t := &r.whole
	if r.row != nil {
		if t = r.row.counted(h, 1); t.count == 0 {
			*t = Table{keyOffset: r.row.keyOffset, slot: uint16(h.Slot() + 1)}
		}
	}
	return t.Insert(a, h, entry)
}

// Remove is Table.Remove.
func (r *Rack) Remove(a *arena.Arena, h Hash, entry arena.Ref) (moved bool) {
	t := &r.whole
	if r.row != nil {
		t = r.row.counted(h, -1)
	}
	return t.Remove(a, h, entry)
}

// counted returns the table for h, which is about to gain so many entries.
func (w *row) counted(h Hash, change int) *Table {
	i := w.index(h.Slot())
	t, s := &w.tables[i], &w.shelves[i/shelfTables]
	if w.count, s.count = w.count+change, s.count+change; t.count == 0 || t.count+change == 0 {
		s.occupied ^= 1 << (i % shelfTables)
	}
	return t
}

// Arm is Table.Arm.
func (r *Rack) Arm(h Hash, entry arena.Ref, alarm Tick) {
	if w := r.row; w != nil {
		s := &w.shelves[w.index(h.Slot())/shelfTables]
		s.alarm = earlier(s.alarm, alarm)
	}
	r.Of(h).Arm(h, entry, alarm)
}

// NextAlarm is Table.NextAlarm.
func (r *Rack) NextAlarm(now int64) int64 {
	if r.row == nil {
		return r.whole.NextAlarm(now)
	}
	var first Tick
	for _, s := range r.row.shelves {
		if s.count > 0 {
			first = sooner(first, s.alarm, now)
		}
	}
	return first.millis(now)
}

// occupiedFrom returns the first table from i on that has entries, or the number of tables.
func (w *row) occupiedFrom(i int) int {
	for ; i < len(w.tables); i = i | (shelfTables - 1) + 1 {
		if rest := w.shelves[i/shelfTables].occupied >> (i % shelfTables); rest != 0 {
			return i + bits.TrailingZeros64(rest)
		}
	}
	return len(w.tables)
}

// Random is Table.Random.
func (r *Rack) Random(random *rand.Rand) arena.Ref {
	if r.row == nil || r.row.count == 0 {
		return r.whole.RandomFrom(&r.draws, random)
	}
	i, _ := r.row.ranked(random.IntN(r.row.count), false)
	return r.row.tables[i].Random(random)
}

// weight is the shelf's count, or with armed, zero if it has no alarm.
func (s *shelf) weight(armed bool) int {
	if armed && s.alarm == 0 {
		return 0
	}
	return s.count
}

// ranked returns the table of the entry that has so many before it, by weight, and how many of them are in that table.
func (w *row) ranked(rank int, armed bool) (i, within int) {
	for ; rank >= w.shelves[i].weight(armed); i++ {
		rank -= w.shelves[i].weight(armed)
	}
	for i *= shelfTables; rank >= w.tables[i].count; i++ {
		rank -= w.tables[i].count
	}
	return i, rank
}

// Sample is Table.Sample. A row's entries are thought of as one line, of which it takes a
// stretch, and from each table the share that the stretch covers. So an entry's odds
// do not depend on the size of its slot.
func (r *Rack) Sample(entries []arena.Ref, hand *uint32, count int, armed bool) []arena.Ref {
	const entriesPerBucket, goldenStride, unarmedDiscount = 7, 0x9e3779b9, 16
	w, total := r.row, 0
	if w == nil {
		return r.whole.Sample(entries, hand, count, armed)
	}
	for i := range w.shelves {
		total += w.shelves[i].weight(armed)
	}
	if total == 0 {
		return entries
	}
	w.turn += goldenStride
	first, before := w.ranked(int(uint64(w.turn>>8)*uint64(total)>>24), armed)
	for i, left := first, min(count, MaxSampleBuckets)*entriesPerBucket; left > 0; before = 0 {
		t := &w.tables[i]
		covered := min(t.count-before, left)
		if armed && t.depth == 0 && t.root.alarm == 0 {
			left -= covered/unarmedDiscount + 1
		} else if left -= covered; t.depth == 0 {
			entries = t.Sample(entries, hand, (covered<<t.bits+int(w.turn>>4)%t.count)/t.count, armed)
		} else {
			entries = t.Sample(entries, hand, covered/entriesPerBucket+1, armed)
		}
		if i = w.occupiedFrom(i + 1); i == len(w.tables) {
			i = w.occupiedFrom(0)
		}
		if i == first {
			break
		}
	}
	return entries
}
