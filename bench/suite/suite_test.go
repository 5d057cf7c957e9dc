package suite

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sherd/bench/load"
	"sherd/bench/process"
	"sherd/bench/workload"
)

// compare runs suites on two mock servers, the second with peerArgs.
func compare(t *testing.T, rows string, peerArgs []string, suites ...Suite) (tables, progress string, err error) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	if cores, err := process.UsableCores(); err == nil {
		t.Cleanup(func() { _ = process.PinSelf(cores) })
	}
	var output, log strings.Builder
	err = Run(t.Context(), Options{
		Sherd: process.Program{Name: "Sherd", Path: self},
		Peers: []process.Program{{Name: "peer", Path: self, Args: peerArgs}},
		Rows:  regexp.MustCompile(rows), Runs: 2, Duration: 5 * time.Millisecond, LoadThreads: 2,
		Output: &output, Progress: &log,
	}, suites)
	return output.String(), log.String(), err
}

func smallThroughputSuite(commands ...command) Suite {
	var rows rowList
	rows.add(stringData(100, 32), sharedCores, 4, 3, commands...)
	return throughputSuite("small", "Small", rows, pace{})
}

func expectLines(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern).MatchString(text) {
			t.Errorf("no line matches %s in:\n%s", pattern, text)
		}
	}
}

func TestThroughputRowsShareTheirServers(t *testing.T) {
	tables, progress, err := compare(t, "^[GS]ET", nil, smallThroughputSuite(get, mget, set))
	if err != nil {
		t.Fatal(err)
	}
	expectLines(t, tables, "- peer: mock 1.0",
		`\| GET p4 c3 shared, string 100 x 32B( \| +[\d.]+){4} \|`, `\| SET p4`, "The geometric mean of these 2 ratios")
	if started := strings.Count(progress, "started"); started != 2 {
		t.Errorf("started %d servers:\n%s", started, progress)
	}
}

func TestFailedRowsAreNamedAndTheRestRun(t *testing.T) {
	growing := sends("GROW", "SET {absent} 1", replyOK)
	tables, _, err := compare(t, "", []string{"--refuse", "BLPOP"},
		smallThroughputSuite(sends("BLPOP", "BLPOP {key} 1", "*-1\r\n"), growing, get))
	if err == nil {
		t.Fatal("no error")
	}
	expectLines(t, err.Error(), `BLPOP p4.*: peer: .*-ERR refused`, `GROW p4.*"DBSIZE": got ":101`)
	expectLines(t, tables, `\| GET p4`)
	if strings.Contains(tables, "| BLPOP") || strings.Contains(tables, "| GROW") {
		t.Errorf("a failed row was printed:\n%s", tables)
	}
}

func TestNoMatchingRowIsAnError(t *testing.T) {
	if _, _, err := compare(t, "nothing", nil, All()...); err == nil || !strings.Contains(err.Error(), `"nothing"`) {
		t.Errorf("got %v", err)
	}
}

func TestOtherSuitesReportEveryServer(t *testing.T) {
	needTwoCores(t)
	tables, _, err := compare(t, "", nil,
		memorySuite([]workload.Data{stringData(1000, 32)}), growthSuite(stringData(1000, 32)),
		hugeValueSuite([]workload.Data{stringData(1, 32)}), blockingSuite(blockingRows()[:1]), idleSuite())
	if err != nil {
		t.Fatal(err)
	}
	const figures = `( \| +-?[\d.]+)+ \|$`
	expectLines(t, tables, `\| string 1k x 32B( \| +-?[\d.]+){2} \|`)
	for _, server := range []string{" +Sherd", " +peer"} {
		expectLines(t, tables,
			`\|`+server+` +\| +growth`+figures, `\|`+server+` +\| baseline`+figures,
			`\| string 1 x 32B \| +RENAME \|`+server+figures, `\| string 1 x 32B \| +DEL \|`+server+figures,
			`\| BLPOP missing 0.01 \|`+server+figures, `\|`+server+` *`+figures)
	}
}

func TestEveryRowIsWellFormed(t *testing.T) {
	for _, suite := range All() {
		if distinct := slices.Compact(slices.Sorted(slices.Values(suite.Rows))); len(distinct) != len(suite.Rows) {
			t.Errorf("two rows of %s have the same name", suite.Name)
		}
	}
	for _, row := range slices.Concat(stringRows(), edgeRows(), collectionRows()) {
		var batch load.Batch
		row.data.AtRandom(row.pipeline, row.command.steps...).Next(&batch)
		if batch.Commands != row.pipeline || len(batch.Replies)+len(batch.Prefixes) == 0 {
			t.Errorf("%s: %d commands, checked against %q or %q", row, batch.Commands, batch.Replies, batch.Prefixes)
		}
	}
}
