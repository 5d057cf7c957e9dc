// Package decimal converts 64-bit integers between their canonical text and the
// short binary form in which values and members are stored. Text that is not
// canonical ("+1", "01", "-0") is no integer, so the round trip is always exact.
package decimal

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// MaxBytes is the length of the longest integer text.
const MaxBytes = 20

// Parse reads canonical integer text. It is also how commands read integer arguments.
func Parse(text []byte) (int64, bool) {
	if len(text) == 0 || len(text) > MaxBytes || text[0] > '9' {
		return 0, false
	}
	return parse(text)
}

func parse(text []byte) (int64, bool) {
	digits, limit := text, uint64(math.MaxInt64)
	if text[0] == '-' {
		digits, limit = text[1:], limit+1
	}
	if len(digits) == 0 || len(digits) == MaxBytes || digits[0] == '0' && len(text) > 1 {
		return 0, false
	}
	var n uint64
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + uint64(c-'0')
	}
	if n > limit {
		return 0, false
	}
	if text[0] == '-' {
		n = -n
	}
	return int64(n), true
}

// Append appends n's text. It may overwrite up to eight bytes of dst's room, whatever the text's length.
func Append(dst []byte, n int64) []byte {
	end := len(dst)
	if uint64(n) >= 1e8 || cap(dst)-end < 8 {
		return strconv.AppendInt(dst, n, 10)
	}
	// One word holds the two halves of the eight digits, then their four pairs, and then each digit.
	halves := uint64(n)/1e4 | uint64(n)%1e4<<32
	hundreds := halves * 10486 >> 20 & 0x7f_0000007f
	pairs := hundreds | (halves-100*hundreds)<<16
	tens := pairs * 103 >> 10 & 0x000f_000f_000f_000f
	digits := tens | (pairs-10*tens)<<8
	leadingBits := bits.TrailingZeros64(digits|1<<56) & 56
	binary.LittleEndian.PutUint64(dst[end:end+8], (digits|0x3030_3030_3030_3030)>>leadingBits)
	return dst[:end+8-leadingBits/8]
}

// TextBytes returns the length of n's text.
func TextBytes(n int64) int {
	length := 1
	if n < 0 {
		length++
	}
	for ; n <= -10 || n >= 10; n /= 10 {
		length++
	}
	return length
}

// Width returns how many bytes, from 1 to 8, Pack needs for n.
func Width(n int64) int { return bits.Len64(uint64(n^n>>63))/8 + 1 }

// Pack writes n into all of dst, which is at least Width(n) long.
func Pack(dst []byte, n int64) {
	for i := range dst {
		dst[i] = byte(n)
		n >>= 8
	}
}

// Unpack reads what Pack wrote.
func Unpack(packed []byte) int64 {
	n := int64(int8(packed[len(packed)-1]))
	for i := len(packed) - 2; i >= 0; i-- {
		n = n<<8 | int64(packed[i])
	}
	return n
}
