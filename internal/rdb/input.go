package rdb

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"

	"sherd/structures/decimal"
)

// damage says what is wrong with the input.
type damage string

func (d damage) Error() string { return string(d) }

// ErrTruncated is the cause when the input ends too soon.
var ErrTruncated = errors.New("the data ends too soon")

// input reads the format's primitives from a slice. After the first error every
// read gives zero, so a caller checks only in its loops and at its end.
type input struct {
	rest []byte
	err  error
	// skimming skips over strings, and gives them as nil.
	skimming bool
	// maxTextBytes bounds what a string may expand to.
	maxTextBytes int64
	// room is where expanded strings go. They are valid until it is cut back.
	room []byte
}

func (in *input) ok() bool { return in.err == nil }

// spent reports whether all of the input was read, and no more.
func (in *input) spent() bool { return in.err == nil && len(in.rest) == 0 }

// fail records err, unless it is nil or comes second.
func (in *input) fail(err error) {
	if in.err == nil && err != nil {
		in.err, in.rest = err, nil
	}
}

func (in *input) require(condition bool, otherwise damage) {
	if !condition {
		in.fail(otherwise)
	}
}

func (in *input) take(n uint64) (taken []byte) {
	if n > uint64(len(in.rest)) {
		in.fail(ErrTruncated)
		return nil
	}
	taken, in.rest = in.rest[:n:n], in.rest[n:]
	return taken
}

func (in *input) byte() (b byte) {
	if len(in.rest) == 0 {
		in.fail(ErrTruncated)
		return 0
	}
	b, in.rest = in.rest[0], in.rest[1:]
	return b
}

func (in *input) littleEndian(width int) (n uint64) {
	if len(in.rest) >= 8 {
		n, in.rest = binary.LittleEndian.Uint64(in.rest), in.rest[width:]
		return n << (64 - 8*width) >> (64 - 8*width)
	}
	var word [8]byte
	copy(word[:], in.take(uint64(width)))
	return binary.LittleEndian.Uint64(word[:])
}

func (in *input) bigEndian(width int) uint64 {
	var word [8]byte
	copy(word[8-width:], in.take(uint64(width)))
	return binary.BigEndian.Uint64(word[:])
}

func (in *input) signed(width int) int64 {
	return int64(in.littleEndian(width)) << (64 - 8*width) >> (64 - 8*width)
}

func (in *input) millis() int64 { return in.signed(8) }

func (in *input) length() uint64 { return in.lengthFrom(in.byte()) }

func (in *input) lengthFrom(first byte) uint64 {
	switch {
	case first < length14:
		return uint64(first)
	case first < length32:
		return uint64(first-length14)<<8 | uint64(in.byte())
	case first == length32:
		return in.bigEndian(4)
	case first == length64:
		return in.bigEndian(8)
	}
	in.fail(damage("a length is malformed"))
	return 0
}

// natural reads a length that is a counter.
func (in *input) natural() int64 {
	n := in.length()
	in.require(n <= math.MaxInt64, "a counter is out of range")
	return int64(n & math.MaxInt64)
}

// counted reads a count, and yields that many times or until there is an error. Each turn must read something.
func (in *input) counted(yield func() bool) {
	for n := in.length(); n > 0 && in.ok() && yield(); n-- {
	}
}

// text reads a string, which lies in the input or in room.
func (in *input) text() []byte {
	first := in.byte()
	switch first {
	case encodedInt8, encodedInt16, encodedInt32:
		if n := in.signed(1 << (first - encodedInt8)); !in.skimming {
			return strconv.AppendInt(in.reserve(decimal.MaxBytes)[:0], n, 10)
		}
	case encodedLZF:
		packedBytes, size := in.length(), in.length()
		if packed := in.take(packedBytes); !in.skimming {
			return in.expanded(packed, size)
		}
	default:
		if text := in.take(in.lengthFrom(first)); !in.skimming {
			return text
		}
	}
	return nil
}

func (in *input) expanded(packed []byte, size uint64) []byte {
	const errLZF damage = "a compressed string is malformed"
	in.require(size <= uint64(len(packed))*lzfMaxRatio, errLZF)
	in.require(size <= uint64(in.maxTextBytes), "a compressed string is longer than proto-max-bulk-len allows")
	if !in.ok() {
		return nil
	}
	text := in.reserve(int(size))
	in.require(expand(text, packed), errLZF)
	return text
}

func (in *input) reserve(n int) []byte {
	const minRoomBytes, maxRoomBytes = 256, 256 << 10
	if cap(in.room)-len(in.room) < n {
		if n > maxRoomBytes {
			return make([]byte, n)
		}
		in.room = make([]byte, 0, max(n, minRoomBytes, min(2*cap(in.room), maxRoomBytes)))
	}
	start := len(in.room)
	in.room = in.room[:start+n]
	return in.room[start : start+n : start+n]
}
