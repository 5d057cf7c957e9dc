package shard

import (
	"math/bits"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"sherd/structures/arena"
	"sherd/structures/record"
	"sherd/structures/slot"
	"sherd/structures/table"
)

// Options fix an engine's shape.
type Options struct {
	Shards    int
	Databases int
	// Slotted is for cluster mode: a key's slot picks its shard, a slot's keys can be listed, and there is one database.
	Slotted bool
	// Clock returns the time in Unix milliseconds.
	Clock func() int64
	// Behaviors describes the kinds whose payload is more than plain bytes.
	Behaviors map[record.Kind]Behavior
}

// Behavior is what the engine must know of a kind of value. Any field may be zero.
type Behavior struct {
	// Discard frees the blocks that payload refers to, for about 50 µs at most,
	// and reports whether it has finished. It may keep its place in payload.
	Discard func(a *arena.Arena, payload []byte) (done bool)
	// Clone turns a byte-for-byte copy of a payload into an independent value.
	Clone func(a *arena.Arena, payload []byte)
	// Bytes returns the memory of the blocks that payload refers to.
	Bytes func(payload []byte) int
	// Compact passes the blocks that payload refers to through a.Move, for about
	// 50 µs at most, and reports whether it has finished. It keeps its place in
	// at, which starts as zero. The value may change in any way between calls.
	Compact func(a *arena.Arena, payload []byte, at *arena.Progress) (done bool)
	// Indexed says that payload starts with a table of members, to prefetch into.
	Indexed bool
	// HintMember starts loading a member of a value that is not Indexed. It reads r only as a hint.
	HintMember func(r record.Record, name []byte)

	// Due returns the Unix millisecond from which ExpireParts has work, or zero.
	Due func(payload []byte, now int64) int64
	// ExpireParts removes parts whose own deadlines have passed, for about 50 µs
	// at most. It reports changes, and deletes an emptied key, as a command would.
	ExpireParts func(o *Owner, db int, key Key, e *Entry)
}

// Engine is a set of shards.
type Engine struct {
	shards    []*shard
	byID      [MaxShards]*shard // the same, with no bounds to check
	all       Set
	databases int
	slotted   bool
	// reciprocal divides a slot by the number of shards.
	reciprocal uint64
	clock      func() int64
	behaviors  [record.Kinds]Behavior

	// These change in tasks over all shards, so holding any one is enough to read them.
	journal      Journal
	feed         Feed
	destinations Destination
	waitersHeld  bool
	keepExpired  bool
	noSweep      bool
	listeners

	budget budget

	owners owners

	holds atomic.Uint32
	_     [64]byte
	// last numbers the commits while there is a feed and no journal.
	last atomic.Uint64
}

// shard is one part of every database. All but inbox belongs to its owner.
type shard struct {
	// The first cache line holds all that a plain command writes here.
	inbox    inbox
	now      int64
	hits     uint64
	misses   uint64
	changes  uint64
	sequence uint64 // the highest number of a change here
	// observed counts the keys that are watched, waited for or leased.
	observed int
	hearing  Hearing

	saving    *saving
	savedMark bool

	engine *Engine
	arena  *arena.Arena
	spaces []space // by database; fixed, so that hints may read it

	watches map[string]*watchedKey
	waiters map[string]*waitQueue
	leases  leases
	// removalLines counts the lines of waiters in which one wants to hear of the key's removal.
	removalLines int

	expired, expiredParts uint64
	chores                chores
	formers               formers

	meter
	stamps     stamps
	ghosts     ghosts
	compaction compaction
}

// space is one database's part of a shard.
type space struct {
	// moves counts, after the fact, the times that buckets have moved. It tells
	// an owner whether a slot that it guessed before its claim is still a slot.
	moves atomic.Uint64
	// hint is the table as of the last move. Other cores guess from it, since the
	// cache line of the table itself is written for every key that comes or goes.
	hint table.Rack
	_    [lineBytes]byte
	contents
	_ [lineBytes]byte
}

