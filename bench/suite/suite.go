package suite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"sherd/bench/drill"
	"sherd/bench/process"
	"sherd/bench/report"
)

// Suite is a named list of rows, measured the same way and reported in one table.
type Suite struct {
	Name    string
	Summary string
	// Rows names the rows, as Options.Rows sees them.
	Rows []string

	measure func(ctx context.Context, s *session, table *report.Table)
}

// All returns every suite, in the order that they run.
func All() []Suite {
	return []Suite{
		throughputSuite("strings", "Throughput of GET, SET and MGET", stringRows(), pace{7, 300 * time.Millisecond}),
		throughputSuite("edges", "Throughput across value sizes, connections and key counts", edgeRows(),
			pace{3, 250 * time.Millisecond}),
		throughputSuite("collections", "Throughput on many small collections and on one large one", collectionRows(),
			pace{3, 150 * time.Millisecond}),
		sweepSuite(drill.All(), ways()),
		latencySuite(stringData(1e6, 100)),
		bareSuite(stringData(1e6, 32)),
		toolSuite(toolRows()),
		reactorSuite(stringData(1e6, 32)),
		publishSuite(),
		accessSuite(),
		throughputSuite("scripts", "Throughput of Lua scripts", scriptRows(), pace{5, 250 * time.Millisecond}),
		memorySuite(memoryRows()),
		growthSuite(stringData(20e6, 32)),
		hugeValueSuite(hugeValues()),
		blockingSuite(blockingRows()),
		curesSuite(),
		idleSuite(),
		loggingSuite("everysec", 64, 1),
		loggingSuite("always", 16, 1),
		replaySuite(stringData(3e6, 32), hashes.small()),
		saveSuite(stringData(5e6, 100)),
		snapshotSuite(stringData(5e6, 100)),
		fullSyncSuite(stringData(5e6, 100)),
		replicaSuite(stringData(1e6, 32)),
		shiftSuite(),
		evictionSuite(),
		expirySuite(1e6),
		missSuite(),
		curveSuite(),
		sentinelSuite(),
		clusterSuite(stringData(1e6, 32)),
		reshardSuite(reshardRows()),
	}
}

// Options says what to compare, and how.
type Options struct {
	Sherd process.Program
	Peers []process.Program
	// Tools has the paths of some of the programs that the function Tools names.
	Tools map[string]string
	// Rows keeps only the rows whose names it matches.
	Rows *regexp.Regexp
	// Interfaces keeps only these of the sweep's, unless it is empty.
	Interfaces []string
	// Runs and Duration are the number and length of timed runs. Zero leaves each to the suite.
	Runs     int
	Duration time.Duration
	// LoadThreads is the number of event loops in a throughput run. Zero means one against a server
	// on one core, and half of the cores otherwise.
	LoadThreads int
	// PlotFile, unless empty, is where a suite that has a plot draws it, as SVG.
	PlotFile string
	// Output receives the tables, and Progress a line for each step.
	Output, Progress io.Writer
}

// Run measures the suites, and prints each table as it is completed.
func Run(ctx context.Context, options Options, suites []Suite) error {
	s, err := newSession(options)
	if err != nil {
		return err
	}
	for _, suite := range suites {
		rows := len(s.chosen(suite.Rows))
		if suite.Name == sweepName {
			rows *= len(s.chosenWays(ways()))
		}
		s.rowsTotal += rows
	}
	if s.rowsTotal == 0 {
		return fmt.Errorf("no row of the chosen suites matches %q", options.Rows)
	}
	text := s.preamble(ctx)
	for _, suite := range suites {
		table := report.Table{Title: suite.Summary}
		suite.measure(ctx, s, &table)
		if _, err := io.WriteString(options.Output, text+table.String()); err != nil {
			return err
		}
		text = ""
	}
	return errors.Join(append(s.failures, ctx.Err())...)
}

// pace is the number and length of a row's timed runs.
type pace struct {
	runs     int
	duration time.Duration
}

func rowNames[Row fmt.Stringer](rows []Row) []string {
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = row.String()
	}
	return names
}
