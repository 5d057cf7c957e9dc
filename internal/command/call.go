package command

import (
	"slices"
	"time"

	"sherd/internal/config"
	"sherd/proto"
	"sherd/shard"
)

// Call is one run of a command.
type Call struct {
	Request
	Reply   *proto.Writer
	Owner   *shard.Owner
	Session *Session
	Config  *config.Config

	// Wait is what the command waits for, when Run has reported that it blocked.
	Wait Wait
	// SendBulk, if set, sends a bulk string straight to the socket, or returns false.
	SendBulk func(data []byte) bool
	// OnLinger is what Linger calls, if the command runs on a reactor.
	OnLinger func()

	// Timed says whether the last run was.
	Timed bool
	// EndedAt is the Clock at the end of the last run that was timed.
	EndedAt time.Duration
	// Lasted is set by a command that is both Lengthy and Brief, after a run that was not brief.
	Lasted bool

	resumed, nested, rewritten bool
	script                     scriptState

	word    [32]byte
	scratch []byte
	handles []Handle
}

// Run runs the command, whose shards are held, and reports whether it blocked
// instead of replying.
func (c *Call) Run() (blocked bool) {
	c.scratch = c.scratch[:0]
	c.Session.Commands++
	tally := &c.Owner.Tallies[c.Spec.number]
	tally.Runs++
	var startedAt time.Duration
	if c.Timed = tally.Runs&c.Spec.observation.skipMask.Load() == 0 || tally.Runs <= exactRuns || c.Spec.Is(Slow) && c.Flags()&Slow != 0; c.Timed {
		startedAt = c.startTiming()
	}
	start, edits := c.Reply.Len(), c.Owner.Edits()
	c.Owner.ReadOnly, c.rewritten = !c.Spec.Is(Write), false
	var err error
	if meter := c.Spec.meter.Load(); meter != nil {
		err = meter.run(c)
	} else if c.Session.Tracker == nil {
		err = c.Spec.Run(c)
	} else {
		err = c.Handle()
	}
	if c.Owner.Edits() != edits && c.Owner.Journaling() && !c.rewritten && c.Spec.Is(Write) && err == nil {
		c.RecordAsSent()
	}
	if startedAt != 0 {
		c.endTiming(startedAt, err == errBlocked)
	}
	if err == nil {
		return false
	}
	if err == errBlocked {
		tally.Runs = max(tally.Runs, 1) - 1 // it counts when it ends
		return true
	}
	c.Reply.Truncate(start)
	c.Reply.Error(err.Error())
	c.Spec.observation.failed(c.Spec, err.Error(), false)
	return false
}

// RunNested runs r as a part of c, which holds its shards. It cannot block.
func (c *Call) RunNested(r Request) {
	// A Request that is copied whole just after it was written by fields stalls the processor.
	spec, args, hashes, wasNested := c.Spec, c.Args, c.Hashes, c.nested
	c.Spec, c.Args, c.Hashes, c.nested = r.Spec, r.Args, r.Hashes, true
	wasCut := c.Reply.Overflowed()
	if c.Run(); wasCut {
		c.Reply.Overflow() // r may have taken back its own reply, which does not mend an earlier one
	}
	c.NoteGrowth()
	c.Spec, c.Args, c.Hashes, c.nested = spec, args, hashes, wasNested
}

// Shards returns all the shards that the command needs.
func (c *Call) Shards() shard.Set {
	if c.Spec.Shards == nil {
		return c.KeyShards()
	}
	return c.Spec.Shards(c).Union(c.KeyShards())
}

// ShardsOf is Shards for a command that c may run nested.
func (c *Call) ShardsOf(r *Request) shard.Set {
	if r.Spec.Shards == nil {
		return r.KeyShards()
	}
	outer := c.Request
	c.Request = *r
	set := c.Shards()
	c.Request = outer
	return set
}

// Flags returns the command's flags, and for EXEC, those by which its queue can be refused or take long.
func (c *Call) Flags() Flag {
	if !c.Spec.Is(RunsQueue) {
		return c.Spec.Flags
	}
	flags := c.Spec.Flags | c.Session.Transaction.Flags&(Write|DenyOOM|Lengthy|Unsettling)
	if c.Session.Transaction.isBrief() {
		flags &^= Slow
	}
	return flags
}

// MayWrite reports whether the command, or for EXEC one in its queue, can change data or be replicated.
func (c *Call) MayWrite() bool {
	if c.Spec.Is(RunsQueue) {
		return slices.ContainsFunc(c.Session.Transaction.Queue, Request.MayWrite)
	}
	return c.Request.MayWrite()
}

// MayWrite reports whether the command can change data or be replicated.
func (r Request) MayWrite() bool {
	return r.Spec.Is(Write) || r.Spec.Is(MayReplicate) && (r.Spec.OnlyReads == nil || !r.Spec.OnlyReads(r.Args))
}

// Prepare looks at the keys that the command may write, once claimed is held. It
// returns the set with the shards of those who wait for them; if that is more, it
// must be claimed and prepared again. Or it returns a key that a snapshot must save first.
func (c *Call) Prepare(claimed shard.Set) (wider shard.Set, unsaved *shard.Key) {
	if c.Flags()&(Write|Lengthy) == 0 || !c.Owner.Observed() {
		return claimed, nil
	}
	requests := []Request{c.Request}
	if c.Spec.Is(RunsQueue) {
		requests = c.Session.Transaction.Queue
	}
	for _, r := range requests {
		for i, h := range r.Hashes {
			if h == 0 || !r.Spec.Is(Write|Lengthy) {
				continue
			}
			key := shard.Key{Name: r.Args[i], Hash: h}
			if c.Owner.MustWait(c.Session.DB, key) {
				return claimed, new(key)
			}
			claimed = c.Owner.Reach(claimed, key)
		}
	}
	return claimed, nil
}

// Linger moves a Lengthy command off its reactor, which can then serve others. The
// command keeps its shards and its arguments.
func (c *Call) Linger() {
	if leave := c.OnLinger; leave != nil {
		c.OnLinger = nil
		leave()
	}
}

// Now returns the time in Unix milliseconds. It stands still during a command or transaction.
func (c *Call) Now() int64 { return c.Owner.Now() }

// Scratch returns an empty slice with room for n bytes, valid until the handler
// returns. It is meant for a few short texts.
func (c *Call) Scratch(n int) []byte {
	const chunkBytes = 4 << 10
	if cap(c.scratch)-len(c.scratch) < n {
		if n > chunkBytes {
			return make([]byte, 0, n)
		}
		c.scratch = make([]byte, 0, min(max(2*cap(c.scratch), n), chunkBytes))
	}
	start := len(c.scratch)
	c.scratch = c.scratch[:start+n]
	return c.scratch[start:start:len(c.scratch)]
}
