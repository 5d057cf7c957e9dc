package lua

import "slices"

// maxSpareBytes bounds the buffer that a State keeps.
const maxSpareBytes = 64 << 10

// singleBytes backs every string of one byte.
var singleBytes = func() (all [256]byte) {
	for i := range all {
		all[i] = byte(i)
	}
	return all
}()

// NewBytes returns counted memory for a string, which the caller must fill wholly before it calls Borrow.
func (s *State) NewBytes(length int) []byte {
	if c := &s.scratch; length <= c.textLeft {
		s.budget -= length >> 4
		c.textLeft -= length
		return c.text[c.textLeft:][:length:length]
	}
	s.scratch.outgrown = s.scratch.active
	s.Allocate(length)
	return make([]byte, length)
}

// NewString returns a counted copy of text.
func (s *State) NewString(text []byte) Value {
	if len(text) == 1 {
		return Borrow(singleBytes[text[0]:][:1])
	}
	owned := s.NewBytes(len(text))
	copy(owned, text)
	return Borrow(owned)
}

// CopyString is NewString for a string. Use it for a part of a Lua string too, which would otherwise keep
// the whole alive without its being counted.
func (s *State) CopyString(text string) Value { return s.NewString(String(text).word.Bytes()) }

// ToString returns a string as it is, and a number as a string.
func (s *State) ToString(v Value) (Value, bool) {
	if !v.IsNumber() {
		return v, v.IsString()
	}
	var digits [MaxNumberBytes]byte
	return s.NewString(AppendNumber(digits[:0], v.Float())), true
}

// Buffer builds a string, counting its memory as it grows.
type Buffer struct {
	// Bytes is the text so far. Append to it only within the room that Reserve made.
	Bytes []byte
	state *State
	// counted is the part of the State's buffered bytes that is this buffer's.
	counted int
}

// NewBuffer returns an empty buffer.
func (s *State) NewBuffer() Buffer {
	b := Buffer{Bytes: s.spare, state: s}
	s.spare = nil
	return b
}

// Reserve makes room for that many more bytes.
func (b *Buffer) Reserve(more int) {
	if more > cap(b.Bytes)-len(b.Bytes) {
		b.grow(more)
	}
}

func (b *Buffer) grow(more int) {
	s := b.state
	more = max(more, 256, min(len(b.Bytes), s.MemoryLimit/8))
	s.Allocate(more)
	b.Bytes = slices.Grow(b.Bytes, more)
	s.memory.buffered += cap(b.Bytes) - b.counted
	b.counted = cap(b.Bytes)
}

// Add appends text.
func (b *Buffer) Add(text string) {
	b.Reserve(len(text))
	b.Bytes = append(b.Bytes, text...)
}

// AddByte appends a byte.
func (b *Buffer) AddByte(c byte) {
	b.Reserve(1)
	b.Bytes = append(b.Bytes, c)
}

// AddValue appends a string or number, and reports whether v was one.
func (b *Buffer) AddValue(v Value) bool {
	if v.IsNumber() {
		b.Reserve(MaxNumberBytes)
		b.Bytes = AppendNumber(b.Bytes, v.Float())
		return true
	}
	b.Add(v.Text())
	return v.IsString()
}

// Finish returns the string and ends the buffer's use.
func (b *Buffer) Finish() Value {
	s := b.state
	s.memory.buffered -= b.counted
	text := s.NewString(b.Bytes)
	if cap(b.Bytes) <= maxSpareBytes {
		s.spare = b.Bytes[:0]
	}
	return text
}
