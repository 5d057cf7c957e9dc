package machine

import (
	"slices"
	"strconv"
	"strings"
)

// maxMembers bounds a group's replicas, and its peers.
const maxMembers = 1024

// Group is a primary, its replicas, and the peers that watch it.
type Group struct {
	Name string

	m               *Machine
	primary         *node
	replicas, peers []*node
	// configEpoch is that of the failover that chose the primary.
	configEpoch int64
	vote        vote
	agreedDown  bool // objectively down
	agreedAt    int64
	failover    failover
	// notBefore is the earliest time at which this Sentinel may stand for election.
	notBefore int64

	quorum, parallelSyncs                       int64
	downAfter, failoverTimeout, rebootDownAfter int64
	user, password                              string
	notificationScript, reconfigScript          string
	renames                                     [][2]string
}

// vote is a Sentinel's latest. Its leader is not saved, and so is empty after a restart.
type vote struct {
	leader string
	epoch  int64
}

// The kinds of node, and roles, as the protocol spells them.
const (
	asPrimary = "master"
	asReplica = "slave"
	asPeer    = "sentinel"
)

type node struct {
	g       *Group
	kind    string
	address Address
	runID   string

	commands, hellos        channel
	pingedAt, askedInfoAt   int64
	greetedAt               int64
	awaitedSince            int64 // of the oldest PING without a valid reply, or zero
	repliedAt, validReplyAt int64
	downSince               int64 // zero unless subjectively down
	upSince                 int64
	rebootedAt              int64 // zero once it has answered PONG since
	scriptKilled            bool

	report
	progress       progress
	reconfiguredAt int64

	// These are for a peer.
	heardAt, askedAt, answeredAt int64
	saysDown                     bool
	vote                         vote
}

func (g *Group) newNode(kind string, address Address) *node {
	now := g.m.now
	return &node{g: g, kind: kind, address: address, awaitedSince: now, repliedAt: now, validReplyAt: now, heardAt: now,
		report: report{role: kind, roleSince: now, upstreamSince: now, priority: 100, announced: true}}
}

func (g *Group) nodes() []*node { return slices.Concat([]*node{g.primary}, g.replicas, g.peers) }

func (g *Group) find(among []*node, address Address) *node {
	if at := slices.IndexFunc(among, func(n *node) bool { return g.m.same(n.address, address) }); at >= 0 {
		return among[at]
	}
	return nil
}

// addReplica returns nil if the address is known, or there is no room.
func (g *Group) addReplica(address Address) *node {
	if g.find(g.replicas, address) != nil || g.m.same(address, g.primary.address) || len(g.replicas) >= maxMembers {
		return nil
	}
	n := g.newNode(asReplica, address)
	g.replicas, g.m.unsaved = append(g.replicas, n), true
	return n
}

// Address returns where clients should write, which changes as soon as a promotion is seen.
func (g *Group) Address() Address {
	if g.failover.stage == reconfiguring {
		return g.failover.chosen.address
	}
	return g.primary.address
}

// switchTo makes the primary a replica, and the node at the address the primary.
func (g *Group) switchTo(address Address) {
	old, next := g.primary, g.find(g.replicas, address)
	g.emit(Event{"+switch-master", g.Name + " " + old.address.spaced() + " " + address.spaced(), true})
	if next == nil {
		next = g.newNode(asPrimary, address)
	}
	g.replicas = append(slices.DeleteFunc(g.replicas, func(n *node) bool { return n == next }), old)
	g.primary, next.kind, old.kind, old.offset, old.rebootedAt = next, asPrimary, asReplica, 0, 0
	if next.downSince = 0; next.awaitedSince != 0 {
		next.awaitedSince = g.m.now // a peer has just seen it alive
	}
	g.endFailover()
	g.agreedDown, g.notBefore, g.m.unsaved = false, 0, true
	for _, n := range g.nodes() {
		n.roleSince, n.upstreamSince = g.m.now, g.m.now
		n.askedInfoAt, n.greetedAt, n.saysDown = 0, 0, false
	}
	for _, n := range g.replicas {
		// A listener takes an announced replica to be up.
		if n.note("+slave"); n.isDown() {
			n.warn("+sdown")
		}
	}
}

func (n *node) name() string {
	switch n.kind {
	case asPrimary:
		return n.g.Name
	case asPeer:
		return n.runID
	default:
		return n.address.String()
	}
}

func (n *node) describe() string {
	text := n.kind + " " + n.name() + " " + n.address.spaced()
	if n.kind != asPrimary {
		text += " @ " + n.g.Name + " " + n.g.primary.address.spaced()
	}
	return text
}

func (n *node) note(event string) { n.g.emit(Event{event, n.describe(), false}) }

func (n *node) warn(event string, details ...string) {
	n.g.emit(Event{event, strings.Join(append([]string{n.describe()}, details...), " "), true})
}

func (g *Group) emit(event Event) {
	g.m.world.Announce(event)
	if event.Warning && g.notificationScript != "" {
		g.m.world.RunScript([]string{g.notificationScript, event.Name, event.Text})
	}
}

func (g *Group) announceMonitoring() { g.primary.warn("+monitor", "quorum", decimal(g.quorum)) }

func (g *Group) tellClients(role string, to Address) {
	if from := g.primary.address; g.reconfigScript != "" {
		g.m.world.RunScript([]string{g.reconfigScript, g.Name, role, "start", from.Host, strconv.Itoa(from.Port), to.Host, strconv.Itoa(to.Port)})
	}
}

// judge decides whether the node is down subjectively.
func (n *node) judge() {
	g, m := n.g, n.g.m
	down := n.awaitedSince != 0 && m.since(n.awaitedSince) > g.downAfter
	if n.kind == asPrimary {
		down = down || n.role == asReplica && m.since(n.roleSince) > g.downAfter+2*m.Timing.Info ||
			n.rebootedAt != 0 && m.since(n.rebootedAt) > g.rebootDownAfter
	}
	if down && !n.isDown() {
		n.downSince = m.now
		n.warn("+sdown")
	} else if !down && n.isDown() {
		n.downSince, n.upSince = 0, m.now
		n.warn("-sdown")
	}
}

func (n *node) isDown() bool { return n.downSince != 0 }
