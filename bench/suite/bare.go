package suite

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"sherd/bench/load"
	"sherd/bench/process"
	"sherd/bench/report"
	"sherd/bench/workload"
)

type bareRow struct {
	pipeline int
	// thousands of commands arrive each second on a fixed timetable. Zero closes the loop.
	thousands int
}

func (r bareRow) String() string {
	if r.thousands != 0 {
		return fmt.Sprintf("SET p%d at %dk/s", r.pipeline, r.thousands)
	}
	return fmt.Sprintf("SET p%d", r.pipeline)
}

// bareSuite shows how much of a figure is the kernel's and the machine's.
func bareSuite(data workload.Data) Suite {
	rows := []bareRow{{1, 0}, {16, 0}, {64, 0}, {latencyPipeline, 600}}
	return Suite{"bare", "Against a bare epoll loop", rowNames(rows), func(ctx context.Context, s *session, table *report.Table) {
		var servers fleet
		defer servers.stop()
		timing := s.paceOr(pace{7, time.Second})
		table.Caption = fmt.Sprintf(`The loop answers +OK without looking at what it reads. Each server has one core, and %d connections (%s).
Cells list %s / the loop, as medians of %d runs of %v. Share is Sherd's throughput over the loop's.`,
			usualConnections, data, strings.Join(s.names(), " / "), timing.runs, timing.duration)
		table.Header = []string{"Row", "Thousands/s", "Share", "p99 µs", "p99.9 µs"}
		for _, row := range rows {
			s.row(ctx, row.String(), func() error {
				if err := servers.prepare(ctx, s, data, oneCore); err != nil {
					return err
				}
				result, err := measureBesideLoop(ctx, s, &servers, row, timing)
				if err != nil {
					return err
				}
				rates := result.medians(thousandsPerSecond)
				table.Rows = append(table.Rows, []string{row.String(), report.Together(rates), report.Number(rates[0] / rates[len(rates)-1]),
					report.Together(result.medians(p99Microseconds)), report.Together(result.medians(p99dot9Microseconds))})
				return nil
			})
		}
	}}
}

func measureBesideLoop(ctx context.Context, s *session, f *fleet, row bareRow, timing pace) (_ outcome, err error) {
	var one load.Batch
	f.data.AtRandom(1, set.steps...).Next(&one)
	loop, stop, err := startLoop(ctx, load.BareLoop{RequestBytes: len(one.Requests), Reply: replyOK}, s.cores[len(s.cores)-1:])
	if err != nil {
		return outcome{}, err
	}
	defer func() { err = errors.Join(err, stop()) }()
	tape, servers := f.data.Tape(row.pipeline, set.steps...), append(slices.Clip(f.servers), loop)
	drivers := make([]driver, len(servers))
	for i, server := range servers {
		lane := load.Lane{Connections: usualConnections, Source: tape.Play(0, 1)}
		if row.thousands != 0 {
			lane.Interval = time.Duration(row.pipeline) * time.Millisecond / time.Duration(row.thousands)
		}
		drivers[i].server = server
		if err := drivers[i].add(lane); err != nil {
			return outcome{}, server.Blame(err)
		}
		defer drivers[i].close()
	}
	runtime.GC() // now, and not during a run
	runs, err := alternate(ctx, drivers, timing)
	return outcome{runs: runs}, err
}

// startLoop runs the loop on a thread of this process, which ends with it.
func startLoop(ctx context.Context, loop load.BareLoop, cores []int) (_ *process.Server, stop func() error, _ error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error)
	go func() {
		runtime.LockOSThread()
		ended <- errors.Join(process.PinThread(cores), loop.Serve(ctx, listener))
	}()
	server := &process.Server{Name: "the bare loop", Address: listener.Addr().(*net.TCPAddr).AddrPort(), PID: os.Getpid()}
	return server, func() error {
		cancel()
		return <-ended
	}, nil
}
