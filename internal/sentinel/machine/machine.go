package machine

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// World is what a Machine acts on. No method may call back into the Machine.
type World interface {
	// Dial starts to connect. The caller later reports Connected, then Received for each reply, and at any point Broken.
	Dial(link *Link)
	Send(link *Link, command []string)
	// Close ends a link once what was sent on it has left.
	Close(link *Link)
	// Save returns nil only once the directives would survive a crash.
	Save(directives [][]string) error
	// Resolve returns a host name's IP address, or nothing while that is unknown.
	Resolve(host string) string
	Announce(event Event)
	// CheckScript says why a file cannot be run.
	CheckScript(path string) error
	RunScript(commandLine []string)
	// Crash ends the process, for SENTINEL SIMULATE-FAILURE.
	Crash()
}

// Event is a message for the log, and for the channel of its name.
type Event struct {
	Name, Text string
	Warning    bool
}

// Error is the text of an error reply.
type Error string

func (e Error) Error() string { return string(e) }

// Timing is the periods that SENTINEL DEBUG shows.
type Timing struct {
	Info, Ping, Ask, Publish                 int64
	DefaultDownAfter, DefaultFailoverTimeout int64
	TiltTrigger, Tilt                        int64
	Reconfiguration, Reconnect, Election     int64
	ScriptRuntime, ScriptRetry               int64
}

// TickMillis is how often the caller should call Tick.
const TickMillis = 50

// Machine is one Sentinel.
type Machine struct {
	Timing Timing
	// CrashAfterElection and CrashAfterPromotion are the failures to simulate.
	CrashAfterElection, CrashAfterPromotion bool

	world  World
	random *rand.Rand
	port   int
	// password is this Sentinel's requirepass, which peers are taken to share.
	password string

	id      string
	epoch   int64
	groups  []*Group
	options options
	unsaved bool
	// saveFailedAt spaces out the attempts on a disk that fails.
	saveFailedAt int64

	now, tickedAt int64
	tiltedAt      int64 // zero outside TILT
	tilts         int
}

// Start is what a Machine starts from.
type Start struct {
	World  World
	Random *rand.Rand
	// Now is on a clock that is far past zero and never goes back.
	Now         int64
	Port        int
	RequirePass string
	// Directives are the file's sentinel lines, without that word.
	Directives [][]string
}

// New loads the directives, and saves them with this Sentinel's ID. It may return a *DirectiveError.
func New(start Start) (*Machine, error) {
	m := &Machine{world: start.World, random: start.Random, port: start.Port, password: start.RequirePass,
		now: start.Now, tickedAt: start.Now, options: options{denyScripts: true},
		Timing: Timing{Info: 10_000, Ping: 1000, Ask: 1000, Publish: 2000, DefaultDownAfter: 30_000, DefaultFailoverTimeout: 180_000,
			TiltTrigger: 2000, Tilt: 30_000, Reconfiguration: 10_000, Reconnect: 15_000, Election: 10_000,
			ScriptRuntime: 60_000, ScriptRetry: 30_000}}
	if err := m.load(start.Directives); err != nil {
		return nil, err
	}
	if m.id == "" {
		m.id = fmt.Sprintf("%016x%016x%08x", m.random.Uint64(), m.random.Uint64(), m.random.Uint32())
	}
	if err := m.Save(); err != nil {
		return nil, fmt.Errorf("a Sentinel must be able to rewrite its configuration file: %w", err)
	}
	for _, g := range m.groups {
		g.announceMonitoring()
	}
	return m, nil
}

// ID returns the name under which this Sentinel votes.
func (m *Machine) ID() string { return m.id }

// Advance sets the time, and comes before every other input. After a long gap, what the
// Machine knows is too old to act on, so it only gathers news for a while: that is TILT.
func (m *Machine) Advance(now int64) {
	if m.now = now; m.since(m.tickedAt) > m.Timing.TiltTrigger {
		m.tickedAt, m.tiltedAt = now, now
		m.tilts++
		m.world.Announce(Event{"+tilt", "#tilt mode entered", true})
	}
}

// Tick does whatever is due.
func (m *Machine) Tick() {
	m.tickedAt = m.now
	if m.tiltedAt != 0 && m.since(m.tiltedAt) >= m.Timing.Tilt {
		m.tiltedAt = 0
		m.world.Announce(Event{"-tilt", "#tilt mode exited", true})
	}
	for _, g := range m.groups {
		for _, n := range g.nodes() {
			n.keepLinks()
			n.poll()
			if m.tiltedAt == 0 {
				n.judge()
			}
		}
		g.decide()
	}
	m.commit()
}

// Save writes the state, whether or not it has changed.
func (m *Machine) Save() error {
	err := m.world.Save(m.directives())
	if m.unsaved = err != nil; m.unsaved {
		m.saveFailedAt = m.now
	}
	return err
}

// commit reports whether the state is on disk, after trying to put it there.
func (m *Machine) commit() bool {
	const retryMillis = 1000
	return !m.unsaved || m.since(m.saveFailedAt) >= retryMillis && m.Save() == nil
}

func (m *Machine) since(then int64) int64 { return m.now - then }

// raiseEpoch raises the epoch that all groups share, in this one's name.
func (g *Group) raiseEpoch(epoch int64) {
	if m := g.m; epoch > m.epoch {
		m.epoch, m.unsaved = epoch, true
		g.emit(Event{"+new-epoch", decimal(epoch), true})
	}
}

// Groups returns the groups, valid until the next input.
func (m *Machine) Groups() []*Group { return m.groups }

// Group returns the group of that name, or nil.
func (m *Machine) Group(name string) *Group {
	if at := slices.IndexFunc(m.groups, func(g *Group) bool { return g.Name == name }); at >= 0 {
		return m.groups[at]
	}
	return nil
}
