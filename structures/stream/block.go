package stream

import (
	"encoding/binary"
	"math"

	"sherd/structures/arena"
	"sherd/structures/listpack"
)

// block is a run of entries:
//
//	header | the first entry's field names | entries | free room | slots
//
// The slots are each entry's two-byte offset, from the block's end backwards. An entry is
//
//	tag | [milliseconds] | sequence | values, or: count | fields and values
//
// The tag has two flags, and the milliseconds since the block's base, unless they
// need a varint of their own. The sequence number is a varint, counted from the base's
// within the base's millisecond. Names and values are listpack elements.
type block arena.Ref

type blockHeader struct {
	base ID
	// The names end at entriesStart, and the entries at end.
	entriesStart, end, capacity uint32
	fields                      uint32
	// nodeBytes is the size that Redis's node would have, without its two counts.
	nodeBytes uint32
	// count includes the deleted entries, and all before firstLive are deleted.
	count, live, firstLive uint16
}

const (
	blockHeaderBytes = 48
	slotBytes        = 2

	isDeleted    = 1
	hasOwnFields = 2
	tagFlagBits  = 2
	longMillis   = math.MaxUint8 >> tagFlagBits
)

func (b block) header() *blockHeader { return arena.At[blockHeader](arena.Ref(b)) }

// view is a block opened for access.
type view struct {
	*blockHeader
	data []byte
}

func (b block) view() view {
	h := b.header()
	return view{h, arena.Ref(b).Bytes(int(h.capacity))}
}

func (b block) usedBytes() int { return int(b.header().end) + slotBytes*int(b.header().count) }

func allocBlock(a *arena.Arena, size int) (block, uint32) {
	r := a.Alloc(size)
	return block(r), uint32(r.Size())
}

// newBlock returns a block of at least size bytes, with room for its first entry.
func newBlock(a *arena.Arena, base ID, pairs [][]byte, size int) block {
	const shortestEntryHead = 2
	needed := blockHeaderBytes + shortestEntryHead + slotBytes
	for _, text := range pairs {
		needed += listpack.Size(text)
	}
	b, capacity := allocBlock(a, max(needed, size))
	*b.header() = blockHeader{base: base, capacity: capacity, fields: uint32(len(pairs) / 2)}
	v, end, nodeBytes := b.view(), blockHeaderBytes, emptyNodeBytes+nodeIntBytes(int64(len(pairs)/2))
	for i := 0; i < len(pairs); i += 2 {
		end += listpack.Put(v.data[end:], pairs[i])
		nodeBytes += nodeTextBytes(pairs[i])
	}
	v.entriesStart, v.end, v.nodeBytes = uint32(end), uint32(end), uint32(nodeBytes)
	return b
}

// resize returns the block with room for size bytes, and little more.
func (b block) resize(a *arena.Arena, size int) block {
	old := b.view()
	if spare := len(old.data) - size; 0 <= spare && spare <= size/32 {
		return b
	}
	moved, capacity := allocBlock(a, size)
	data, slots := arena.Ref(moved).Bytes(int(capacity)), slotBytes*int(old.count)
	copy(data, old.data[:old.end])
	copy(data[len(data)-slots:], old.data[len(old.data)-slots:])
	moved.header().capacity = capacity
	a.Free(arena.Ref(b))
	return moved
}

// MaxSharingRatio bounds a node's field names, counted once for each entry that shares them, over the node's size.
// A reader of snapshots needs some bound, and whatever is deleted from a block, the rest stays within this one.
const MaxSharingRatio = 256

func (b block) isFull(pairs [][]byte, limits Limits) bool {
	const leastFrameBytes = 4 // of an entry in a node, which also has a byte or more for each value
	h := b.header()
	if h.count >= MaxSharingRatio && int(h.entriesStart)-blockHeaderBytes > MaxSharingRatio*(leastFrameBytes+int(h.fields)) {
		return true
	}
	if limits.Entries > 0 && int(h.count) >= limits.Entries || h.end-h.entriesStart > math.MaxUint16 {
		return true
	}
	size := int(h.nodeBytes) + nodeIntBytes(int64(h.live)) + nodeIntBytes(int64(h.count-h.live))
	for _, text := range pairs {
		size += len(text)
	}
	return limits.Bytes > 0 && size >= limits.Bytes || size >= MaxEntryBytes
}

