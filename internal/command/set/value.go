package set

import (
	"encoding/binary"

	"sherd/internal/command"
	"sherd/internal/config"
	"sherd/shard"
	"sherd/structures/arena"
	"sherd/structures/decimal"
	"sherd/structures/dict"
	"sherd/structures/intset"
	"sherd/structures/listpack"
	"sherd/structures/record"
	"sherd/structures/table"
)

// Value is a set in any encoding. A missing key is an empty set. A change through
// a Value invalidates other Values and Entries of its key.
type Value struct {
	entry shard.Entry
	// kind is zero for a missing key.
	kind    record.Kind
	payload []byte
}

const (
	countBytes   = 4
	maxPackBytes = 1 << 30
)

// Of returns the set that e holds. The key must be a set or missing.
func Of(e shard.Entry) Value {
	if !e.Exists() {
		return Value{entry: e}
	}
	return Value{e, e.Kind(), e.Payload()}
}

// Entry returns the set's key, as it is after the changes made through v.
func (v *Value) Entry() shard.Entry { return v.entry }

func (v *Value) integers() intset.Set { return v.payload }
func (v *Value) pack() []byte         { return v.payload[countBytes:] }
func (v *Value) dict() *dict.Dict     { return dict.In(v.payload) }

func (v *Value) setPackLen(n int) { binary.LittleEndian.PutUint32(v.payload, uint32(n)) }

// Len returns the number of members.
func (v *Value) Len() int {
	switch v.kind {
	case command.KindIntSet:
		return v.integers().Len()
	case command.KindSetPack:
		return int(binary.LittleEndian.Uint32(v.payload))
	case command.KindSetTable:
		return v.dict().Table.Len()
	}
	return 0
}

// Contains reports whether member is in the set.
func (v *Value) Contains(member []byte) (found bool) {
	switch v.kind {
	case command.KindIntSet:
		if n, ok := decimal.Parse(member); ok {
			_, found = v.integers().Find(n)
		}
	case command.KindSetPack:
		found = listpack.Find(v.pack(), member, 1) >= 0
	case command.KindSetTable:
		found = v.dict().Table.Find(table.HashOf(member), member) != 0
	}
	return found
}

// All yields every member, each valid until the next. The set must not change meanwhile.
func (v *Value) All(yield func(member []byte) bool) { v.each(new(listpack.Buffer), yield) }

// Integers returns the members of an integer set, or nil if v has another encoding.
func (v *Value) Integers() intset.Set {
	if v.kind != command.KindIntSet {
		return nil
	}
	return v.integers()
}

// Packed returns the members of a listpack set as its elements, or nil if v has another encoding.
func (v *Value) Packed() []byte {
	if v.kind != command.KindSetPack {
		return nil
	}
	return v.pack()
}

// each is All with the caller's buffer for the text of integers. Other members stay valid.
func (v *Value) each(buffer *listpack.Buffer, yield func(member []byte) bool) {
	switch v.kind {
	case command.KindIntSet:
		for rank := range v.Len() {
			if !yield(decimal.Append(buffer[:0], v.integers().At(rank))) {
				return
			}
		}
	case command.KindSetPack:
		for pack := v.pack(); len(pack) > 0; {
			element := listpack.At(pack, 0)
			if pack = pack[len(element):]; !yield(element.Text(buffer)) {
				return
			}
		}
	case command.KindSetTable:
		v.dict().Table.All(func(entry arena.Ref) bool { return yield(dict.Key(entry)) })
	}
}

// put replaces the value with one of another kind. The key keeps its deadline.
func (v *Value) put(name []byte, kind record.Kind, size int) {
	v.kind, v.payload = kind, v.entry.Put(name, kind, size, v.entry.Deadline())
}

// Expect chooses the encoding for a set that is about to get count members, of
// which first is the first, and creates the key, whose name is name, if it is missing.
func (v *Value) Expect(name, first []byte, count int, limits *config.Config) {
	if v.kind == 0 {
		if _, ok := decimal.Parse(first); ok && count <= limits.SetMaxIntsetEntries {
			v.put(name, command.KindIntSet, intset.Size(0, 1))
			intset.Fill(v.payload, nil, 1)
		} else {
			v.put(name, command.KindSetPack, countBytes)
			v.setPackLen(0)
		}
	}
	if v.kind == command.KindIntSet && count > limits.SetMaxIntsetEntries ||
		v.kind == command.KindSetPack && count > limits.SetMaxListpackEntries {
		v.becomeTable()
	}
}

