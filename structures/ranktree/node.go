package ranktree

import (
	"math"
	"math/bits"
	"unsafe"

	"sherd/structures/arena"
)

const (
	// A node that reaches nodeSlots is relieved at once.
	nodeSlots = 39
	// A node other than the root has at least minSlots.
	minSlots = nodeSlots / 3
	// A full node shares with a neighbour that has at most shareSlots.
	shareSlots = nodeSlots - 4
	// A sparse node merges with its neighbour if they have at most mergeSlots together.
	mergeSlots = 30

	leafBytes   = 512
	branchBytes = 1024
)

// sortKey is a score as an integer of the same order. The two zeros share one.
type sortKey uint64

const (
	signBit = 1 << 63
	// unusedKey fills a node's free slots, and lies above every score.
	unusedKey sortKey = math.MaxUint64
)

func keyOf(score float64) sortKey {
	if score == 0 {
		return signBit
	}
	raw := math.Float64bits(score)
	return sortKey(raw ^ (uint64(int64(raw)>>63) | signBit))
}

// score undoes keyOf, but for the sign of zero.
func (k sortKey) score() float64 {
	return math.Float64frombits(uint64(k) ^ (uint64(int64(^k)>>63) | signBit))
}

type refs [nodeSlots * arena.RefBytes]byte

func (r *refs) at(slot int) arena.Ref { return arena.LoadRef(r[slot*arena.RefBytes:]) }

func (r *refs) set(slot int, ref arena.Ref) { ref.Store(r[slot*arena.RefBytes:]) }

func (r *refs) run(slot, n int) []byte { return r[slot*arena.RefBytes : (slot+n)*arena.RefBytes] }

// node is a leaf, or the start of a branch.
type node struct {
	keys    [nodeSlots]sortKey
	entries refs
	count   uint8
	level   uint8 // zero in a leaf
}

type branch struct {
	node
	sizes    [nodeSlots]int
	children refs
}

func nodeAt(ref arena.Ref) *node { return arena.At[node](ref) }

func nodeBytes(level int) int {
	if level == 0 {
		return leafBytes
	}
	return branchBytes
}

func (n *node) len() int { return int(n.count) }

func (n *node) branch() *branch { return (*branch)(unsafe.Pointer(n)) }

func (b *branch) child(slot int) *node { return nodeAt(b.children.at(slot)) }

// enter is child for a descent, which will read most of the node.
func (b *branch) enter(slot int) *node {
	ref := b.children.at(slot)
	if b.level <= 2 { // higher nodes are few, and stay in the cache
		ref.PrefetchBytes(nodeBytes(int(b.level) - 1))
	}
	return nodeAt(ref)
}

func less(a, b sortKey) int {
	_, borrow := bits.Sub64(uint64(a), uint64(b), 0)
	return int(borrow)
}

// below counts the keys below key. It has no branch to mispredict: four
// comparisons choose a group of eight slots, and seven a slot of the group.
func (n *node) below(key sortKey) int {
	k := &n.keys
	start := 8 * (less(k[7], key) + less(k[15], key) + less(k[23], key) + less(k[31], key))
	g := (*[7]sortKey)(k[start:])
	return start + less(g[0], key) + less(g[1], key) + less(g[2], key) + less(g[3], key) +
		less(g[4], key) + less(g[5], key) + less(g[6], key)
}

func (n *node) prefetchEntries(from, to int) {
	const usualEntryBytes = 32
	var entries [nodeSlots]arena.Ref
	for slot := from; slot < to; slot++ {
		entries[slot] = n.entries.at(slot)
	}
	arena.PrefetchAll(entries[from:to], usualEntryBytes)
}

// searchMembers returns the first slot from low to high whose member is not below
// member, or with orEqual, is above it.
func (n *node) searchMembers(low, high int, member []byte, orEqual bool) int {
	if n.level == 0 {
		n.prefetchEntries(low, high)
	}
	for low < high {
		middle := (low + high) / 2
		if Precedes(Entry(n.entries.at(middle)).Member(), member, orEqual) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// search counts the slots that lie before a member, and with orEqual, its own too.
func (n *node) search(key sortKey, member []byte, orEqual bool) int {
	slot := n.below(key)
	if n.keys[slot] != key {
		return slot
	}
	return n.searchMembers(slot, n.below(key+1), member, orEqual)
}

// sizeBefore counts the members under the first slots.
func (n *node) sizeBefore(slot int) int {
	if n.level == 0 {
		return slot
	}
	total := 0
	for _, size := range n.branch().sizes[:slot] {
		total += size
	}
	return total
}

func copySlots(to *node, toSlot int, from *node, fromSlot, count int) {
	copy(to.keys[toSlot:], from.keys[fromSlot:fromSlot+count])
	copy(to.entries.run(toSlot, count), from.entries.run(fromSlot, count))
	if to.level > 0 {
		copy(to.branch().sizes[toSlot:], from.branch().sizes[fromSlot:fromSlot+count])
		copy(to.branch().children.run(toSlot, count), from.branch().children.run(fromSlot, count))
	}
}

// open makes a gap of count slots.
func (n *node) open(slot, count int) {
	copySlots(n, slot+count, n, slot, n.len()-slot)
	n.count += uint8(count)
}

// close removes count slots.
func (n *node) close(slot, count int) {
	copySlots(n, slot, n, slot+count, n.len()-slot-count)
	for range count {
		n.count--
		n.keys[n.count] = unusedKey
	}
}

func moveSlots(to *node, toSlot int, from *node, fromSlot, count int) {
	to.open(toSlot, count)
	copySlots(to, toSlot, from, fromSlot, count)
	from.close(fromSlot, count)
}

func (b *branch) noteFirst(slot int, child *node) {
	b.keys[slot] = child.keys[0]
	b.entries.set(slot, child.entries.at(0))
}

// refresh works out anew what b keeps about a child.
func (b *branch) refresh(slot int) {
	child := b.child(slot)
	b.noteFirst(slot, child)
	b.sizes[slot] = child.sizeBefore(child.len())
}

// childSlots is child(slot).len(), without loading a leaf.
func (b *branch) childSlots(slot int) int {
	if b.level == 1 {
		return b.sizes[slot]
	}
	return b.child(slot).len()
}

// even gives the child at slot and the next one equal shares of their slots.
func (b *branch) even(slot int) {
	left, right := b.enter(slot), b.enter(slot+1)
	if excess := (left.len() - right.len()) / 2; excess > 0 {
		moveSlots(right, 0, left, left.len()-excess, excess)
	} else {
		moveSlots(left, left.len(), right, 0, -excess)
	}
	b.refresh(slot)
	b.refresh(slot + 1)
}
