package suite

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sherd/bench/process"
	"sherd/bench/report"
)

func needTwoCores(t *testing.T) {
	if cores, _ := process.UsableCores(); len(cores) < 2 {
		t.Skip("needs Linux and two cores")
	}
}

func TestTheBareLoopAnswersEveryRow(t *testing.T) {
	needTwoCores(t)
	tables, _, err := compare(t, "", nil, bareSuite(stringData(100, 32)))
	if err != nil {
		t.Fatal(err)
	}
	const threeServers = ` +\| +[\d.]+ / [\d.]+ / [\d.]+ \|`
	expectLines(t, tables, `\| SET p1`+threeServers, `\| SET p64`+threeServers, `\| SET p16 at 600k/s`+threeServers)
}

func TestAToolsRateIsReadFromItsOutput(t *testing.T) {
	needTwoCores(t)
	t.Setenv(beSherd, "yes")
	for tool, output := range map[*tool]string{
		redisBenchmark: `"test","rps"` + "\n" + `"GET","123000.50","0.2"`,
		memtier:        "Gets 7.00 1.00\nTotals    123000.50   2.00",
	} {
		t.Run(tool.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), tool.name)
			if err := os.WriteFile(path, []byte("#!/bin/sh\ncase $* in *silent) ;; *) echo '"+output+"';; esac\n"), 0o700); err != nil {
				t.Fatal(err)
			}
			tables, _, err := compare(t, "", nil,
				withTool(tool.name, path, toolSuite([]toolRow{{tool, "fill", "speaks"}, {tool, "", "silent"}})))
			expectLines(t, tables, `\| `+tool.name+` speaks \| +123 / 123 \| +1.00 \|`)
			if err == nil || !strings.Contains(err.Error(), "silent: Sherd: the tool gave no rate") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func withTool(name, path string, suite Suite) Suite {
	measure := suite.measure
	suite.measure = func(ctx context.Context, s *session, table *report.Table) {
		s.Tools = map[string]string{name: path}
		measure(ctx, s, table)
	}
	return suite
}
