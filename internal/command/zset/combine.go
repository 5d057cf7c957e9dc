package zset

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"

	"sherd/internal/command"
	"sherd/internal/command/set"
	"sherd/structures/ranktree"
	"sherd/structures/table"
)

// source is an operand of the algebra: a sorted set, or a set whose members all score 1.
type source struct {
	sorted Value
	plain  *set.Value // nil for a sorted set
	size   int
	weight float64
}

func readSource(c *command.Call, i int) (source, error) {
	e := c.Read(i)
	if e.Exists() && command.TypeOf(e.Kind()) == command.Set {
		plain := set.Of(e)
		return source{plain: &plain, size: plain.Len(), weight: 1}, nil
	}
	if err := command.CheckType(e, command.SortedSet); err != nil {
		return source{}, err
	}
	sorted := Of(e)
	return source{sorted: sorted, size: sorted.Len(), weight: 1}, nil
}

// walk yields the members of a source, each valid until the next. Only one walk can be under way.
func (m *combination) walk(s *source, yield func(member []byte, score float64) bool) {
	if s.plain == nil {
		c := &m.cursor
		for c.Start(&s.sorted, 0, s.size, false); c.Next() && yield(c.Member(), c.Score()); {
		}
		return
	}
	s.plain.All(func(member []byte) bool { return yield(member, 1) })
}

// sift is walk for the members that other has, with their scores there, or for those that it lacks.
func (m *combination) sift(s, other *source, present bool, yield func(member []byte, score, otherScore float64) bool) {
	tree, _ := s.sorted.open()
	if otherTree, _ := other.sorted.open(); tree != nil && otherTree != nil {
		tree.Join(otherTree, func(own, others ranktree.Entry) bool {
			if others == 0 {
				return present || yield(own.Member(), own.Score(), 0)
			}
			return !present || yield(own.Member(), own.Score(), others.Score())
		})
		return
	}
	m.walk(s, func(member []byte, score float64) bool {
		otherScore, found := other.score(member)
		return found != present || yield(member, score, otherScore)
	})
}

func (s *source) score(member []byte) (score float64, found bool) {
	if s.plain == nil {
		return s.sorted.Score(member)
	}
	return 1, s.plain.Contains(member)
}

// aggregate is how a member's scores in several sources make one.
type aggregate uint8

const (
	bySum aggregate = iota
	byMin
	byMax
	byCount // the sum of the weights
)

func aggregateNamed(word []byte) (aggregate, error) {
	i := slices.Index([]string{bySum: "sum", byMin: "min", byMax: "max", byCount: "count"}, string(word))
	if i < 0 {
		return 0, command.ErrSyntax
	}
	return aggregate(i), nil
}

// share is what a score in s contributes. It is NaN for zero times infinity.
func (a aggregate) share(s *source, score float64) float64 {
	if a == byCount {
		return s.weight
	}
	return float64(score * s.weight) // the conversion keeps it from fusing with a later sum
}

func (a aggregate) merge(total, share float64) float64 {
	switch {
	case a == bySum, a == byCount:
		return zeroIfNaN(total + share)
	case a == byMin && share < total, a == byMax && share > total:
		return share
	default:
		return total
	}
}

func zeroIfNaN(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return score
}

// sortSources puts the smallest first. Redis sums in that order, which shows in the rounding.
func (m *combination) sortSources() {
	slices.SortStableFunc(m.sources, func(a, b source) int { return cmp.Compare(a.size, b.size) })
}

// slot is a place in a Builder's index, by which its elements can be found.
type slot struct {
	hash     uint32
	position uint32 // one more than the element's
}

// index makes room to find count elements of an empty Builder.
func (b *Builder) index(count int) {
	b.slots = append(b.slots[:0], make([]slot, 2<<bits.Len(uint(count)))...)
}

// find returns a member's element, or nil and the slot that addAt takes.
func (b *Builder) find(member []byte) (*Element, *slot) {
	h := table.HashOf(member)
	for i := int(h >> 8); ; i++ {
		s := &b.slots[i&(len(b.slots)-1)]
		if s.position == 0 {
			s.hash = uint32(h)
			return nil, s
		}
		if element := &b.Elements[s.position-1]; s.hash == uint32(h) && bytes.Equal(element.Member, member) {
			return element, s
		}
	}
}

// addAt is Add for an element that find must find.
func (b *Builder) addAt(s *slot, member []byte, score float64) {
	b.Add(member, score)
	if s.position = uint32(len(b.Elements)); 2*len(b.Elements) <= len(b.slots) {
		return
	}
	b.index(len(b.Elements))
	for i := range b.Elements {
		_, s = b.find(b.Elements[i].Member)
		s.position = uint32(i + 1)
	}
}

func (m *combination) union(result *Builder) {
	m.sortSources()
	result.index(m.sources[max(len(m.sources)-2, 0)].size)
	for i := range m.sources {
		s, last := &m.sources[i], i == len(m.sources)-1
		m.walk(s, func(member []byte, score float64) bool {
			share := zeroIfNaN(m.aggregate.share(s, score))
			switch element, at := result.find(member); {
			case element != nil:
				element.Score = m.aggregate.merge(element.Score, share)
			case last: // nothing will look for it
				result.Add(member, share)
			default:
				result.addAt(at, member, share)
			}
			return true
		})
	}
}

func (m *combination) intersection(yield func(member []byte, score float64) bool) {
	m.sortSources()
	smallest := &m.sources[0]
	if len(m.sources) == 1 {
		m.walk(smallest, func(member []byte, score float64) bool {
			return yield(member, zeroIfNaN(m.aggregate.share(smallest, score)))
		})
		return
	}
	m.sift(smallest, &m.sources[1], true, func(member []byte, score, second float64) bool {
		total, found := m.aggregate.merge(zeroIfNaN(m.aggregate.share(smallest, score)), m.aggregate.share(&m.sources[1], second)), true
		for i := 2; i < len(m.sources) && found; i++ {
			score, found = m.sources[i].score(member)
			total = m.aggregate.merge(total, m.aggregate.share(&m.sources[i], score))
		}
		return !found || yield(member, total)
	})
}

// difference pools the sources that are much smaller than the first, and searches
// the others in place, so that no source costs much more than the smaller of the two.
func (m *combination) difference(result *Builder) {
	first, pooled := &m.sources[0], NewBuilder(0)
	defer pooled.Release()
	pooled.index(0)
	searched := m.sources[1:1]
	for i := 1; i < len(m.sources); i++ {
		if s := &m.sources[i]; s.size > first.size/4 {
			searched = append(searched, *s)
			continue
		}
		m.walk(&m.sources[i], func(member []byte, _ float64) bool {
			if element, at := pooled.find(member); element == nil {
				pooled.addAt(at, member, 0)
			}
			return true
		})
	}
	if len(searched) == 0 {
		searched = []source{{}}
	}
	m.sift(first, &searched[0], false, func(member []byte, score, _ float64) bool {
		found := false
		if len(pooled.Elements) > 0 {
			element, _ := pooled.find(member)
			found = element != nil
		}
		for i := 1; i < len(searched) && !found; i++ {
			_, found = searched[i].score(member)
		}
		if !found {
			result.Add(member, score)
		}
		return true
	})
}
