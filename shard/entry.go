package shard

import (
	"sherd/structures/arena"
	"sherd/structures/record"
	"sherd/structures/table"
)

// Entry is a key's place in a database, and its value if it has one. A change
// through one Entry invalidates any other Entry for the same key, and the slices
// and views that it lent out; entries for other keys stay valid.
type Entry struct {
	shard  *shard
	space  *space
	hash   table.Hash
	record record.Record
}

// Find looks a key up, and first deletes it if it has expired. It does not count as an access.
func (o *Owner) Find(db int, key Key) Entry {
	if arena.Checked && key.Hash == 0 {
		panic("shard: a key was not hashed; its command does not declare it")
	}
	s := o.shardOf(key.Hash)
	sp := &s.spaces[db]
	r := o.lookUp(sp, key)
	if r != 0 && r.HasDeadline() && o.isExpired(r) {
		return o.expire(db, key, Entry{s, sp, table.Hash(key.Hash), r})
	}
	if s.saving != nil && r != 0 {
		o.protect(s, sp, r)
	}
	return Entry{s, sp, table.Hash(key.Hash), r}
}

// lookUp tries the slot that Prefetch guessed before it searches.
func (o *Owner) lookUp(sp *space, key Key) record.Record {
	if g := &o.guesses[key.Hash.guess()]; g.space == sp && g.moves == sp.moves.Load() {
		if found := g.table.FindAt(g.slot, key.Name); found != 0 {
			return record.Record(found)
		}
	}
	return record.Record(sp.table.Find(table.Hash(key.Hash), key.Name))
}

func (o *Owner) isExpired(r record.Record) bool {
	deadline := r.Deadline()
	return deadline != 0 && o.Passed(deadline)
}

// expire reports the change first, because key's name may lie in the record.
func (o *Owner) expire(db int, key Key, e Entry) Entry {
	if o.OnlyHides() {
		e.record = 0
		return e
	}
	o.noteExpiry(e.shard, db, key)
	if r := e.remove(); r != 0 {
		e.shard.discard(r)
	}
	return e
}

func (o *Owner) noteExpiry(s *shard, db int, key Key) {
	o.noteRemoval(db, key, "expired")
	s.expired++
}

// noteRemoval reports that the engine itself is about to delete a key.
func (o *Owner) noteRemoval(db int, key Key, event Event) {
	o.ChangedBy(db, key, event, 0)
	limit := &o.shardOf(key.Hash).limit
	o.recordRemoval(db, key.Name, limit.UnlinkExpired && event == "expired" || limit.UnlinkEvicted && event == "evicted")
	o.edits-- // it is not the running command's doing
}

// Exists reports whether the key has a value. Most other methods need one.
func (e Entry) Exists() bool { return e.record != 0 }

// Same reports whether both entries are one existing key.
func (e Entry) Same(other Entry) bool { return e.record != 0 && e.record == other.record }

// Address returns where the key's record lies in the process's reservation.
func (e Entry) Address() uint64 { return uint64(e.record) }

// Arena returns the arena for the blocks of this key's value.
func (e Entry) Arena() *arena.Arena { return e.shard.arena }

// Now returns the time of the task that holds the key, as Owner.Now does.
func (e Entry) Now() int64 { return e.shard.now }

// Name returns the key's name, which lies in its record.
func (e Entry) Name() []byte { return e.record.Key() }

// Kind returns the value's type and encoding.
func (e Entry) Kind() record.Kind { return e.record.Kind() }

// SetKind changes what the payload is taken to hold.
func (e Entry) SetKind(kind record.Kind) { e.record.SetKind(kind) }

// Payload returns the value's bytes, which may be changed in place.
func (e Entry) Payload() []byte { return e.record.Payload() }

// Deadline returns the Unix millisecond after which the key is gone, or zero. A missing key has none.
func (e Entry) Deadline() int64 {
	if e.record == 0 {
		return 0
	}
	return e.record.Deadline()
}

// Bytes returns the memory that the key and its value occupy.
func (e Entry) Bytes() int {
	if bytes := e.behavior().Bytes; bytes != nil {
		return e.record.Bytes() + bytes(e.Payload())
	}
	return e.record.Bytes()
}

func (e Entry) behavior() *Behavior { return &e.shard.engine.behaviors[e.Kind()] }

