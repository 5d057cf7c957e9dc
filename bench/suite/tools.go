package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sherd/bench/process"
	"sherd/bench/report"
)

// tool is a load generator that users run.
type tool struct {
	name string
	// hostFlag comes before the server's address, and usual after it.
	hostFlag, usual string
	// rate finds the commands a second in its output.
	rate *regexp.Regexp
}

var (
	redisBenchmark = &tool{"redis-benchmark", "-h", "--csv", regexp.MustCompile(`(?m)^"[^"]+","([\d.]+)"`)}
	// memtier has one thread, as it has one core.
	memtier = &tool{"memtier_benchmark", "-s", "--hide-histogram -t 1 --key-maximum 1000000 --distinct-client-seed",
		regexp.MustCompile(`(?m)^Totals +([\d.]+)`)}
)

// Tools names the programs that the tools suite can run.
func Tools() []string { return []string{redisBenchmark.name, memtier.name} }

type toolRow struct {
	*tool
	// args are timed, on a server that is empty but for what the run with fill has left.
	fill, args string
}

func (r toolRow) String() string { return r.name + " " + r.args }

// toolRows has redis-benchmark's default tests, each apart so that the server's CPU time can be told.
func toolRows() (rows []toolRow) {
	for test := range strings.FieldsSeq("ping_inline ping_mbulk set get incr lpush rpush lpop rpop sadd hset spop zadd zpopmin mset xadd") {
		fill := map[string]string{"get": "-t set -n 50", "lpop": "-t lpush -P 50", "rpop": "-t lpush -P 50"}[test]
		rows = append(rows, toolRow{redisBenchmark, fill, "-t " + test})
	}
	for _, count := range []int{100, 300, 500, 600} {
		rows = append(rows, toolRow{redisBenchmark, "-t lpush -P 50", fmt.Sprint("-n 20000 lrange mylist 0 ", count-1)})
	}
	for _, test := range []string{"get", "set"} {
		const piped = " -P 64 -r 1000000 -n 3000000"
		rows = append(rows, toolRow{redisBenchmark, "-t set" + piped, "-t " + test + piped})
	}
	for _, ratio := range []string{"1:10", "1:1"} {
		const fill = "--ratio 1:0 --pipeline 64 --key-pattern P:P -n allkeys"
		for _, pipeline := range []string{"", " --pipeline 64"} {
			rows = append(rows, toolRow{memtier, fill, "--test-time 1 --ratio " + ratio + pipeline})
		}
	}
	return rows
}

func toolSuite(rows []toolRow) Suite {
	return Suite{"tools", "With redis-benchmark and memtier", rowNames(rows), func(ctx context.Context, s *session, table *report.Table) {
		runs := s.paceOr(pace{runs: 3}).runs
		table.Caption = fmt.Sprintf(`The server has one core and the tool another. Cells list %s, as medians of %d runs.
CPU is the server's, per command. Load is how busy the tool was at most; with a "!", it may have been the limit.
A row runs only if -tool names its program.`, strings.Join(s.names(), " / "), runs)
		table.Header = []string{"Row", "Thousands/s", "Ratio", "CPU ns", "Load %"}
		for _, row := range rows {
			if path := s.Tools[row.name]; path != "" {
				s.row(ctx, row.String(), func() error {
					result, err := row.measure(ctx, s, path, runs)
					if err == nil {
						table.Rows = append(table.Rows, []string{row.String(), report.Together(result.medians(thousandsPerSecond)),
							report.Number(result.ratio()), report.Together(result.medians(serverNanoseconds)), result.load()})
					}
					return err
				})
			}
		}
	}}
}

func (r toolRow) measure(ctx context.Context, s *session, path string, runs int) (outcome, error) {
	result := outcome{runs: make([][]sample, len(s.programs))}
	for run := range runs {
		for turn := range s.programs {
			i := (run + turn) % len(s.programs)
			if err := s.withServer(ctx, s.programs[i], oneCore, func(server *process.Server) error {
				err := awaitLoaded(ctx, server)
				if err == nil && r.fill != "" {
					_, err = r.run(ctx, path, server, r.fill)
				}
				if err != nil {
					return err
				}
				measured, err := r.run(ctx, path, server, r.args)
				result.runs[i] = append(result.runs[i], measured)
				return err
			}); err != nil {
				return outcome{}, err
			}
		}
	}
	return result, nil
}

func (t *tool) run(ctx context.Context, path string, server *process.Server, args string) (sample, error) {
	const counter = "total_commands_processed"
	before, err := infoField(ctx, server, counter)
	if err != nil {
		return sample{}, err
	}
	program := exec.CommandContext(ctx, path, slices.Concat(
		[]string{t.hostFlag, server.Address.Addr().String(), "-p", fmt.Sprint(server.Address.Port())}, strings.Fields(t.usual+" "+args))...)
	meter := meterCPU(server.PID)
	output, err := program.CombinedOutput()
	found := t.rate.FindSubmatch(output)
	if err != nil || found == nil {
		return sample{}, fmt.Errorf("%w, after %q", cmp.Or(err, errors.New("the tool gave no rate")), output[max(len(output)-500, 0):])
	}
	seconds, meterErr := meter.seconds()
	after, countErr := infoField(ctx, server, counter)
	rate, rateErr := strconv.ParseFloat(string(found[1]), 64)
	refused, err := infoField(ctx, server, "total_error_replies")
	if refused > 0 {
		err = fmt.Errorf("it has sent %v error replies", refused)
	}
	// memtier idles for a second after its last command, so its own time would make it look less busy.
	commands, busy := after-before, program.ProcessState.UserTime()+program.ProcessState.SystemTime()
	return sample{
		thousandsPerSecond: rate / 1e3,
		serverNanoseconds:  seconds / commands * 1e9,
		loadPercent:        busy.Seconds() / (commands / rate) * 100,
	}, errors.Join(meterErr, countErr, rateErr, err)
}
