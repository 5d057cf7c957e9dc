package client

import (
	"errors"
	"strings"
	"time"

	"sherd/internal/command"
)

// execute runs p.call for c, or queues, refuses or suspends it.
func (p *Pipeline) execute(c *Client) {
	call := &p.call
	if p.replyStart = p.out.Len(); !c.mailbox.isEmpty() {
		c.takePushes()
	}
	c.last, p.guards = call.Spec, p.registry.Guards.Current()
	if p.router != nil {
		p.pass = command.NoPass
	}
	switch err := p.admit(c); {
	case err == command.ErrPostpone:
		c.suspend().postpone()
	case err == errNoRoomYet:
		c.suspend().awaitRoom()
	case err != nil && p.router != nil && p.registry.Guards.Current() != p.guards:
		c.suspend().retry() // the guards may be those of another layout than the router's
	case err != nil:
		p.refuse(c, err)
	case c.session.Transaction.Open && !call.Spec.Is(command.Unqueued):
		p.enqueue(c)
	default:
		p.runInPlace(c)
	}
	if c.pending == nil && (c.session.MutedReplies != 0 || c.session.Closing) {
		c.afterReply(p.replyStart)
	}
}

// unusual returns the flags of the commands that need execute, outside a transaction and for joinTransaction.
// For the others it would do nothing but claim their shards and run them, or queue them.
func (c *Client) unusual() (toRun, toQueue command.Flag) {
	if c.stopped || c.isStranger() || c.session.MutedReplies != 0 || c.session.InSubscriberMode() || c.session.Monitoring {
		return command.Any, command.Any
	}
	p := c.pipeline
	toRun, toQueue = command.Slow|p.guards.Concerns()|p.memoryConcerns()|p.pass.Except, command.NoMulti|p.guards.Concerns()
	if c.session.Transaction.Open {
		toRun = command.Any
	}
	if p.router != nil || c.session.Replica {
		toQueue = command.Any
	} else if p.config.MaxMemory != 0 {
		toQueue |= command.DenyOOM | command.Lengthy
	}
	return toRun, toQueue
}

// joinTransaction runs p.call if it is MULTI, or queues it after that, and reports whether it did.
func (p *Pipeline) joinTransaction(c *Client) bool {
	switch spec := p.call.Spec; {
	case !spec.Accepts(len(p.call.Args)) || p.registry.Guards.Current() != p.guards: // no claim keeps them
		return false
	case c.session.Transaction.Open && !spec.Is(command.Unqueued):
		c.last = spec
		p.enqueue(c)
	case spec.Is(command.OpensQueue):
		c.last, c.ran = spec, c.ran|spec.Flags
		p.call.Run()
	default:
		return false
	}
	return true
}

func (p *Pipeline) admit(c *Client) error {
	switch spec := p.call.Spec; {
	case spec == nil:
		return p.table.Unknown(p.call.Args)
	case !spec.Accepts(len(p.call.Args)):
		return spec.WrongArity()
	case c.isStranger() && !spec.Is(command.NoAuth):
		return command.ErrNoAuth
	case c.session.Transaction.Open && spec.Is(command.NoMulti):
		return command.Error("ERR Command not allowed inside a transaction")
	}
	err := c.authorize(&p.call)
	if err == nil && p.router != nil {
		p.moving, err = p.router.Admit(&p.call)
	}
	switch spec := p.call.Spec; {
	case err != nil:
		return err
	case (c.session.Monitoring || c.session.Replica) && spec.Is(command.ReadOnly|command.Write):
		return command.Error("ERR Replica can't interact with the keyspace")
	case c.session.InSubscriberMode():
		if err := refusalForSubscriber(spec); err != nil {
			return err
		}
	}
	if err := p.checkMemory(c); err != nil {
		return err
	}
	return p.guards.Check(&p.call)
}

// refuse answers a command that was not admitted, and fails its transaction.
func (p *Pipeline) refuse(c *Client, err error) {
	p.table.Refused(p.call.Spec, err.Error())
	switch spec, name := p.call.Spec, p.call.Args[0]; {
	case spec == nil && (command.Is(name, "post") || command.Is(name, "host:")):
		c.drop("it sent an HTTP request, which may be an attack through a browser")
	case spec != nil && spec.Is(command.RunsQueue):
		c.session.Transaction.End()
		c.unwatch()
		if _, redirected := errors.AsType[command.Redirect](err); redirected {
			p.out.Error(err.Error())
		} else {
			p.out.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(err.Error(), "ERR "))
		}
	default:
		c.session.Transaction.Failed = c.session.Transaction.Open
		p.out.Error(err.Error())
	}
	if c.session.Tracker != nil {
		c.session.Tracker.Refused(&p.call)
	}
}

// holdLimit is how long slow commands share a claim and a reading of the clock. Most turn out to be quick.
const holdLimit = 50 * time.Microsecond

// runInPlace runs the command, or leaves it pending.
func (p *Pipeline) runInPlace(c *Client) {
	call := &p.call
	flags := call.Flags()
	if !p.claim(c, flags) {
		return
	}
	if c.ran |= flags; !c.mailbox.isEmpty() {
		c.takePushes()
	}
	if flags&command.Lengthy != 0 {
		flags |= p.runLengthy(c)
	} else if call.Run() {
		c.suspend().wait(p.owner)
	} else {
		call.NoteGrowth()
	}
	if p.owner.EndTask(); flags&command.Slow != 0 &&
		(flags&(command.Unsettling|command.Lengthy) != 0 || call.EndedAt-p.clockAt > holdLimit) {
		// It has taken long, or may have changed the settings.
		p.owner.Release()
		p.readClocks()
		p.config = p.registry.settings.Load()
		call.Config = p.config
	}
}

// claim reports whether the command can run now. If not, it is pending or refused.
func (p *Pipeline) claim(c *Client, flags command.Flag) bool {
	call := &p.call
	shards := call.Shards()
	if flags&command.Lengthy != 0 {
		p.owner.KeepOnly(shards) // it may leave with the owner
	}
	for {
		if !p.owner.Claim(shards) {
			c.suspend().park(shards)
			return false
		}
		if p.registry.Guards.Current() != p.guards {
			c.suspend().retry()
			return false
		}
		wider, unsaved := call.Prepare(shards)
		if unsaved != nil {
			p.owner.WhenSaved(*unsaved, c.suspend().retry)
			return false
		}
		if wider == shards {
			return p.confirm(c)
		}
		shards = wider
	}
}

// afterReply applies what the session asks of the reply that starts at start.
func (c *Client) afterReply(start int) {
	if c.session.MutedReplies != 0 && !c.session.RepliedWithPushes {
		c.pipeline.out.Truncate(start)
	}
	c.session.RepliedWithPushes = false
	if c.session.MutedReplies > 0 {
		c.session.MutedReplies--
	}
	if c.session.Closing {
		c.close()
	}
}
