package rdb

import (
	"encoding/binary"
	"math"
	"math/bits"

	"sherd/structures/decimal"
	"sherd/structures/listpack"
)

// Redis's listpack is its size (4), its count (2), its elements and an end mark.
// An element is a tag, its data, and the size of those two for reading backwards.
const (
	listpackHeaderBytes = 6
	packEnd             = 0xff
	// unknownCount stands for any count from there on.
	unknownCount = math.MaxUint16

	listpackText6  = 0x80
	listpackInt13  = 0xc0
	listpackText12 = 0xe0
	listpackText32 = 0xf0
	listpackInt16  = 0xf1
	listpackInt64  = 0xf4
)

// listpackIntBytes has the widths of the integers from listpackInt16 on.
var listpackIntBytes = [...]int{2, 3, 4, 8}

// backLinkBytes is the room for an element's size, at seven bits a byte.
func backLinkBytes(size int) int { return (bits.Len(uint(size)) + 6) / 7 }

// skipBackLink also takes the form of Redis 8.6 and earlier, which put a zero before a
// link of two or more bytes whose bits are all set. No version number tells the two apart.
func (in *input) skipBackLink(size int) {
	width := backLinkBytes(size)
	if width > 1 && size == 1<<(7*width)-1 && len(in.rest) > 0 && in.rest[0] == 0 {
		width++
	}
	in.take(uint64(width))
}

type listpackWriter struct {
	bytes []byte
	count int
}

func (w *listpackWriter) start() {
	w.bytes, w.count = append(w.bytes[:0], make([]byte, listpackHeaderBytes)...), 0
}

func (w *listpackWriter) end() []byte {
	w.bytes = append(w.bytes, packEnd)
	binary.LittleEndian.PutUint32(w.bytes, uint32(len(w.bytes)))
	binary.LittleEndian.PutUint16(w.bytes[4:], uint16(min(w.count, unknownCount)))
	return w.bytes
}

// naturalElement returns the element, with its link, of a number below naturalLimit.
func naturalElement(n uint64) (word uint64, size int) {
	switch {
	case n < listpackText6:
		return n | 1<<8, 2
	case n < 1<<12:
		return listpackInt13 | n>>8 | n&0xff<<8 | 2<<16, 3
	case n < 1<<15:
		return listpackInt16 | n<<8 | 3<<24, 4
	}
	return listpackInt16 + 1 | n<<8 | 4<<32, 5
}

const naturalLimit = 1 << 23

func (w *listpackWriter) integer(n int64) {
	start := len(w.bytes)
	switch {
	case uint64(n) < naturalLimit:
		word, size := naturalElement(uint64(n))
		w.bytes, w.count = binary.LittleEndian.AppendUint64(w.bytes, word)[:start+size], w.count+1
		return
	case -1<<12 <= n && n < 1<<12:
		w.bytes = append(w.bytes, listpackInt13|byte(n>>8)&0x1f, byte(n))
	default:
		i := min(decimal.Width(n), 5) - 2
		w.bytes = append(w.bytes, listpackInt16+byte(i))
		w.bytes = binary.LittleEndian.AppendUint64(w.bytes, uint64(n))[:start+1+listpackIntBytes[i]]
	}
	w.link(start)
}

// elements writes so many from the start of a pack in Sherd's own form.
func (w *listpackWriter) elements(pack run, count int) {
	for range count {
		w.element(pack.next())
	}
}

func (w *listpackWriter) element(e listpack.Element) {
	if n, ok := e.Int(); ok {
		w.integer(n)
		return
	}
	start, text := len(w.bytes), e.Text(nil)
	switch n := len(text); {
	case n < 1<<6:
		w.bytes = append(w.bytes, listpackText6|byte(n))
	case n < 1<<12:
		w.bytes = append(w.bytes, listpackText12|byte(n>>8), byte(n))
	default:
		w.bytes = binary.LittleEndian.AppendUint32(append(w.bytes, listpackText32), uint32(n))
	}
	w.bytes = append(w.bytes, text...)
	w.link(start)
}

// link ends the element that began at start.
func (w *listpackWriter) link(start int) {
	size := len(w.bytes) - start
	shift := 7 * (backLinkBytes(size) - 1)
	w.bytes = append(w.bytes, byte(size>>shift))
	for shift -= 7; shift >= 0; shift -= 7 {
		w.bytes = append(w.bytes, byte(size>>shift)|0x80)
	}
	w.count++
}

const errListpack damage = "a listpack is malformed"

// readListpack adds a listpack's elements. It ignores the links, which nothing here follows.
func (e *elements) readListpack(pack []byte) error {
	in := input{rest: pack}
	size, count, before := in.littleEndian(4), in.littleEndian(2), e.count
	for in.ok() {
		start := len(in.rest)
		switch tag := in.byte(); {
		case tag < listpackText6:
			e.addInteger(int64(tag))
		case tag < listpackInt13:
			e.add(in.take(uint64(tag - listpackText6)))
		case tag < listpackText12:
			e.addInteger(int64(int16(uint16(tag)<<11|uint16(in.byte())<<3) >> 3))
		case tag < listpackText32:
			e.add(in.take(uint64(tag-listpackText12)<<8 | uint64(in.byte())))
		case tag == listpackText32:
			e.add(in.take(in.littleEndian(4)))
		case tag <= listpackInt64:
			e.addInteger(in.signed(listpackIntBytes[tag-listpackInt16]))
		case tag == packEnd && len(in.rest) == 0 && size == uint64(len(pack)) && countIs(count, e.count-before):
			return nil
		default:
			return errListpack
		}
		in.skipBackLink(start - len(in.rest))
	}
	return errListpack
}

func countIs(stated uint64, found int) bool { return stated == unknownCount || stated == uint64(found) }
