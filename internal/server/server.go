// Package server puts Sherd together: the command table, the shards, the clients
// and the reactors, from one configuration.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/coreos/go-systemd/v22/daemon"

	"sherd/internal/client"
	"sherd/internal/cluster"
	"sherd/internal/cluster/route"
	"sherd/internal/command"
	"sherd/internal/command/hotkeys"
	"sherd/internal/command/info"
	"sherd/internal/command/memory"
	"sherd/internal/config"
	"sherd/internal/observe"
	"sherd/internal/persistence"
	"sherd/internal/replication"
	"sherd/internal/script"
	"sherd/internal/sentinel"
	"sherd/internal/tracking"
	"sherd/internal/version"
	"sherd/reactor"
	"sherd/shard"
	"sherd/structures/arena"
)

// spareThreads lets the collector, timers and workers run without taking a reactor's place.
const spareThreads = 2

// server is what the parts share.
type server struct {
	settings  atomic.Pointer[config.Config]
	tls       atomic.Pointer[tls.Config] // nil without tls-port
	log       *slog.Logger
	logLevel  slog.LevelVar
	table     command.Table
	clients   *client.Registry
	listening listening
	info      *info.Core
	memory    *memory.Monitor
	messaging
	observer    *observe.Observer
	hotKeys     *hotkeys.Tracker
	loaded      atomic.Bool // the first load has ended
	reactors    int
	stop        context.CancelCauseFunc
	signals     <-chan os.Signal
	store       *persistence.Store
	appendLog   *persistence.AppendLog
	scripts     *script.Scripts
	replication *replication.Node
	router      *route.Router
	cluster     *cluster.Node
	sentinel    *sentinel.Sentinel // nil unless this is one
}

// Run serves until a signal or a client asks for a shutdown. It takes over the
// process: its working directory, and the number of threads that run Go code.
func Run(signals <-chan os.Signal, settings *config.Config) (err error) {
	defer func() { reportStart(err) }()
	s := &server{reactors: cmp.Or(settings.Reactors, min(reactor.UsableCores(), shard.MaxShards))}
	if settings.Sentinel.Enabled {
		if settings, err = s.becomeSentinel(settings); err != nil {
			return err
		}
	}
	if err := enterDirectory(settings); err != nil {
		return err
	}
	if err := s.openLog(settings); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	s.stop, s.signals = stop, signals
	err = s.run(ctx, settings)
	if err == nil {
		s.log.Info("Stopped", "reason", context.Cause(ctx))
	} else if settings.LogFile != "" { // otherwise the caller's message goes to the same place
		s.log.Error("Stopped", "error", err)
	}
	return err
}

func (s *server) run(ctx context.Context, settings *config.Config) error {
	shards := cmp.Or(settings.Shards, defaultShards(s.reactors))
	s.log.Info("Starting Sherd", "version", version.Sherd, "redis", version.Redis, "pid", os.Getpid())
	s.log.Info("Dividing the work", "reactors", s.reactors, "shards", shards, "processor", reactor.DescribeProcessor())
	settings, err := s.fitClients(settings)
	if err == nil {
		settings, err = s.fitCluster(settings)
	}
	if err != nil {
		return err
	}
	s.settings.Store(settings)
	s.assemble()
	for _, rename := range settings.Renames {
		if err := s.table.Rename(rename.Name, rename.Value); err != nil {
			return err
		}
	}
	s.reportInert(&config.Config{}, settings)
	if err := s.startAccess(settings); err != nil {
		return err
	}
	s.observer.Configure(settings)
	runtime.GOMAXPROCS(s.reactors + spareThreads)
	reactor.ShortenTimeSlices()

	if settings.DisableHugePages {
		arena.AvoidHugePages()
	}
	engine, err := shard.New(shard.Options{
		Shards: shards, Databases: settings.Databases, Slotted: settings.Cluster.Enabled,
		Clock: func() int64 { return time.Now().UnixMilli() }, Behaviors: s.table.Behaviors(),
	})
	if err != nil {
		return err
	}
	s.startMessaging(engine, settings)
	s.router.Start(ctx, engine)
	return s.serve(ctx, engine)
}

// assemble makes the parts that need neither memory for keys nor sockets.
func (s *server) assemble() {
	s.clients = client.NewRegistry(&s.settings, s.log)
	s.clients.FallbackBufferBytes = client.FallbackBufferBytes(usableBytes(memlimit.FromCgroup))
	s.store = persistence.New(&s.settings, s.log, &s.clients.Guards)
	s.store.Extensions.Modules = modules
	s.appendLog = persistence.NewAppendLog(s.store, &s.table)
	s.replication = replication.New(replication.Options{Settings: &s.settings, Log: s.log, Commands: &s.table,
		Clients: s.clients, Store: s.store, AppendLog: s.appendLog})
	s.info = info.NewCore(s.clients, s.reactors)
	s.memory = memory.NewMonitor(s.clients)
	s.tracking = tracking.New(s.clients)
	s.observer = observe.New(&s.table)
	s.clients.Stopwatch, s.appendLog.Stopwatch = s.observer.Stopwatch(), s.observer.Stopwatch()
	s.scripts = script.New(script.Options{Commands: &s.table, Guards: &s.clients.Guards, Log: s.log})
	s.store.Extensions.Libraries = s.scripts.Libraries()
	s.router = s.newRouter()
	s.cluster = s.newClusterNode()
	s.declareCommands()
}

func (s *server) serve(ctx context.Context, engine *shard.Engine) (err error) {
	err = s.listen()
	defer func() {
		for _, l := range s.listening.all() {
			err = errors.Join(err, l.Close())
		}
	}()
	if err != nil {
		return explainListenError(err)
	}
	group, err := reactor.NewGroup(reactor.Options{
		Reactors: s.reactors, Listeners: s.listening.all(), Refuse: s.clients.Refuse, CannotAccept: s.reportCannotAccept,
		NewHandler: func(r *reactor.Reactor) reactor.Handler {
			return s.clients.NewPipeline(r, s.reactors, &s.table, engine)
		},
	})
	if err != nil {
		return err
	}
	s.listening.group = group
	stopMetrics, err := s.startMetrics(ctx, engine)
	if err != nil {
		return err
	}
	defer stopMetrics()
	// Only now, so that a server that finds its port taken leaves the owner's pidfile alone.
	removePidFile := s.writePidFile()
	defer removePidFile()
	go s.info.Sample(ctx)
	s.memory.Start(ctx, engine, &s.settings)

	for _, l := range s.listening.all() {
		s.reportListening(l)
	}
	defer s.notifySupervisor(daemon.SdNotifyStopping)
	if s.sentinel != nil {
		go s.obey(s.signals)
		return s.watchAndServe(ctx, group)
	}
	return s.loadAndServe(ctx, engine, group)
}

// defaultShards keeps shards few, and gives a lone reactor nothing to share.
func defaultShards(reactors int) int {
	if reactors == 1 {
		return 1
	}
	return min(2*reactors, shard.MaxShards)
}
