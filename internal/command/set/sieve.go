package set

import (
	"cmp"
	"slices"
	"sync"

	"sherd/internal/command"
	"sherd/structures/arena"
	"sherd/structures/dict"
	"sherd/structures/listpack"
	"sherd/structures/table"
)

// batchSize is how many lookups are under way at once.
const batchSize = table.BatchKeys

// sieve computes intersections, differences and unions. It passes one set's
// members through the others a batch at a time, and starts each step of a table
// lookup for the whole batch before it waits for any.
type sieve struct {
	sets []Value

	// The batch is the first count members, and their hashes if it is hashed.
	members [batchSize][]byte
	hashes  [batchSize]table.Hash
	count   int
	hashed  bool
	found   [batchSize]arena.Ref
	// digits holds the text of the batch's integers.
	digits [batchSize]listpack.Buffer
	buffer listpack.Buffer

	// seen is the payload of a temporary set.
	seen []byte
	// result and integers are the room for a set that is to be stored, and for merge.
	result   Builder
	integers []int64
}

var sieves = sync.Pool{New: func() any { return &sieve{seen: make([]byte, arena.SizeOf[dict.Dict]())} }}

func newSieve() *sieve {
	s, _ := sieves.Get().(*sieve)
	return s
}

func (s *sieve) release() {
	const keptSets, keptBytes = 64, 256 << 10
	if cap(s.sets) <= keptSets && cap(s.result.pack) <= keptBytes {
		s.sets, s.result = s.sets[:0], Builder{pack: s.result.pack[:0]}
		sieves.Put(s)
	}
}

// batches fills the batch with source's members and calls use, until that returns false.
func (s *sieve) batches(source *Value, use func() bool) {
	s.count, s.hashed = 0, false
	source.each(&s.buffer, func(member []byte) bool {
		if len(member) > 0 && &member[0] == &s.buffer[0] {
			member = append(s.digits[s.count][:0], member...)
		}
		s.members[s.count] = member
		if s.count++; s.count < batchSize {
			return true
		}
		more := use()
		s.count, s.hashed = 0, false
		return more
	})
	if s.count > 0 {
		use()
	}
}

// lookUp sets found for the batch.
func (s *sieve) lookUp(t *table.Table) {
	if !s.hashed {
		for i, member := range s.members[:s.count] {
			s.hashes[i] = table.HashOf(member)
		}
		s.hashed = true
	}
	t.FindAll(s.hashes[:s.count], s.members[:], &s.found)
}

// keep leaves in the batch the members that are in v, or those that are not.
func (s *sieve) keep(v *Value, present bool) {
	if v.kind == command.KindSetTable {
		s.lookUp(&v.dict().Table)
	}
	kept := 0
	for i, member := range s.members[:s.count] {
		found := s.found[i] != 0
		if v.kind != command.KindSetTable {
			found = v.Contains(member)
		}
		// Moving every member spares a branch that cannot be predicted.
		if s.members[kept], s.hashes[kept] = member, s.hashes[i]; found == present {
			kept++
		}
	}
	s.count = kept
}

func (s *sieve) emitBatch(emit func(member []byte) bool) bool {
	for _, member := range s.members[:s.count] {
		if !emit(member) {
			return false
		}
	}
	return true
}

// filter emits the members of source that are in all the others, or in none.
func (s *sieve) filter(source *Value, others []Value, present bool, emit func(member []byte) bool) {
	s.batches(source, func() bool {
		for i := 0; i < len(others) && s.count > 0; i++ {
			if !present || !others[i].entry.Same(source.entry) {
				s.keep(&others[i], present)
			}
		}
		return s.emitBatch(emit)
	})
}

// intersect emits the members of all the sets, until emit returns false.
func (s *sieve) intersect(emit func(member []byte) bool) {
	slices.SortStableFunc(s.sets, func(a, b Value) int { return cmp.Compare(a.Len(), b.Len()) })
	s.filter(&s.sets[0], s.sets[1:], true, emit)
}

// gathersOthers reports whether a difference is cheaper by way of the union of the sets that it subtracts.
func (s *sieve) gathersOthers() bool {
	lookups, members := 0, 0
	for i := range s.sets {
		if n := s.sets[i].Len(); n > 0 {
			lookups, members = lookups+s.sets[0].Len(), members+n
		}
	}
	return lookups/2 > members
}

// subtract emits the members of the first set that no other has.
func (s *sieve) subtract(a *arena.Arena, emit func(member []byte) bool) {
	if s.gathersOthers() {
		s.gather(a, s.sets[1:], func([]byte) bool { return true })
		s.filter(&s.sets[0], []Value{{kind: command.KindSetTable, payload: s.seen}}, false, emit)
		s.forget(a)
		return
	}
	others := slices.DeleteFunc(s.sets[1:], func(v Value) bool { return v.kind == 0 })
	s.filter(&s.sets[0], others, false, emit)
}

// unite emits each member of the sets once, in order of first appearance.
func (s *sieve) unite(a *arena.Arena, emit func(member []byte) bool) {
	// With so few sets, looking in the earlier ones costs less than keeping a table of what was seen.
	const fewSets = 3
	if len(s.sets) > fewSets {
		s.gather(a, s.sets, emit)
		s.forget(a)
		return
	}
	for i := range s.sets {
		s.filter(&s.sets[i], s.sets[:i], false, emit)
	}
}

// gather adds the members of sets to s.seen, and emits those that are new.
func (s *sieve) gather(a *arena.Arena, sets []Value, emit func(member []byte) bool) {
	seen := dict.In(s.seen)
	for i := range sets {
		s.batches(&sets[i], func() bool {
			s.keep(&Value{kind: command.KindSetTable, payload: s.seen}, false)
			for i, member := range s.members[:s.count] {
				seen.Add(a, s.hashes[i], member, 0)
			}
			return s.emitBatch(emit)
		})
	}
}

func (s *sieve) forget(a *arena.Arena) {
	for done := false; !done; {
		done = dict.Discard(a, s.seen)
	}
	clear(s.seen)
}
