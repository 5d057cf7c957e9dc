package proto

import (
	"slices"
	"strings"

	"sherd/structures/decimal"
)

// Writer appends replies to a buffer. The zero Writer speaks RESP2 and has no limit.
type Writer struct {
	// RESP3 selects the protocol version of the replies that follow.
	RESP3 bool
	// Limit, unless zero, is the size past which the buffer will not grow. A reply
	// that needs more is dropped at no further cost, and Overflowed reports it.
	Limit int
	// Tokens replaces the text of RESP by [Tokens], for a reader in this
	// process. Raw and Insert must not be used then.
	Tokens bool

	buffer     []byte
	overflowed bool
}

// headerBytes is enough for a type byte, any integer and CRLF.
const headerBytes = 1 + decimal.MaxBytes + 2

// Bytes returns what was written. It is valid until the next change.
func (w *Writer) Bytes() []byte { return w.buffer }

// Len returns the number of bytes written.
func (w *Writer) Len() int { return len(w.buffer) }

// Overflowed reports whether a reply was cut off at the limit. A handler whose
// reply is not bounded by the data may use it to stop early.
func (w *Writer) Overflowed() bool { return w.overflowed }

// Overflow cuts the reply off here, as if it had reached the limit.
func (w *Writer) Overflow() { w.buffer, w.overflowed = slices.Clip(w.buffer), true }

// Truncate drops all but the first n bytes, and forgets an overflow.
func (w *Writer) Truncate(n int) { w.buffer, w.overflowed = w.buffer[:n], false }

// Shrink lets go of an empty buffer that has grown past keepBytes.
func (w *Writer) Shrink(keepBytes int) {
	if len(w.buffer) == 0 && cap(w.buffer) > keepBytes {
		w.buffer = nil
	}
}

func (w *Writer) room(n int) bool { return cap(w.buffer)-len(w.buffer) >= n || w.grow(n) }

func (w *Writer) grow(n int) bool {
	if w.overflowed || w.Limit > 0 && len(w.buffer)+n > w.Limit {
		w.Overflow()
		return false
	}
	if w.Limit > 0 && len(w.buffer)+n > largeBytes {
		w.growLarge(len(w.buffer) + n)
		return true
	}
	if n = max(n, len(w.buffer)); w.Limit > 0 {
		n = min(n, w.Limit-len(w.buffer))
	}
	w.buffer = slices.Grow(w.buffer, n)
	return true
}

// largeBytes is the size from which room that is never written costs no memory.
const largeBytes = 16 << 20

// growLarge takes the limit divided by a power of four, so the buffers left behind
// add up to a third of the last. Unlike append, make does not touch fresh pages.
func (w *Writer) growLarge(needed int) {
	size := w.Limit
	for size/4 >= needed {
		size /= 4
	}
	w.buffer = append(make([]byte, 0, size), w.buffer...)
}

func appendHeader(dst []byte, kind byte, n int64) []byte {
	switch {
	case uint64(n) < 10:
		return append(dst, kind, '0'+byte(n), '\r', '\n')
	case uint64(n) < 100:
		return append(dst, kind, '0'+byte(n)/10, '0'+byte(n)%10, '\r', '\n')
	default:
		return append(decimal.Append(append(dst, kind), n), '\r', '\n')
	}
}

func (w *Writer) header(kind byte, n int64) {
	switch {
	case !w.room(headerBytes):
	case w.Tokens:
		w.buffer = appendToken(w.buffer, kind, n)
	default:
		w.buffer = appendHeader(w.buffer, kind, n)
	}
}

func write[T string | []byte](w *Writer, data T) {
	if w.room(len(data)) {
		w.buffer = append(w.buffer, data...)
	}
}

