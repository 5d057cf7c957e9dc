package table

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"sherd/structures/arena"
)

// bucket is laid out as ten tags, the spill byte, a three-byte alarm and ten references.
type bucket [bucketBytes]byte

const (
	bucketBytes = 64
	bucketSlots = 10
	spillAt     = bucketSlots
	refsAt      = spillAt + 4

	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// slots is a set of a bucket's slots. Slot i below 8 is bit 8i+7, and slots 8
// and 9 are bits 0 and 8, so that one word holds the result of two comparisons.
type slots uint64

const allSlots slots = highBits | 0x101

func (s slots) first() int {
	bit := bits.TrailingZeros64(uint64(s))
	return bit>>3 | ^bit&1<<3
}

func (s slots) rest() slots { return s & (s - 1) }

// zeroBytes sets the high bit of exactly those bytes of x that are zero.
func zeroBytes(x uint64) uint64 { return ^(x&^highBits + ^uint64(highBits) | x) & highBits }

func (b *bucket) match(tag uint8) slots {
	tags := lowBits * uint64(tag)
	return slots(zeroBytes(binary.LittleEndian.Uint64(b[:])^tags) |
		zeroBytes(binary.LittleEndian.Uint64(b[8:])^tags)>>7&0x101)
}

func (b *bucket) occupied() slots { return b.match(0) ^ allSlots }

func (b *bucket) entry(slot int) arena.Ref {
	// One eight-byte load that ends with the reference stays inside the bucket.
	end := refsAt + (slot+1)*arena.RefBytes
	return arena.Ref(binary.LittleEndian.Uint64(b[end-8:end]) >> 24)
}

func (b *bucket) setEntry(slot int, entry arena.Ref) {
	entry.Store(b[refsAt+slot*arena.RefBytes:])
}

func (b *bucket) alarm() Tick { return Tick(binary.LittleEndian.Uint32(b[spillAt:]) >> 8) }

func (b *bucket) setAlarm(t Tick) {
	binary.LittleEndian.PutUint32(b[spillAt:], uint32(t)<<8|uint32(b[spillAt]))
}

// entryPrefetchBytes covers the usual key.
const entryPrefetchBytes = 32

func (b *bucket) prefetchEntries() {
	for s := b.occupied(); s != 0; s = s.rest() {
		b.entry(s.first()).PrefetchBytes(entryPrefetchBytes)
	}
}

// appendEntries has no branch that depends on how full the bucket is, for that cannot be predicted.
func (b *bucket) appendEntries(entries []arena.Ref) []arena.Ref {
	entries = slices.Grow(entries, bucketSlots)
	room, n := (*[bucketSlots]arena.Ref)(entries[len(entries):cap(entries)]), uint(0)
	for slot := range bucketSlots {
		room[n] = b.entry(slot)
		n += (uint(b[slot]) + 0xff) >> 8
	}
	return entries[:len(entries)+int(n)]
}
