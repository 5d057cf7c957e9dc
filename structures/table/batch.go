package table

import "sherd/structures/arena"

// BatchKeys is how many lookups FindAll has under way at once.
const BatchKeys = 64

// FindAll is Find for up to BatchKeys keys with their hashes. It sets the start of found.
//
// Each step of the lookup is started for all keys before any is waited for. Most absent
// keys drop out without a branch, which would be mispredicted whenever some are present.
func (t *Table) FindAll(hashes []Hash, keys [][]byte, found *[BatchKeys]arena.Ref) {
	if t.count == 0 {
		clear(found[:len(hashes)])
		return
	}
	for i, h := range hashes {
		found[i] = t.GuessBucket(h)
	}
	arena.PrefetchAll(found[:len(hashes)], 1)
	var guesses [BatchKeys]arena.Ref
	var open [BatchKeys]uint8
	n := 0
	for i, h := range hashes {
		b := arena.At[bucket](found[i])
		m := b.match(h.tag())
		guess := b.entry(m.first())
		if m == 0 {
			guess = 0
		}
		found[i], guesses[n], open[n] = 0, guess, uint8(i)
		if uint64(m)|uint64(b[spillAt]&h.spillBit()) != 0 {
			n++
		}
	}
	arena.PrefetchAll(guesses[:n], entryPrefetchBytes)
	for at, i := range open[:n] {
		if found[i] = guesses[at]; found[i] == 0 || !hasKey(found[i], int(t.keyOffset), keys[i]) {
			found[i] = t.Find(hashes[i], keys[i])
		}
	}
}
