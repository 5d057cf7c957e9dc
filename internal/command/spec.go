package command

import (
	"sync/atomic"

	"sherd/shard"
	"sherd/structures/record"
)

// Family is a set of commands, and the kinds of value that they bring.
type Family struct {
	// Group and Categories apply to every command, beside the command's own.
	Group      string
	Categories Category
	Commands   []Spec
	Behaviors  map[record.Kind]shard.Behavior
}

// Spec declares a command. Dispatch, routing, prefetch and COMMAND all derive from it.
type Spec struct {
	// Name is in lower case. The table turns a subcommand's into "parent|name".
	Name string
	// Arity counts the name too. A negative arity is a minimum.
	Arity      int
	Flags      Flag
	Categories Category
	Keys       []KeySpec
	Run        func(c *Call) error

	// Syntax is the arguments after the name, such as "key [NX | XX] member [member ...]".
	Syntax string
	// Summary is one sentence, and Group replaces the family's.
	Summary, Group string
	// Tips are for cluster clients and proxies, as COMMAND INFO shows them.
	Tips        []string
	Subcommands []Spec

	// FindKeys appends the positions of the keys, where Keys alone cannot tell them.
	FindKeys func(positions []int, args [][]byte) []int
	// KeyFlags narrows the flags of a key spec that has VariableFlags to what these arguments do.
	KeyFlags func(args [][]byte) KeyFlag
	// Shards returns those that the command needs beside its keys'. It is called
	// just before the claim, with no shard to touch.
	Shards func(c *Call) shard.Set
	// Secrets returns the positions of the arguments that no log or monitor may show.
	Secrets func(args [][]byte) []int
	// OnlyReads reports that a command with MayReplicate is sure not to with these arguments.
	OnlyReads func(args [][]byte) bool
	// Members tells the prefetcher which arguments are looked up in the first key's value.
	Members Members

	renamed     string // the command's own name, if it answers to another
	number      int
	observation *observation
	plainKeys   keyRange
	onlyKey     int
	meter       *atomic.Pointer[meters] // the table's
}

// Members is the argument First, and if Step is not zero, every Step-th after it.
type Members struct{ First, Step int }

// AllShards is the Shards of a command that concerns a whole database.
func AllShards(c *Call) shard.Set { return c.Owner.Engine().All() }

// Is reports whether the command has any of the flags.
func (s *Spec) Is(flags Flag) bool { return s.Flags&flags != 0 }

// Accepts reports whether the command takes so many arguments.
func (s *Spec) Accepts(count int) bool { return count == s.Arity || s.Arity < 0 && count >= -s.Arity }

// Flag is a set of a command's properties.
type Flag uint32

// The flags that COMMAND shows, in its order, and then Sherd's own.
const (
	Write Flag = 1 << iota
	ReadOnly
	DenyOOM
	Admin
	PubSub
	NoScript
	Blocking
	Loading
	Stale
	SkipMonitor
	SkipSlowlog
	Asking
	Fast
	NoAuth
	NoMandatoryKeys
	NoAsyncLoading
	NoMulti
	MovableKeys // set by the table
	AllowBusy

	// Brief marks a command that Redis does not call fast, but whose time is
	// bounded by the size of its request or reply. Fast and brief commands share a
	// claim and a reading of the clock with their neighbours in a pipeline.
	Brief
	// Unqueued commands run at once inside MULTI.
	Unqueued
	// OpensQueue marks the command that starts queueing. It touches nothing but the transaction.
	OpensQueue
	// RunsQueue marks the command that runs the session's queued commands.
	RunsQueue
	// Lengthy marks a command that may run for any time, and calls Linger if it does. It cannot block.
	Lengthy
	// Ungated marks a command whose reply shows no data although it takes shards, and so passes the gate.
	Ungated
	// MayReplicate marks a command that is no Write, and yet may change data or reach the replicas.
	MayReplicate

	// The table sets these.

	// Any is on every command.
	Any
	// Slow is on those that are neither fast nor brief.
	Slow
	// Unsettling is on the slow ones that may change more than data, such as the settings.
	Unsettling
	// UsesShards is on those that can see data.
	UsesShards
)

var flagNames = []string{"write", "readonly", "denyoom", "admin", "pubsub", "noscript", "blocking", "loading",
	"stale", "skip_monitor", "skip_slowlog", "asking", "fast", "no_auth", "no_mandatory_keys",
	"no_async_loading", "no_multi", "movablekeys", "allow_busy"}

// Names returns the flags as COMMAND shows them.
func (f Flag) Names() []string { return bitNames(uint32(f), flagNames) }

// Category is a set of ACL categories.
type Category uint32

// The categories, in Redis's order. The table adds those that follow from a command's flags.
const (
	CategoryKeyspace Category = 1 << iota
	CategoryRead
	CategoryWrite
	CategorySet
	CategorySortedSet
	CategoryList
	CategoryHash
	CategoryString
	CategoryBitmap
	CategoryHyperLogLog
	CategoryGeo
	CategoryStream
	CategoryPubSub
	CategoryAdmin
	CategoryFast
	CategorySlow
	CategoryBlocking
	CategoryDangerous
	CategoryConnection
	CategoryTransaction
	CategoryScripting
	CategoryBloom
)

var categoryNames = []string{"keyspace", "read", "write", "set", "sortedset", "list", "hash", "string", "bitmap",
	"hyperloglog", "geo", "stream", "pubsub", "admin", "fast", "slow", "blocking", "dangerous", "connection",
	"transaction", "scripting", "bloom"}

// Names returns the categories' names, without the @.
func (c Category) Names() []string { return bitNames(uint32(c), categoryNames) }

func (s *Spec) impliedCategories() Category {
	var implied Category
	for flag, category := range map[Flag]Category{Write: CategoryWrite, ReadOnly: CategoryRead, Fast: CategoryFast,
		Admin: CategoryAdmin | CategoryDangerous, PubSub: CategoryPubSub, Blocking: CategoryBlocking} {
		if s.Is(flag) {
			implied |= category
		}
	}
	if s.Is(Lengthy) {
		implied &^= CategoryRead // what a script reads is judged command by command
	}
	if !s.Is(Fast) {
		implied |= CategorySlow
	}
	return implied
}

func bitNames(bits uint32, names []string) []string {
	var set []string
	for i, name := range names {
		if bits>>i&1 != 0 {
			set = append(set, name)
		}
	}
	return set
}
