package stream

// Run is the entries of one block.
type Run struct{ view view }

// Runs yields the blocks that have entries, in order.
func (s Stream) Runs(yield func(Run) bool) {
	for b := s.firstBlock(); b != 0; b = s.blockAfter(b) {
		if b.header().live > 0 && !yield(Run{b.view()}) {
			return
		}
	}
}

// Len returns the number of entries.
func (r Run) Len() int { return int(r.view.live) }

// Bytes returns the block, in which a Head has its place.
func (r Run) Bytes() []byte { return r.view.data }

// Fields returns the names that the block stores once, as listpack elements, and their number.
func (r Run) Fields() (names []byte, count int) { return r.view.names(), int(r.view.fields) }

// Head is an entry without its contents.
type Head struct {
	ID ID
	// At is the offset of its listpack elements. They are the values of the run's
	// Fields if OwnFields is zero, and otherwise that many fields, each with its value.
	At, OwnFields int
}

// Heads fills heads with the entries from an index on, which starts as zero. It returns
// those that it found, none at the end, and the index to go on from.
func (r Run) Heads(heads []Head, index int) (found []Head, next int) {
	v, n := r.view, 0
	for index = max(index, int(v.firstLive)); index < int(v.count) && n < len(heads); index++ {
		// The usual entry is live, has the shared fields, and needs no varint for its time or more than a byte for its sequence.
		at := v.offset(index)
		if tag, sequence := v.data[at], v.data[at+1]; tag&(isDeleted|hasOwnFields) == 0 && tag != 0 && sequence < 0x80 {
			millis, at := tag>>tagFlagBits, at+2
			if millis == longMillis {
				millis, sequence, at = sequence, v.data[at], at+1
			}
			if sequence < 0x80 {
				heads[n] = Head{ID: ID{High: v.base.High + uint64(millis), Low: uint64(sequence)}, At: at}
				n++
				continue
			}
		}
		id, tag, at := v.decode(index)
		var fields uint64
		if tag&hasOwnFields != 0 {
			fields, at = varintAt(v.data, at)
		}
		if tag&isDeleted == 0 {
			heads[n] = Head{id, at, int(fields)}
			n++
		}
	}
	return heads[:n], index
}
