// Package listpack packs strings one after another in a run of bytes. It is the
// form of every small collection.
//
// An element is a tag byte and its data:
//
//	0x00-0xbf  text of that many bytes
//	0xc0-0xf6  an integer from 0 to 54, with no data
//	0xf7       longer text, after a varint length
//	0xf8-0xff  an integer in 1 to 8 bytes
//
// Text that is a canonical integer is always stored as one, so equal strings have
// equal bytes. There is no header and no back link: a pack costs one byte an
// element, and its user adds a count or links where it needs them. This is not
// Redis's listpack format, and is never written to a file.
//
// The functions work on plain slices and keep no reference to them.
package listpack

import (
	"encoding/binary"
	"math/bits"

	"sherd/structures/decimal"
)

const (
	tinyInteger = 0xc0
	longText    = 0xf7
	wideInteger = 0xf8
)

// Element is the encoded bytes of one element. The next one starts len(e) bytes on.
type Element []byte

// Buffer holds the text of an integer element.
type Buffer [decimal.MaxBytes]byte

// At returns the element that starts at offset.
func At(pack []byte, offset int) Element {
	return Element(pack[offset:Skip(pack, offset)])
}

// Skip returns the offset that follows the element at offset.
func Skip(pack []byte, offset int) int {
	if tag := pack[offset]; tag < tinyInteger {
		return offset + 1 + int(tag)
	}
	return skipOther(pack, offset)
}

func skipOther(pack []byte, offset int) int {
	switch tag := pack[offset]; {
	case tag >= wideInteger:
		return offset + 2 + int(tag-wideInteger)
	case tag == longText:
		n, width := binary.Uvarint(pack[offset+1:])
		return offset + 1 + width + int(n)
	default:
		return offset + 1
	}
}

// Int returns the element's value, if it is an integer.
func (e Element) Int() (int64, bool) {
	switch tag := e[0]; {
	case tag < tinyInteger || tag == longText:
		return 0, false
	case tag >= wideInteger:
		return decimal.Unpack(e[1:]), true
	default:
		return int64(tag - tinyInteger), true
	}
}

// Text returns the element as a string, which lies in the pack or in buffer.
func (e Element) Text(buffer *Buffer) []byte {
	if e[0] < tinyInteger {
		return e[1:]
	}
	return e.otherText(buffer)
}

func (e Element) otherText(buffer *Buffer) []byte {
	if n, ok := e.Int(); ok {
		return decimal.Append(buffer[:0], n)
	}
	_, width := binary.Uvarint(e[1:])
	return e[1+width:]
}

// Size returns the length of text as an element.
func Size(text []byte) int {
	if n, ok := decimal.Parse(text); ok {
		return IntSize(n)
	}
	if len(text) < tinyInteger {
		return 1 + len(text)
	}
	return 1 + (bits.Len(uint(len(text)))+6)/7 + len(text)
}

// IntSize returns the length of n as an element.
func IntSize(n int64) int {
	if uint64(n) < longText-tinyInteger {
		return 1
	}
	return 1 + decimal.Width(n)
}

// Put writes text as an element at the start of dst, and returns its length.
func Put(dst, text []byte) int {
	if n, ok := decimal.Parse(text); ok {
		return PutInt(dst, n)
	}
	start := 1
	if dst[0] = byte(len(text)); len(text) >= tinyInteger {
		dst[0] = longText
		start += binary.PutUvarint(dst[1:], uint64(len(text)))
	}
	return start + copy(dst[start:start+len(text)], text)
}

// PutInt writes n as an element at the start of dst, and returns its length.
func PutInt(dst []byte, n int64) int {
	size := IntSize(n)
	if size == 1 {
		dst[0] = tinyInteger + byte(n)
		return 1
	}
	dst[0] = wideInteger + byte(size-2)
	decimal.Pack(dst[1:size], n)
	return size
}

// Find returns the offset of the first element equal to text, or -1. It compares
// the first element of each group of stride: 1 in a set, 2 in field-value pairs.
func Find(pack, text []byte, stride int) int {
	var integer [9]byte
	tag, tail := byte(len(text)), text
	if n, ok := decimal.Parse(text); ok {
		tail = integer[:PutInt(integer[:], n)]
		tag = tail[0]
	} else if len(text) >= tinyInteger {
		tag = longText
	}
	// Members tend to share a prefix, so the last byte rejects most of them.
	last := tag
	if len(tail) > 0 {
		last = tail[len(tail)-1]
	}
	for offset := 0; offset < len(pack); {
		end := Skip(pack, offset)
		if pack[offset] == tag && pack[end-1] == last && (tag != longText || end-offset == Size(text)) &&
			string(pack[end-len(tail):end]) == string(tail) {
			return offset
		}
		offset = end
		for range stride - 1 {
			offset = Skip(pack, offset)
		}
	}
	return -1
}
