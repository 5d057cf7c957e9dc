package machine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sherd/proto"
)

// HelloChannel is where Sentinels announce themselves and their view of a group.
const HelloChannel = "__sentinel__:hello"

const idBytes = 40

// report is what a node's INFO said.
type report struct {
	info       string
	reportedAt int64 // zero before the first
	role       string
	roleSince  int64

	upstream       Address
	upstreamSince  int64
	linkUp         bool
	linkDownMillis int64
	priority       int64
	offset         int64
	announced      bool
}

func (n *node) infoPeriod() int64 {
	g, usual := n.g, n.g.m.Timing.Info
	switch {
	case n.progress == ordered || n.progress == syncing || n == g.failover.chosen:
		return min(usual, 100)
	case n.reportedAt == 0, n.kind == asReplica && (g.primary.isDown() || g.failover.stage != idle || !n.linkUp || n.isStray()):
		return min(usual, 1000)
	default:
		return usual
	}
}

func (n *node) askInfo() {
	l := n.commands.link
	n.askedInfoAt, l.awaitInfo = n.g.m.now, true
	l.send(func(reply proto.Reply) {
		if l.awaitInfo = false; reply.Kind == '$' {
			n.takeInfo(string(reply.Text))
		}
	}, "INFO")
}

func (n *node) takeInfo(text string) {
	g, m := n.g, n.g.m
	n.info, n.reportedAt, n.linkDownMillis = text, m.now, 0
	role, upstream := n.role, n.upstream
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		number, _ := strconv.ParseInt(value, 10, 64)
		switch name {
		case "run_id":
			n.takeRunID(value)
		case "role":
			role = value
		case "master_host":
			upstream.Host = value
		case "master_port":
			upstream.Port = int(number)
		case "master_link_status":
			n.linkUp = value == "up"
		case "master_link_down_since_seconds":
			n.linkDownMillis = min(number, maxMillis/1000) * 1000
		case "slave_priority":
			n.priority = number
		case "slave_repl_offset":
			n.offset = number
		case "replica_announced":
			n.announced = number != 0
		default:
			if n.kind == asPrimary && strings.HasPrefix(name, "slave") && strings.HasPrefix(value, "ip=") {
				g.discoverReplica(value)
			}
		}
	}
	if upstream != n.upstream {
		n.upstream, n.upstreamSince = upstream, m.now
	}
	if role != n.role && (role == asPrimary || role == asReplica) {
		n.role, n.roleSince, n.upstreamSince = role, m.now, m.now
		event := "-role-change"
		if role == n.kind {
			event = "+role-change"
		}
		g.emit(Event{event, n.describe() + " new reported role is " + role, false})
	}
	if m.tiltedAt == 0 && n.kind == asReplica {
		n.trackFailover()
		n.correct()
	}
}

func (n *node) takeRunID(id string) {
	if n.runID != "" && n.runID != id {
		n.note("+reboot")
		n.offset = 0 // it may have come back empty and as a primary, which reports none
		if n.kind == asPrimary && n.g.rebootDownAfter != 0 {
			n.rebootedAt = n.g.m.now
		}
	}
	n.runID = id
}

func (g *Group) discoverReplica(fields string) {
	host, rest, _ := strings.Cut(strings.TrimPrefix(fields, "ip="), ",port=")
	port, _, _ := strings.Cut(rest, ",")
	if address, err := g.m.address(host, port); err == nil && address.Port != 0 {
		if n := g.addReplica(address); n != nil {
			n.note("+slave")
		}
	}
}

func (n *node) follows(other *node) bool {
	return n.role == asReplica && n.g.m.same(n.upstream, other.address)
}

func (n *node) isStray() bool { return !n.follows(n.g.primary) }

// correct points a stray replica at the primary. It first waits long enough to hear of a newer
// configuration, and for another leader to finish its work at the pace of parallel-syncs.
func (n *node) correct() {
	g, m, p := n.g, n.g.m, n.g.primary
	primaryIsSound := p.role == asPrimary && !p.isDown() && m.since(p.reportedAt) < 2*m.Timing.Info
	if !n.isStray() || g.failover.stage != idle || !primaryIsSound || n.isDown() {
		return
	}
	event, since, wait := "+fix-slave-config", n.upstreamSince, g.failoverTimeout
	if n.role == asPrimary {
		event, since, wait = "+convert-to-slave", n.roleSince, 4*m.Timing.Publish
	}
	if m.since(max(since, n.upSince, n.reconfiguredAt)) > wait && n.follow(p.address.words()...) {
		n.note(event)
	}
}

func (n *node) greet() {
	g, m := n.g, n.g.m
	if !n.canSend() || !m.commit() {
		return
	}
	n.greetedAt = m.now
	own := Address{Host: cmp.Or(m.options.announceIP, n.commands.link.localIP), Port: cmp.Or(int(m.options.announcePort), m.port)}
	fields := slices.Concat(own.words(), []string{m.id, decimal(m.epoch), g.Name}, g.Address().words(), []string{decimal(g.configEpoch)})
	n.commands.link.send(nil, "PUBLISH", HelloChannel, strings.Join(fields, ","))
}

// Hello takes in a message from HelloChannel. It ignores one that is malformed, or about an unknown group.
func (m *Machine) Hello(message string) {
	fields := strings.SplitN(message, ",", 9)
	if len(fields) != 8 {
		return
	}
	id, g := fields[2], m.Group(fields[4])
	epoch, validEpoch := parseEpoch(fields[3])
	configEpoch, validConfigEpoch := parseEpoch(fields[7])
	if g == nil || id == m.id || !isID(id) || !validEpoch || !validConfigEpoch {
		return
	}
	from, fromErr := m.address(fields[0], fields[1])
	primary, primaryErr := m.address(fields[5], fields[6])
	if fromErr != nil || primaryErr != nil {
		return
	}
	peer := g.meet(id, from)
	if peer == nil {
		return
	}
	peer.heardAt = m.now
	if g.raiseEpoch(max(epoch, configEpoch)); configEpoch <= g.configEpoch {
		return
	}
	g.configEpoch, m.unsaved = configEpoch, true
	if !m.same(primary, g.primary.address) {
		peer.warn("+config-update-from")
		g.tellClients("observer", primary)
		g.switchTo(primary)
	} else if g.failover.epoch <= configEpoch {
		g.endFailover()
	}
}

func isID(text string) bool { return len(text) == idBytes && isWord(text) }

// meet returns the peer with this ID and address. It replaces any that has only one of the two, so that none counts twice.
func (g *Group) meet(id string, address Address) *node {
	for _, n := range g.peers {
		if n.runID == id && g.m.same(n.address, address) {
			return n
		}
	}
	g.peers = slices.DeleteFunc(g.peers, func(n *node) bool {
		switch {
		case n.runID == id:
			g.emit(Event{"+sentinel-address-switch", g.primary.describe() + " ip " + address.Host + " port " + strconv.Itoa(address.Port) + " for " + id, false})
		case g.m.same(n.address, address):
			n.note("+sentinel-invalid-addr")
		default:
			return false
		}
		n.disconnect()
		return true
	})
	if len(g.peers) >= maxMembers {
		return nil
	}
	n := g.addPeer(id, address)
	n.note("+sentinel")
	return n
}

func (g *Group) addPeer(id string, address Address) *node {
	n := g.newNode(asPeer, address)
	n.runID, g.peers, g.m.unsaved = id, append(g.peers, n), true
	return n
}
