package shard

import (
	"container/list"
	"slices"
)

// Waiter is a blocked command. While it waits, it belongs to whoever holds its
// Shards, so ownership decides between serving it, a timeout and a disconnect.
//
// A task that changes a waited-for key serves the waiters before it ends, so no
// other task sees the element that they take. To be able to, it first widens its
// set with Reach.
type Waiter struct {
	DB int
	// Keys are those waited for, and Feeds any other that serving may change.
	// Their names must stay valid while the waiter waits.
	Keys, Feeds []Key
	// Kinds has a bit for each kind of value that is worth trying the command on.
	Kinds uint32
	// OnRemoval has it tried after any change, even if the key no longer exists.
	OnRemoval bool
	// Relays says that it need not be tried while an earlier waiter that relays still waits for the key.
	Relays bool
	// Serve tries the command again. If that ends the wait, it calls Unwait.
	Serve func(o *Owner)

	shards Set
	places []waitPlace
}

type waitPlace struct {
	line    *waitLine
	element *list.Element
	relayer *list.Element // nil unless the waiter relays
}

// waitQueue is the waiters for one name. Routing goes by name alone, because a
// transaction may change database.
type waitQueue struct {
	key   Key
	lines []*waitLine
	reach Set // every shard that a waiter since the queue began has needed
	feeds map[string]*feed
}

// waitLine is a queue's waiters in one database, in order of arrival.
type waitLine struct {
	queue     *waitQueue
	db        int
	waiters   list.List
	relayers  list.List // those of them that relay
	kinds     uint32    // every kind that a waiter since the line began has wanted
	onRemoval int
	ready     bool // whether it is due to be served
}

type feed struct {
	key     Key
	waiters int
}

// Shards returns the shards that serving or removing w needs. It is fixed by Wait.
func (w *Waiter) Shards() Set { return w.shards }

// Waiting reports whether w is between Wait and Unwait.
func (w *Waiter) Waiting() bool { return w.places != nil }

// Wait puts w behind the waiters for each of its keys. Serving it will hold the
// shards of the running task's keys, given as shards.
func (o *Owner) Wait(w *Waiter, shards Set) {
	w.shards = shards
	for _, key := range w.Keys {
		s := o.shardOf(key.Hash)
		q := s.waiters[string(key.Name)]
		if q == nil {
			q = &waitQueue{key: Key{slices.Clone(key.Name), key.Hash}}
			s.waiters[string(key.Name)] = q
			s.observed++
		}
		line := q.line(w.DB)
		if line == nil {
			line = &waitLine{queue: q, db: w.DB}
			q.lines = append(q.lines, line)
		} else if line.waiters.Back().Value == w {
			continue // the key was named twice
		}
		place := waitPlace{line: line, element: line.waiters.PushBack(w)}
		if w.Relays {
			place.relayer = line.relayers.PushBack(w)
		}
		w.places = append(w.places, place)
		q.reach = q.reach.Union(shards)
		line.kinds |= w.Kinds
		line.count(s, w, 1)
	}
}

func (q *waitQueue) line(db int) *waitLine {
	for _, line := range q.lines {
		if line.db == db {
			return line
		}
	}
	return nil
}

// Unwait removes w from its queues.
func (o *Owner) Unwait(w *Waiter) {
	for _, place := range w.places {
		line, q := place.line, place.line.queue
		s := o.shardOf(q.key.Hash)
		if w.Relays && line.relayers.Len() > 1 && line.firstRelaying() == w {
			o.markReady(s, line.db, q.key.Name)
		}
		if line.waiters.Remove(place.element); w.Relays {
			line.relayers.Remove(place.relayer)
		}
		if line.count(s, w, -1); line.waiters.Len() == 0 {
			q.lines = slices.DeleteFunc(q.lines, func(other *waitLine) bool { return other == line })
		}
		if len(q.lines) == 0 {
			delete(s.waiters, string(q.key.Name))
			s.observed--
		}
	}
	w.places = nil
}

