package dict

import (
	"math/rand/v2"

	"sherd/structures/arena"
	"sherd/structures/table"
)

// Dict is a table and its entries. Read it through Table, and change it through its own methods.
type Dict struct {
	Table      table.Table
	entryBytes int
	// draws is the counter behind Random, and zero until that is first used.
	draws uint64
}

// In views the start of payload as a Dict.
func In(payload []byte) *Dict { return arena.View[Dict](payload) }

// Key returns an entry's key.
func Key(entry arena.Ref) []byte { return table.KeyAt(entry, 0) }

// Add inserts key, which has hash h and is not yet present, with a tail of arbitrary bytes.
func (d *Dict) Add(a *arena.Arena, h table.Hash, key []byte, tailBytes int) arena.Ref {
	size := table.KeyBytes(len(key)) + tailBytes
	entry := a.Alloc(size)
	table.PutKey(entry.Bytes(size), key)
	d.Table.Insert(a, h, entry)
	d.entryBytes += entry.Size()
	return entry
}

// Include adds key with no tail unless it is present, and reports whether it did.
func (d *Dict) Include(a *arena.Arena, h table.Hash, key []byte) bool {
	if d.Table.Find(h, key) != 0 {
		return false
	}
	d.Add(a, h, key, 0)
	return true
}

// resize makes an entry size bytes long, of which the first keep stay. The entry may move.
func (d *Dict) resize(a *arena.Arena, h table.Hash, entry arena.Ref, keep, size int) arena.Ref {
	d.entryBytes -= entry.Size()
	moved := a.Resize(entry, keep, size)
	if moved != entry {
		d.Table.Replace(h, entry, moved)
	}
	d.entryBytes += moved.Size()
	return moved
}

// Delete removes and frees an entry, whose key has hash h.
func (d *Dict) Delete(a *arena.Arena, h table.Hash, entry arena.Ref) {
	d.Table.Remove(a, h, entry)
	d.entryBytes -= entry.Size()
	a.Free(entry)
}

// Random returns an entry, each with the same probability, or zero if there is none.
func (d *Dict) Random(seeds *rand.Rand) arena.Ref { return d.Table.RandomFrom(&d.draws, seeds) }

// Discard frees one segment's worth of the Dict at the start of payload, and
// reports whether that was the last. Nothing else may use the Dict in between.
func Discard(a *arena.Arena, payload []byte) (done bool) {
	return In(payload).Table.Discard(a, a.Free)
}

// Clone makes a byte-for-byte copy of a Dict independent of the original.
func Clone(a *arena.Arena, payload []byte) {
	d := In(payload)
	d.entryBytes, d.draws = 0, 0
	d.Table = d.Table.Clone(a, func(entry arena.Ref) arena.Ref {
		clone := a.Clone(entry)
		d.entryBytes += clone.Size()
		return clone
	})
}

// Bytes returns the memory of the table and entries of the Dict at the start of payload.
func Bytes(payload []byte) int {
	d := In(payload)
	return d.Table.Bytes() + d.entryBytes
}
