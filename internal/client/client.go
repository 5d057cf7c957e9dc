package client

import (
	"context"
	"sync/atomic"
	"time"

	"sherd/internal/command"
	"sherd/proto"
	"sherd/reactor"
	"sherd/shard"
)

// windowsPerTurn bounds how long a client with a deep backlog keeps its reactor from the others.
const windowsPerTurn = 64

// Client is one connection's state.
type Client struct {
	pipeline *Pipeline
	conn     *reactor.Conn
	parser   proto.Parser
	// ahead is the length of the input that is parsed into the window and not yet run.
	ahead int
	// stopped says that its commands in the window must not run. It is pending, throttled or closing.
	stopped bool
	closing bool
	closed  bool
	pending *pending
	last    *command.Spec

	// ran has the flags of the commands whose replies are not yet sent or held.
	ran       command.Flag
	held      []heldReplies
	heldBytes int

	// streamed is told when the socket has taken what Stream sent.
	streamed chan<- bool

	waitedForRoom bool
	unsubscribed  bool  // unasked, which the session does not show yet
	notedBytes    int64 // in its buffers

	mailbox mailbox
	traffic traffic
	session command.Session

	// gone is set once nobody may be there to take a blocked command's reply.
	gone      atomic.Bool
	killed    atomic.Bool
	blocked   atomic.Pointer[pending]
	cancelJob atomic.Pointer[context.CancelFunc]
	// blockingJob ends the job of a blocking command. Whoever clears it decides the reply.
	blockingJob atomic.Pointer[context.CancelCauseFunc]
	status      status

	closingAt time.Duration
	detached  bool
	// ended is closed once its last command has run, and its session has left nothing behind.
	ended chan struct{}
}

// Receive parses the commands that have arrived into the window.
func (c *Client) Receive() {
	p := c.pipeline
	p.received = append(p.received, c)
	p.config = p.registry.settings.Load()
	if c.streamed != nil && c.conn.Unsent() == 0 {
		c.endStream(true)
	}
	if c.closing {
		c.conn.Consume(len(c.conn.Input()))
		return
	}
	if c.conn.Ended() {
		c.abandon()
	}
	if c.pending != nil && c.pending.answered {
		c.takeAnswer()
	}
	c.stopped = c.pending != nil || c.closing || c.killed.Load() || c.throttled()
	for turn := 0; !c.stopped && c.fillWindow(); turn++ {
		if p.run(); turn == windowsPerTurn {
			c.conn.Wake()
			break
		}
	}
	if !c.closing {
		c.checkInputLimit()
	}
	if p.gathered >= gatherCommands {
		p.finish()
	}
}

// fillWindow parses commands into the window. It reports whether the window must run before it can go on.
func (c *Client) fillWindow() bool {
	p := c.pipeline
	limits := proto.Limits{BulkBytes: p.config.ProtoMaxBulkLen, Stranger: c.isStranger()}
	for input := c.conn.Input()[c.ahead:]; ; {
		args, size, err := c.parser.Parse(p.args, input, limits)
		if size == 0 {
			return (err != nil || c.conn.Ended()) && c.endInput(err)
		}
		input = input[size:]
		c.ahead += size
		// A stranger's limits depend on how each command goes.
		if full := p.add(c, args, size); full || limits.Stranger {
			return true
		}
	}
}

// endInput closes the connection, or returns true if commands before its end or its error have yet to run.
func (c *Client) endInput(err error) bool {
	p := c.pipeline
	if c.ahead > 0 {
		c.parser = proto.Parser{}
		return true
	}
	if err != nil {
		p.bind(c)
		p.out.Error(err.Error())
	}
	c.close()
	return false
}

// consume drops the input of commands that have run.
func (c *Client) consume(size int) {
	c.conn.Consume(size)
	c.traffic.bytesIn += int64(size)
	if !c.stopped {
		c.ahead -= size
	}
}

// stop leaves the client's commands in the window to be parsed again later.
func (c *Client) stop() { c.stopped, c.ahead, c.parser = true, 0, proto.Parser{} }

// unwatch forgets the watched keys without waiting for their shards.
func (c *Client) unwatch() {
	if watch := c.session.Watch; watch.Len() > 0 {
		c.session.Watch = new(shard.Watch)
		c.pipeline.owner.Submit(&shard.Task{Shards: watch.Shards(), Run: func(o *shard.Owner) bool {
			o.Unwatch(watch)
			return true
		}})
	}
}
