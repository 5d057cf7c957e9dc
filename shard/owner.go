package shard

import (
	"math/rand/v2"
	"time"
)

// Task is work that waits for its shards.
type Task struct {
	Shards Set
	// Run is called with Shards held, by whichever goroutine completes the claim.
	// If it finds that it needs more, it adds them to Shards and returns false
	// before any effect, and is called again.
	Run func(o *Owner) (done bool)
	// Lengthy keeps the task off the reactors.
	Lengthy bool

	claimed Set
	next    *Task
}

// Owner is one goroutine's hold on shards.
type Owner struct {
	// Random serves the tasks that this owner runs.
	Random *rand.Rand
	// Tallies counts them, by a number that the caller gives each kind.
	Tallies *[TaskKinds]Tally
	// ReadOnly promises that the running task changes no value that it finds, so a
	// snapshot need not save that first. Claim clears it.
	ReadOnly bool
	// Home numbers, from 1, the reactor whose goroutine this is. It is zero for any other.
	Home int
	// AuthorID is the client whose command is running, if that client tracks keys.
	AuthorID int64

	engine *Engine
	held   Set
	task   Set // the part of held that the running task may touch
	now    int64

	carried []*Task // tasks that were handed a shard and must be moved on
	ready   []*waitLine

	evictor   *evictor
	evictedAt int64
	suspects  []suspect

	outbox outbox
	announcement
	history
	prefetcher
}

// These are variables for the model checker.
var (
	// spinLoads is a few microseconds of watching a taken shard, which outlasts a
	// run of plain commands.
	spinLoads = 8000
	// carryTime is how long an owner runs others' tasks before a worker takes over.
	carryTime = 200 * time.Microsecond
)

// maxClockLagMillis tells a clock that was read early from one that was set back.
const maxClockLagMillis = 1000

// Engine returns the engine whose shards o claims.
func (o *Owner) Engine() *Engine { return o.engine }

// Now returns the running task's time, in Unix milliseconds.
func (o *Owner) Now() int64 { return o.now }

// ReadClock brings Now up to date. Call it between tasks, after their requests
// arrived: one reading then serves a run of short tasks.
func (o *Owner) ReadClock() {
	if now := o.engine.clock(); now > o.now || now < o.now-maxClockLagMillis {
		o.now = now
	}
	for id := range o.held.ids {
		o.engine.shards[id].now = o.now
	}
}

// took notes a new claim. Time passes from owner to shard to owner, so no task
// sees an earlier time than one whose effects it can see.
func (o *Owner) took(id uint8) {
	s := o.engine.shards[id]
	o.held = o.held.Union(only(id))
	if s.now > o.now && s.now < o.now+maxClockLagMillis {
		o.now = s.now
	}
	s.now, o.sequence = o.now, max(o.sequence, s.sequence)
}

// Claim starts a task in place, and reports whether it could. Shards claimed
// since the last Release are kept, so a run of tasks pays for each shard once. If
// Claim fails, o holds nothing, and the task must go to Submit.
func (o *Owner) Claim(set Set) bool {
	o.task, o.ReadOnly = set, false
	return o.held.Contains(set) || o.claimMissing(set)
}

// Holds is the short form of Claim for one key whose shard is held already and,
// if the task writes, has no waiters or snapshot, and may take so many more bytes
// without MakeRoom. It reports whether that applies.
func (o *Owner) Holds(h Hash, writes bool, bytes int) bool {
	s := o.engine.byID[h.shard()]
	o.task = only(h.shard())
	return o.held.has(h.shard()) && (!writes || s.saving == nil && s.takes(bytes))
}

func (s *shard) takes(bytes int) bool { return s.observed == 0 && s.arena.Used()+bytes <= s.allowance }

func (o *Owner) claimMissing(set Set) bool {
	// Trying out of order is safe, because it never waits.
	for id := range set.without(o.held).ids {
		if !o.engine.shards[id].inbox.tryClaim() {
			return o.claimPatiently(set)
		}
		o.took(id)
	}
	return true
}

func (o *Owner) claimPatiently(set Set) bool {
	o.Release()
	loads := 0
	for id := range set.ids {
		in := &o.engine.shards[id].inbox
		for {
			word := in.load()
			if word == nil && in.tryClaim() {
				break
			}
			// Once tasks queue, the shard passes to them and not to a spinner.
			if loads++; loads > spinLoads || word != nil && word != held {
				o.Release()
				return false
			}
		}
		o.took(id)
	}
	o.task, o.ReadOnly = set, false
	return true
}

