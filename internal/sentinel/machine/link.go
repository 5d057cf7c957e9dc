package machine

import (
	"bytes"
	"slices"
	"strings"

	"sherd/proto"
)

// maxPending is how many replies a node may owe before it is no longer polled.
const maxPending = 100

// Link is one connection. Address never changes, and the rest is the Machine's.
type Link struct {
	Address Address

	node      *node
	channel   *channel
	localIP   string // empty until connected
	heardAt   int64
	pending   []func(proto.Reply) // a nil one ignores its reply
	awaitInfo bool
}

// channel is the place of a link, which outlives it.
type channel struct {
	link     *Link
	dialedAt int64
}

func (c *channel) isUp() bool { return c.link != nil && c.link.localIP != "" }

func (l *Link) isCurrent() bool { return l.channel.link == l }

func (n *node) isConnected() bool { return n.commands.isUp() && (n.kind == asPeer || n.hellos.isUp()) }

func (n *node) pingPeriod() int64 { return min(n.g.m.Timing.Ping, n.g.downAfter) }

// keepLinks dials the links that are missing, and drops those that have gone silent.
func (n *node) keepLinks() {
	m := n.g.m
	keep := func(c *channel, patience int64) {
		if l := c.link; l != nil && m.since(c.dialedAt) > m.Timing.Reconnect && m.since(l.heardAt) > patience {
			n.drop(c)
		}
		// A link that is lost once, as CLIENT KILL does it, must be back before the node seems down.
		if c.link == nil && n.address.Port != 0 && m.since(c.dialedAt) >= n.pingPeriod()/4 {
			n.renewAddress() // its host may have come back elsewhere
			c.link, c.dialedAt = &Link{Address: n.address, node: n, channel: c, heardAt: m.now}, m.now
			m.world.Dial(c.link)
		}
	}
	keep(&n.commands, n.pingPeriod()+n.g.downAfter/2+2*TickMillis)
	if n.kind != asPeer {
		keep(&n.hellos, 3*m.Timing.Publish)
	}
}

func (n *node) drop(c *channel) {
	if c.link == nil {
		return
	}
	n.g.m.world.Close(c.link)
	if c.link = nil; c == &n.commands && n.awaitedSince == 0 {
		n.awaitedSince = n.g.m.now
	}
}

func (n *node) disconnect() {
	n.drop(&n.commands)
	n.drop(&n.hellos)
}

// Connected reports that a link is open, from this IP address.
func (m *Machine) Connected(l *Link, localIP string) {
	if !l.isCurrent() {
		return
	}
	n := l.node
	l.localIP, l.heardAt = localIP, m.now
	user, password := n.g.user, n.g.password
	if n.kind == asPeer {
		if user, password = m.options.user, m.options.password; password == "" {
			user, password = "", m.password
		}
	}
	if password != "" && user != "" {
		l.send(nil, "AUTH", user, password)
	} else if password != "" {
		l.send(nil, "AUTH", password)
	}
	if l.channel == &n.hellos {
		l.send(nil, "CLIENT", "SETNAME", "sentinel-"+m.id[:8]+"-pubsub")
		l.send(nil, "SUBSCRIBE", HelloChannel)
		return
	}
	l.send(nil, "CLIENT", "SETNAME", "sentinel-"+m.id[:8]+"-cmd")
	n.pingedAt, n.askedInfoAt, n.greetedAt, n.askedAt = 0, 0, 0, 0
	n.poll()
}

// Broken reports that a link has failed, or never opened.
func (m *Machine) Broken(l *Link) {
	if l.isCurrent() {
		l.node.drop(l.channel)
	}
}

// Received reports a reply or a message, and keeps none of its memory.
func (m *Machine) Received(l *Link, reply proto.Reply) {
	if !l.isCurrent() {
		return
	}
	l.heardAt = m.now
	if len(l.pending) > 0 {
		handle := l.pending[0]
		if l.pending = l.pending[1:]; handle != nil {
			handle(reply)
			l.node.g.decide()
		}
	} else if l.channel == &l.node.hellos && len(reply.Items) == 3 && string(reply.Items[0].Text) == "message" {
		m.Hello(string(reply.Items[2].Text))
	}
}

func (l *Link) send(handle func(proto.Reply), command ...string) {
	g := l.node.g
	if at := g.renameOf(command[0]); at >= 0 && l.node.kind != asPeer {
		command[0] = g.renames[at][1]
	}
	l.pending = append(l.pending, handle)
	g.m.world.Send(l, command)
}

func (g *Group) renameOf(name string) int {
	return slices.IndexFunc(g.renames, func(pair [2]string) bool { return strings.EqualFold(pair[0], name) })
}

func (n *node) canSend() bool { return n.commands.isUp() && len(n.commands.link.pending) < maxPending }

// poll sends the periodic commands that are due.
func (n *node) poll() {
	m := n.g.m
	if !n.canSend() {
		return
	}
	if m.since(n.pingedAt) >= n.pingPeriod() {
		if n.pingedAt = m.now; n.awaitedSince == 0 {
			n.awaitedSince = m.now
		}
		n.commands.link.send(n.takePong, "PING")
	}
	if n.kind != asPeer && !n.commands.link.awaitInfo && m.since(n.askedInfoAt) >= n.infoPeriod() {
		n.askInfo()
	}
	if m.since(n.greetedAt) >= m.Timing.Publish {
		n.greet()
	}
}

func (n *node) takePong(reply proto.Reply) {
	n.repliedAt = n.g.m.now
	starts := func(word string) bool { return bytes.HasPrefix(reply.Text, []byte(word)) }
	switch {
	case starts("PONG"):
		n.awaitedSince, n.validReplyAt, n.rebootedAt, n.scriptKilled = 0, n.repliedAt, 0, false
	case starts("LOADING"), starts("MASTERDOWN"):
		n.awaitedSince, n.validReplyAt = 0, n.repliedAt
	case starts("BUSY") && n.isNearlyDown() && !n.scriptKilled:
		n.scriptKilled = true
		n.commands.link.send(nil, "SCRIPT", "KILL")
	}
}

// isNearlyDown leaves time for a cure, and for a PING that shows it, since a failover follows down-after at once.
func (n *node) isNearlyDown() bool {
	const pingsLeft = 3
	return n.awaitedSince != 0 && n.g.m.since(n.awaitedSince)+pingsLeft*n.pingPeriod() > n.g.downAfter
}

// follow has the node replicate another, or with "NO ONE" nobody, and reports whether the order left.
// Its clients are cut off, so that they ask a Sentinel again.
func (n *node) follow(upstream ...string) bool {
	if !n.canSend() || !n.g.m.commit() {
		return false
	}
	for _, command := range [][]string{{"MULTI"}, {"SLAVEOF", upstream[0], upstream[1]}, {"CONFIG", "REWRITE"},
		{"CLIENT", "KILL", "TYPE", "normal"}, {"CLIENT", "KILL", "TYPE", "pubsub"}, {"EXEC"}} {
		n.commands.link.send(nil, command...)
	}
	n.reconfiguredAt = n.g.m.now
	n.askInfo()
	return true
}
