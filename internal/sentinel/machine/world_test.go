package machine

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sherd/proto"
)

const (
	simulatedNodes = 3 // on ports 1 to 3; the Sentinels follow
	simulatedIP    = "127.0.0.1"
)

// simulation is a network of hosts with a clock of its own. A link keeps its order, as TCP does, so loss is a break or a stall.
type simulation struct {
	t      *testing.T
	random *rand.Rand
	now    int64
	due    map[int64][]func()
	hosts  []*host
	faulty bool
	events []string
	names  map[string]string
	// leaders is by epoch, and votes by voter and epoch.
	leaders, votes map[string]string
}

type host struct {
	*simulation
	port, side int
	dead       bool
	wires      []*wire // to and from it

	upstream, priority, offset, restarts int // a node's
	loading, busy, hasWritten            bool

	machine *Machine // a Sentinel's
	disk    [][]string
}

type wire struct {
	link               *Link
	from, to           *host
	owner              *Machine
	closed, subscribed bool
	clearAt            [2]int64 // by direction
}

func simulate(t *testing.T, seed uint64, sentinels, quorum int) *simulation {
	s := &simulation{t: t, random: rand.New(rand.NewPCG(seed, 0)), now: 1 << 52, due: map[int64][]func(){},
		leaders: map[string]string{}, votes: map[string]string{}}
	for i := range simulatedNodes + sentinels {
		h := &host{simulation: s, port: i + 1, priority: 100, upstream: min(i, 1), disk: [][]string{
			{"monitor", "main", simulatedIP, "1", strconv.Itoa(quorum)},
			{"down-after-milliseconds", "main", "1000"}, {"failover-timeout", "main", "5000"}}}
		s.hosts = append(s.hosts, h)
		h.start()
	}
	s.run(6000)
	return s
}

func (h *host) start() {
	if h.dead = false; h.port > simulatedNodes {
		var err error
		h.machine, err = New(Start{World: h, Random: h.random, Now: h.now, Port: h.port, Directives: h.disk})
		if h.dead = err != nil; h.dead && !errors.Is(err, errDisk) {
			h.t.Fatal(err)
		}
	}
}

func (h *host) Crash() {
	h.dead, h.machine = true, nil
	for _, w := range h.wires {
		w.sever()
	}
	h.wires = nil
}

func (s *simulation) run(millis int64) {
	for end := s.now + millis; s.now < end; s.now += 10 {
		for _, h := range s.hosts {
			if h.machine != nil && (s.now/10+int64(h.port))%(TickMillis/10) == 0 {
				h.machine.Advance(s.now)
				h.machine.Tick()
			}
		}
		for i := 0; i < len(s.due[s.now]); i++ {
			s.due[s.now][i]()
		}
		delete(s.due, s.now)
	}
}

// carry delivers after a delay, and not across a partition while it lasts.
func (w *wire) carry(direction int, deliver func()) {
	s, steps := w.from.simulation, int64(2)
	if s.faulty && s.random.IntN(10) == 0 {
		steps = 60
	}
	at := max(w.clearAt[direction], s.now+10*s.random.Int64N(steps))
	w.clearAt[direction] = at
	s.due[at] = append(s.due[at], func() {
		if w.from.side != w.to.side || s.faulty && s.random.IntN(200) == 0 {
			w.closed = true // what follows is lost too
			s.due[s.now+2000] = append(s.due[s.now+2000], w.sever)
		} else if !w.closed {
			deliver()
		}
	})
}

func (w *wire) sever() {
	w.closed = true
	w.tell(func(m *Machine) { m.Broken(w.link) })
}

func (w *wire) tell(news func(*Machine)) {
	if w.from.machine == w.owner {
		w.owner.Advance(w.from.now)
		news(w.owner)
	}
}

func (w *wire) reply(reply proto.Reply) {
	w.carry(1, func() { w.tell(func(m *Machine) { m.Received(w.link, reply) }) })
}

func (h *host) Dial(link *Link) {
	w := &wire{link: link, from: h, to: h.hosts[link.Address.Port-1], owner: h.machine}
	h.wires = append(slices.DeleteFunc(h.wires, func(w *wire) bool { return w.closed }), w)
	w.carry(0, func() {
		if w.to.dead {
			w.sever()
			return
		}
		w.to.wires = append(w.to.wires, w)
		w.tell(func(m *Machine) { m.Connected(link, simulatedIP) })
	})
}

