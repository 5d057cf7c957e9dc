package client

import (
	"time"

	"sherd/internal/acl"
	"sherd/internal/command"
	"sherd/internal/config"
	"sherd/proto"
	"sherd/reactor"
	"sherd/shard"
	"sherd/structures/slot"
)

const (
	// windowKeys is about as many cache misses as a core can have under way.
	windowKeys = 64
	// maxPrefetchMembers bounds the hints for one command.
	maxPrefetchMembers = 16
	// gatherCommands is how many commands are worth running and answering before the round ends.
	gatherCommands = 2048
	// keptArguments is the most room for arguments that outlives a huge command.
	keptArguments = 1 << 14
)

// Pipeline runs the commands of one reactor's clients. It is that reactor's handler.
type Pipeline struct {
	registry    *Registry
	reactor     *reactor.Reactor
	table       *command.Table
	engine      *shard.Engine
	owner       *shard.Owner
	home        int // the owner's Home
	housekeeper *shard.Housekeeper
	config      *config.Config
	guards      *command.GuardSet

	// router is nil outside cluster mode. The rest is what it said of the command that execute has.
	router command.Router
	pass   command.Pass
	moving bool

	// The window: parsed commands, whose arguments and hashes follow one another.
	window    [windowKeys]parsed
	length    int
	args      [][]byte
	hashes    []shard.Hash // as long as the room in args, and zero where no key is
	positions []int
	gathered  int // commands run since replies were last sent

	call       command.Call
	out        proto.Writer
	segments   []segment
	replyStart int       // in out, of the command that execute has
	crowded    []*Client // whose mailboxes should not wait for the flush
	coroutine  *coroutine
	gateState

	clients   map[*Client]struct{}
	received  []*Client     // since the last flush
	clockAt   time.Duration // when the running commands began, to within a few short ones
	checkedAt int64         // when their time limits were
	counters  counters
	// bufferGrowth is how much its clients' buffers have grown since evictClients.
	bufferGrowth int64
}

type parsed struct {
	client  *Client
	spec    *command.Spec // nil if it is unknown
	size    int           // in the input
	count   int           // of arguments
	onlyKey shard.Hash    // zero unless the spec has an only key and the arity is right
}

// NewPipeline returns the handler for a reactor, one of so many. Call it before any runs.
func (r *Registry) NewPipeline(on *reactor.Reactor, reactors int, table *command.Table, engine *shard.Engine) *Pipeline {
	owner := engine.NewOwner()
	p := &Pipeline{registry: r, reactor: on, table: table, router: table.Router, engine: engine, owner: owner,
		housekeeper: engine.Housekeeper(on.Index(), reactors), config: r.settings.Load(), clients: map[*Client]struct{}{}}
	p.call = command.Call{Reply: &p.out, Owner: owner, SendBulk: p.sendBulk}
	p.home, owner.Home = on.Index()+1, on.Index()+1
	r.pipelines = append(r.pipelines, p)
	return p
}

// add puts a command into the window, and reports whether that is full. all is the window's arguments and the command's.
func (p *Pipeline) add(c *Client, all [][]byte, size int) (full bool) {
	first := len(p.args)
	args := all[first:]
	if cap(all) == cap(p.args) {
		p.args = p.args[:len(all)]
	} else {
		p.args, p.hashes = all, append(p.hashes, make([]shard.Hash, cap(all)-len(p.hashes))...)
		full = cap(all) > keptArguments // huge commands run one at a time
	}
	item := &p.window[p.length]
	item.client, item.spec, item.size, item.count, item.onlyKey = c, nil, size, len(args), 0
	p.length++
	if len(args) > 0 {
		item.spec = p.table.Resolve(args)
	}
	if spec := item.spec; spec != nil && spec.Accepts(len(args)) {
		if at := spec.OnlyKey(); at != 0 {
			item.onlyKey = p.owner.Expect(c.session.DB, args[at])
			if p.hashes[first+at] = item.onlyKey; spec.Members.First != 0 {
				p.expectMembers(spec.Members, args)
			}
		} else if len(spec.Keys) > 0 {
			p.expectKeys(spec, args, p.hashes[first:], c.session.DB)
		}
	}
	return full || p.length == len(p.window) || p.owner.Expected() >= windowKeys
}

func (p *Pipeline) expectKeys(spec *command.Spec, args [][]byte, hashes []shard.Hash, db int) {
	p.positions = spec.KeyPositions(p.positions[:0], args)
	for i, at := range p.positions {
		if hashes[at] = p.owner.Expect(db, args[at]); i == 0 && spec.Members.First != 0 {
			p.expectMembers(spec.Members, args)
		}
	}
}

func (p *Pipeline) expectMembers(members command.Members, args [][]byte) {
	for n, at := 0, members.First; n < maxPrefetchMembers && at < len(args); n, at = n+1, at+members.Step {
		if p.owner.ExpectMember(args[at]); members.Step == 0 {
			return
		}
	}
}