// Bulk writes a string. It calls nothing generic, which once inlined into another
// package would move a caller's stack buffer to the heap.
func (w *Writer) Bulk(data []byte) {
	n := len(data)
	if !w.room(headerBytes + n + 2) {
		return
	}
	start := len(w.buffer)
	free := w.buffer[start:cap(w.buffer)]
	var at int
	if w.Tokens {
		at = len(appendToken(free[:0], '$', int64(n)))
	} else if n < len(shortBulkHeaders) {
		header := &shortBulkHeaders[n]
		*(*[8]byte)(free), at = *header, int(header[7])
	} else {
		at = len(appendHeader(free[:0], '$', int64(n)))
	}
	w.buffer = w.buffer[:start+at+n+2]
	*(*[2]byte)(free[at+n:]) = [2]byte{'\r', '\n'}
	copy(free[at:at+n], data)
}

// shortBulkHeaders holds each header, and in the last byte its length.
var shortBulkHeaders = func() (headers [128][8]byte) {
	for n := range headers {
		headers[n][7] = byte(len(appendHeader(headers[n][:0], '$', int64(n))))
	}
	return headers
}()

// startLine makes room for a line with n bytes of text, and writes what comes before them.
func (w *Writer) startLine(kind byte, n int) bool {
	switch {
	case !w.room(tokenBytes + n + 2):
		return false
	case w.Tokens:
		w.buffer = appendToken(w.buffer, kind, int64(n))
	default:
		w.buffer = append(w.buffer, kind)
	}
	return true
}

// line writes a reply that ends at the first line break, so those in text become spaces.
func (w *Writer) line(kind byte, text string) {
	if !w.startLine(kind, len(text)) {
		return
	}
	for _, c := range []byte(text) {
		if c == '\r' || c == '\n' {
			c = ' '
		}
		w.buffer = append(w.buffer, c)
	}
	w.buffer = append(w.buffer, '\r', '\n')
}

// Raw writes bytes that are already RESP.
func (w *Writer) Raw(encoded []byte) { write(w, encoded) }

// Insert puts bytes that are already RESP at an offset.
func (w *Writer) Insert(offset int, encoded string) {
	if write(w, encoded); !w.overflowed {
		copy(w.buffer[offset+len(encoded):], w.buffer[offset:])
		copy(w.buffer[offset:], encoded)
	}
}

// Take moves all that other holds to the end of w, an overflow included.
func (w *Writer) Take(other *Writer) {
	if write(w, other.buffer); other.overflowed {
		w.Overflow()
	}
	other.Truncate(0)
}

// OK writes the status OK.
func (w *Writer) OK() {
	if w.Tokens {
		w.Status("OK")
	} else if w.room(5) {
		w.buffer = append(w.buffer, '+', 'O', 'K', '\r', '\n')
	}
}

// Queued writes the status QUEUED.
func (w *Writer) Queued() {
	if w.Tokens {
		w.Status("QUEUED")
	} else if w.room(9) {
		w.buffer = append(w.buffer, "+QUEUED\r\n"...)
	}
}

// Status writes a simple string.
func (w *Writer) Status(text string) { w.line('+', text) }

// Error writes an error, whose text starts with its code, such as ERR.
func (w *Writer) Error(text string) { w.line('-', text) }

// Int writes an integer.
func (w *Writer) Int(n int) { w.header(':', int64(n)) }

// Int64 writes an integer.
func (w *Writer) Int64(n int64) { w.header(':', n) }

// Flag writes the integer 1 or 0, in either protocol version.
func (w *Writer) Flag(set bool) {
	if set {
		w.header(':', 1)
	} else {
		w.header(':', 0)
	}
}

// BulkHeader starts a string whose n bytes and CRLF the caller supplies.
func (w *Writer) BulkHeader(n int) { w.header('$', int64(n)) }

// BulkString writes a string.
func (w *Writer) BulkString(text string) { w.Bulk([]byte(text)) }

// BulkInt writes an integer as a string.
func (w *Writer) BulkInt(n int64) {
	var text [decimal.MaxBytes]byte
	w.Bulk(decimal.Append(text[:0], n))
}

// Double writes a number that is already text: a double in RESP3, a string in RESP2.
func (w *Writer) Double(text []byte) {
	if !w.RESP3 {
		w.Bulk(text)
	} else if w.startLine(',', len(text)) {
		w.buffer = append(append(w.buffer, text...), '\r', '\n')
	}
}

