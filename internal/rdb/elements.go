package rdb

import (
	"bytes"
	"math/bits"
	"slices"

	"sherd/structures/listpack"
	"sherd/structures/table"
)

// elements is the strings of a value that is being decoded, in Sherd's own packed
// form. There a string costs about a byte more than its length, and equal strings have equal bytes.
type elements struct {
	pack  []byte
	count int
}

func (e *elements) reset() { e.pack, e.count = e.pack[:0], 0 }

func (e *elements) extend(size int) []byte {
	end := len(e.pack)
	if cap(e.pack)-end < size {
		e.pack = slices.Grow(e.pack, max(size, end))
	}
	e.pack = e.pack[:end+size]
	e.count++
	return e.pack[end:]
}

func (e *elements) add(text []byte)    { listpack.Put(e.extend(listpack.Size(text)), text) }
func (e *elements) addInteger(n int64) { listpack.PutInt(e.extend(listpack.IntSize(n)), n) }

func (e *elements) addPacked(pack []byte, count int) {
	copy(e.extend(len(pack)), pack)
	e.count += count - 1
}

// run is the elements that have yet to be read.
type run []byte

// next returns the next element, or nil at the end.
func (r *run) next() listpack.Element {
	if len(*r) == 0 {
		return nil
	}
	e := listpack.At(*r, 0)
	*r = (*r)[len(e):]
	return e
}

// distinct finds repeats among the elements of a pack. It grows with the distinct
// ones, so a small input that expands to many repeats costs nothing.
type distinct struct {
	// A slot has the top of a hash, above one more than an element's offset.
	slots, spare []uint64
}

const offsetMask = 1<<37 - 1

// check reports whether the first elements of all the groups, of stride each, differ.
func (d *distinct) check(pack []byte, groups, stride int) bool {
	const maxFirstSlots = 4096
	d.slots = zeroed(d.slots, min(2<<bits.Len(uint(groups)), maxFirstSlots))
	for offset, count := 0, 0; offset < len(pack); count++ {
		if 3*count >= 2*len(d.slots) {
			d.grow()
		}
		element := listpack.At(pack, offset)
		top := uint64(table.HashOf(element)) << 16 &^ offsetMask
		i := d.home(top)
		for ; d.slots[i] != 0; i = (i + 1) & (len(d.slots) - 1) {
			if d.slots[i]&^offsetMask == top && bytes.HasPrefix(pack[d.slots[i]&offsetMask-1:], element) {
				return false
			}
		}
		d.slots[i] = top | uint64(offset+1)
		for range stride {
			offset = listpack.Skip(pack, offset)
		}
	}
	return true
}

func (d *distinct) home(slot uint64) int {
	i, _ := bits.Mul64(slot&^offsetMask, uint64(len(d.slots)))
	return int(i)
}

func (d *distinct) grow() {
	d.slots, d.spare = zeroed(d.spare, 2*len(d.slots)), d.slots
	for _, slot := range d.spare {
		if slot != 0 {
			i := d.home(slot)
			for d.slots[i] != 0 {
				i = (i + 1) & (len(d.slots) - 1)
			}
			d.slots[i] = slot
		}
	}
}

func zeroed(room []uint64, n int) []uint64 { return append(room[:0], make([]uint64, n)...) }