// run runs and empties the window. It holds no shard afterwards.
func (p *Pipeline) run() {
	if p.length == 0 {
		return
	}
	p.owner.Prefetch()
	p.readClocks()
	p.call.Config = p.config
	for items, at := p.window[:p.length], 0; len(items) > 0; {
		items, at = p.runClient(items, at)
	}
	p.owner.Release()
	p.gathered += p.length
	clear(p.hashes[:len(p.args)])
	p.length, p.args = 0, p.args[:0]
	if cap(p.args) > keptArguments {
		p.args, p.hashes, p.positions = nil, nil, nil
	}
}

func (p *Pipeline) readClocks() {
	p.owner.ReadClock()
	p.clockAt = command.Clock()
}

// runClient runs the first client's commands, whose arguments start at at, and returns where the next one's start.
func (p *Pipeline) runClient(items []parsed, at int) ([]parsed, int) {
	c, call := items[0].client, &p.call
	consumed, unusual, unusualToQueue := 0, command.Any, command.Any
	var restriction *acl.User
	var slots *slot.Set
	for ; len(items) > 0 && items[0].client == c; items = items[1:] {
		item, start := &items[0], at
		if at += item.count; c.stopped {
			continue
		}
		if consumed += item.size; item.count == 0 {
			continue
		}
		call.Spec, call.Args, call.Hashes = item.spec, p.args[start:at:at], p.hashes[start:at:at]
		// The usual command has one key, whose shard is held. The guards cannot have changed while it was.
		if spec := item.spec; item.onlyKey != 0 && !spec.Is(unusual) &&
			(p.owner.Holds(item.onlyKey, spec.Is(command.Write), item.size) || p.holdsSaved(c, item)) &&
			(restriction == nil || restriction.AllowsPlain(spec, call.Args)) && (slots == nil || slots.Has(item.onlyKey.Slot())) {
			c.last, c.ran = spec, c.ran|spec.Flags
			call.Run()
			p.owner.EndTask()
		} else if spec != nil && !spec.Is(unusualToQueue) && restriction == nil && p.joinTransaction(c) {
			unusual = command.Any
		} else {
			p.bind(c)
			c.session.NextCommand()
			p.execute(c)
			unusual, unusualToQueue = c.unusual()
			restriction, slots = c.restriction(), p.pass.Slots
		}
		if p.out.Len()+item.size >= sendBytes || p.out.Overflowed() {
			if !call.Timed && !c.stopped && !c.session.Transaction.Open {
				call.ReportLarge(command.Clock() - p.clockAt)
			}
			c.consume(consumed)
			p.owner.Release()
			p.send()
			p.readClocks()
			consumed, unusual, unusualToQueue = 0, command.Any, command.Any
		}
	}
	c.consume(consumed)
	return items, at
}

func (p *Pipeline) holdsSaved(c *Client, item *parsed) bool {
	key := shard.Key{Name: p.call.Args[item.spec.OnlyKey()], Hash: item.onlyKey}
	return p.owner.HoldsSaved(c.session.DB, key, item.size)
}

// finish runs the window and sends every reply.
func (p *Pipeline) finish() {
	p.run()
	p.send()
	p.sendCrowded()
	p.gathered = 0
}

// Flush ends a round.
func (p *Pipeline) Flush() {
	p.finish()
	for _, c := range p.received {
		if !c.mailbox.isEmpty() || c.mailbox.overflowed.Load() {
			c.sendPushes()
		}
		c.publish()
		if c.noteBuffered(); c.closing && len(c.held) == 0 {
			c.conn.Close()
		}
	}
	clear(p.received)
	p.received = p.received[:0]
}

// StartPeriod starts the periodic work.
func (p *Pipeline) StartPeriod() {
	const checkMillis = 900 // once a second, though periods come a little early or late
	if p.config = p.registry.settings.Load(); p.config.PeriodsPaused {
		return
	}
	p.housekeeper.StartPeriod()
	if p.reactor.Index() == 0 && p.config.ClientsBytes() != 0 {
		p.evictClients()
	}
	p.owner.ReadClock()
	if since := p.owner.Now() - p.checkedAt; 0 <= since && since < checkMillis {
		return
	}
	p.checkedAt = p.owner.Now()
	// What is left in the window's room would keep old input buffers alive.
	clear(p.args[len(p.args):cap(p.args)])
	p.call.Request = command.Request{}
	p.out.Shrink(keptOutputBytes)
	for c := range p.clients {
		if c.pending == nil {
			c.session.Transaction.Shrink()
		}
		c.checkTimeLimits()
	}
}

// Due reports whether the shards have background work.
func (p *Pipeline) Due(now time.Time) bool { return p.housekeeper.Due(now.UnixMilli()) }

// Work does a slice of the shards' background work.
func (p *Pipeline) Work() bool {
	start := p.registry.Stopwatch.Start()
	more := p.housekeeper.Work(p.owner)
	p.registry.Stopwatch.Stop("expire-cycle", start)
	return more
}

var _ reactor.Handler = (*Pipeline)(nil)
