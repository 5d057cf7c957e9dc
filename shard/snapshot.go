package shard

import (
	"slices"
	"time"

	"sherd/structures/arena"
	"sherd/structures/record"
)

// A snapshot shows the data as it was at one instant, the cut, without forking
// and without stopping writers.
//
// Every record has a mark bit. The cut flips the value that means "saved", so all
// records become unsaved at once, and those made later are born saved. Each
// shard's records are then saved in slices; a task that may change an unsaved
// record saves it first. Every record is visited, even if the result is no longer
// wanted, so the marks agree again before the next cut.
//
// A large value takes many slices, during which it is open and must not change. A
// writer asks MustWait before it starts, and waits holding nothing. One that
// cannot know its keys in advance finishes the value itself, however long that takes.

// Sink takes one shard's part of a snapshot. Its methods are called by that
// shard's owner of the moment, so they must not block.
type Sink interface {
	// Save takes a key as it was at the cut, with the number that its database had
	// then. It must not change e. If that takes more than about 50 µs, it returns
	// rest, which is called until it reports that it is done, and may use e until then.
	Save(db int, e Entry) (rest func() (done bool))
	// Congested asks writers to wait for a later slice rather than save keys out of turn.
	Congested() bool
}

// saving is a shard's part of a snapshot that is under way.
type saving struct {
	sink Sink
	open []openValue
	// flushed holds what FLUSHDB dropped, until it is saved.
	flushed []*space
	nextDB  int
	unsaved []record.Record // room for one step
	// waiting is for the congestion to end.
	waiting []func()
}

type openValue struct {
	record  record.Record
	rest    func() bool
	deleted bool
	waiting []func()
}

// walk is the progress of a snapshot through some contents.
type walk struct {
	unfinished bool
	db         int
	cursor     uint64
}

// Cut starts a snapshot, with a sink for each shard. Then call SaveSlice for each
// shard until it is done. No other snapshot may be under way, and the task needs
// all shards. The cut follows every effect up to Sequence, and precedes all others.
func (o *Owner) Cut(sinks []Sink) {
	o.commit()
	for id, s := range o.allShards() {
		if s.saving != nil {
			panic("shard: a snapshot is already under way")
		}
		s.saving, s.savedMark = &saving{sink: sinks[id]}, !s.savedMark
		for db := range s.spaces {
			s.spaces[db].walk = walk{unfinished: s.spaces[db].table.Len() > 0, db: db}
		}
	}
}

// SaveSlice saves some of shard id, which the task needs, and reports whether all of it is saved.
func (o *Owner) SaveSlice(id int) (done bool) {
	s := o.shardOf(Hash(id) << 56)
	v := s.saving
	for start := time.Now(); !done && time.Since(start) < sliceTime; {
		done = !s.saveStep()
	}
	if done {
		s.saving = nil
	}
	if done || !v.sink.Congested() {
		for _, resume := range v.waiting {
			resume()
		}
		v.waiting = nil
	}
	return done
}

// SaveIsAwaited reports whether a writer waits for the snapshot of shard id, which is not done.
func (o *Owner) SaveIsAwaited(id int) bool {
	v := o.shardOf(Hash(id) << 56).saving
	return len(v.waiting) > 0 || slices.ContainsFunc(v.open, func(open openValue) bool { return len(open.waiting) > 0 })
}

func (s *shard) saveStep() (more bool) {
	v := s.saving
	switch {
	case len(v.open) > 0:
		if v.open[0].rest() {
			s.closeValue(0)
		}
	case len(v.flushed) > 0 && !v.flushed[0].walk.unfinished:
		s.discardTable(v.flushed[0].table)
		v.flushed = v.flushed[1:]
	case len(v.flushed) > 0:
		s.saveSome(v.flushed[0])
	default:
		for v.nextDB < len(s.spaces) && !s.spaces[v.nextDB].walk.unfinished {
			v.nextDB++
		}
		if v.nextDB == len(s.spaces) {
			return false
		}
		s.saveSome(&s.spaces[v.nextDB])
	}
	return true
}

