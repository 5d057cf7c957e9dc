package rdb

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestChecksumsAreRedissAndJoin(t *testing.T) {
	text := []byte("123456789")
	for cut := range len(text) + 1 {
		joined := joinChecksums(checksum(0, text[:cut]), checksum(0, text[cut:]), int64(len(text)-cut))
		if joined != 0xe9c6d914c4b8d9ca {
			t.Errorf("cut at %d: %x", cut, joined)
		}
	}
}

func roundTrip(t *testing.T, c *compressor, text []byte) (packedBytes int) {
	packed, matched := c.compress(nil, text)
	if !matched {
		return len(text)
	}
	back := make([]byte, len(text))
	if !expand(back, packed) || !bytes.Equal(back, text) || len(text) > len(packed)*lzfMaxRatio {
		t.Fatalf("%q became %x, and then %q", text, packed, back)
	}
	return len(packed)
}

func TestCompressedTextExpandsToItself(t *testing.T) {
	random, c := rand.New(rand.NewPCG(1, 2)), new(compressor)
	for range 2000 {
		text, letters := make([]byte, random.IntN(1<<random.IntN(16))), 1+random.IntN(1<<random.IntN(9))
		for i := range text {
			text[i] = byte(random.IntN(letters))
		}
		roundTrip(t, c, text)
	}
	if size := roundTrip(t, c, bytes.Repeat([]byte("a phrase "), 10_000)); size > 1200 {
		t.Errorf("a repeated phrase takes %d bytes", size)
	}
}

// records returns rows of one width, each of which is the last with a few bytes changed.
func records(random *rand.Rand) (text []byte, width int) {
	width = 1 + random.IntN(1<<random.IntN(14))
	row, changes := make([]byte, width), 1+width>>random.IntN(10)
	for size := 3*width + random.IntN(1<<random.IntN(16)); len(text) < size; {
		for range random.IntN(changes + 1) {
			row[random.IntN(width)] = byte(random.Uint32())
		}
		text = append(text, row...)
	}
	return text, width
}

func TestRecordsAreFollowedAlikeByVectorsAndWords(t *testing.T) {
	random, c, followed := rand.New(rand.NewPCG(3, 4)), new(compressor), 0
	for range 1000 {
		text, width := records(random)
		roundTrip(t, c, text)
		at := width + random.IntN(width)
		for at < len(text) && text[at] == text[at-width] && random.IntN(1000) > 0 {
			at++
		}
		fast, plain := make([]byte, len(text)-at+followBytes), make([]byte, len(text)-at+followBytes)
		written, taken := writePairs(fast, text[at:], text[at-width:], width)
		plainWritten, plainTaken := writePairsByWords(plain, text[at:], text[at-width:], width)
		if taken != plainTaken || !bytes.Equal(fast[:written], plain[:plainWritten]) {
			t.Fatalf("width %d: %d bytes became %x, and by words %d became %x", width, taken, fast[:written], plainTaken, plain[:plainWritten])
		}
		back := make([]byte, at+taken)
		if !expand(back, append(appendLiterals(nil, text[:at]), fast[:written]...)) || !bytes.Equal(back, text[:len(back)]) {
			t.Fatalf("width %d: %x does not expand to %x", width, fast[:written], text[at:at+taken])
		}
		followed += taken
	}
	if followed < 100_000 {
		t.Errorf("only %d bytes were followed", followed)
	}
}

func FuzzLZF(f *testing.F) {
	f.Add([]byte("\x01ab\xe0\x10\x01"), uint16(27))
	f.Fuzz(func(t *testing.T, data []byte, size uint16) {
		expand(make([]byte, size), data)
		roundTrip(t, new(compressor), data)
	})
}
