package table

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"sherd/structures/arena"
)

// fixture keeps a table and a plain map in step.
type fixture struct {
	arena *arena.Arena
	table Table
	model map[int]arena.Ref
}

const testKeyOffset = 8 // after a deadline

func newFixture() *fixture {
	return &fixture{arena: arena.New(), table: New(testKeyOffset), model: map[int]arena.Ref{}}
}

func keyFor(n int) []byte {
	key := strconv.AppendInt(nil, int64(n), 10)
	if n%997 == 0 {
		key = append(key, bytes.Repeat([]byte{'x'}, 245+n%16)...)
	}
	return key
}

func (f *fixture) add(n int) {
	if f.model[n] != 0 {
		return
	}
	key := keyFor(n)
	size := testKeyOffset + KeyBytes(len(key))
	entry := f.arena.AllocZeroed(size)
	PutKey(entry.Bytes(size)[testKeyOffset:], key)
	f.table.Insert(f.arena, HashOf(key), entry)
	f.model[n] = entry
}

func (f *fixture) remove(n int) {
	if entry := f.model[n]; entry != 0 {
		f.table.Remove(f.arena, HashOf(keyFor(n)), entry)
		f.arena.Free(entry)
		delete(f.model, n)
	}
}

func (f *fixture) fill(n int) *fixture {
	for i := range n {
		f.add(i)
	}
	return f
}

func TestAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture()
		space := rapid.SampledFrom([]int{12, 300, 3000, 12_000}).Draw(t, "space")
		for range rapid.IntRange(1, 6).Draw(t, "phases") {
			from := rapid.IntRange(0, space).Draw(t, "from")
			change := rapid.SampledFrom([]func(int){f.add, f.add, f.remove}).Draw(t, "change")
			for n := range space - rapid.IntRange(0, space).Draw(t, "spared") {
				change((from + n) % space)
			}
		}
		for n := range space {
			if got := f.table.Find(HashOf(keyFor(n)), keyFor(n)); got != f.model[n] {
				t.Fatalf("key %d is at %#x, want %#x", n, got, f.model[n])
			}
		}
		clone := f.table.Clone(f.arena, f.arena.Clone)
		seen := 0
		for entry := range f.table.All {
			key := f.table.Key(entry)
			if copied := clone.Find(HashOf(key), key); copied == 0 || copied == entry {
				t.Fatalf("the clone has %#x for %s", copied, key)
			}
			seen++
		}
		if seen != len(f.model) || f.table.Len() != seen {
			t.Fatalf("walked %d, Len %d, want %d", seen, f.table.Len(), len(f.model))
		}
		for !clone.Discard(f.arena, f.arena.Free) {
		}
		for n := range space {
			f.remove(n)
		}
		if f.arena.Used() != 0 {
			t.Fatalf("%d bytes leaked", f.arena.Used())
		}
	})
}

func TestScanVisitsStableKeysOnceThroughGrowthAndShrinking(t *testing.T) {
	for _, stable := range []int{5, 500, 5000} {
		f := newFixture().fill(stable)
		visits := map[arena.Ref]int{}
		extra := 0
		for cursor, step := uint32(0), 0; ; step++ {
			cursor = f.table.Scan(cursor, 1+f.table.Len()/40, func(entry arena.Ref) { visits[entry]++ })
			if cursor == 0 {
				break
			}
			for range 5000 {
				if step/8%2 == 0 {
					f.add(stable + extra)
					extra++
				} else if extra > 0 {
					extra--
					f.remove(stable + extra)
				}
			}
		}
		for n := range stable {
			if visits[f.model[n]] != 1 {
				t.Fatalf("key %d of %d was visited %d times", n, stable, visits[f.model[n]])
			}
		}
	}
}

func TestChurnKeepsTheTableSmallAndMissesShort(t *testing.T) {
	const live = 30_000
	f := newFixture().fill(live)
	for n := range 10 * live {
		f.remove(n)
		f.add(live + n)
	}
	if perEntry := float64(f.table.Bytes()) / live; perEntry > 13.5 {
		t.Errorf("%.1f bytes an entry", perEntry)
	}
	saturated, buckets := 0, 0
	for s := range f.table.segments {
		for b := range s.walk(f.table.bits) {
			if buckets++; b[spillAt] == 0xff {
				saturated++
			}
		}
	}
	if saturated > buckets/20 {
		t.Errorf("%d of %d buckets send every miss on", saturated, buckets)
	}
}