func (v view) names() []byte { return v.data[blockHeaderBytes:v.entriesStart] }

func (v view) hasFields(pairs [][]byte) bool {
	if int(v.fields) != len(pairs)/2 {
		return false
	}
	var buffer listpack.Buffer
	for names, i := v.names(), 0; i < len(pairs); i += 2 {
		name := listpack.At(names, 0)
		if string(name.Text(&buffer)) != string(pairs[i]) {
			return false
		}
		names = names[len(name):]
	}
	return true
}

// append adds an entry, and returns the block, which may have moved.
func (b block) append(a *arena.Arena, id ID, pairs [][]byte) block {
	v := b.view()
	millis, sequence := id.High-v.base.High, id.Low
	if millis == 0 {
		sequence -= v.base.Low
	}
	var storage [1 + 3*binary.MaxVarintLen64]byte
	head := append(storage[:0], byte(min(millis, longMillis))<<tagFlagBits)
	if millis >= longMillis {
		head = binary.AppendUvarint(head, millis)
	}
	head = binary.AppendUvarint(head, sequence)
	step, shared := 2, v.hasFields(pairs)
	if !shared {
		head[0] |= hasOwnFields
		head, step = binary.AppendUvarint(head, uint64(len(pairs)/2)), 1
	}

	size, nodeBytes := b.usedBytes()+slotBytes+len(head), nodeFrameBytes(v.base, id, len(pairs)/2, shared)
	for i := step - 1; i < len(pairs); i += step {
		size += listpack.Size(pairs[i])
		nodeBytes += nodeTextBytes(pairs[i])
	}
	if size > len(v.data) {
		b = b.resize(a, size+min(size/4, arena.MaxSmallBytes))
		v = b.view()
	}
	binary.LittleEndian.PutUint16(v.slot(int(v.count)), uint16(v.end-v.entriesStart))
	end := int(v.end) + copy(v.data[v.end:], head)
	for i := step - 1; i < len(pairs); i += step {
		end += listpack.Put(v.data[end:], pairs[i])
	}
	v.end = uint32(end)
	v.nodeBytes += uint32(nodeBytes)
	v.count++
	v.live++
	return b
}

func (v view) slot(index int) []byte {
	end := len(v.data) - slotBytes*index
	return v.data[end-slotBytes : end : end]
}

// offset returns where an entry starts.
func (v view) offset(index int) int {
	return int(v.entriesStart) + int(binary.LittleEndian.Uint16(v.slot(index)))
}

// varintAt returns the varint at an offset, and the offset after it.
func varintAt(data []byte, at int) (n uint64, next int) {
	if b := data[at]; b < 0x80 {
		return uint64(b), at + 1
	}
	for shift := 0; ; shift += 7 {
		b := data[at]
		if n, at = n|uint64(b&0x7f)<<(shift&63), at+1; b < 0x80 {
			return n, at
		}
	}
}

// decode returns an entry's ID and tag, and the offset that follows them.
func (v view) decode(index int) (id ID, tag byte, at int) {
	at = v.offset(index)
	tag = v.data[at]
	millis, at := uint64(tag>>tagFlagBits), at+1
	if millis == longMillis {
		millis, at = varintAt(v.data, at)
	}
	if id.Low, at = varintAt(v.data, at); millis == 0 {
		id.Low += v.base.Low
	}
	id.High = v.base.High + millis
	return id, tag, at
}

func (v view) lastID() ID {
	id, _, _ := v.decode(int(v.count) - 1)
	return id
}

// rank returns how many entries, deleted or not, have IDs up to and including id.
func (v view) rank(id ID) int {
	low, high := 0, int(v.count)
	for low < high {
		middle := int(uint(low+high) / 2)
		if at, _, _ := v.decode(middle); id.Less(at) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

func (b block) markDeleted(index int) {
	v := b.view()
	v.data[v.offset(index)] |= isDeleted
	v.live--
	for v.firstLive < v.count && v.data[v.offset(int(v.firstLive))]&isDeleted != 0 {
		v.firstLive++
	}
}