func (h *host) onWire(link *Link, deliver func(*wire)) {
	for _, w := range h.wires {
		if w.link == link {
			w.carry(0, func() { deliver(w) })
		}
	}
}

func (h *host) Close(link *Link) { h.onWire(link, func(w *wire) { w.closed = true }) }

func (h *host) Send(link *Link, command []string) {
	if command[0] == "SENTINEL" && command[5] != "*" {
		h.recordVote(command[5], command[4])
	}
	h.onWire(link, func(w *wire) { w.reply(w.to.answer(w, command)) })
}

func (h *host) recordVote(leader, epoch string) {
	key := fmt.Sprint(h.port, " in epoch ", epoch)
	if earlier := h.votes[key]; earlier != "" && earlier != leader {
		h.t.Fatalf("two votes from %s", key)
	}
	h.votes[key] = leader
}

func texts(all ...string) (reply proto.Reply) {
	for _, text := range all {
		reply.Items = append(reply.Items, proto.Reply{Kind: '$', Text: []byte(text)})
	}
	return reply
}

func (h *host) answer(w *wire, command []string) proto.Reply {
	if h.machine != nil {
		h.machine.Advance(h.now)
	}
	switch command[0] {
	case "INFO":
		return texts(h.info()).Items[0]
	case "PING":
		if h.busy {
			return proto.Reply{Kind: '-', Text: []byte("BUSY")}
		} else if h.loading {
			return proto.Reply{Kind: '-', Text: []byte("LOADING")}
		}
	case "SCRIPT":
		h.busy = h.busy && h.hasWritten
	case "SUBSCRIBE":
		w.subscribed = true
	case "SLAVEOF":
		h.upstream, _ = strconv.Atoi(command[2]) // ONE gives zero
	case "PUBLISH":
		if h.machine != nil {
			h.machine.Hello(command[2])
		}
		for _, other := range h.wires {
			if other.to == h && other.subscribed && !other.closed {
				other.reply(texts("message", HelloChannel, command[2]))
			}
		}
	case "SENTINEL":
		port, _ := strconv.Atoi(command[3])
		epoch, _ := parseEpoch(command[4])
		down, leader, leaderEpoch := h.machine.Opinion(Address{Host: command[2], Port: port}, epoch, command[5])
		if leader != "*" {
			h.recordVote(leader, decimal(leaderEpoch))
		}
		return texts(map[bool]string{true: "1", false: "0"}[down], leader, decimal(leaderEpoch))
	}
	return proto.Reply{Kind: '+', Text: []byte("PONG")}
}

func (h *host) info() string {
	text := fmt.Sprintf("run_id:%d\r\nrole:master\r\n", h.port+10*h.restarts)
	if h.upstream != 0 {
		up := h.hosts[h.upstream-1]
		text = fmt.Sprintf("run_id:%d\r\nrole:slave\r\nmaster_host:%s\r\nmaster_port:%d\r\nmaster_link_status:%s\r\nslave_priority:%d\r\nslave_repl_offset:%d\r\n",
			h.port+10*h.restarts, simulatedIP, h.upstream, map[bool]string{true: "up", false: "down"}[!up.dead && up.side == h.side], h.priority, h.offset)
	}
	for i, other := range h.hosts[:simulatedNodes] {
		if other.upstream == h.port && !other.dead {
			text += fmt.Sprintf("slave%d:ip=%s,port=%d,state=online\r\n", i, simulatedIP, other.port)
		}
	}
	return text
}

var errDisk = errors.New("the disk is full")

func (h *host) Save(directives [][]string) error {
	if h.faulty && h.random.IntN(8) == 0 {
		return errDisk
	}
	h.disk = directives
	return nil
}

func (h *host) Announce(event Event) {
	h.events = append(h.events, fmt.Sprint(h.port, " ", event.Name, " ", event.Text))
	if event.Name == "+elected-leader" {
		epoch := decimal(h.machine.groups[0].failover.epoch)
		if h.leaders[epoch] != "" {
			h.t.Fatalf("two leaders in epoch %s:\n%s", epoch, strings.Join(h.events, "\n"))
		}
		h.leaders[epoch] = h.machine.id
	}
}

func (h *host) Resolve(name string) string { return h.names[name] }
func (*host) CheckScript(string) error     { return nil }
func (*host) RunScript([]string)           {}
