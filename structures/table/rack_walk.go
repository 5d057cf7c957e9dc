package table

import "sherd/structures/arena"

// walk calls step for the tables that have entries, from cursor on, until a step leaves
// its table unfinished or so many buckets are passed. It returns the next cursor, or zero.
func (w *row) walk(cursor uint64, buckets int, step func(t *Table, cursor uint32) (next uint32)) uint64 {
	for i := w.occupiedFrom(int(cursor >> placeBits)); i < len(w.tables); i = w.occupiedFrom(i + 1) {
		if cursor = max(cursor, uint64(i)<<placeBits); buckets <= 0 {
			return cursor
		}
		buckets -= 1 << w.tables[i].bits
		if next := step(&w.tables[i], uint32(cursor)); next != 0 {
			return uint64(i)<<placeBits | uint64(next)
		}
	}
	return 0
}

// All is Table.All.
func (r *Rack) All(yield func(entry arena.Ref) bool) {
	w := r.row
	if w == nil {
		r.whole.All(yield)
		return
	}
	var room [bucketSlots]arena.Ref
	for i := w.occupiedFrom(0); i < len(w.tables); i = w.occupiedFrom(i + 1) {
		if t := &w.tables[i]; t.depth == 0 && t.bits == 0 { // one bucket gains nothing from loading ahead
			for _, entry := range t.root.bucket(0).appendEntries(room[:0]) {
				if !yield(entry) {
					return
				}
			}
			continue
		}
		for entry := range w.tables[i].All {
			if !yield(entry) {
				return
			}
		}
	}
}

// Scan is Table.Scan.
func (r *Rack) Scan(cursor uint64, count int, visit func(entry arena.Ref)) (next uint64) {
	w := r.row
	if w == nil {
		return uint64(r.whole.Scan(uint32(cursor), count, visit))
	}
	count = max(count, 1)
	for i := w.occupiedFrom(int(cursor >> placeBits)); i < len(w.tables); i = w.occupiedFrom(i + 1) {
		if cursor = max(cursor, uint64(i)<<placeBits); count <= 0 {
			return cursor
		}
		t := &w.tables[i]
		if uint32(cursor) == 0 && t.count <= count { // which spares hashing every key
			count -= t.count
			for entry := range t.All {
				visit(entry)
			}
		} else if place := t.Scan(uint32(cursor), count, func(entry arena.Ref) { count--; visit(entry) }); place != 0 {
			return uint64(i)<<placeBits | uint64(place)
		}
	}
	return 0
}

// Rewrite is Table.Rewrite.
func (r *Rack) Rewrite(cursor uint64, move func(entry arena.Ref) arena.Ref) (next uint64) {
	if r.row == nil {
		return uint64(r.whole.Rewrite(uint32(cursor), move))
	}
	return r.row.walk(cursor, rewriteBuckets, func(t *Table, cursor uint32) uint32 { return t.Rewrite(cursor, move) })
}

// Compact is Table.Compact.
func (r *Rack) Compact(a *arena.Arena, cursor uint64) (next uint64) {
	if r.row == nil {
		return uint64(r.whole.Compact(a, uint32(cursor)))
	}
	return r.row.walk(cursor, segmentBuckets, func(t *Table, cursor uint32) uint32 { return t.Compact(a, cursor) })
}

// Discard is Table.Discard.
func (r *Rack) Discard(a *arena.Arena, release func(entry arena.Ref)) (done bool) {
	w := r.row
	if w == nil {
		return r.whole.Discard(a, release)
	}
	if w.count >= 0 {
		w.count, w.turn = -1, 0
	}
	next := w.walk(uint64(w.turn)<<placeBits, segmentBuckets/2, func(t *Table, _ uint32) uint32 {
		if t.Discard(a, release) {
			return 0
		}
		return 1
	})
	w.turn = uint32(next >> placeBits)
	return next == 0
}

// Sweep is Table.Sweep. In a row it handles about a segment's worth of one shelf.
func (r *Rack) Sweep(cursor uint64, now int64, inspect func(entry arena.Ref) Tick) (next uint64) {
	w := r.row
	if w == nil {
		return uint64(r.whole.Sweep(uint32(cursor), now, inspect))
	}
	at := int(cursor>>placeBits) / shelfTables
	for at < len(w.shelves) && !w.shelves[at].alarm.due(now) {
		at++
	}
	if at == len(w.shelves) {
		return 0
	}
	first, end := at*shelfTables, min((at+1)*shelfTables, len(w.tables))
	for i, buckets := max(int(cursor>>placeBits), first), 0; i < end; i++ {
		t := &w.tables[i]
		if cursor = max(cursor, uint64(i)<<placeBits); buckets >= segmentBuckets/2 {
			return cursor
		}
		if t.depth == 0 && !t.root.alarm.due(now) {
			continue
		}
		buckets += 1 << t.bits
		if place := t.Sweep(uint32(cursor), now, inspect); place != 0 {
			return uint64(i)<<placeBits | uint64(place)
		}
	}
	var alarm Tick
	for i := first; i < end; i++ {
		alarm = sooner(alarm, w.tables[i].firstAlarm(now), now)
	}
	w.shelves[at].alarm = alarm
	return uint64(end%len(w.tables)) << placeBits
}
