package rdb

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	streams "sherd/internal/command/stream"
	"sherd/structures/stream"
)

// fillStream adds entries whose IDs, fields and values lie on both sides of each short form's limits, and deletes some.
func (f *fixture) fillStream(random *rand.Rand, name string) {
	below := func(bits int) int { return random.IntN(1 << random.IntN(bits+1)) }
	gapBits, valueBits, fields, oddness := random.IntN(26), random.IntN(8), 1+below(8), 1+below(6)
	var ids []string
	for millis, sequence := 1, 0; len(ids) < 1+300/fields; sequence += 1 + below(gapBits) {
		if gap := below(gapBits); gap > 0 {
			millis, sequence = millis+gap, below(gapBits/2)
		}
		ids = append(ids, fmt.Sprint(millis, "-", sequence))
		args := []string{"XADD", name, ids[len(ids)-1]}
		for field := range fields {
			args = append(args, fmt.Sprint("field", field), strings.Repeat("v", below(valueBits)))
		}
		switch random.IntN(2 * oddness) {
		case 0:
			args = append(args, "own", "field")
		case 1:
			args[len(args)-1] = strconv.Itoa(below(40) - below(20))
		}
		f.Do(args...)
	}
	for range below(4) {
		f.Do("XDEL", name, ids[below(8)%len(ids)])
	}
}

func TestShortStreamEntriesAreWrittenLikeAnyOther(t *testing.T) {
	f, random, short := newFixture(t), rand.New(rand.NewPCG(7, 8)), 0
	for round := range 150 {
		name := fmt.Sprint("stream", round)
		f.fillStream(random, name)
		for run := range streams.Of(f.find(name)).Runs {
			heads, _ := run.Heads(make([]stream.Head, run.Len()), 0)
			_, fields := run.Fields()
			for i, head := range heads {
				plain, fast := listpackWriter{}, listpackWriter{bytes: make([]byte, 0, 1<<random.IntN(15))}
				if plain.streamEntry(head, run.Bytes(), fields, heads[0].ID); len(fast.shortEntries(heads[i:i+1], run.Bytes(), fields, heads[0].ID)) > 0 {
					plain = listpackWriter{}
				}
				if short += min(fast.count, 1); !bytes.Equal(fast.bytes, plain.bytes) || fast.count != plain.count {
					t.Fatalf("%s, %v: got %d in %x, want %d in %x", name, head.ID, fast.count, fast.bytes, plain.count, plain.bytes)
				}
			}
		}
		if err := f.restore("copy", f.dump(name)); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, want := f.run("XRANGE copy - +"), f.run("XRANGE "+name+" - +"); got != want {
			t.Fatalf("%s: got %s, want %s", name, got, want)
		}
	}
	if short < 1000 {
		t.Errorf("only %d entries were short", short)
	}
}
