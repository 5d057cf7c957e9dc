package client

import (
	"context"
	"time"

	"sherd/internal/command"
	"sherd/shard"
)

// How a client leaves.
//
// Whoever has read the reply to QUIT or CLIENT KILL must find no trace of the
// client, through any reactor. So a closing client leaves the registry before its
// last replies are sent, QUIT takes back its attachments itself, and CLIENT KILL
// waits for its victims' reactors. Only a client whose replies have backed up
// stays listed, for it still holds memory and a descriptor.
const (
	// unlistedTime is how long a closing client's last replies may take before it is listed again.
	unlistedTime = time.Second
	// killPatience bounds the wait for a victim whose command, or whose shard, is held up.
	killPatience = 5 * time.Second
)

// close ends the connection after the replies so far.
func (c *Client) close() {
	if c.stop(); c.closing {
		return
	}
	c.closing, c.closingAt = true, command.Clock()
	if c.gone.Store(true); c.conn.Unsent() == 0 && c.heldBytes <= sendBytes {
		c.pipeline.registry.remove(c)
	}
}

// relistIfLingering puts a client whose last replies are stuck back within reach of the limits and of CLIENT KILL.
func (c *Client) relistIfLingering() {
	if r := c.pipeline.registry; c.closing && c.unsent() > 0 && command.Clock()-c.closingAt > unlistedTime {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if !c.killed.Load() {
			r.clients[c.session.ID] = c
		}
	}
}

// abort ends the connection at once.
func (c *Client) abort() {
	c.close()
	c.conn.Abort()
}

// drop is abort, with a reason for the log.
func (c *Client) drop(reason string) {
	c.pipeline.registry.log.Warn("Closing a client", "id", c.session.ID, "address", c.conn.Remote.String(), "reason", reason)
	c.abort()
}

// Kill disconnects the client. To end its own connection, a command sets Session.Closing.
func (c *Client) Kill() {
	c.killed.Store(true)
	c.gone.Store(true)
	c.pipeline.registry.remove(c)
	c.conn.Reactor().Post(c.abort)
}

// Gone reports whether the connection has ended or is about to.
func (c *Client) Gone() bool { return c.gone.Load() }

// AwaitEnd returns once the killed clients run no more commands and have left nothing behind.
func AwaitEnd(ctx context.Context, killed []*Client) {
	ctx, cancel := context.WithTimeout(ctx, killPatience)
	defer cancel()
	for _, c := range killed {
		select {
		case <-c.ended:
		case <-ctx.Done():
			return
		}
	}
}

// Closed lets go of all that the connection held.
func (c *Client) Closed() {
	c.closed = true
	c.endStream(false)
	delete(c.pipeline.clients, c)
	c.pipeline.registry.remove(c)
	c.abandon()
	if n := c.pending; n == nil {
		c.detach()
	} else if n.answered || n.postponed {
		n.endPostponement()
		c.detach()
	}
}

// detach takes back what the session of a closed connection has left behind.
func (c *Client) detach() {
	if c.detached {
		return
	}
	left := &command.Session{Attachments: c.session.Attachments, Watch: c.session.Watch}
	c.detached, c.session.Attachments = true, nil
	if len(left.Attachments) == 0 && left.Watch.Len() == 0 {
		close(c.ended)
		return
	}
	c.session.Watch = new(shard.Watch)
	c.pipeline.owner.Submit(&shard.Task{Shards: left.AttachedShards().Union(left.Watch.Shards()), Run: func(o *shard.Owner) bool {
		o.Unwatch(left.Watch)
		left.Detach(o)
		close(c.ended)
		return true
	}})
}
