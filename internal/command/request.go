package command

import "sherd/shard"

// Request is a command with its arguments.
type Request struct {
	Spec *Spec
	Args [][]byte
	// Hashes has an item for each argument: its hash if it is a key, and otherwise zero.
	Hashes []shard.Hash
}

// KeyShards returns the shards of the request's keys.
func (r *Request) KeyShards() shard.Set {
	var set shard.Set
	for _, h := range r.Hashes {
		if h != 0 {
			set = set.With(h)
		}
	}
	return set
}

// Store keeps copies of requests, in a few buffers that they share.
type Store struct {
	bytes  []byte
	args   [][]byte
	hashes []shard.Hash
	size   int
}

// argumentOverheadBytes is what a stored argument costs beside its text.
const argumentOverheadBytes = 32

const storeChunkBytes = 64 << 10

// Keep returns a copy of r that is valid until Reset.
func (s *Store) Keep(r Request) (kept Request) {
	s.KeepIn(&kept, &r)
	return kept
}

// KeepIn is Keep without moving a Request, which costs as much as a short one's bytes.
func (s *Store) KeepIn(kept, r *Request) {
	size := 0
	for _, arg := range r.Args {
		size += len(arg)
	}
	// A full buffer is left to the copies that point into it, never moved.
	if cap(s.bytes)-len(s.bytes) < size {
		s.bytes = make([]byte, 0, roomFor(size, cap(s.bytes), storeChunkBytes))
	}
	if cap(s.args)-len(s.args) < len(r.Args) {
		room := roomFor(len(r.Args), cap(s.args), storeChunkBytes/argumentOverheadBytes)
		s.args, s.hashes = make([][]byte, 0, room), make([]shard.Hash, 0, room)
	}
	first, end, at := len(s.args), len(s.args)+len(r.Args), len(s.bytes)
	s.bytes, s.args, s.hashes = s.bytes[:at+size], s.args[:end], s.hashes[:end]
	room, args, hashes := s.bytes, s.args[first:], s.hashes[first:]
	for i, arg := range r.Args {
		args[i], hashes[i] = room[at:at+len(arg):at+len(arg)], r.Hashes[i]
		at += copy(args[i], arg)
	}
	s.size += size + len(r.Args)*argumentOverheadBytes
	kept.Spec, kept.Args, kept.Hashes = r.Spec, args, hashes
}

// roomFor returns the size of the buffer that follows a full one. A large request
// gets its own, for the next might not fit into what it left of a chunk.
func roomFor(needed, last, chunk int) int {
	if needed > chunk/8 {
		return needed
	}
	return max(needed, min(2*last, chunk))
}

// Bytes returns the memory of the copies.
func (s *Store) Bytes() int { return s.size }

// Reset drops the copies, and keeps buffers of moderate size for the next.
func (s *Store) Reset() {
	if s.size > storeChunkBytes {
		*s = Store{}
	}
	s.bytes, s.args, s.hashes, s.size = s.bytes[:0], s.args[:0], s.hashes[:0], 0
}

// Shrink gives up the buffers of an empty store, unless they are small.
func (s *Store) Shrink() {
	const keptBytes = 8 << 10
	if s.size == 0 && cap(s.bytes)+cap(s.args)*argumentOverheadBytes > keptBytes {
		*s = Store{}
	}
}
