package rdb

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Records of one layout differ from those before them in a few bytes each. Once two matches in
// a row have had the same distance, the compressor only compares the text with that at this
// distance. That needs no hashing, and no load waits for an earlier result.
const (
	// stepBytes are compared at a time.
	stepBytes = 32
	// Literals are copied as one word.
	mostFollowedLiterals  = 8
	shortestFollowedMatch = 4
	followBytes           = stepBytes + mostFollowedLiterals
)

// follow compresses text from at on, where a match has ended, for as long as the distance serves.
func follow(dst, text []byte, at, distance int) (_ []byte, end int) {
	const mostBytes = 16 << 10
	here := text[at:min(len(text), at+mostBytes)]
	// No pair is longer than the text that it stands for.
	dst = slices.Grow(dst, len(here)+followBytes)
	written, taken := writePairs(dst[len(dst):cap(dst)], here, text[at-distance:], distance)
	return dst[:len(dst)+written], at + taken
}

// writePairsByWords writes pairs of a few literals and a match, until the next would not be one.
func writePairsByWords(out, here, there []byte, distance int) (written, taken int) {
	// After the bytes that are taken come literals, and then those from same on are equal.
	for i, same := 0, 0; i+followBytes <= len(here) && i+stepBytes-same <= lzfMaxMatch; i += stepBytes {
		for x := differences((*[stepBytes]byte)(here[i:]), (*[stepBytes]byte)(there[i:])); x != 0; x &= x - 1 {
			other := i + bits.TrailingZeros32(x)
			literals, length := same-taken, other-same
			if same = other + 1; length < shortestFollowedMatch && literals <= mostFollowedLiterals {
				continue
			}
			if literals == 0 || literals > mostFollowedLiterals {
				return written, taken
			}
			out[written] = byte(literals - 1)
			binary.LittleEndian.PutUint64(out[written+1:], binary.LittleEndian.Uint64(here[taken:]))
			written, taken = len(appendMatch(out[:written+1+literals], length, distance)), other
		}
	}
	return written, taken
}

// differences has a bit for each byte in which a and b differ.
func differences(a, b *[stepBytes]byte) (mask uint32) {
	const highBits, gatherer = 0x8080808080808080, 0x0002040810204081
	for i := 0; i < stepBytes; i += 8 {
		x := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:])
		mask |= uint32((x&^highBits+^uint64(highBits)|x)&highBits*gatherer>>56) << i
	}
	return mask
}