// moved must follow any change that moves or frees the table's buckets or directory.
func (sp *space) moved() {
	sp.hint = sp.table
	sp.moves.Add(1)
}

// contents is what FLUSHDB drops and SWAPDB exchanges.
type contents struct {
	table    table.Rack
	volatile int // keys with a deadline
	// deadlineSum is in seconds, so that it cannot overflow in practice.
	deadlineSum int64
	walk        walk
	hand        uint32 // of eviction
}

func (e *Engine) emptyContents(id int) contents {
	if e.slotted {
		return contents{table: table.NewSlottedRack(record.KeyOffset, id, len(e.shards), slot.Count)}
	}
	return contents{table: table.NewRack(record.KeyOffset)}
}

// New returns an engine with empty databases.
func New(options Options) (*Engine, error) {
	if err := arena.Reserve(); err != nil {
		return nil, err
	}
	if options.Slotted {
		options.Databases = 1
	}
	e := &Engine{shards: make([]*shard, options.Shards), reciprocal: 1<<32/uint64(options.Shards) + 1,
		databases: options.Databases, slotted: options.Slotted, clock: options.Clock}
	for kind, behavior := range options.Behaviors {
		e.behaviors[kind] = behavior
	}
	for id := range options.Shards {
		s := &shard{engine: e, arena: arena.New(), spaces: make([]space, options.Databases),
			watches: map[string]*watchedKey{}, waiters: map[string]*waitQueue{}}
		for db := range s.spaces {
			s.spaces[db].contents = e.emptyContents(id)
			s.spaces[db].moved()
		}
		s.setLimit(Limit{}, options.Shards)
		e.shards[id], e.byID[id] = s, s
		e.all = e.all.Union(only(uint8(id)))
	}
	return e, nil
}

// All returns the set of every shard.
func (e *Engine) All() Set { return e.all }

// Only returns the set of one shard, by its number.
func Only(id int) Set { return only(uint8(id)) }

// Shards returns the number of shards.
func (e *Engine) Shards() int { return len(e.shards) }

// Slotted returns the option of that name.
func (e *Engine) Slotted() bool { return e.slotted }

// Databases returns the number of databases.
func (e *Engine) Databases() int { return e.databases }

// Hash is a key's shard, in the top byte, and its table hash. The byte between
// may number a guess of the owner's, so equal keys can have unequal hashes.
type Hash uint64

func (h Hash) shard() uint8 { return uint8(h >> 56) }

// Shard returns the number of the key's shard.
func (h Hash) Shard() int { return int(h.shard()) }

func (h Hash) guess() uint8 { return uint8(h >> 48) }

// Key is a key's name and hash. It borrows the name.
type Key struct {
	Name []byte
	Hash Hash
}

// Hash returns the hash of a key's name.
func (e *Engine) Hash(name []byte) Hash {
	h := Hash(table.HashOf(name))
	if e.slotted {
		return e.hashInSlot(table.Hash(h), slot.Of(name))
	}
	if len(e.shards) > 1 {
		h |= Hash(e.ShardOf(name)) << 56
	}
	return h
}

// ShardOf returns the number of a key's shard.
func (e *Engine) ShardOf(name []byte) int {
	if e.slotted {
		return e.ShardOfSlot(slot.Of(name))
	}
	id, _ := bits.Mul64(xxhash.Sum64(name), uint64(len(e.shards)))
	return int(id)
}

// Key returns the key of that name.
func (e *Engine) Key(name []byte) Key { return Key{name, e.Hash(name)} }

// keyOf returns the key of a record of shard id. Its name lies in the record.
func (e *Engine) keyOf(id uint8, r record.Record) Key {
	return Key{r.Key(), Hash(e.tableHash(r.Key())) | Hash(id)<<56}
}

// tableHash is Hash without the shard.
func (e *Engine) tableHash(name []byte) table.Hash {
	h := table.HashOf(name)
	if e.slotted {
		return h.InSlot(slot.Of(name))
	}
	return h
}
