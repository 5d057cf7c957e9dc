package shard

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"sherd/structures/record"
	"sherd/structures/slot"
)

const crowdedSlot = 3300 // of the tag b

// newSlottedFixture puts a third of the keys into one slot, and spreads the rest.
func newSlottedFixture(t *testing.T, shards int) *fixture {
	f := newShapedFixture(t, Options{Shards: shards, Slotted: true})
	f.name = func(n int) []byte { return fmt.Append(nil, []string{"{b}", "", ""}[n%3], n) }
	return f
}

func (f *fixture) mustHoldNothing(t *testing.T) {
	t.Helper()
	if f.pass(0); f.Stats().UsedBytes != 0 || f.Size(0) != 0 {
		t.Fatalf("in the end: %+v", f.Stats())
	}
}

func TestASlotsKeysAreCountedListedAndCleared(t *testing.T) {
	for _, shards := range []int{1, 7, MaxShards} {
		f, want, journal := newSlottedFixture(t, shards), map[int][]string{}, &textJournal{}
		for n := range 12_000 {
			f.put(0, n, plainKind, 0)
			want[slot.Of(f.name(n))] = append(want[slot.Of(f.name(n))], string(f.name(n)))
		}
		f.SetJournal(journal)
		for number := range slot.Count {
			var listed []string
			for name := range f.SlotKeys(number) {
				listed = append(listed, string(name))
			}
			slices.Sort(listed)
			if slices.Sort(want[number]); !slices.Equal(listed, want[number]) || f.SlotSize(number) != len(listed) {
				t.Fatalf("%d shards: slot %d lists %d keys and counts %d, want %d", shards, number, len(listed), f.SlotSize(number), len(want[number]))
			}
			for !f.ClearSlot(number) {
			}
		}
		if f.mustHoldNothing(t); strings.Count(strings.Join(*journal, " "), "DEL") != 12_000 {
			t.Fatalf("%d shards: not every removal is recorded", shards)
		}
	}
}

func TestKeysListsSparseAndCrowdedSlotsAsTheyFillAndEmpty(t *testing.T) {
	for _, shards := range []int{1, 7} {
		f, want := newSlottedFixture(t, shards), map[string]bool{}
		for _, stride := range []int{97, 2, 1, 2, 3, 1, 3, 97} {
			for n := 0; n < 6000; n += stride {
				if e, name := f.Find(0, f.key(n)), string(f.name(n)); e.Exists() {
					e.Delete()
					delete(want, name)
				} else {
					f.put(0, n, plainKind, 0)
					want[name] = true
				}
			}
			var listed []string
			for name := range f.Keys(0) {
				listed = append(listed, string(name))
			}
			if slices.Sort(listed); !slices.Equal(listed, slices.Sorted(maps.Keys(want))) {
				t.Fatalf("%d shards, stride %d: %d keys are listed, of %d", shards, stride, len(listed), len(want))
			}
		}
	}
}

func TestASlottedScanVisitsEachLastingKeyOnce(t *testing.T) {
	const lasting = 9000
	for _, shards := range []int{1, 5} {
		f := newSlottedFixture(t, shards)
		for n := range lasting {
			f.put(0, n, plainKind, 0)
		}
		for name, scan := range map[string]func(uint64, int, func([]byte, record.Kind)) uint64{
			"all": func(at uint64, count int, visit func([]byte, record.Kind)) uint64 { return f.Scan(0, at, count, visit) },
			"slot": func(at uint64, count int, visit func([]byte, record.Kind)) uint64 {
				return f.ScanSlot(crowdedSlot, at, count, visit)
			},
		} {
			seen := map[string]int{}
			for cursor, step := uint64(0), 0; step == 0 || cursor != 0; step++ {
				cursor = scan(cursor, 1+step%40, func(key []byte, _ record.Kind) { seen[string(key)]++ })
				for n := range 20 { // others come and go
					if e := f.Find(0, f.key(lasting+(step*20+n)%3000)); e.Exists() {
						e.Delete()
					} else {
						f.put(0, lasting+(step*20+n)%3000, plainKind, 0)
					}
				}
			}
			for n := range lasting {
				if got := seen[string(f.name(n))]; got > 1 || (got == 1) != (name == "all" || slot.Of(f.name(n)) == crowdedSlot) {
					t.Fatalf("%d shards, %s: %s was visited %d times", shards, name, f.name(n), got)
				}
			}
		}
	}
}

