package machine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// agreedPrimary returns the port that every Sentinel names and every live node follows, or zero.
func (s *simulation) agreedPrimary() int {
	port := s.hosts[simulatedNodes].machine.groups[0].Address().Port
	for _, h := range s.hosts {
		switch {
		case h.machine != nil && h.machine.groups[0].Address().Port != port,
			h.port == port && h.upstream != 0,
			h.port != port && h.port <= simulatedNodes && !h.dead && h.upstream != port:
			return 0
		}
	}
	return port
}

func (s *simulation) expectPrimary(port int) {
	s.t.Helper()
	if got := s.agreedPrimary(); got != port {
		s.t.Fatalf("the agreed primary is %d, want %d:\n%s", got, port, strings.Join(s.events, "\n"))
	}
}

func TestOneLeaderAnEpochAndConvergenceUnderFaults(t *testing.T) {
	elections := 0
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			s := simulate(t, seed, 3+int(seed%3), 1+int(seed/3%2))
			s.faulty = true
			for range 40 {
				switch h := s.hosts[s.random.IntN(len(s.hosts))]; {
				case h.dead:
					h.start()
				case s.random.IntN(3) == 0:
					h.side = 1 - h.side
				default:
					if h.Crash(); h.port > simulatedNodes {
						h.start()
					}
				}
				s.run(10 * s.random.Int64N(300))
			}
			s.faulty = false
			for _, h := range s.hosts {
				if h.side = 0; h.dead {
					h.start()
				}
			}
			s.run(90_000)
			s.expectPrimary(max(s.agreedPrimary(), 1))
			elections += len(s.leaders)
		})
	}
	if t.Logf("%d elections", elections); elections == 0 {
		t.Error("the faults caused no election")
	}
}

func TestChoiceOfReplica(t *testing.T) {
	for name, test := range map[string]struct {
		priorities, offsets [2]int
		want                int
	}{
		"lower run ID": {[2]int{100, 100}, [2]int{5, 5}, 2}, "higher offset": {[2]int{100, 100}, [2]int{5, 6}, 3},
		"lower priority": {[2]int{100, 10}, [2]int{6, 5}, 3}, "never priority 0": {[2]int{0, 100}, [2]int{6, 5}, 3},
		"nobody": {[2]int{0, 0}, [2]int{5, 5}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, 1, 3, 2)
			for i, h := range s.hosts[1:simulatedNodes] {
				h.priority, h.offset = test.priorities[i], test.offsets[i]
			}
			s.hosts[0].Crash()
			s.run(2500)
			s.expectPrimary(test.want)
			s.hosts[0].start() // as a primary
			s.run(12_000)
			s.expectPrimary(test.want)
		})
	}
}

func TestAMinorityDoesNotFailOver(t *testing.T) {
	s := simulate(t, 1, 3, 1)
	s.hosts[0].side, s.hosts[4].side, s.hosts[5].side = 1, 1, 1
	s.run(30_000)
	s.expectPrimary(1)
	if !slices.ContainsFunc(s.events, func(event string) bool { return strings.HasPrefix(event, "4 -failover-abort-not-elected") }) {
		t.Error("the lone Sentinel never stood")
	}
}

func TestTiltHoldsBackAFailover(t *testing.T) {
	s := simulate(t, 1, 3, 2)
	s.hosts[0].Crash()
	for _, h := range s.hosts[simulatedNodes:] {
		h.machine.tickedAt -= 3000
	}
	s.run(29_000)
	s.expectPrimary(1)
	s.run(4000)
	s.expectPrimary(2)
}

func TestAReplicaThatRestartedEmptyIsNotPreferred(t *testing.T) {
	s := simulate(t, 1, 3, 2)
	s.hosts[1].offset, s.hosts[2].offset = 9, 8
	s.run(11_000)
	s.hosts[0].Crash()
	s.hosts[1].Crash()
	s.hosts[1].upstream, s.hosts[1].restarts = 0, 1
	s.hosts[1].start()
	s.run(4000)
	s.expectPrimary(3)
}