// Release gives up every shard, and carries on the tasks that waited for them.
func (o *Owner) Release() {
	o.passShards()
	if len(o.carried) > 0 {
		o.carry()
	}
}

// KeepOnly is Release, unless o holds no shard outside set and has nothing to commit or carry.
func (o *Owner) KeepOnly(set Set) {
	if !set.Contains(o.held) || o.effects.Len()|len(o.carried) != 0 {
		o.Release()
	}
}

// Submit runs t now if its shards are free, and otherwise leaves it to their
// owners. It releases whatever o holds.
func (o *Owner) Submit(t *Task) {
	o.passShards()
	o.carried = append(o.carried, t)
	o.carry()
}

func (o *Owner) passShards() {
	o.commit()
	for id := range o.held.ids {
		s := o.engine.shards[id]
		s.now, s.sequence = o.now, o.sequence
		s.publish()
		if t := s.inbox.pass(); t != nil {
			t.claimed = t.claimed.Union(only(id))
			o.carried = append(o.carried, t)
		}
	}
	o.held, o.task = Set{}, Set{}
}

func (o *Owner) carry() {
	for start := time.Now(); len(o.carried) > 0; {
		if o.carried[0].Lengthy {
			go o.engine.work([]*Task{o.carried[0]})
			o.carried = o.carried[1:]
			continue
		}
		o.advanceNext()
		if len(o.carried) > 0 && time.Since(start) > carryTime {
			go o.engine.work(o.carried)
			o.carried = nil
		}
	}
}

// Do runs f as a task over set, and waits for it. It is for goroutines that are
// not reactors. Another goroutine may be the one to call f, so f must be short.
func (e *Engine) Do(set Set, f func(o *Owner)) { e.do(set, false, f) }

// DoLengthy is Do for a function that may take long. It keeps f off the reactors.
func (e *Engine) DoLengthy(set Set, f func(o *Owner)) { e.do(set, true, f) }

func (e *Engine) do(set Set, lengthy bool, f func(o *Owner)) {
	done := make(chan struct{})
	e.work([]*Task{{Shards: set, Lengthy: lengthy, Run: func(o *Owner) bool {
		f(o)
		o.AfterCommit(func(*Owner) { close(done) })
		return true
	}}})
	<-done
}

func (e *Engine) work(tasks []*Task) {
	o := e.NewOwner()
	for o.carried = tasks; len(o.carried) > 0; {
		// The rest must not wait behind a long task.
		if len(o.carried) > 1 && o.carried[0].Lengthy {
			go e.work(o.carried[1:])
			o.carried = o.carried[:1:1]
		}
		o.advanceNext()
	}
	o.Retire()
}

// advanceNext takes the oldest carried task up to the next taken shard, or runs it.
func (o *Owner) advanceNext() {
	t := o.carried[0]
	o.carried[0] = nil
	o.carried = o.carried[1:]
	for id := range t.Shards.without(t.claimed).ids {
		if !o.engine.shards[id].inbox.claimOrJoin(t) {
			return
		}
		t.claimed = t.claimed.Union(only(id))
	}
	o.ReadClock()
	for id := range t.claimed.ids {
		o.took(id)
	}
	o.task, t.claimed, o.ReadOnly = t.claimed, Set{}, false
	done := o.run(t)
	if o.passShards(); !done {
		o.carried = append(o.carried, t)
	}
}

func (o *Owner) run(t *Task) (done bool) {
	defer DieOnPanic() // the task may be anybody's, and so may the goroutine
	done = t.Run(o)
	o.EndTask()
	return done
}

// shardOf returns the shard of a key, which the running task must have asked for.
func (o *Owner) shardOf(h Hash) *shard {
	if !o.task.has(h.shard()) {
		panic("shard: a task touched a shard outside its set")
	}
	return o.engine.byID[h.shard()]
}

// allShards returns the shards, all of which the running task must have asked for.
func (o *Owner) allShards() []*shard {
	if o.task != o.engine.all {
		panic("shard: a task that needs all shards does not hold them")
	}
	return o.engine.shards
}
