// Package intset keeps distinct integers in ascending order in a run of bytes.
// It is the form of a small set whose members are all integers.
//
// The first byte is the width of every item, from 1 to 8 bytes: the least that
// has fitted all members so far. A lookup is a binary search, and a change moves
// the items after it. This is not Redis's intset format, and is never written to a file.
//
// The caller owns the bytes and resizes them: [Set.SizeWith] says how far.
package intset

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"sherd/structures/decimal"
)

// Set is the bytes of an integer set.
type Set []byte

// Size returns the bytes of a set of count items.
func Size(count, width int) int { return 1 + count*width }

// Fill makes dst, whose length is Size(len(ascending), width), the set of those integers.
func Fill(dst []byte, ascending []int64, width int) {
	dst[0] = byte(width)
	for i, n := range ascending {
		decimal.Pack(Set(dst).item(i), n)
	}
}

func (s Set) width() int { return int(s[0]) }

func (s Set) item(rank int) []byte { return s[1+rank*s.width():][:s.width()] }

// Len returns the number of members.
func (s Set) Len() int { return (len(s) - 1) / s.width() }

// At returns the member that has rank smaller ones.
func (s Set) At(rank int) int64 {
	// One load that ends with the item, and a shift that extends its sign.
	if end := Size(rank+1, s.width()); end >= 8 {
		return int64(binary.LittleEndian.Uint64(s[end-8:end])) >> ((64 - 8*s.width()) & 63)
	}
	return decimal.Unpack(s.item(rank))
}

// Find returns the rank that n has, or would have.
func (s Set) Find(n int64) (rank int, found bool) {
	count := s.Len()
	// The halves are chosen by arithmetic, for a branch here is mispredicted every other time.
	for left := count; left > 1; left -= left / 2 {
		_, below := bits.Sub64(uint64(s.At(rank+left/2-1))^1<<63, uint64(n)^1<<63, 0)
		rank += left / 2 & -int(below)
	}
	if count > 0 && s.At(rank) < n {
		rank++
	}
	return rank, rank < count && s.At(rank) == n
}

// SizeWith returns the bytes that s needs to hold n too.
func (s Set) SizeWith(n int64) int { return Size(s.Len()+1, max(s.width(), decimal.Width(n))) }

// Insert adds n, at the rank that Find gave, to a set that was just extended to SizeWith(n).
func (s Set) Insert(rank int, n int64) {
	if width := decimal.Width(n); width > s.width() {
		for i := (len(s)-1)/width - 2; i >= 0; i-- {
			decimal.Pack(s[Size(i, width):Size(i+1, width)], s.At(i))
		}
		s[0] = byte(width)
	}
	copy(s[Size(rank+1, s.width()):], s[Size(rank, s.width()):])
	decimal.Pack(s.item(rank), n)
}

// Span returns where the member of that rank lies. Cutting those bytes out removes it.
func (s Set) Span(rank int) (offset, length int) { return Size(rank, s.width()), s.width() }

// Copy fills dst with the members from a rank on, and returns it.
func (s Set) Copy(dst []int64, rank int) []int64 {
	width, i := s.width(), 0
	for ; i < len(dst) && Size(rank+i+1, width) < 8; i++ {
		dst[i] = s.At(rank + i)
	}
	for end, shift := Size(rank+i+1, width), (64-8*width)&63; i < len(dst); i, end = i+1, end+width {
		dst[i] = int64(binary.LittleEndian.Uint64(s[end-8:end:end])) >> shift
	}
	return dst
}

// AppendTo appends the members to dst, in ascending order.
func (s Set) AppendTo(dst []int64) []int64 {
	dst = slices.Grow(dst, s.Len())
	return dst[:len(dst)+len(s.Copy(dst[len(dst):len(dst)+s.Len()], 0))]
}
