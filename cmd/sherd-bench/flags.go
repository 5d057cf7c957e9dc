package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sherd/bench/process"
	"sherd/bench/suite"
)

const introduction = `Usage: sherd-bench [flags]

Starts Sherd and each peer on loopback, with --save "" --appendonly no and otherwise their
defaults, and sends them the same requests. Runs alternate among the servers, and every reply
is checked. Tables go to standard output as Markdown; progress, with each server's process ID,
goes to standard error. A row that fails is reported, and the exit status is then 1.

Most rows pin the server to one core and the load to another. Those named "shared" leave both
on all cores. Pinning, CPU time and resident memory need Linux. All suites together take about
90 minutes with two peers, and need 8 GB of memory, and 5,000 descriptors a server.

Examples:
  sherd-bench -peer redis=redis-server -peer valkey=valkey-server
  sherd-bench -peer redis=redis-server -suite collections -rows '^Z.*x 1M'
  sherd-bench -suite strings -rows '^GET p64' -runs 1 -duration 20s    (Sherd alone, for perf -p)
  sherd-bench -peer redis=redis-server -suite sweep -interfaces resp2,lua -rows ', hash'
  sherd-bench -peer redis=redis-server -suite tools -tool redis-benchmark -tool memtier_benchmark
  sherd-bench -suite reactors -plot reactors.svg
  sherd-bench -draw results.md -plot ratios.svg
`

type settings struct {
	suite.Options
	suites []suite.Suite
	list   bool
	draw   string
}

// parseFlags returns flag.ErrHelp after it has written the help text to help.
func parseFlags(args []string, help io.Writer) (settings, error) {
	s := settings{suites: suite.All()}
	s.Sherd.Name, s.Rows, s.Tools = "Sherd", regexp.MustCompile(""), map[string]string{}
	flags := s.declareFlags()
	err := flags.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		writeHelp(help, flags)
	case err != nil:
	case flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case s.Runs < 0 || s.Duration < 0 || s.LoadThreads < 0:
		err = errors.New("-runs, -duration and -load-threads cannot be negative")
	case s.draw != "" && s.PlotFile == "":
		err = errors.New("-draw needs -plot")
	}
	return s, err
}

func (s *settings) declareFlags() *flag.FlagSet {
	flags := flag.NewFlagSet("sherd-bench", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Func("peer", "a server to compare with, as `name=binary`; repeat for more, or omit to measure Sherd alone", s.addPeer)
	flags.Func("tool", "the `binary` of "+strings.Join(suite.Tools(), " or ")+", for the tools suite; repeat for both", s.addTool)
	flags.Func("sherd", "Sherd's `binary` (default: build ./cmd/sherd)", func(path string) (err error) {
		s.Sherd.Path, err = locate(path)
		return err
	})
	flags.Func("sherd-args", "more `arguments` for Sherd, split at spaces, such as '--reactors 2 --shards 8'",
		func(words string) error {
			s.Sherd.Args = append(s.Sherd.Args, strings.Fields(words)...)
			return nil
		})
	flags.Func("suite", "the suites to run, as `names` separated by commas (default: all)", s.chooseSuites)
	flags.Func("rows", "run only the rows whose names match this `regexp`", func(pattern string) (err error) {
		s.Rows, err = regexp.Compile(pattern)
		return err
	})
	flags.Func("interfaces", "the sweep's interfaces, as `names` separated by commas (default: "+
		strings.Join(suite.Interfaces(), ",")+")", s.chooseInterfaces)
	flags.StringVar(&s.PlotFile, "plot", "", "the SVG `file` for the plot of the curves suite, the reactors suite or -draw")
	flags.StringVar(&s.draw, "draw", "", "run nothing, but draw as bars the headline ratios, or those of -rows, in this Markdown `file`")
	flags.BoolVar(&s.list, "list", false, "print the names of the chosen rows, and run nothing")
	flags.IntVar(&s.Runs, "runs", 0, "timed runs of each server in a throughput row (default: 7 for strings and bare, otherwise mostly 3)")
	flags.DurationVar(&s.Duration, "duration", 0,
		"length of a timed run (default: strings 300ms, edges 250ms, collections 150ms, sweep 30ms),\n"+
			"or of the wait in other suites (default: memory 12s, huge and blocking 1s, latency 2s, idle 3s)")
	flags.IntVar(&s.LoadThreads, "load-threads", 0,
		"event loops that generate a throughput row's load (default: 1, or half the cores in shared rows)")
	return flags
}

func writeHelp(help io.Writer, flags *flag.FlagSet) {
	text := introduction + "\nSuites:\n"
	for _, s := range suite.All() {
		text += fmt.Sprintf("  %-12s %s\n", s.Name, s.Summary)
	}
	_, _ = io.WriteString(help, text+"\nFlags:\n")
	flags.SetOutput(help)
	flags.PrintDefaults()
}

var peerFlag = regexp.MustCompile(`^([\w .+-]+)=(.+)$`)

func (s *settings) addPeer(value string) error {
	match := peerFlag.FindStringSubmatch(value)
	if match == nil {
		return errors.New("want name=binary, with a name of letters, digits, spaces and . + - _")
	}
	path, err := locate(match[2])
	s.Peers = append(s.Peers, process.Program{Name: match[1], Path: path})
	return err
}

func (s *settings) addTool(binary string) (err error) {
	name := filepath.Base(binary)
	if !slices.Contains(suite.Tools(), name) {
		return fmt.Errorf("want a file named %s", strings.Join(suite.Tools(), " or "))
	}
	s.Tools[name], err = locate(binary)
	return err
}

func locate(binary string) (string, error) {
	path, err := exec.LookPath(binary)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func (s *settings) chooseSuites(names string) error {
	all := suite.All()
	s.suites = nil
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(candidate suite.Suite) bool { return candidate.Name == name })
		if i < 0 {
			return fmt.Errorf("there is no suite %q", name)
		}
		s.suites = append(s.suites, all[i])
	}
	return nil
}

func (s *settings) chooseInterfaces(names string) error {
	s.Interfaces = strings.Split(names, ",")
	for _, name := range s.Interfaces {
		if !slices.Contains(suite.Interfaces(), name) {
			return fmt.Errorf("there is no interface %q", name)
		}
	}
	return nil
}
