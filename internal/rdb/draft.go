package rdb

import (
	"encoding/binary"
	"math"
)

// draft is a piece of the output whose strings are not yet compressed.
type draft struct {
	bytes []byte
	// long lists the strings that are worth compressing.
	long []span
}

// span is a string in a draft. Its length comes just before it.
type span struct{ start, length int }

// Redis compresses no shorter string either.
const minCompressedBytes = 21

func (d *draft) reset() { d.bytes, d.long = d.bytes[:0], d.long[:0] }

func (d *draft) putByte(b byte) { d.bytes = append(d.bytes, b) }

func (d *draft) putLength(n uint64) { d.bytes = appendLength(d.bytes, n) }

func (d *draft) putCount(n int) { d.putLength(uint64(n)) }

func (d *draft) putWord(n uint64) { d.bytes = binary.LittleEndian.AppendUint64(d.bytes, n) }

func (d *draft) putMillis(millis int64) { d.putWord(uint64(millis)) }

func (d *draft) putText(text []byte) {
	d.startText(len(text))
	d.bytes = append(d.bytes, text...)
}

// startText begins a string, all of which must follow in this draft.
func (d *draft) startText(length int) {
	if d.putCount(length); length >= minCompressedBytes {
		d.long = append(d.long, span{len(d.bytes), length})
	}
}

// putShortTexts writes the listpack elements at the start of pack that have the same bytes as strings,
// up to about a slice of them, and returns the rest. With linked, it drops the byte that follows each.
func (d *draft) putShortTexts(pack []byte, linked bool) (rest []byte) {
	const copiedBytes = 32
	out, at, end, gap := d.bytes, 0, min(len(pack), sliceBytes), 0
	if linked {
		gap = 1
	}
	for at < end && pack[at] < length14 {
		start, size := len(out), 1+int(pack[at])
		if size > minCompressedBytes {
			d.long = append(d.long, span{start + 1, size - 1})
		}
		if size <= copiedBytes && at+copiedBytes <= len(pack) && start+copiedBytes <= cap(out) { // a copy without a call
			to, from := out[start:start+copiedBytes], pack[at:at+copiedBytes]
			*(*[16]byte)(to), *(*[16]byte)(to[16:]) = [16]byte(from), [16]byte(from[16:])
			out = out[:start+size]
		} else {
			out = append(out, pack[at:at+size]...)
		}
		at += size + gap
	}
	d.bytes = out
	return pack[at:]
}

// putInteger writes n as a string, and reports whether the format has a short form for it.
func (d *draft) putInteger(n int64) bool { return len(d.putIntegers([]int64{n})) == 0 }

// putIntegers writes numbers as strings for as long as they have a short form, and returns the rest.
func (d *draft) putIntegers(numbers []int64) (rest []int64) {
	out, done := d.bytes, 0
	for ; done < len(numbers); done++ {
		if n := numbers[done]; n == int64(int8(n)) {
			out = append(out, encodedInt8, byte(n))
		} else if n == int64(int16(n)) {
			out = append(out, encodedInt16, byte(n), byte(n>>8))
		} else if n == int64(int32(n)) {
			out = append(out, encodedInt32, byte(n), byte(n>>8), byte(n>>16), byte(n>>24))
		} else {
			break
		}
	}
	d.bytes = out
	return numbers[done:]
}

func appendLength(dst []byte, n uint64) []byte {
	switch {
	case n < 1<<6:
		return append(dst, byte(n))
	case n < 1<<14:
		return append(dst, length14|byte(n>>8), byte(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(dst, length32), uint32(n))
	default:
		return binary.BigEndian.AppendUint64(append(dst, length64), n)
	}
}

func lengthBytes(n int) int {
	if n < length14 {
		return 1
	}
	var room [9]byte
	return len(appendLength(room[:0], uint64(n)))
}

// finisher turns drafts into output.
type finisher struct {
	compressor
	packed, output []byte
}

// finish returns the draft with its strings compressed where that saves room.
// The result is valid until the next call, or until the draft changes.
func (f *finisher) finish(d *draft) []byte {
	output, copied := f.output[:0], 0
	for _, s := range d.long {
		var matched bool
		f.packed, matched = f.compress(f.packed[:0], d.bytes[s.start:s.start+s.length])
		if !matched || 1+lengthBytes(len(f.packed))+len(f.packed) >= s.length {
			continue
		}
		head := s.start - lengthBytes(s.length)
		output = appendLength(append(append(output, d.bytes[copied:head]...), encodedLZF), uint64(len(f.packed)))
		output = append(appendLength(output, uint64(s.length)), f.packed...)
		copied = s.start + s.length
	}
	if copied == 0 {
		return d.bytes
	}
	f.output = append(output, d.bytes[copied:]...)
	return f.output
}
