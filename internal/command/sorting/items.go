package sorting

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sync"

	"sherd/internal/command"
	"sherd/internal/command/list"
	"sherd/internal/command/set"
	"sherd/internal/command/zset"
	"sherd/internal/number"
	"sherd/shard"
	"sherd/structures/decimal"
	"sherd/structures/keysort"
	"sherd/structures/listpack"
)

const errNotScore command.Error = "ERR One or more scores can't be converted into double"

// texts is copies of strings, one after another. A string's number is its place among them.
type texts struct {
	bytes []byte
	ends  []int
}

func (t *texts) add(text []byte) {
	t.bytes = append(t.bytes, text...)
	t.ends = append(t.ends, len(t.bytes))
}

func (t *texts) at(i int) []byte {
	if i == 0 {
		return t.bytes[:t.ends[0]]
	}
	return t.bytes[t.ends[i-1]:t.ends[i]]
}

// asListpack returns the strings as a listpack, which it makes in the memory of spent.
func (t *texts) asListpack(spent *texts) []byte {
	const maxTagBytes = 1 + binary.MaxVarintLen64
	pack := spent.bytes[:0]
	if most := len(t.bytes) + maxTagBytes*len(t.ends); most > cap(pack) {
		pack = make([]byte, 0, most)
	}
	for i := range t.ends {
		pack = pack[:len(pack)+listpack.Put(pack[len(pack):cap(pack)], t.at(i))]
	}
	spent.bytes = pack
	return pack
}

func (t *texts) reset() { t.bytes, t.ends = t.bytes[:0], t.ends[:0] }

// room is the memory of a SORT, which is kept for the next unless it has grown large.
type room struct {
	finder
	elements, weights, stored texts
	items                     []item
	sorter                    keysort.Sorter
}

var rooms = sync.Pool{New: func() any { return new(room) }}

func (r *room) release() {
	const keptBytes, keptItems = 256 << 10, 8 << 10
	if max(cap(r.elements.bytes), cap(r.weights.bytes), cap(r.stored.bytes), cap(r.name)) <= keptBytes &&
		max(cap(r.elements.ends), cap(r.stored.ends)) <= keptItems {
		r.elements.reset()
		r.weights.reset()
		r.stored.reset()
		r.call = nil
		rooms.Put(r)
	}
}

// gather copies the elements of a list, set or sorted set, in their own order. If
// they are to stay unsorted, it copies only the options' window.
func gather(c *command.Call, elements *texts, e shard.Entry, o *options) error {
	window := func(length int) (start, count int, reverse bool) {
		if !o.unsorted {
			return 0, length, false
		}
		if start, count = o.window(length); o.descending {
			start = length - start - count
		}
		return start, count, o.descending
	}
	if !e.Exists() {
		return nil
	}
	switch command.TypeOf(e.Kind()) {
	case command.List:
		v := list.Of(e, c.Config)
		start, count, reverse := window(v.Len())
		v.Range(start, count, reverse, func(text []byte) bool {
			elements.add(text)
			return true
		})
	case command.SortedSet:
		v := zset.Of(e)
		var cursor zset.Cursor
		start, count, reverse := window(v.Len())
		for cursor.Start(&v, start, count, reverse); cursor.Next(); {
			elements.add(cursor.Member())
		}
	case command.Set:
		v := set.Of(e)
		// A set has no order to reverse, and what is stored or given to a script must not depend on its encoding.
		if o.unsorted && (o.store != 0 || c.InScript()) {
			o.unsorted, o.alphabetic, o.by = false, true, nil
		}
		o.descending = o.descending && !o.unsorted
		skip, count, _ := window(v.Len())
		for member := range v.All {
			if len(elements.ends) == count {
				break
			}
			if skip--; skip < 0 {
				elements.add(member)
			}
		}
	default:
		return command.ErrWrongType
	}
	return nil
}

// item is an element's number, and a key that settles most comparisons without its text.
type item = keysort.Item

// arrange returns the elements within the options' window, in the order of the result.
func (r *room) arrange(o *options) ([]item, error) {
	r.items = slices.Grow(r.items[:0], len(r.elements.ends))
	for i := range r.elements.ends {
		r.items = append(r.items, item{Index: i})
	}
	if o.unsorted {
		return r.items, nil
	}
	// Text weights tie by arrival, in either direction, and numbers by their elements' text.
	tieBreakers := &r.elements
	if o.alphabetic {
		tieBreakers = &r.weights
		r.weighTexts(o)
	} else if err := r.weighNumbers(o); err != nil {
		return nil, err
	}
	sign := 1
	if o.descending {
		sign = -1
		for i := range r.items {
			r.items[i].Key = ^r.items[i].Key
		}
	}
	start, count := o.window(len(r.items))
	return r.sortFirst(start+count, func(a, b int) int {
		return cmp.Or(sign*bytes.Compare(tieBreakers.at(a), tieBreakers.at(b)), a-b)
	})[start:], nil
}

// minPile is the fewest candidates that are worth sorting.
const minPile = 64

// sortFirst returns the n lowest items, in order. For a short page of a long
// source it keeps a pile of candidates, and most items take one comparison.
func (r *room) sortFirst(n int, tie func(a, b int) int) []item {
	items := r.items
	if pile := max(2*n, minPile); n > 0 && pile < len(items)/4 {
		r.sorter.Sort(items[:n], tie)
		kept := n
		for _, candidate := range items[n:] {
			if last := items[n-1]; candidate.Key > last.Key || candidate.Key == last.Key && tie(candidate.Index, last.Index) > 0 {
				continue
			}
			items[kept] = candidate
			if kept++; kept == pile {
				r.sorter.Sort(items[:kept], tie)
				kept = n
			}
		}
		items = items[:kept]
	}
	r.sorter.Sort(items, tie)
	return items[:n]
}

func weightOf(f *finder, element []byte, o *options) (text []byte, found bool) {
	if o.by == nil {
		return element, true
	}
	return f.find(o.by, element)
}

// weighNumbers sets each key to an integer that orders as the weight does. A missing weight is zero.
func (r *room) weighNumbers(o *options) error {
	for i := range r.items {
		weight, valid := 0.0, true
		if text, found := weightOf(&r.finder, r.elements.at(i), o); found {
			weight, valid = parseWeight(text)
		}
		if !valid {
			return errNotScore
		}
		r.items[i].Key = keysort.KeyOf(weight)
	}
	return nil
}

// weighTexts keeps the weights, and sets each key from the bytes that follow those
// with which all weights begin. A missing weight comes first.
func (r *room) weighTexts(o *options) {
	const present = 1 << 56
	var shared []byte
	for i := range r.items {
		text, found := weightOf(&r.finder, r.elements.at(i), o)
		if found && o.store == 0 {
			text = beforeZero(text)
		}
		if r.weights.add(text); found {
			r.items[i].Key = present
		}
		if i == 0 {
			shared = r.weights.at(0)
		}
		if !bytes.HasPrefix(text, shared) {
			shared = shared[:mismatch(text, shared)]
		}
	}
	for i := range r.items {
		var key [8]byte
		copy(key[1:], r.weights.at(i)[len(shared):])
		r.items[i].Key |= binary.BigEndian.Uint64(key[:])
	}
}

// mismatch returns the length of the beginning that a and b share.
func mismatch(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func parseWeight(text []byte) (float64, bool) {
	if n, ok := decimal.Parse(text); ok {
		return float64(n), true
	}
	return number.ParseDouble(text)
}
