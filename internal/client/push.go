package client

import (
	"math"
	"sync/atomic"

	"github.com/valyala/bytebufferpool"

	"sherd/internal/command"
	"sherd/internal/config"
	"sherd/shard"
)

// How pushes and replies share one order.
//
// A task sends a push with Owner.Send to a Session's Recipient. It enters the
// client's mailbox before the task releases its shards. A command that runs in
// place empties the mailbox once it holds its own shards, so its reply follows
// every push whose cause it can see, and precedes every push that it makes
// possible. A pending command puts a marker into the mailbox instead, and what
// comes after the marker waits for the reply.
//
// The mailbox has two parts. Other goroutines add to a lock-free list. The reactor
// encodes that list into a buffer, and a push that starts on the reactor itself
// goes straight to the end of the buffer, without allocating.
type mailbox struct {
	newest atomic.Pointer[push]
	// ceiling, unless zero, bounds the bytes in the list. It is a copy of the client's limit.
	ceiling    atomic.Int64
	overflowed atomic.Bool

	// These belong to the reactor.
	waiting *push // taken from the list, oldest first; if there is one, it is a marker
	encoded *bytebufferpool.ByteBuffer
	// room is how long encoded may get before the limits need another look.
	room int
}

type push struct {
	next     *push
	body     []byte
	sequence uint64
	// listBytes counts this push and those that were in the list before it.
	listBytes int64
	form      shard.Form
	marker    bool
}

var pushBuffers bytebufferpool.Pool

// add reports whether the reactor must be told.
func (m *mailbox) add(item *push) bool {
	for {
		item.next, item.listBytes = m.newest.Load(), int64(len(item.body))
		older := item.next
		if older != nil {
			item.listBytes += older.listBytes
			if ceiling := m.ceiling.Load(); !item.marker && ceiling > 0 && older.listBytes > ceiling {
				return !m.overflowed.Swap(true)
			}
		}
		if m.newest.CompareAndSwap(older, item) {
			return older == nil
		}
	}
}

func (m *mailbox) isEmpty() bool { return m.newest.Load() == nil && m.encoded == nil }

// Deliver puts a push into the mailbox.
func (c *Client) Deliver(o *shard.Owner, letter *shard.Letter) {
	p, m := c.pipeline, &c.mailbox
	if letter.Lost || m.overflowed.Load() {
		if !m.overflowed.Swap(true) {
			p.reactor.Post(c.conn.Wake)
		}
		return
	}
	if o.Home != p.home || c.pending != nil {
		if m.add(&push{body: letter.Keep(), sequence: o.Sequence(), form: letter.Form}) {
			p.reactor.Post(c.conn.Wake)
		}
		return
	}
	if m.newest.Load() != nil {
		c.collectPushes()
	}
	// The gate knows this owner's sequence number already.
	c.encodePush(&c.session.Profile, letter.Form, letter.Body)
	if p.call.Session == &c.session && c.session.MutedReplies == 0 && p.isBound(c) {
		c.takePushes() // its own command caused it, and the next may not look
	}
}

// Deliver marks the place of the command's reply.
func (n *pending) Deliver(*shard.Owner, *shard.Letter) {
	n.marker.marker = true
	n.client.mailbox.add(&n.marker)
}

// finish hands the reply over when the task ends. It goes ahead of the pushes that the command caused.
func (n *pending) finish(o *shard.Owner, sentBefore int) {
	n.countReply()
	o.SendAt(sentBefore, n)
	o.AfterCommit(n.answerAfter)
}

// profile is the session's, or while a pending command has that, its last copy.
func (c *Client) profile() *command.Profile {
	if c.pending != nil {
		return c.status.profile.Load()
	}
	return &c.session.Profile
}

// collectPushes encodes the list, as far as a marker.
func (c *Client) collectPushes() {
	p, m, profile := c.pipeline, &c.mailbox, c.profile()
	if m.waiting == nil {
		for item := m.newest.Swap(nil); item != nil; {
			item.next, m.waiting, item = m.waiting, item, item.next
		}
	}
	for ; m.waiting != nil && !m.waiting.marker; m.waiting = m.waiting.next {
		p.sequence = max(p.sequence, m.waiting.sequence)
		c.encodePush(profile, m.waiting.form, m.waiting.body)
	}
}

// passMarker lets through the pushes that waited for the reply that was just taken.
func (c *Client) passMarker() {
	if m := &c.mailbox; m.waiting != nil {
		m.waiting = m.waiting.next
		c.collectPushes()
	}
}