// Put gives the key, whose name is name, a new value in place of any old one. It
// returns the payload, size arbitrary bytes, to be filled in. A zero deadline is none.
func (e *Entry) Put(name []byte, kind record.Kind, size int, deadline int64) []byte {
	if e.NoteRewrite(); e.record != 0 && e.behavior().Discard != nil {
		e.Delete()
	}
	if e.record != 0 {
		if payload, old, ok := e.record.Overwrite(kind, size, deadline); ok {
			if deadline != old {
				e.noteDeadline(old, deadline)
			}
			e.Touch()
			return payload
		}
	}
	if e.record == 0 {
		e.attach(record.New(e.shard.arena, name, kind, size, deadline))
		e.stampNew()
	} else {
		e.record.SetKind(kind)
		e.reshape(0, size, deadline)
		e.Touch()
	}
	return e.Payload()
}

func (e *Entry) attach(r record.Record) {
	e.record = r
	r.SetMark(e.shard.savedMark)
	e.shard.keys++
	if e.space.table.Insert(e.shard.arena, e.hash, r.Ref()) {
		e.space.moved()
	}
	if r.HasDeadline() {
		e.noteDeadline(0, r.Deadline())
	}
}

func (e *Entry) detach() record.Record {
	r := e.record
	e.shard.keys--
	if r.HasDeadline() {
		e.noteDeadline(r.Deadline(), 0)
	}
	if e.space.table.Remove(e.shard.arena, e.hash, r.Ref()) {
		e.space.moved()
	}
	e.record = 0
	return r
}

func (e *Entry) reshape(keep, size int, deadline int64) {
	old, oldDeadline := e.record, e.record.Deadline()
	if e.record = old.Reshape(e.shard.arena, keep, size, deadline); e.record != old {
		e.space.table.Replace(e.hash, old.Ref(), e.record.Ref())
	}
	if deadline != oldDeadline {
		e.noteDeadline(oldDeadline, deadline)
	}
}

func (e Entry) noteDeadline(old, deadline int64) {
	e.space.deadlineSum += deadline/1000 - old/1000
	if old == 0 {
		e.space.volatile++
		e.shard.volatile++
	} else if deadline == 0 {
		e.space.volatile--
		e.shard.volatile--
	}
	// A later deadline needs no new alarm: the old one will ring and set it.
	if deadline != 0 && (old == 0 || deadline < old) {
		e.Arm(deadline)
	}
}

// Arm has the housekeeper look at the key once deadline has passed. A command
// calls it when it gives a part of the value a deadline of its own.
func (e Entry) Arm(deadline int64) {
	e.space.table.Arm(e.hash, e.record.Ref(), table.TickFor(deadline, e.shard.now))
}

func (e Entry) armParts() {
	if due := e.shard.partsDue(e.record); due != 0 {
		e.Arm(due)
	}
}

func (s *shard) partsDue(r record.Record) int64 {
	if due := s.engine.behaviors[r.Kind()].Due; due != nil {
		return due(r.Payload(), s.now)
	}
	return 0
}

// SetDeadline sets the key's deadline, or removes it if that is zero.
func (e *Entry) SetDeadline(deadline int64) {
	size := len(e.Payload())
	e.reshape(size, size, deadline)
}

// Resize changes the payload's length and returns it. Added bytes are arbitrary.
// Growing a payload bit by bit takes linear time in all.
func (e *Entry) Resize(size int) []byte {
	e.reshape(min(size, len(e.Payload())), size, e.record.Deadline())
	return e.Payload()
}

// Splice replaces the removed bytes at offset with a gap of added arbitrary
// bytes, and returns the whole payload.
func (e *Entry) Splice(offset, removed, added int) []byte {
	payload := e.Payload()
	size := len(payload) - removed + added
	if added > removed {
		payload = e.Resize(size)
	}
	if added != removed {
		copy(payload[offset+added:size], payload[offset+removed:])
	}
	if added < removed {
		payload = e.Resize(size)
	}
	return payload
}

// Delete removes the key. A large value is freed later, in slices.
func (e *Entry) Delete() {
	e.NoteRewrite()
	e.shard.discard(e.detach())
}

// MoveTo moves the value and its deadline to another key, whose name is name, in
// any database and shard. It takes the same short time for a value of any size.
func (e *Entry) MoveTo(destination *Entry, name []byte) {
	if destination.NoteRewrite(); destination.Exists() {
		destination.Delete()
	}
	if destination.shard != e.shard {
		destination.shard.compaction.adopted = true
	}
	destination.attach(e.detach().Rename(destination.Arena(), name))
	destination.armParts()
}

// CopyTo copies the value and its deadline to another key, whose name is name.
func (e Entry) CopyTo(destination *Entry, name []byte) {
	payload := destination.Put(name, e.Kind(), len(e.Payload()), e.Deadline())
	copy(payload, e.Payload())
	if clone := e.behavior().Clone; clone != nil {
		clone(destination.Arena(), payload)
	}
	destination.armParts()
}