// Verbatim writes plain text that is meant for people.
func (w *Writer) Verbatim(text string) { w.VerbatimAs("txt", text) }

// VerbatimAs writes text in a format whose name has three bytes.
func (w *Writer) VerbatimAs(format, text string) {
	if !w.RESP3 {
		w.BulkString(text)
		return
	}
	w.header('=', int64(len(format)+1+len(text)))
	write(w, format)
	write(w, ":")
	write(w, text)
	write(w, "\r\n")
}

// BigNumber writes an integer of any size: in RESP2, as a string. Line breaks become spaces.
func (w *Writer) BigNumber(digits string) {
	if w.RESP3 {
		w.line('(', digits)
	} else {
		w.BulkString(strings.NewReplacer("\r", " ", "\n", " ").Replace(digits))
	}
}

// Bool writes a boolean: in RESP2, 1 or 0.
func (w *Writer) Bool(value bool) {
	switch {
	case !w.RESP3:
		w.Flag(value)
	case value:
		w.line('#', "t")
	default:
		w.line('#', "f")
	}
}

// Null writes the null that stands for a string.
func (w *Writer) Null() { w.null("$-1\r\n") }

// NullArray writes the null that stands for an array.
func (w *Writer) NullArray() { w.null("*-1\r\n") }

func (w *Writer) null(resp2 string) {
	switch {
	case w.Tokens:
		w.header('_', 0)
	case w.RESP3:
		write(w, "_\r\n")
	default:
		write(w, resp2)
	}
}

// Array starts an array of n replies.
func (w *Writer) Array(n int) { w.header('*', int64(n)) }

// Push starts a push of n items: in RESP2, an array.
func (w *Writer) Push(n int) {
	if w.RESP3 {
		w.header('>', int64(n))
	} else {
		w.Array(n)
	}
}

// Map starts a map of n pairs: in RESP2, a flat array.
func (w *Writer) Map(n int) { w.header(w.mapHeader(n)) }

// Set starts a set of n replies: in RESP2, an array.
func (w *Writer) Set(n int) { w.header(w.setHeader(n)) }

// Attribute starts n pairs that describe the reply after them. Only RESP3 has it.
func (w *Writer) Attribute(n int) { w.header('|', int64(n)) }

func (w *Writer) mapHeader(n int) (byte, int64) {
	if w.RESP3 {
		return '%', int64(n)
	}
	return '*', int64(2 * n)
}

func (w *Writer) setHeader(n int) (byte, int64) {
	if w.RESP3 {
		return '~', int64(n)
	}
	return '*', int64(n)
}

// Pending is an aggregate whose length is not yet known. Inner ones end first.
type Pending int

const pendingHeader = "*0\r\n"

// Begin starts an aggregate, which EndArray, EndMap or EndSet completes.
func (w *Writer) Begin() Pending {
	start := Pending(len(w.buffer))
	if w.Tokens {
		w.Array(0)
	} else {
		write(w, pendingHeader)
	}
	return start
}

// EndArray makes the n replies since Begin an array.
func (w *Writer) EndArray(p Pending, n int) { w.end(p, '*', int64(n)) }

// EndMap makes the n pairs since Begin a map.
func (w *Writer) EndMap(p Pending, n int) {
	kind, length := w.mapHeader(n)
	w.end(p, kind, length)
}

// EndSet makes the n replies since Begin a set.
func (w *Writer) EndSet(p Pending, n int) {
	kind, length := w.setHeader(n)
	w.end(p, kind, length)
}

func (w *Writer) end(p Pending, kind byte, n int64) {
	switch {
	case !w.room(headerBytes):
	case w.Tokens:
		appendToken(w.buffer[:p], kind, n)
	default:
		var header [headerBytes]byte
		w.buffer = slices.Replace(w.buffer, int(p), int(p)+len(pendingHeader), appendHeader(header[:0], kind, n)...)
	}
}
