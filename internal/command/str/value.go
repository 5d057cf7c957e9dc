package str

import (
	"sherd/internal/command"
	"sherd/shard"
	"sherd/structures/decimal"
)

// Store gives e, whose key is name, a string in place of any value. A zero deadline is none.
func Store(e *shard.Entry, name, value []byte, deadline int64) {
	if n, ok := decimal.Parse(value); ok {
		decimal.Pack(e.Put(name, command.KindInteger, decimal.Width(n), deadline), n)
	} else {
		copy(e.Put(name, command.KindText, len(value), deadline), value)
	}
}

// Edit returns the string of e, whose key is name, to be changed in place. It
// pads the string with zeros to at least size bytes, creating it if need be, and
// reports whether it did.
func Edit(e *shard.Entry, name []byte, size int) (text []byte, grew bool) {
	if text = editable(e, name); size <= len(text) {
		return text, false
	}
	length := len(text)
	text = e.Resize(size)
	clear(text[length:])
	return text, true
}

func editable(e *shard.Entry, name []byte) []byte {
	switch {
	case !e.Exists():
		return e.Put(name, command.KindRawText, 0, 0)
	case e.Kind() == command.KindInteger:
		var buffer [decimal.MaxBytes]byte
		digits := decimal.Append(buffer[:0], decimal.Unpack(e.Payload()))
		copy(e.Resize(len(digits)), digits)
	}
	e.SetKind(command.KindRawText)
	return e.Payload()
}

// Span returns the part of n elements from first to last, which count from the
// end if negative, as a half-open range. Unlike the ranges of collections, a last
// index before the start means the first element.
func Span(first, last int64, n int) (start, end int) {
	if last < 0 {
		last = max(last+int64(n), 0)
	}
	start, length := command.IndexRange(first, last, n)
	return start, start + length
}

// Backwards reports whether both ends of a range count from the end and are out
// of order. GETRANGE and BITCOUNT take that as empty, whatever Span makes of it.
func Backwards(first, last int64) bool { return last < first && first < 0 }