func TestVotesForDifferentGroupsMayComeInAnyOrder(t *testing.T) {
	m, a, b := simulate(t, 1, 1, 1).hosts[simulatedNodes].machine, strings.Repeat("a", idBytes), strings.Repeat("b", idBytes)
	if err := m.Monitor("other", simulatedIP, "2", "1"); err != nil {
		t.Fatal(err)
	}
	for _, request := range []struct {
		port            int
		epoch           int64
		candidate, want string
	}{{2, 6, a, a + "6"}, {1, 5, a, a + "5"}, {1, 5, b, a + "5"}, {1, 4, b, a + "5"}, {2, 5, b, a + "6"}, {1, 6, b, b + "6"}} {
		if _, leader, epoch := m.Opinion(Address{Host: simulatedIP, Port: request.port}, request.epoch, request.candidate); leader+decimal(epoch) != request.want {
			t.Errorf("%v: voted for %s in epoch %d", request, leader, epoch)
		}
	}
}

func TestAPrimaryThatLoadsTooLongAfterARestartIsReplaced(t *testing.T) {
	for period, want := range map[string]int{"0": 1, "60000": 1, "2000": 2} {
		s := simulate(t, 1, 3, 2)
		for _, h := range s.hosts[simulatedNodes:] {
			if err := h.machine.groups[0].Set([]string{"master-reboot-down-after-period", period}); err != nil {
				t.Fatal(err)
			}
		}
		primary := s.hosts[0]
		for _, loading := range []bool{false, true} {
			s.expectPrimary(1)
			primary.Crash()
			primary.restarts, primary.loading = primary.restarts+1, loading
			primary.start()
			s.run(20_000)
		}
		s.expectPrimary(want)
	}
}

func TestAScriptIsKilledInTimeToSpareAFailover(t *testing.T) {
	for seed := range uint64(5) {
		s := simulate(t, seed, 3, 2)
		for _, h := range s.hosts[simulatedNodes:] {
			h.machine.groups[0].downAfter = 10_000
		}
		primary := s.hosts[0]
		for range 2 {
			s.run(10 * s.random.Int64N(100))
			primary.busy = true
			if s.run(6000); !primary.busy {
				t.Fatal("the script was killed long before the primary could seem down")
			}
			s.run(10_000)
			s.expectPrimary(1)
		}
		primary.busy, primary.hasWritten = true, true
		s.run(15_000)
		primary.busy = false
		s.run(12_000)
		s.expectPrimary(2)
	}
}

func TestANameIsLookedUpAgainWhenItsHostIsLost(t *testing.T) {
	s := simulate(t, 1, 1, 2)
	s.names = map[string]string{"primary": simulatedIP}
	h := s.hosts[simulatedNodes]
	h.Crash()
	h.disk = [][]string{{"resolve-hostnames", "yes"}, {"monitor", "main", "primary", "1", "2"}}
	h.start()
	s.run(1000)
	s.hosts[0].Crash()
	s.names["primary"] = "127.0.0.2"
	s.hosts[0].start()
	s.run(1000)
	if got := h.machine.groups[0].primary.commands.link.Address.Host; got != "127.0.0.2" {
		t.Errorf("it dials %s", got)
	}
	for _, step := range [][2]string{{"yes", "primary"}, {"no", "127.0.0.2"}} {
		if Find(h.machine.Options(), "announce-hostnames").Set(step[0]); h.machine.groups[0].Address().Host != step[1] {
			t.Errorf("under announce-hostnames %s it announces %v", step[0], h.machine.groups[0].Address())
		}
	}
}

func FuzzMessages(f *testing.F) {
	f.Add("127.0.0.1,5,"+strings.Repeat("a", idBytes)+",3,main,127.0.0.1,2,3", "role:slave\r\nslave0:ip=::1,port=7\r\n")
	f.Fuzz(func(t *testing.T, hello, info string) {
		h := simulate(t, 1, 1, 1).hosts[simulatedNodes]
		h.machine.Hello(hello)
		h.machine.groups[0].primary.takeInfo(info)
		h.disk = h.machine.directives()
		h.start() // fails the test unless it can read what it wrote
	})
}
