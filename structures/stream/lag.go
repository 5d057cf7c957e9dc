package stream

import "math"

// oneMore stops at the top, for XSETID can put a counter there and no command or file takes one that has wrapped.
func oneMore(count int64) int64 { return min(count, math.MaxInt64-1) + 1 }

// A group's lag is the entries that were added less those that it has read. Counting
// reads one by one is right only while no deleted entry lies ahead of the group. Past
// one, the count is known again only at either end of the stream.

// Advance moves the group past its next entry, whose ID is id.
func (g Group) Advance(id ID) {
	s := g.stream
	if first := s.firstID(); g.canCount() && !g.lastID.Less(first) {
		g.EntriesRead = oneMore(g.EntriesRead)
	} else if s.Added != 0 {
		g.EntriesRead = s.addedUpTo(id, first)
	}
	g.SetLastID(id)
}

// InferEntriesRead sets the count from the group's place, if that tells it.
func (g Group) InferEntriesRead() {
	if s := g.stream; s.length == 0 {
		g.EntriesRead = s.Added
	} else {
		g.EntriesRead = s.addedUpTo(g.lastID, s.firstID())
	}
}

func (g Group) canCount() bool {
	deleted := g.stream.MaxDeletedID
	return g.EntriesRead != Unknown && (deleted == ID{} || deleted.Less(g.lastID))
}

// addedUpTo returns how many entries were ever added up to and including id, or
// Unknown. First is the ID of the first entry, which must exist.
func (s Stream) addedUpTo(id, first ID) int64 {
	switch removed := s.Added - int64(s.length); {
	case id != ID{} && id.Less(s.MaxDeletedID):
		return Unknown
	case id == s.LastID:
		return s.Added
	case !s.MaxDeletedID.Less(first) || first.Less(id):
		return Unknown
	case id == first:
		return removed + 1
	default:
		return removed
	}
}

// Lag returns how many entries the group has yet to read, if that can be told.
func (g Group) Lag() (lag int64, known bool) {
	s := g.stream
	switch first := s.firstID(); {
	case s.length == 0:
		return 0, true
	case g.lastID.Less(first) && s.MaxDeletedID.Less(first):
		return int64(s.length), true
	case g.canCount():
		return s.Added - g.EntriesRead, true
	default:
		read := s.addedUpTo(g.lastID, first)
		return s.Added - read, read != Unknown
	}
}
