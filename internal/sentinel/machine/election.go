package machine

import (
	"math"
	"slices"
	"strconv"

	"sherd/proto"
)

// turnMillis lies between the candidacies of Sentinels that see a failure together, so that they seldom split the vote.
const turnMillis = 150

// decide acts on what is known of the group.
func (g *Group) decide() {
	if g.m.tiltedAt != 0 {
		return
	}
	g.countOpinions()
	if g.agreedDown && g.failover.stage == idle && g.m.now >= g.notBefore {
		g.stand()
	}
	g.askPeers()
	g.advanceFailover()
}

// countOpinions decides whether the primary is down objectively.
func (g *Group) countOpinions() {
	m, agreeing := g.m, int64(1)
	for _, n := range g.peers {
		if n.saysDown = n.saysDown && g.primary.isDown() && m.since(n.answeredAt) <= 5*m.Timing.Ask; n.saysDown {
			agreeing++
		}
	}
	down := g.primary.isDown() && agreeing >= g.quorum
	if down && !g.agreedDown {
		g.primary.warn("+odown", "#quorum", decimal(agreeing)+"/"+decimal(g.quorum))
		g.agreedAt, g.notBefore = m.now, max(g.notBefore, m.now+g.turn())
	} else if !down && g.agreedDown {
		g.primary.warn("-odown")
	}
	g.agreedDown = down
}

// turn returns how long to leave the first move to the live peers with lower IDs.
func (g *Group) turn() (millis int64) {
	for _, n := range g.peers {
		if n.runID < g.m.id && !n.isDown() {
			millis += turnMillis
		}
	}
	return millis
}

// stand opens an epoch, in which this Sentinel votes for itself.
func (g *Group) stand() bool {
	m := g.m
	if m.epoch == math.MaxInt64 || !m.commit() {
		return false
	}
	g.raiseEpoch(m.epoch + 1)
	g.failover = failover{stage: electing, epoch: m.epoch, stageSince: m.now}
	g.primary.warn("+try-failover")
	g.voteFor(m.id, m.epoch)
	for _, n := range g.peers {
		n.askedAt = 0
	}
	return true
}

// voteFor also leaves the leader time to finish before this Sentinel stands again.
func (g *Group) voteFor(leader string, epoch int64) {
	const spreadMillis = 1000
	g.vote, g.m.unsaved = vote{leader, epoch}, true
	g.notBefore = g.m.now + 2*g.failoverTimeout + g.m.random.Int64N(spreadMillis)
	g.emit(Event{"+vote-for-leader", leader + " " + decimal(epoch), true})
}

// Opinion answers SENTINEL IS-MASTER-DOWN-BY-ADDR. A candidate other than "*" asks for a vote too.
func (m *Machine) Opinion(address Address, epoch int64, candidate string) (down bool, leader string, leaderEpoch int64) {
	at := slices.IndexFunc(m.groups, func(g *Group) bool { return m.same(g.primary.address, address) })
	if at < 0 {
		return false, "*", 0
	}
	g := m.groups[at]
	if down = g.primary.isDown() && m.tiltedAt == 0; !isID(candidate) {
		return down, "*", 0
	}
	// Groups share the count of epochs, so when many fail together, one's request may come after another's later one.
	if g.raiseEpoch(epoch); epoch > max(g.vote.epoch, g.configEpoch) {
		g.voteFor(candidate, epoch)
	}
	if !m.commit() {
		return down, "*", 0
	}
	if g.vote.leader == "" {
		return down, "*", g.vote.epoch
	}
	return down, g.vote.leader, g.vote.epoch
}

func (g *Group) askPeers() {
	m, primary := g.m, g.primary
	if !primary.isDown() {
		return
	}
	period, epoch, candidate := m.Timing.Ask, m.epoch, "*"
	if !g.agreedDown && m.since(primary.downSince) < 2*period {
		period = min(period, TickMillis) // the others are about to notice
	}
	if g.failover.stage == electing {
		epoch, candidate = g.failover.epoch, m.id
	}
	for _, n := range g.peers {
		if m.since(n.askedAt) < period || !n.canSend() || !m.commit() {
			continue
		}
		n.askedAt = m.now
		n.commands.link.send(func(reply proto.Reply) {
			if g.primary == primary {
				n.takeOpinion(reply.Items)
			}
		}, "SENTINEL", "is-master-down-by-addr", primary.address.Host, strconv.Itoa(primary.address.Port), decimal(epoch), candidate)
	}
}

func (n *node) takeOpinion(items []proto.Reply) {
	if len(items) != 3 {
		return
	}
	n.answeredAt, n.saysDown = n.g.m.now, string(items[0].Text) == "1"
	if epoch, valid := parseEpoch(string(items[2].Text)); valid && isID(string(items[1].Text)) {
		n.vote = vote{string(items[1].Text), epoch}
	}
}

func (g *Group) majority() int64 { return int64(len(g.peers)+1)/2 + 1 }

// countVotes reports whether this Sentinel has won its epoch, or whether it is certain that nobody can.
func (g *Group) countVotes() (won, split bool) {
	votes, unknown, most := map[string]int64{g.m.id: 1}, int64(0), int64(1)
	for _, n := range g.peers {
		if n.vote.epoch != g.failover.epoch {
			unknown++
			continue
		}
		votes[n.vote.leader]++
		most = max(most, votes[n.vote.leader])
	}
	return votes[g.m.id] >= max(g.majority(), g.quorum), most+unknown < g.majority()
}

func (g *Group) awaitElection() {
	m := g.m
	won, split := g.countVotes()
	switch {
	case (won || g.failover.forced) && m.commit():
		g.primary.warn("+elected-leader")
		if m.CrashAfterElection {
			m.world.Crash()
		}
		g.startSelecting()
	case split || m.since(g.failover.stageSince) > min(m.Timing.Election, g.failoverTimeout):
		g.abort("not-elected")
		if split && g.vote.leader == m.id {
			g.notBefore = m.now + turnMillis + g.turn() + m.random.Int64N(turnMillis)
		}
	}
}
