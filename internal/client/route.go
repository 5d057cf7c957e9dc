package client

import (
	"sherd/internal/command"
	"sherd/shard"
)

// confirm asks the router, if there is one, about a command whose shards are held. If it is refused, that is its reply.
func (p *Pipeline) confirm(c *Client) bool { return p.router == nil || p.askRouter(c) }

func (p *Pipeline) askRouter(c *Client) bool {
	var err error
	if p.pass, err = p.router.Confirm(&p.call); err != nil {
		p.owner.EndTask() // a key may have been found expired
		p.refuse(c, err)
	}
	return err == nil
}

// enqueue adds the command to its transaction. One whose key has left a moving slot is
// redirected at once if its shard is free, and otherwise by EXEC.
func (p *Pipeline) enqueue(c *Client) {
	if p.moving && p.owner.Claim(p.call.KeyShards()) {
		if !p.askRouter(c) {
			return
		}
		p.owner.EndTask()
	}
	c.session.Transaction.Add(&p.call.Request)
	p.out.Queued()
}

// isRedirected asks the router about a pending command whose shards are held, and keeps its refusal.
func (n *pending) isRedirected() bool {
	if router := n.client.pipeline.router; router != nil {
		_, n.refusal = router.Confirm(&n.call)
	}
	return n.refusal != nil
}

// RedirectBlocked ends each blocked command for which judge has an error. The task needs all shards.
func (r *Registry) RedirectBlocked(o *shard.Owner, judge func(c *command.Call) error) {
	if r.Blocked() == 0 {
		return
	}
	for _, c := range r.Connected() {
		if n := c.blocked.Load(); n != nil {
			if err := judge(&n.call); err != nil {
				n.unblock(o, err)
			}
		}
	}
}

// recount follows a PushUnsubscribed, as soon as the session is the reactor's.
func (c *Client) recount() {
	if c.unsubscribed && c.pending == nil {
		c.unsubscribed = false
		if counter := command.Attached[command.Counter](&c.session); counter != nil {
			counter.Count(&c.session.Messaging)
		}
	}
}
