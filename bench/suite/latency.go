package suite

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"sherd/bench/load"
	"sherd/bench/process"
	"sherd/bench/report"
	"sherd/bench/workload"
)

// latencyPipeline is short, but long enough that the generator, which spins on one core, keeps ahead of any server.
const latencyPipeline = 16

// weather is what happens in a server while its latency is measured.
type weather struct {
	name  string
	steps []workload.Step
	// newKeys says that the steps name keys that the server does not hold.
	newKeys bool
	// settle, if set, is done once to each server, before its peak is measured.
	settle func(ctx context.Context, server *process.Server) error
	// brew, if set, comes just before a run. Opener, if set, is sent as the run begins.
	brew   func(ctx context.Context, server *process.Server, data workload.Data) error
	opener workload.Step
	// counter is the field of INFO that must grow during a run, and pass waits for the weather to end.
	counter string
	pass    func(ctx context.Context, server *process.Server, data workload.Data) error
}

func weathers() []weather {
	mixed := []workload.Step{get.steps[0], set.steps[0]}
	return []weather{
		{name: "calm", steps: mixed},
		{name: "snapshot", steps: mixed, opener: workload.Step{Request: "BGSAVE", Reply: "+Background..."}, counter: "rdb_saves",
			pass: func(ctx context.Context, server *process.Server, _ workload.Data) error {
				return awaitZero(ctx, server, "rdb_bgsave_in_progress")
			}},
		{name: "mass expiry", steps: mixed, brew: doomAsMany, counter: "expired_keys",
			pass: func(ctx context.Context, server *process.Server, data workload.Data) error {
				return await(ctx, "the keys to expire", func() (bool, error) {
					count, err := ask(ctx, server, "DBSIZE")
					return string(count.Text) == fmt.Sprint(data.Keys), err
				})
			}},
		{name: "eviction", steps: set.steps, newKeys: true, settle: capMemory, counter: "evicted_keys"},
	}
}

// doomAsMany adds as many keys again as data has, and returns just before the one millisecond in which all are due.
func doomAsMany(ctx context.Context, server *process.Server, data workload.Data) error {
	const leadPerKey, leastLead, notice = 4 * time.Microsecond, 100 * time.Millisecond, 10 * time.Millisecond
	deadline := time.Now().Add(leastLead + leadPerKey*time.Duration(data.Keys))
	doomed := workload.Step{Request: fmt.Sprint("SET {spare} {value} PXAT ", deadline.UnixMilli()), Reply: replyOK}
	if _, err := load.Once(ctx, server.Address, 0, load.Lane{Connections: 4, Source: data.InOrder(256, doomed), Finite: true}); err != nil {
		return err
	}
	if time.Until(deadline) < notice {
		return errors.New("loading the keys took longer than their life")
	}
	sleep(ctx, time.Until(deadline)-notice)
	return nil
}

// capMemory makes what the server holds now its limit, so that each has about as many keys to choose among.
func capMemory(ctx context.Context, server *process.Server) error {
	used, err := infoField(ctx, server, "used_memory")
	if err != nil {
		return err
	}
	return tell(ctx, server, fmt.Sprintf("CONFIG SET maxmemory %.0f maxmemory-policy allkeys-lru", used), replyOK)
}

type latencyRow struct {
	weather
	percent float64 // of the better peer's peak
}

func (r latencyRow) String() string { return fmt.Sprintf("%s at %.0f%%", r.name, r.percent) }

func latencySuite(data workload.Data) Suite {
	var rows []latencyRow
	for _, w := range weathers() {
		rows = append(rows, latencyRow{w, 50}, latencyRow{w, 90})
	}
	return Suite{"latency", "Latency at a fixed arrival rate", rowNames(rows), func(ctx context.Context, s *session, table *report.Table) {
		meter := latencyMeter{session: s, data: data, timing: s.paceOr(pace{3, 2 * time.Second})}
		defer meter.stop()
		table.Caption = fmt.Sprintf(`Pipelines of %d commands arrive on a fixed timetable, over %d connections, and each one's latency counts from when
it was due, so a stall is charged to all that it delays. The rate is a share of the better peer's peak in a closed loop.
The commands are GET and SET in turn (%s), or under eviction SETs of new keys. A snapshot starts as a run
does, and in mass expiry as many keys again fall due then. A server has one core, which a forked child shares.
Figures are microseconds, the median of %d runs of %v, for %s.
The last column is Sherd's p99.9 over the better peer's: lower is better.`,
			latencyPipeline, usualConnections, data, meter.timing.runs, meter.timing.duration, strings.Join(s.names(), " / "))
		table.Header = []string{"Row", "Thousands/s", "p50", "p99", "p99.9", "Share of p99.9"}
		for _, row := range rows {
			s.row(ctx, row.String(), func() error {
				cells, err := meter.measure(ctx, row)
				if err != nil {
					meter.stop() // their data is in doubt
					return err
				}
				table.Rows = append(table.Rows, cells)
				return nil
			})
		}
	}}
}