func TestSlottedKeysExpireWithoutBeingTouched(t *testing.T) {
	f := newSlottedFixture(t, 3)
	for n := range 30_000 {
		f.put(0, n, plainKind, []int64{0, f.Now() + 1000, f.Now() + 60_000, f.Now() + 36e6}[n%4])
	}
	for _, step := range []struct {
		millis int64
		keys   int
	}{{1000, 30_000}, {64, 22_500}, {58_000, 22_500}, {1000, 15_000}, {18e6, 15_000}, {18e6, 7500}} {
		if f.pass(step.millis); f.Size(0) != step.keys {
			t.Fatalf("%d keys remain, want %d", f.Size(0), step.keys)
		}
		if next := f.engine.shards[0].spaces[0].table.NextAlarm(f.Now()); next != 0 && next <= f.Now() {
			t.Fatalf("with %d keys, an alarm still rings after the sweep", step.keys)
		}
	}
	f.Flush(0)
	f.mustHoldNothing(t)
}

func TestRandomKeysAndEvictionTreatLargeAndSmallSlotsAlike(t *testing.T) {
	const keys, draws = 30_000, 6000
	f, crowded := newSlottedFixture(t, 2), 0
	for n := range keys {
		f.put(0, n, plainKind, 0)
	}
	for range draws {
		if name, _ := f.RandomKey(0); name[0] == '{' {
			crowded++
		}
	}
	if crowded < draws/4 || crowded > draws/2 {
		t.Errorf("%d of %d random keys are from the slot that has a third", crowded, draws)
	}
	f.limitTo(f.Stats().UsedBytes/2, AtRandom, false)
	if f.settle(); f.SlotSize(crowdedSlot) < f.Size(0)/5 || f.SlotSize(crowdedSlot) > f.Size(0)/2 {
		t.Errorf("after eviction that slot has %d of %d keys", f.SlotSize(crowdedSlot), f.Size(0))
	}
}

func TestSlottedEvictionFindsTheOldAndTheFewVolatileKeys(t *testing.T) {
	const keys, half = 20_000, 10_000
	f := newSlottedFixture(t, 2)
	f.limitTo(0, LeastRecentlyUsed, false)
	for n := range keys {
		f.put(0, n, plainKind, int64(n%1000/999)*(f.Now()+1e6))
	}
	f.limitTo(1, LeastRecentlyUsed, true)
	if pressure := f.settle(); pressure != Full || f.Size(0) != keys-keys/1000 {
		t.Fatalf("pressure %d with %d keys", pressure, f.Size(0))
	}
	f.skip(2)
	for n := range half {
		f.put(0, n, plainKind, 0)
	}
	f.limitTo(f.Stats().UsedBytes*3/4, LeastRecentlyUsed, false)
	if f.settle(); f.present(0, 0, half) < half*98/100 {
		t.Fatalf("only %d of %d recent keys remain", f.present(0, 0, half), half)
	}
}

func TestSlottedKeysSurviveCompactionAndASnapshotSurvivesTheirRemoval(t *testing.T) {
	const keys = 30_000
	f := newSlottedFixture(t, 2)
	for n := range keys {
		f.put(0, n, plainKind, 0)
	}
	for n := range keys {
		if e := f.Find(0, f.key(n)); n%5 != 0 {
			e.Delete()
		}
	}
	sparse := f.Stats().ResidentBytes
	for range 4 * agePeriods {
		f.pass(100)
	}
	if f.Stats().ResidentBytes > sparse/2 || f.present(0, 0, keys) != keys/5 {
		t.Fatalf("%d keys remain, in %d bytes after %d", f.present(0, 0, keys), f.Stats().ResidentBytes, sparse)
	}
	sink := mapSink{t, map[string]byte{}}
	f.Cut([]Sink{sink, sink})
	f.ClearSlot(crowdedSlot)
	f.SaveSlice(1)
	f.Flush(0)
	for id := range 2 {
		for f.engine.shards[id].saving != nil {
			f.SaveSlice(id)
		}
	}
	if f.mustHoldNothing(t); len(sink.saved) != keys/5 {
		t.Fatalf("%d keys were saved, want %d", len(sink.saved), keys/5)
	}
}

func TestAGuessFromBeforeAFlushFindsNothing(t *testing.T) {
	f := newSlottedFixture(t, 1)
	for n := range 30_000 {
		f.put(0, n, plainKind, 0)
	}
	key := Key{f.name(29_999), f.Expect(0, f.name(29_999))}
	if f.Prefetch(); !f.Find(0, key).Exists() {
		t.Fatal("the key is missing")
	}
	if f.Flush(0); f.Find(0, key).Exists() {
		t.Fatal("the key outlived the flush")
	}
}