func (c *Client) encodePush(profile *command.Profile, form shard.Form, body []byte) {
	m := &c.mailbox
	if form == command.PushUnsubscribed {
		form, c.unsubscribed = command.PushArray, true
		c.recount()
	}
	if (m.encoded == nil || m.encoded.Len() >= m.room) && !c.makeRoom() {
		return
	}
	out, start := m.encoded.B, m.encoded.Len()
	switch {
	case form == command.PushVerbatim, form == command.PushArray && !profile.RESP3:
		out = append(out, body...)
	case form == command.PushArray, form == command.PushNotice && profile.RESP3:
		out = append(out, body...)
		out[start] = '>'
	case profile.RESP3:
		out = appendKeys(append(out, ">2\r\n$10\r\ninvalidate\r\n"...), body, "_\r\n")
	case form == command.PushRedirected && profile.Subscribed():
		out = appendKeys(append(out, "*3\r\n$7\r\nmessage\r\n$20\r\n__redis__:invalidate\r\n"...), body, "$-1\r\n")
	}
	m.encoded.B = out
}

func appendKeys(out, keys []byte, null string) []byte {
	if len(keys) == 0 {
		return append(out, null...)
	}
	return append(out, keys...)
}

// makeRoom reports whether the client takes another push, and sees to it that the buffer will be sent.
func (c *Client) makeRoom() bool {
	p, m := c.pipeline, &c.mailbox
	switch {
	case c.closing || c.closed || m.overflowed.Load():
		return false
	case m.encoded == nil:
		m.encoded, m.room = pushBuffers.Get(), sendBytes
		c.conn.Wake()
	case int64(c.unsent()+m.encoded.Len()) > c.pushCeiling():
		m.overflowed.Store(true)
		return false
	default:
		if m.room == sendBytes {
			p.crowded = append(p.crowded, c)
		}
		m.room = m.encoded.Len() + sendBytes
	}
	return true
}

var noLimit config.OutputLimit

// outputLimit returns the limit of the client's class.
func (c *Client) outputLimit() *config.OutputLimit {
	if c.profile().Replica {
		return &noLimit // its limit is on the stream that it has yet to be sent
	}
	if c.profile().Subscribed() {
		return &c.pipeline.config.OutputLimits.PubSub
	}
	return &c.pipeline.config.OutputLimits.Normal
}

// pushCeiling bounds the unsent output of a client that gets pushes, which throttling cannot slow.
func (c *Client) pushCeiling() int64 {
	if hard := c.outputLimit().HardBytes; hard > 0 {
		return min(hard, math.MaxInt64/2) + uncountedBytes
	}
	return int64(c.replyLimit()) + maxThrottleBytes
}

// takePushes moves the mailbox to the pipeline's output, which is bound to c, ahead of the next reply.
func (c *Client) takePushes() {
	p, m := c.pipeline, &c.mailbox
	if m.newest.Load() != nil || m.waiting != nil {
		c.collectPushes()
	}
	if m.encoded != nil {
		p.out.Limit += m.encoded.Len()
		p.out.Raw(m.encoded.B)
		c.ran |= command.UsesShards
		m.recycle()
	}
	p.replyStart = p.out.Len()
}

// sendPushes sends the mailbox of a client that has nothing in the pipeline's output.
func (c *Client) sendPushes() {
	p, m := c.pipeline, &c.mailbox
	c.collectPushes()
	ceiling := c.pushCeiling()
	if m.ceiling.Load() != ceiling {
		m.ceiling.Store(ceiling)
	}
	switch {
	case c.closed:
	case m.overflowed.Load() || int64(c.unsent()) > ceiling:
		if !c.closing {
			c.dropForOutput()
		}
	case m.encoded != nil:
		p.advanceGate()
		c.ran |= command.UsesShards
		c.send(m.encoded.B)
		p.watchGate()
		c.noteUnsent()
	}
	m.recycle()
}

// sendCrowded sends the mailboxes that are too full to wait for the end of the round.
func (p *Pipeline) sendCrowded() {
	for i := 0; i < len(p.crowded); i++ { // sending one may list it again
		p.crowded[i].sendPushes()
		p.crowded[i] = nil
	}
	p.crowded = p.crowded[:0]
}

func (m *mailbox) recycle() {
	if m.encoded != nil && cap(m.encoded.B) <= keptOutputBytes {
		pushBuffers.Put(m.encoded)
	}
	m.encoded = nil
}

func refusalForSubscriber(spec *command.Spec) error {
	switch spec.Name {
	case "subscribe", "psubscribe", "ssubscribe", "unsubscribe", "punsubscribe", "sunsubscribe", "ping", "quit", "reset":
		return nil
	}
	return command.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET "+
		"are allowed in this context", spec.Name)
}