// Add adds a member, and reports whether it is new. The key must exist: see Expect.
func (v *Value) Add(member []byte, limits *config.Config) bool {
	if v.kind == command.KindIntSet {
		if n, ok := decimal.Parse(member); ok {
			return v.addInteger(n, limits)
		}
		v.leaveIntegers(member, limits)
	}
	if v.kind == command.KindSetPack {
		if listpack.Find(v.pack(), member, 1) >= 0 {
			return false
		}
		if end := len(v.payload); fitsPack(v.Len()+1, len(member), end+len(member), limits) {
			v.payload = v.entry.Resize(end + listpack.Size(member))
			listpack.Put(v.payload[end:], member)
			v.setPackLen(v.Len() + 1)
			return true
		}
		v.becomeTable()
	}
	return v.dict().Include(v.entry.Arena(), table.HashOf(member), member)
}

func fitsPack(count, longest, size int, limits *config.Config) bool {
	return count <= limits.SetMaxListpackEntries && longest <= limits.SetMaxListpackValue && size <= maxPackBytes
}

func (v *Value) addInteger(n int64, limits *config.Config) bool {
	rank, found := v.integers().Find(n)
	if found {
		return false
	}
	v.payload = v.entry.Resize(v.integers().SizeWith(n))
	if v.integers().Insert(rank, n); v.Len() > limits.SetMaxIntsetEntries {
		v.becomeTable()
	}
	return true
}

// leaveIntegers converts an integer set that is about to get another kind of member.
func (v *Value) leaveIntegers(member []byte, limits *config.Config) {
	var b Builder
	for text := range v.All {
		b.Add(text)
	}
	if !fitsPack(b.count+1, max(b.longest, len(member)), len(b.pack), limits) {
		v.becomeTable()
		return
	}
	v.reshape(command.KindSetPack, countBytes+len(b.pack))
	b.fillPack(v)
}

func (v *Value) reshape(kind record.Kind, size int) {
	v.entry.SetKind(kind)
	v.kind, v.payload = kind, v.entry.Resize(size)
}

func (v *Value) becomeTable() {
	var d dict.Dict
	for member := range v.All {
		d.Add(v.entry.Arena(), table.HashOf(member), member, 0)
	}
	v.reshape(command.KindSetTable, arena.SizeOf[dict.Dict]())
	*v.dict() = d
}

// Remove removes a member, and reports whether it was there. The caller deletes an emptied key.
func (v *Value) Remove(member []byte) bool {
	switch v.kind {
	case command.KindIntSet:
		if n, ok := decimal.Parse(member); ok {
			if rank, found := v.integers().Find(n); found {
				v.removePacked(command.Handle(rank))
				return true
			}
		}
	case command.KindSetPack:
		if offset := listpack.Find(v.pack(), member, 1); offset >= 0 {
			v.removePacked(command.Handle(offset))
			return true
		}
	case command.KindSetTable:
		h := table.HashOf(member)
		if entry := v.dict().Table.Find(h, member); entry != 0 {
			v.dict().Delete(v.entry.Arena(), h, entry)
			return true
		}
	}
	return false
}

// removePacked removes members of an intset, by ascending rank, or of a listpack, by ascending offset.
func (v *Value) removePacked(handles ...command.Handle) {
	kept, next := 0, 0
	for i, h := range handles {
		offset, length := v.span(h)
		if i == 0 {
			kept = offset
		} else {
			kept += copy(v.payload[kept:], v.payload[next:offset])
		}
		next = offset + length
	}
	if v.kind == command.KindSetPack {
		v.setPackLen(v.Len() - len(handles))
	}
	v.payload = v.entry.Resize(kept + copy(v.payload[kept:], v.payload[next:]))
}

func (v *Value) span(h command.Handle) (offset, length int) {
	if v.kind == command.KindIntSet {
		return v.integers().Span(int(h))
	}
	return countBytes + int(h), len(listpack.At(v.pack(), int(h)))
}