func (s *shard) saveSome(sp *space) {
	const keysPerStep, bytesPerStep = 96, 64 << 10
	bytes := 0
	unsaved := s.saving.unsaved[:0]
	next := sp.table.Scan(sp.walk.cursor, keysPerStep, func(entry arena.Ref) {
		if r := record.Record(entry); r.Mark() != s.savedMark {
			r.HintPayload()
			unsaved = append(unsaved, r)
		}
	})
	s.saving.unsaved = unsaved
	for _, r := range unsaved {
		if bytes >= bytesPerStep {
			break
		}
		// The size of a value with blocks of its own is not cheap to tell.
		if bytes += len(r.Payload()); s.engine.behaviors[r.Kind()].Discard != nil {
			bytes += bytesPerStep / 4
		}
		s.save(sp, r)
	}
	if bytes < bytesPerStep {
		sp.walk.cursor, sp.walk.unfinished = next, next != 0
	}
}

// save starts saving r if it is unsaved, and returns its place among the open values, or -1.
func (s *shard) save(sp *space, r record.Record) int {
	v := s.saving
	if r.Mark() != s.savedMark {
		r.SetMark(s.savedMark)
		rest := v.sink.Save(sp.walk.db, Entry{shard: s, space: sp, record: r})
		if rest == nil {
			return -1
		}
		v.open = append(v.open, openValue{record: r, rest: rest})
	}
	return v.find(r)
}

// hasBacklog holds the sweep back, which could open large values much faster than they are saved. v may be nil.
func (v *saving) hasBacklog() bool {
	const maxOpenValues = 256
	return v != nil && len(v.open) > maxOpenValues
}

func (v *saving) find(r record.Record) int {
	for i := range v.open {
		if v.open[i].record == r {
			return i
		}
	}
	return -1
}

func (s *shard) closeValue(i int) {
	v := s.saving
	closed := v.open[i]
	if v.open = append(v.open[:i], v.open[i+1:]...); closed.deleted {
		s.discard(closed.record)
	}
	for _, resume := range closed.waiting {
		resume()
	}
}

// protect saves all of a record that the running task has found and may change.
// Even a reader changes a value whose parts expire.
func (o *Owner) protect(s *shard, sp *space, r record.Record) {
	if o.ReadOnly && s.partsDue(r) == 0 {
		return
	}
	if i := s.save(sp, r); i >= 0 {
		for !s.saving.open[i].rest() {
		}
		s.closeValue(i)
	}
}

// remove is detach for the engine's own deletions, which need not wait for a
// value to be saved. It returns the record to free, or zero if the snapshot keeps it.
func (e *Entry) remove() record.Record {
	if s := e.shard; s.saving != nil {
		if i := s.save(e.space, e.record); i >= 0 {
			s.saving.open[i].deleted = true
			e.detach()
			return 0
		}
	}
	return e.detach()
}

// MustWait reports whether a task that is to change key should first wait for the
// snapshot. If so, the task calls WhenSaved and ends, with no effect.
func (o *Owner) MustWait(db int, key Key) bool {
	s := o.shardOf(key.Hash)
	if s.saving == nil {
		return false
	}
	sp := &s.spaces[db]
	r := o.lookUp(sp, key)
	return r != 0 && (r.Mark() != s.savedMark && s.saving.sink.Congested() || s.save(sp, r) >= 0)
}

// HoldsSaved is Holds for a write during a snapshot, which it applies to unless MustWait does.
func (o *Owner) HoldsSaved(db int, key Key, bytes int) bool {
	s := o.engine.byID[key.Hash.shard()]
	return o.Holds(key.Hash, false, 0) && s.saving != nil && s.takes(bytes) && !o.MustWait(db, key)
}

// WhenSaved has resume called, by the owner of key's shard, when it is worth asking MustWait again.
func (o *Owner) WhenSaved(key Key, resume func()) {
	v := o.shardOf(key.Hash).saving
	for i := range v.open {
		if open := &v.open[i]; !open.deleted && string(open.record.Key()) == string(key.Name) {
			open.waiting = append(open.waiting, resume)
			return
		}
	}
	v.waiting = append(v.waiting, resume)
}
