package suite

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc64"
	"runtime"
	"slices"
	"time"

	"sherd/bench/drill"
	"sherd/bench/load"
	"sherd/bench/report"
	"sherd/bench/workload"
)

const (
	sweepName     = "sweep"
	sweepPipeline = 64
	// wholeConnections is for commands so slow that one pipeline on each of the usual number would outlast a run.
	wholeConnections = 2
	sweepDuration    = 30 * time.Millisecond
)

func drillName(ground drill.Ground, d drill.Drill) string {
	return d.String() + ", " + ground.Data.String()
}

func sweepSuite(grounds []drill.Ground, all []way) Suite {
	var names []string
	for _, ground := range grounds {
		for _, d := range ground.Drills {
			names = append(names, drillName(ground, d))
		}
	}
	return Suite{sweepName, "Every data command, through each interface", names, func(ctx context.Context, s *session, table *report.Table) {
		var passes []pass
		for _, w := range s.chosenWays(all) {
			if len(s.chosen(names)) > 0 {
				sweeper := sweeper{session: s, way: w, where: oneCore, connections: usualConnections,
					timing: s.paceOr(pace{3, sweepDuration})}
				passes = append(passes, sweeper.run(ctx, grounds))
			}
		}
		tabulateSweep(table, s.names(), passes)
	}}
}

// sweeper takes the drills through one way, on one server of each program.
type sweeper struct {
	*session
	way         way
	where       placement
	connections int
	timing      pace

	contenders []contender
	// data is what the contenders hold, in so many keys.
	data workload.Data
	keys int
}

func (s *sweeper) run(ctx context.Context, grounds []drill.Ground) pass {
	defer s.stop()
	result := pass{name: s.way.name, timing: s.timing}
	admitted := 0
	for _, ground := range grounds {
		for _, d := range ground.Drills {
			name := drillName(ground, d)
			if s.way.admits(d) {
				admitted++
			}
			s.row(ctx, name, func() error {
				if !s.way.admits(d) {
					return nil
				}
				measured, err := s.measure(ctx, ground, d)
				if err != nil {
					s.stop() // their data is in doubt
					return fmt.Errorf("%s: %w", s.way, err)
				}
				measured.name = name
				s.progress("  %s: %s", s.way, measured.brief())
				result.outcomes = append(result.outcomes, measured)
				return nil
			})
		}
	}
	result.partial = len(result.outcomes) < admitted
	return result
}

func (s *sweeper) stop() {
	for _, c := range s.contenders {
		c.stop()
	}
	s.contenders, s.data = nil, workload.Data{}
}

// hold makes a server of each program hold the ground's data, and nothing else.
func (s *sweeper) hold(ctx context.Context, ground drill.Ground) error {
	for _, program := range s.programs[len(s.contenders):] {
		c, err := s.enlist(ctx, program, s.way, s.where)
		if s.contenders = append(s.contenders, c); err != nil {
			return err
		}
	}
	if ground.Data.Payload = s.data.Payload; s.data == ground.Data {
		return nil
	}
	for _, c := range s.contenders {
		if err := c.refill(ctx, ground); err != nil {
			return c.Blame(err)
		}
	}
	first := s.contenders[0]
	count, err := ask(ctx, first.Server, "DBSIZE")
	if err != nil {
		return first.Blame(err)
	}
	if _, err := fmt.Sscan(string(count.Text), &s.keys); err != nil {
		return err
	}
	dumped, err := ask(ctx, first.Server, "DUMP", "key:000000000001")
	if err != nil {
		return first.Blame(err)
	}
	s.data = ground.Data
	s.data.Payload = portable(dumped.Text)
	return nil
}

func (c contender) refill(ctx context.Context, ground drill.Ground) error {
	if err := tell(ctx, c.Server, "FLUSHALL SYNC", replyOK); err != nil {
		return err
	}
	// The log would otherwise grow by gigabytes in a pass.
	if logged, _ := infoField(ctx, c.Server, "aof_enabled"); logged != 0 {
		idle := func() error { return awaitZero(ctx, c.Server, "aof_rewrite_scheduled", "aof_rewrite_in_progress") }
		if err := cmp.Or(idle(), tell(ctx, c.Server, "BGREWRITEAOF", "+Background..."), idle()); err != nil {
			return err
		}
	}
	for _, source := range ground.Fill() {
		if _, err := load.Once(ctx, c.Address, 0, untilDone(source)); err != nil {
			return err
		}
	}
	return nil
}

