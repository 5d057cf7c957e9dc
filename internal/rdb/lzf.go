package rdb

import (
	"encoding/binary"
	"math/bits"
)

// LZF is a run of items. A first byte below 32 is followed by one more literal
// byte than its value. Any other has a length in its top three bits, continued in
// the next byte if they are all set, and then a distance of 13 bits to copy from.
const (
	lzfMaxLiterals = 32
	lzfLongMatch   = 7
	lzfMaxMatch    = 2 + lzfLongMatch + 255
	lzfMaxDistance = 1 << 13
	// lzfMaxRatio is the longest match over its three bytes.
	lzfMaxRatio = lzfMaxMatch / 3
)

// compressor remembers where it last saw each hash of four bytes. Positions count
// on from one text to the next, so the table never needs clearing.
type compressor struct {
	seen [1 << compressorBits]uint16
	base int
}

const compressorBits = 12

// compress appends text's LZF form to dst, unless it finds nothing to save.
func (c *compressor) compress(dst, text []byte) (_ []byte, matched bool) {
	base, literals := c.base, 0
	c.base += len(text)
	// The stride grows with each miss, so that random data is soon given up on.
	const missesPerStride = 16
	for at, misses, lastDistance := 0, 0, 0; at+4 <= len(text); {
		word := binary.LittleEndian.Uint32(text[at:])
		slot := &c.seen[word*0x9e3779b1>>(32-compressorBits)]
		distance := int(uint16(base+at) - *slot)
		*slot = uint16(base + at)
		if uint(distance-1) >= uint(min(at, lzfMaxDistance)) || binary.LittleEndian.Uint32(text[at-distance:]) != word {
			at += 1 + misses/missesPerStride
			misses++
			continue
		}
		for at > literals && at > distance && text[at-1] == text[at-1-distance] {
			at--
		}
		length := commonPrefix(text[at:min(len(text), at+lzfMaxMatch)], text[at-distance:])
		dst = appendMatch(appendLiterals(dst, text[literals:at]), length, distance)
		if at += length; distance == lastDistance && len(text)-at >= followBytes {
			dst, at = follow(dst, text, at, distance)
		}
		literals, misses, lastDistance = at, 0, distance
	}
	if literals == 0 {
		return dst, false
	}
	return appendLiterals(dst, text[literals:]), true
}

func commonPrefix(short, long []byte) (n int) {
	for ; n+8 <= len(short); n += 8 {
		if x := binary.LittleEndian.Uint64(short[n:]) ^ binary.LittleEndian.Uint64(long[n:]); x != 0 {
			return n + bits.TrailingZeros64(x)/8
		}
	}
	for n < len(short) && short[n] == long[n] {
		n++
	}
	return n
}

func appendLiterals(dst, literals []byte) []byte {
	for len(literals) > 0 {
		n := min(len(literals), lzfMaxLiterals)
		dst, literals = append(append(dst, byte(n-1)), literals[:n]...), literals[n:]
	}
	return dst
}

func appendMatch(dst []byte, length, distance int) []byte {
	length, distance = length-2, distance-1
	if length < lzfLongMatch {
		return append(dst, byte(length<<5|distance>>8), byte(distance))
	}
	return append(dst, byte(lzfLongMatch<<5|distance>>8), byte(length-lzfLongMatch), byte(distance))
}

// expand reports whether packed is LZF that fills text exactly.
func expand(text, packed []byte) bool {
	at := 0
	for len(packed) > 1 {
		control := int(packed[0])
		if control < lzfMaxLiterals {
			n := control + 1
			if n >= len(packed) || n > len(text)-at {
				return false
			}
			at, packed = at+copy(text[at:], packed[1:1+n]), packed[1+n:]
			continue
		}
		length := 2 + control>>5
		if control>>5 == lzfLongMatch {
			if length, packed = length+int(packed[1]), packed[1:]; len(packed) < 2 {
				return false
			}
		}
		from, end := at-1-(control&31<<8|int(packed[1])), at+length
		if packed = packed[2:]; from < 0 || end > len(text) {
			return false
		}
		if from == at-1 { // a run of one byte
			for word := uint64(text[from]) * 0x0101010101010101; at < end && at+8 <= len(text); at = min(at+8, end) {
				binary.LittleEndian.PutUint64(text[at:], word)
			}
		}
		// A match may overlap its own output, which doubles with each copy.
		for at < end {
			at += copy(text[at:end], text[from:at])
		}
	}
	return len(packed) == 0 && at == len(text)
}