func TestRandomIsFair(t *testing.T) {
	const entries, drawsEach = 9000, 100
	f := newFixture().fill(entries)
	random, picks := rand.New(rand.NewPCG(1, 2)), map[arena.Ref]float64{}
	for range entries * drawsEach {
		picks[f.table.Random(random)]++
	}
	chiSquare := 0.0
	for _, entry := range f.model {
		chiSquare += math.Pow(picks[entry]-drawsEach, 2) / drawsEach
	}
	if limit := entries + 6*math.Sqrt(2*entries); chiSquare > limit {
		t.Fatalf("chi-square %.0f is above %.0f", chiSquare, limit)
	}
}

func TestSweepFindsEachDeadlineOnTime(t *testing.T) {
	const start = int64(1)<<(24+tickShift)*3000 - 5000 // ticks wrap during the test
	const entries, tick = 20_000, 1 << tickShift
	f, random := newFixture(), rand.New(rand.NewPCG(3, 4))
	for n := range entries {
		f.add(n)
		if n%3 != 0 {
			deadline := start + random.Int64N([]int64{10_000, 100 * 3600_000}[n%2])
			*arena.At[int64](f.model[n]) = deadline
			f.table.Arm(HashOf(keyFor(n)), f.model[n], TickFor(deadline, start))
		}
	}
	for now, step := start, int64(500); now < start+101*3600_000; now += step {
		if now > start+10_000 {
			step = 3600_000
		}
		for cursor, more := uint32(0), true; more; more = cursor != 0 {
			cursor = f.table.Sweep(cursor, now, func(entry arena.Ref) Tick {
				if deadline := arena.At[int64](entry); *deadline < now {
					*deadline = 0
				}
				return TickFor(*arena.At[int64](entry), now)
			})
		}
		next := f.table.NextAlarm(now)
		for _, entry := range f.model {
			if deadline := *arena.At[int64](entry); deadline != 0 && (deadline < now-2*tick || next == 0 || next > deadline+2*tick) {
				t.Fatalf("at %d, with the next alarm at %d, deadline %d is pending", now, next, deadline)
			}
		}
	}
}

func TestHintsFindMostEntriesAndSurviveGarbage(t *testing.T) {
	f, found := newFixture().fill(20_000), 0
	for n, entry := range f.model {
		h := HashOf(keyFor(n))
		if _, guess := f.table.GuessSlot(f.table.HintBucket(h), h); guess == entry {
			found++
		}
	}
	if found < len(f.model)*9/10 {
		t.Errorf("hints found %d of %d", found, len(f.model))
	}
	random := rand.NewChaCha8([32]byte{})
	garbage := make([]byte, arena.SizeOf[Table]())
	for range 500 {
		_, _ = random.Read(garbage)
		torn := arena.View[Table](garbage)
		_, guess := torn.GuessSlot(torn.HintBucket(Hash(random.Uint64())), 1)
		guess.Prefetch()
	}
}

func TestAReservedTableTakesItsEntriesWithoutGrowing(t *testing.T) {
	for _, count := range []int{1, 8, 9, 10, 100, 2000} {
		f := newFixture()
		f.table.Reserve(f.arena, count)
		if reserved := f.table.Bytes(); f.fill(count).table.Bytes() != reserved || reserved > newFixture().fill(count).table.Bytes()*2 {
			t.Errorf("%d entries: reserved %d bytes, and has %d", count, reserved, f.table.Bytes())
		}
		for n := range count {
			f.remove(n)
		}
		if f.table.Bytes() != 0 {
			t.Errorf("%d entries: %d bytes remain", count, f.table.Bytes())
		}
	}
}

func TestFindAllAgreesWithFind(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, size := range []int{0, 1, 8, 60, 2100, 9000} {
		f := newFixture().fill(size)
		for n := 0; n < size; n += 5 { // which leaves stale references and spill bits
			f.remove(n)
		}
		for range 200 {
			var keys [][]byte
			var hashes []Hash
			var want []arena.Ref
			for range random.IntN(BatchKeys + 1) {
				n := random.IntN(2*size + 1)
				keys, hashes, want = append(keys, keyFor(n)), append(hashes, HashOf(keyFor(n))), append(want, f.model[n])
			}
			found := [BatchKeys]arena.Ref{1, 1, 1}
			if f.table.FindAll(hashes, keys, &found); !slices.Equal(found[:len(want)], want) {
				t.Fatalf("%d entries: found %v for %q, want %v", size, found[:len(want)], keys, want)
			}
		}
	}
}
