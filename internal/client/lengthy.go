package client

import (
	"iter"

	"sherd/internal/command"
	"sherd/proto"
	"sherd/shard"
)

// coroutine runs the commands that may turn out to be long. They start in place,
// like any other. One that lingers is suspended, and goes on in a goroutine of its
// own with the owner that holds its shards, while the reactor takes new ones.
type coroutine struct {
	call  command.Call
	reply proto.Writer
	// arguments has a copy of the request, whose own bytes the reactor reuses once it goes on.
	arguments command.Store
	resume    func() (finished, alive bool)
	stop      func()
}

func newCoroutine() *coroutine {
	co := &coroutine{}
	co.resume, co.stop = iter.Pull(func(yield func(bool) bool) {
		defer shard.DieOnPanic() // iter.Pull would pass it on without its stack
		linger := func() { yield(false) }
		for running := true; running; running = yield(true) {
			co.call.OnLinger = linger
			co.call.Run()
		}
	})
	return co
}

// runLengthy runs p.call, whose shards alone are held. If it lingers, it becomes pending.
// It returns Slow if the command turned out not to be brief.
func (p *Pipeline) runLengthy(c *Client) command.Flag {
	if p.coroutine == nil {
		p.coroutine = newCoroutine()
	}
	co, owner := p.coroutine, p.owner
	co.reply.RESP3, co.reply.Limit = c.session.RESP3, c.replyLimit()
	co.arguments.KeepIn(&co.call.Request, &p.call.Request)
	co.call.Reply, co.call.Owner = &co.reply, owner
	co.call.Session, co.call.Config = &c.session, p.config
	flags, edits := p.call.Flags(), owner.Edits()
	if finished, _ := co.resume(); finished {
		c.ran |= writeSince(owner, edits)
		p.out.Take(&co.reply)
		p.out.RESP3 = c.session.RESP3 // a transaction may have had a HELLO
		co.reply.Shrink(keptOutputBytes)
		co.arguments.Reset()
		co.call.Request = command.Request{}
		if co.call.Lasted {
			co.call.Lasted = false
			return command.Slow
		}
		return 0
	}
	n := c.suspendFor(&pending{client: c, flags: flags})
	p.coroutine, p.sequence = nil, max(p.sequence, owner.Sequence())
	p.owner = p.engine.NewOwner()
	p.call.Owner, p.owner.Home, owner.Home = p.owner, p.home, 0
	go func() {
		co.resume()
		co.stop()
		n.reply, n.flags = co.reply, flags|writeSince(owner, edits)
		n.finish(owner, 0)
		owner.EndTask()
		owner.Release()
		owner.Retire()
	}()
	return command.Slow
}
