package rdb

import (
	"strconv"
	"strings"
	"testing"
)

func expectItsOwnDumpIsRead(t *testing.T, f *fixture) {
	t.Helper()
	if err := f.restore("copy", f.dump("s")); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"XLEN %", "XREVRANGE % + - COUNT 1", "XINFO GROUPS %"} {
		if got, want := f.run(strings.Replace(line, "%", "copy", 1)), f.run(strings.Replace(line, "%", "s", 1)); got != want {
			t.Errorf("%s: got %.200s, want %.200s", line, got, want)
		}
	}
}

func TestAStreamWithItsCountersAtTheTopIsReadBack(t *testing.T) {
	const top = "9223372036854775807"
	f := newFixture(t)
	for _, line := range []string{"XADD s 1 f v", "XSETID s 1 ENTRIESADDED " + top, "XGROUP CREATE s g $ ENTRIESREAD " + top,
		"XADD s 2 f v", "XADD s 3 f v", "XREADGROUP GROUP g c STREAMS s >", "XCLAIM s g c 0 2 RETRYCOUNT " + top, "XCLAIM s g c 0 2"} {
		f.run(line)
		expectItsOwnDumpIsRead(t, f)
	}
}

func TestAStreamWithLongNamesInLargeNodesIsReadBack(t *testing.T) {
	const entries = 700
	for _, nameBytes := range []int{1270, 1290, 3000, 8000} {
		f := newFixture(t)
		f.Config.StreamNodeMaxBytes, f.Config.StreamNodeMaxEntries = 0, 0
		name := strings.Repeat("n", nameBytes)
		f.Do("XADD", "s", "0-1", name, strings.Repeat("v", 30_000))
		for id := 1; id <= entries; id++ {
			f.Do("XADD", "s", strconv.Itoa(id), name, "")
		}
		expectItsOwnDumpIsRead(t, f)
		f.run("XDEL s 0-1") // its value made up for the names
		expectItsOwnDumpIsRead(t, f)
	}
}