// portable marks the reply to DUMP with the newest version of the format that Redis and Valkey share.
func portable(payload []byte) string {
	const version, trailerBytes, polynomial = 11, 10, 0x95ac9329ac4bc9b5
	payload = binary.LittleEndian.AppendUint16(payload[:len(payload)-trailerBytes], version)
	return string(binary.LittleEndian.AppendUint64(payload, ^crc64.Update(^uint64(0), crc64.MakeTable(polynomial), payload)))
}

func (s *sweeper) measure(ctx context.Context, ground drill.Ground, d drill.Drill) (outcome, error) {
	if err := s.hold(ctx, ground); err != nil {
		return outcome{}, err
	}
	sent, scripts := d.Steps, []string{drill.Script}
	if s.way.wrap != nil {
		var more []string
		sent, more = s.way.wrap(d.Steps)
		scripts = append(scripts, more...)
	}
	connections := s.connections
	if d.Whole && (s.data.Elements > 10 || s.data.Keys < 1000) {
		connections = min(connections, wholeConnections)
	}
	tapes := recordShares(s.data, connections, sent)

	var drivers []driver
	defer func() {
		for _, d := range drivers {
			d.close()
		}
	}()
	able := slices.DeleteFunc(slices.Clone(s.contenders), func(c contender) bool { return !c.knows(d.Steps) })
	for _, c := range able {
		driver, err := s.connect(ctx, c, tapes, scripts)
		if drivers = append(drivers, driver); err != nil {
			return outcome{}, c.Blame(err)
		}
	}
	if s.timing.duration > 0 {
		runtime.GC() // now, and not during a run
	}
	runs, err := alternate(ctx, drivers, s.timing)
	if err != nil {
		return outcome{}, err
	}
	result := outcome{runs: make([][]sample, len(s.contenders))}
	for i, c := range able {
		if err := s.verify(ctx, c, ground, d); err != nil {
			return outcome{}, c.Blame(err)
		}
		result.runs[slices.IndexFunc(s.contenders, func(other contender) bool { return other.Server == c.Server })] = runs[i]
	}
	return result, nil
}

// recordShares gives each connection a tape over keys of its own, so that no reply depends on another's timing.
func recordShares(data workload.Data, connections int, steps []workload.Step) []*load.Tape {
	const limitRounds, limitBytes = 60e3, 16 << 20
	var sample load.Batch
	data.AtRandom(1, steps...).Next(&sample)
	rounds := min(3*data.Size(), limitRounds, limitBytes/len(sample.Requests))
	tapes := make([]*load.Tape, connections)
	for i := range tapes {
		tapes[i] = load.Record(data.Share(i, connections, sweepPipeline, steps...), rounds*len(steps)/connections)
	}
	return tapes
}

func (s *sweeper) connect(ctx context.Context, c contender, tapes []*load.Tape, scripts []string) (driver, error) {
	d := driver{server: c.Server, entry: s.way.entry}
	if d.entry.UnixSocket != "" {
		d.entry.UnixSocket = c.Path(d.entry.UnixSocket)
	}
	if c.replica != nil {
		d.catchUp = c.catchUp
	}
	for _, script := range scripts {
		if _, err := ask(ctx, c.Server, "SCRIPT", "LOAD", script); err != nil {
			return d, err
		}
	}
	lane := load.Lane{Connections: len(tapes)}
	for _, tape := range tapes {
		lane.Own = append(lane.Own, tape.Play(0, 1))
	}
	err := d.add(lane)
	return d, err
}

// verify shows that a drill ran in a steady state: the server has sent no error, even inside another
// reply, it has the same keys, and those that the drill began with are the size that they were.
func (s *sweeper) verify(ctx context.Context, c contender, ground drill.Ground, d drill.Drill) error {
	if errors, err := infoField(ctx, c.Server, "total_error_replies"); err != nil || errors > 0 {
		return cmp.Or(err, fmt.Errorf("it has sent %v error replies", errors))
	}
	check := load.Lane{Connections: 1, Source: s.data.Share(0, s.connections, sweepPipeline, ground.Check)}
	if _, err := load.Once(ctx, c.Address, 0, check); err != nil { // a run of no length is one batch
		return fmt.Errorf("after the drill: %w", err)
	}
	if d.Uses("{spare}") && expectKeys(ctx, c.Server, s.keys) != nil {
		spares := workload.Data{Keys: s.data.Keys, Elements: 1}.InOrder(500, workload.Step{Request: "DEL {spare}", Reply: replyInteger})
		if _, err := load.Once(ctx, c.Address, 0, untilDone(spares)); err != nil {
			return err
		}
	}
	return expectKeys(ctx, c.Server, s.keys)
}
