package reactor

import (
	"context"
	"net"
	"sync"
	"time"

	gneterrors "github.com/panjf2000/gnet/v2/pkg/errors"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// Options describe a group of reactors.
type Options struct {
	Reactors  int
	Listeners []*Listener
	// NewHandler is called once for each reactor, before any runs.
	NewHandler func(r *Reactor) Handler
	// Refuse is called when there is no descriptor for a new client, and returns what to tell it.
	Refuse func() []byte
	// CannotAccept is called when a listener begins to leave its clients waiting.
	CannotAccept func(address net.Addr, cause error)
}

// Group is the reactors of one server. The first also accepts, and gives each
// new connection to the reactor that has the fewest.
type Group struct {
	reactors     []*Reactor
	refuse       func() []byte
	cannotAccept func(net.Addr, error)
	start        time.Time
	handshakes   handshakes
	listeners    sync.Map // of the descriptor to *Listener
	// spare is a descriptor to give up, so that a client can be accepted and turned away.
	spare int
	// closing is locked for good before the pollers close. Nobody ever waits to read-lock it.
	closing sync.RWMutex
}

// NewGroup returns reactors that are ready to run.
func NewGroup(options Options) (*Group, error) {
	g := &Group{refuse: options.Refuse, cannotAccept: options.CannotAccept, start: time.Now()}
	g.handshakes.turns = make(chan struct{}, computingHandshakes)
	for index := range options.Reactors {
		r, err := newReactor(g, index)
		if err != nil {
			return nil, err
		}
		r.handler = options.NewHandler(r)
		g.reactors = append(g.reactors, r)
	}
	for _, l := range options.Listeners {
		if err := g.Attach(l); err != nil {
			return nil, err
		}
	}
	g.takeSpare()
	return g, nil
}

// Run serves until ctx ends or a poller fails, and then closes every connection.
func (g *Group) Run(ctx context.Context) error {
	running, ctx := errgroup.WithContext(ctx)
	g.handshakes.ctx = ctx
	for _, r := range g.reactors {
		running.Go(r.run)
	}
	g.tick(ctx)
	for _, r := range g.reactors {
		r.trigger(func(any) error { return gneterrors.ErrEngineShutdown })
	}
	err := running.Wait()
	g.handshakes.running.Wait()
	g.closing.Lock()
	for _, r := range g.reactors {
		_, _, _ = r.poller.Close(), unix.Close(r.pacer[0]), unix.Close(r.pacer[1])
	}
	_ = unix.Close(g.spare)
	return err
}

// tick starts the periods until ctx ends. Waking a reactor also wakes the Go
// runtime's monitor thread for 10 ms, so an idle server skips most of them.
func (g *Group) tick(ctx context.Context) {
	const trailingPeriods, idlePeriods = 3, int(time.Second / Period)
	ticker := time.NewTicker(Period)
	defer ticker.Stop()
	for quiet := 0; ; quiet++ {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			for _, r := range g.reactors {
				if r.served.Swap(false) || r.handler.Due(now) {
					quiet = 0
				}
			}
		}
		if quiet < trailingPeriods || quiet%idlePeriods == 0 {
			for _, r := range g.reactors {
				r.Post(r.startPeriod)
			}
		}
	}
}

func (r *Reactor) startPeriod() {
	r.handler.StartPeriod()
	r.pace()
}
