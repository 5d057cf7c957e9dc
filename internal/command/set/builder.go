package set

import (
	"slices"

	"sherd/internal/command"
	"sherd/internal/config"
	"sherd/shard"
	"sherd/structures/arena"
	"sherd/structures/decimal"
	"sherd/structures/dict"
	"sherd/structures/listpack"
	"sherd/structures/record"
	"sherd/structures/table"
)

// Builder collects copies of distinct members on the Go heap, and makes a set of
// them in linear time. The zero Builder is empty.
type Builder struct {
	pack           []byte
	count, longest int
	// integers counts the members that came before the first that is no integer.
	integers int
}

// Add adds a member that differs from all before it.
func (b *Builder) Add(member []byte) {
	element := b.extend(listpack.Size(member))
	listpack.Put(element, member)
	b.note(element, len(member))
}

func (b *Builder) addInteger(n int64) {
	element := b.extend(listpack.IntSize(n))
	listpack.PutInt(element, n)
	b.note(element, decimal.TextBytes(n))
}

func (b *Builder) extend(size int) []byte {
	end := len(b.pack)
	if cap(b.pack)-end < size {
		b.pack = slices.Grow(b.pack, max(size, end))
	}
	b.pack = b.pack[:end+size]
	return b.pack[end:]
}

// StorePacked gives e, whose name is name, a listpack of so many distinct members in their smallest
// encoding, in place of any old value. There must be at least one. A zero deadline is none.
func StorePacked(e *shard.Entry, name []byte, deadline int64, pack []byte, count int, limits *config.Config) {
	b := Builder{pack: pack}
	if count > max(limits.SetMaxIntsetEntries, limits.SetMaxListpackEntries) {
		b.count, pack = count, nil // it is a table, whatever its members are
	}
	for len(pack) > 0 {
		element := listpack.At(pack, 0)
		if n, ok := element.Int(); ok {
			b.note(element, decimal.TextBytes(n))
		} else {
			b.note(element, len(element.Text(nil)))
		}
		pack = pack[len(element):]
	}
	b.Store(e, name, deadline, limits)
}

func (b *Builder) note(element listpack.Element, textBytes int) {
	if b.integers == b.count {
		if _, ok := element.Int(); ok {
			b.integers++
		}
	}
	b.count, b.longest = b.count+1, max(b.longest, textBytes)
}

// Store gives e, whose name is name, the members in their smallest encoding, in
// place of any old value. There must be at least one. A zero deadline is none.
func (b *Builder) Store(e *shard.Entry, name []byte, deadline int64, limits *config.Config) {
	b.storeAs(b.smallestKind(limits), e, name, deadline)
}

func (b *Builder) smallestKind(limits *config.Config) record.Kind {
	if b.integers == b.count && b.count <= limits.SetMaxIntsetEntries {
		return command.KindIntSet
	}
	return b.textKind(limits)
}

func (b *Builder) textKind(limits *config.Config) record.Kind {
	if fitsPack(b.count, b.longest, len(b.pack), limits) {
		return command.KindSetPack
	}
	return command.KindSetTable
}

// grownKind is the encoding that an intset ends in when it gets the members one by one.
func (b *Builder) grownKind(limits *config.Config) record.Kind {
	if b.integers > limits.SetMaxIntsetEntries {
		return command.KindSetTable
	}
	return b.smallestKind(limits)
}

func (b *Builder) storeAs(kind record.Kind, e *shard.Entry, name []byte, deadline int64) {
	switch kind {
	case command.KindIntSet:
		const usualMembers = 512
		members := make([]int64, 0, usualMembers)
		for offset := 0; offset < len(b.pack); offset = listpack.Skip(b.pack, offset) {
			n, _ := listpack.At(b.pack, offset).Int()
			members = append(members, n)
		}
		slices.Sort(members)
		storeIntegers(e, name, deadline, members)
	case command.KindSetPack:
		b.fillPack(&Value{payload: e.Put(name, kind, countBytes+len(b.pack), deadline)})
	default:
		d := b.toDict(e.Arena())
		*dict.In(e.Put(name, kind, arena.SizeOf[dict.Dict](), deadline)) = d
	}
}

// toDict starts loading each member's bucket a batch ahead of adding it, once the table has outgrown the cache.
func (b *Builder) toDict(a *arena.Arena) (d dict.Dict) {
	var buffer listpack.Buffer
	var hashes [batchSize]table.Hash
	d.Table.Reserve(a, b.count)
	const cachedMembers = 4 << 10
	start := 0
	for start < len(b.pack) && d.Table.Len() < cachedMembers {
		element := listpack.At(b.pack, start)
		member := element.Text(&buffer)
		d.Add(a, table.HashOf(member), member, 0)
		start += len(element)
	}
	for start < len(b.pack) {
		n := 0
		for offset := start; offset < len(b.pack) && n < batchSize; n++ {
			element := listpack.At(b.pack, offset)
			hashes[n], offset = table.HashOf(element.Text(&buffer)), offset+len(element)
			d.Table.HintBucket(hashes[n])
		}
		for _, h := range hashes[:n] {
			element := listpack.At(b.pack, start)
			d.Add(a, h, element.Text(&buffer), 0)
			start += len(element)
		}
	}
	return d
}

func (b *Builder) fillPack(v *Value) {
	v.setPackLen(b.count)
	copy(v.pack(), b.pack)
}
