package ranktree

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"sherd/structures/arena"
	"sherd/structures/table"
)

// Entry is a member with its score. The zero Entry is none.
type Entry arena.Ref

const scoreBytes = 8

// Member returns the member's bytes, which must not be written to.
func (e Entry) Member() []byte { return table.KeyAt(arena.Ref(e), scoreBytes) }

// Score returns the member's score.
func (e Entry) Score() float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(arena.Ref(e).Bytes(scoreBytes)))
}

func (e Entry) setScore(score float64) {
	binary.LittleEndian.PutUint64(arena.Ref(e).Bytes(scoreBytes), math.Float64bits(score))
}

// Tree is a sorted set. Make one with New. An empty one holds no memory.
type Tree struct {
	members table.Table // first, where a prefetcher looks for it
	root    arena.Ref
	height  int // the root's level
	bytes   int // of entries and nodes
}

// New returns an empty tree.
func New() Tree { return Tree{members: table.New(scoreBytes)} }

// Len returns the number of members.
func (t *Tree) Len() int { return t.members.Len() }

// Bytes returns the memory of all the tree's blocks.
func (t *Tree) Bytes() int { return t.bytes + t.members.Bytes() }

// Find returns a member's entry, or zero.
func (t *Tree) Find(member []byte) Entry { return Entry(t.members.Find(table.HashOf(member), member)) }

// Hint starts loading what a Find or an Insert of member will read first.
func (t *Tree) Hint(member []byte) { t.members.HintBucket(table.HashOf(member)) }

// Join yields t's entries in order, each with other's entry for the same member, or zero. It looks up a batch at a time.
func (t *Tree) Join(other *Tree, yield func(own, others Entry) bool) {
	var own, found [table.BatchKeys]arena.Ref
	var members [table.BatchKeys][]byte
	var hashes [table.BatchKeys]table.Hash
	cursor := t.Walk(0, t.Len(), false)
	for left := t.Len(); left > 0; left -= len(own) {
		count := min(left, len(own))
		for i := range count {
			e := cursor.Next()
			own[i], members[i] = arena.Ref(e), e.Member()
			hashes[i] = table.HashOf(members[i])
		}
		other.members.FindAll(hashes[:count], members[:], &found)
		for i := range count {
			if !yield(Entry(own[i]), Entry(found[i])) {
				return
			}
		}
	}
}

// Random returns an entry, each with the same probability, and starts loading it.
func (t *Tree) Random(random *rand.Rand) Entry {
	entry := t.members.Random(random)
	entry.Prefetch()
	return Entry(entry)
}

// Scan visits entries in no order, as [table.Table.Scan] does.
func (t *Tree) Scan(cursor uint32, count int, visit func(Entry)) (next uint32) {
	return t.members.Scan(cursor, count, func(entry arena.Ref) { visit(Entry(entry)) })
}

func (t *Tree) newEntry(a *arena.Arena, member []byte, score float64) Entry {
	size := scoreBytes + table.KeyBytes(len(member))
	ref := a.Alloc(size)
	t.bytes += ref.Size()
	Entry(ref).setScore(score)
	table.PutKey(ref.Bytes(size)[scoreBytes:], member)
	t.members.Insert(a, table.HashOf(member), ref)
	if t.root == 0 {
		t.root = t.newNode(a, 0)
	}
	return Entry(ref)
}

// Insert adds a member that is not yet in the tree.
func (t *Tree) Insert(a *arena.Arena, member []byte, score float64) {
	t.place(a, t.newEntry(a, member, score))
}

// Reserve readies an empty tree for count members, of which at least one must follow.
func (t *Tree) Reserve(a *arena.Arena, count int) { t.members.Reserve(a, count) }

// Append is Insert for a member that belongs after all others. It compares nothing.
func (t *Tree) Append(a *arena.Arena, member []byte, score float64) {
	e := t.newEntry(a, member, score)
	n := nodeAt(t.root)
	for range t.height {
		n.branch().sizes[n.len()-1]++
		n = n.branch().child(n.len() - 1)
	}
	n.keys[n.count] = keyOf(score)
	n.entries.set(n.len(), arena.Ref(e))
	if n.count++; n.count == nodeSlots {
		var p path
		t.seekRank(&p, t.Len()-1)
		t.settle(a, &p, 0)
	}
}

func (t *Tree) place(a *arena.Arena, e Entry) {
	var p path
	key, member := keyOf(e.Score()), e.Member()
	p[0].slot = t.seekLeaf(&p, key, member).search(key, member, false)
	t.link(a, &p, e)
}

func (t *Tree) link(a *arena.Arena, p *path, e Entry) {
	leaf, slot := p[0].node, p[0].slot
	leaf.open(slot, 1)
	leaf.keys[slot] = keyOf(e.Score())
	leaf.entries.set(slot, arena.Ref(e))
	t.settle(a, p, 1)
}

func (t *Tree) unlink(a *arena.Arena, p *path, count int) {
	p[0].node.close(p[0].slot, count)
	t.settle(a, p, -count)
}

// Rescore gives a member another score.
func (t *Tree) Rescore(a *arena.Arena, e Entry, score float64) {
	var p path
	t.seekEntry(&p, e)
	t.unlink(a, &p, 1)
	e.setScore(score)
	if t.root == 0 {
		t.root = t.newNode(a, 0)
	}
	t.place(a, e)
}

// Remove removes a member.
func (t *Tree) Remove(a *arena.Arena, e Entry) {
	var p path
	t.seekEntry(&p, e)
	t.unlink(a, &p, 1)
	t.members.Remove(a, table.HashOf(e.Member()), arena.Ref(e))
	t.free(a, arena.Ref(e))
}

// RemoveRanks removes count members from rank start on, a leaf at a time.
func (t *Tree) RemoveRanks(a *arena.Arena, start, count int) {
	var p path
	var hashes [nodeSlots]table.Hash
	for count > 0 {
		t.seekRank(&p, start)
		leaf, first := p[0].node, p[0].slot
		run := hashes[:min(count, leaf.len()-first)]
		leaf.prefetchEntries(first, first+len(run))
		for i := range run {
			run[i] = table.HashOf(Entry(leaf.entries.at(first + i)).Member())
			t.members.HintBucket(run[i])
		}
		for i, hash := range run {
			entry := leaf.entries.at(first + i)
			t.members.Remove(a, hash, entry)
			t.free(a, entry)
		}
		t.unlink(a, &p, len(run))
		count -= len(run)
	}
}

// Clone returns an independent copy.
func (t *Tree) Clone(a *arena.Arena) Tree {
	clone, cursor := New(), t.Walk(0, t.Len(), false)
	if t.Len() > 0 {
		clone.Reserve(a, t.Len())
	}
	for e := cursor.Next(); e != 0; e = cursor.Next() {
		clone.Append(a, e.Member(), e.Score())
	}
	return clone
}