func (line *waitLine) count(s *shard, w *Waiter, change int) {
	if w.OnRemoval {
		s.removalLines += min(line.onRemoval+change, 1) - min(line.onRemoval, 1)
		line.onRemoval += change
	}
	q := line.queue
	for _, key := range w.Feeds {
		f := q.feeds[string(key.Name)]
		if f == nil {
			if q.feeds == nil {
				q.feeds = map[string]*feed{}
			}
			f = &feed{key: Key{slices.Clone(key.Name), key.Hash}}
			q.feeds[string(key.Name)] = f
		}
		if f.waiters += change; f.waiters == 0 {
			delete(q.feeds, string(key.Name))
		}
	}
}

// Observed is a quick test of whether Reach or MustWait could matter for the task's keys.
func (o *Owner) Observed() bool {
	for id := range o.task.ids {
		if s := o.engine.shards[id]; s.observed > 0 || s.saving != nil {
			return true
		}
	}
	return false
}

// Reach returns set with the shards needed to serve those who wait for key, and
// those who wait for what they feed, as far as the task's shards let it see. If
// that is more than the task holds, the task must claim it and ask again.
func (o *Owner) Reach(set Set, key Key) Set {
	// Past so many fed keys, all shards cost less than the search. Thousands of
	// workers may each feed a key of their own, and a push serves only one.
	const maxFeedsFollowed = 16
	var seen map[*waitQueue]bool
	followed := 0
	for pending := []Key{key}; len(pending) > 0 && set != o.engine.all; {
		key, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if !o.task.Contains(only(key.Hash.shard())) {
			continue
		}
		q := o.shardOf(key.Hash).waiters[string(key.Name)]
		if q == nil || seen[q] {
			continue
		}
		if followed += len(q.feeds); followed > maxFeedsFollowed {
			return o.engine.all
		}
		set = set.Union(q.reach)
		for _, f := range q.feeds {
			if seen == nil {
				seen = map[*waitQueue]bool{}
			}
			seen[q] = true
			pending = append(pending, f.key)
		}
	}
	return set
}

func (o *Owner) markReady(s *shard, db int, name []byte) {
	q := s.waiters[string(name)]
	if q == nil || o.engine.waitersHeld {
		return
	}
	if line := q.line(db); line != nil && !line.ready {
		line.ready = true
		o.ready = append(o.ready, line)
	}
}

// HoldWaiters hides all changes from the waiters, while the data is replaced. When that
// ends, each is tried on what there is then. The task needs all shards.
func (o *Owner) HoldWaiters(hold bool) {
	o.engine.waitersHeld = hold
	for _, s := range o.allShards() {
		for _, q := range s.waiters {
			for _, line := range q.lines {
				o.markReady(s, line.db, q.key.Name)
			}
		}
	}
}

func (o *Owner) serveReady() {
	o.ReadClock()    // the task may have been long, and what it wrote may have expired since
	o.closeEffects() // the writer and each waiter are transactions of their own, in one record
	// Serving one key can make another ready.
	for i := 0; i < len(o.ready); i++ {
		o.ready[i].ready = false
		o.serve(o.ready[i])
	}
	clear(o.ready)
	o.ready = o.ready[:0]
}

func (o *Owner) serve(line *waitLine) {
	for element := line.waiters.Front(); element != nil; {
		o.ReadOnly = true // until a waiter's command says otherwise
		w := element.Value.(*Waiter)
		element = element.Next()
		var kind uint32
		if e := o.Find(line.db, line.queue.key); e.Exists() {
			kind = 1 << e.Kind()
		}
		switch {
		case kind&line.kinds == 0 && line.onRemoval == 0:
			return
		case kind&w.Kinds == 0 && !w.OnRemoval:
		case w.Relays && line.firstRelaying() != w:
			if line.relayers.Len() == line.waiters.Len() {
				return
			}
		case o.task.Contains(w.shards):
			o.closeEffects()
			w.Serve(o)
			o.closeEffects()
		default:
			o.serveLater(line.queue.key, line.db)
			return
		}
	}
}

// serveLater covers the one change that no task foresees, a key's expiry.
func (o *Owner) serveLater(key Key, db int) {
	o.carried = append(o.carried, &Task{Shards: o.engine.all, Run: func(o *Owner) bool {
		o.markReady(o.shardOf(key.Hash), db, key.Name)
		return true
	}})
}