// latencyMeter keeps its servers and their peak for as long as the commands stay the same.
type latencyMeter struct {
	*session
	data   workload.Data
	timing pace

	fleet         fleet
	newKeys       bool
	sources       []load.Source // by server, each keeping its place on the tape
	peakThousands float64
}

func (m *latencyMeter) stop() {
	m.fleet.stop()
	m.sources = nil
}

func (m *latencyMeter) prepare(ctx context.Context, w weather) error {
	if m.sources != nil && m.newKeys == w.newKeys {
		return nil
	}
	m.stop()
	if err := m.fleet.prepare(ctx, m.session, m.data, oneCore); err != nil {
		return err
	}
	names := m.data
	if m.newKeys = w.newKeys; w.newKeys {
		names.Keys = 1e9
	}
	tape := load.Record(names.AtRandom(latencyPipeline, w.steps...), 4*m.data.Keys)
	drivers := make([]driver, len(m.fleet.servers))
	for i, server := range m.fleet.servers {
		drivers[i].server, m.sources = server, append(m.sources, tape.Play(0, 1))
		if w.settle != nil {
			if err := w.settle(ctx, server); err != nil {
				return server.Blame(err)
			}
		}
		if err := drivers[i].add(load.Lane{Connections: usualConnections, Source: m.sources[i]}); err != nil {
			return server.Blame(err)
		}
		defer drivers[i].close()
	}
	runs, err := alternate(ctx, drivers, pace{3, m.timing.duration / 6})
	if err == nil {
		peaks := outcome{runs: runs}.medians(thousandsPerSecond)
		m.peakThousands = slices.Max(peaks[min(1, len(peaks)-1):]) // Sherd's own, if it is alone
		m.progress("  peaks: %s thousand/s", report.Together(peaks))
	}
	return err
}

func (m *latencyMeter) measure(ctx context.Context, row latencyRow) ([]string, error) {
	if err := m.prepare(ctx, row.weather); err != nil {
		return nil, err
	}
	thousands := m.peakThousands * row.percent / 100
	interval := time.Duration(latencyPipeline * float64(time.Millisecond) / thousands)
	result := outcome{runs: make([][]sample, len(m.sources))}
	for range m.timing.runs {
		for i, server := range m.fleet.servers {
			measured, err := m.run(ctx, server, row.weather, load.Lane{Connections: usualConnections, Source: m.sources[i], Interval: interval})
			if err != nil {
				return nil, server.Blame(err)
			}
			result.runs[i] = append(result.runs[i], measured)
		}
	}
	tails := result.medians(p99dot9Microseconds)
	return []string{row.String(), report.Number(thousands), report.Together(result.medians(p50Microseconds)),
		report.Together(result.medians(p99Microseconds)), report.Together(tails), report.Number(report.RatioToBest(tails, slices.Min))}, nil
}

func (m *latencyMeter) run(ctx context.Context, server *process.Server, w weather, timed load.Lane) (sample, error) {
	lanes := []load.Lane{timed}
	if w.opener.Request != "" {
		lanes = append(lanes, untilDone(workload.Script(w.opener)))
	}
	generator, err := load.Dial(server.Address, lanes...)
	if err != nil {
		return sample{}, err
	}
	defer generator.Close()
	before, err := infoField(ctx, server, w.counter)
	if runtime.GC(); err == nil && w.brew != nil {
		err = w.brew(ctx, server, m.data)
	}
	if err != nil {
		return sample{}, err
	}
	results, err := generator.Run(ctx, m.timing.duration)
	if err == nil && w.pass != nil {
		err = w.pass(ctx, server, m.data)
	}
	if err != nil {
		return sample{}, err
	}
	if after, err := infoField(ctx, server, w.counter); err != nil || w.counter != "" && after == before {
		return sample{}, errors.Join(err, fmt.Errorf("%s did not grow", w.counter))
	}
	return latencies(results[0]), nil
}
