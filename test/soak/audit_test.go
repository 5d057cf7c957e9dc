package soak

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sherd/test/harness"
)

// A node is a server with its log on.
type node struct {
	*harness.Server
	client          *harness.Client
	dir, metricsURL string

	// These are its metrics before any load, and after the first lap.
	idle, heap map[string]int
}

func startNode(t *testing.T, layout harness.Layout, args ...string) *node {
	n, socket := &node{dir: t.TempDir()}, harness.FreePort(t)
	n.Server = harness.Sherd(t, layout).Start(t, append(args, "--dir", n.dir, "--appendonly", "yes", "--enable-debug-command", "yes",
		"--shutdown-timeout", "0", "--metrics-port", socket)...)
	n.client, n.metricsURL = n.Connect(t), "http://127.0.0.1:"+socket
	n.client.Expect("CLIENT NO-EVICT on", "+OK")
	return n
}

func (n *node) describe(fields ...string) string {
	described := make([]string, len(fields))
	for i, field := range fields {
		described[i] = field + "=" + n.client.Field("everything", field)
	}
	return strings.Join(described, " ")
}

// exhaustMemory makes sure that even a short lap has evicted keys and expired others.
func (s *stage) exhaustMemory(t *testing.T) {
	client := s.primary.client
	client.Expect("CONFIG SET maxmemory-policy allkeys-lru min-replicas-to-ack 0", "+OK")
	client.Expect("SELECT "+bulkDB, "+OK")
	for i := 0; client.Field("stats", "evicted_keys") == "0"; i++ {
		client.Do("SET", "cached:"+strconv.Itoa(i), strings.Repeat("x", 1<<20))
	}
	client.Expect("CONFIG SET maxmemory 0", "+OK")
	client.Expect("SET brief 1 PX 1", "+OK")
	harness.Eventually(t, "a key has expired", func() bool { return client.Field("stats", "expired_keys") != "0" })
}

func (n *node) awaitWholeLog(t *testing.T) {
	harness.Eventually(t, "the log is whole", func() bool {
		info := string(n.client.Do("INFO", "persistence").Text)
		return strings.Contains(info, "aof_rewrite_scheduled:0") && strings.Contains(info, "aof_rewrite_in_progress:0")
	})
}

// compareCopies pauses the primary, whose keys still expire and whose jobs outlast their clients.
func (s *stage) compareCopies(t *testing.T, seed uint64) {
	primary := s.primary.client
	harness.Eventually(t, "the actors are gone", func() bool { return s.primary.resources(t)["sherd_clients"] <= s.primary.idle["sherd_clients"] })
	primary.Expect("CONFIG SET auto-aof-rewrite-percentage 0 appendonly yes", "+OK")
	s.primary.awaitWholeLog(t)
	primary.Expect("CLIENT PAUSE 1000000 WRITE", "+OK")
	defer primary.Expect("CLIENT UNPAUSE", "+OK")
	primary.Do("DBSIZE") // its reply waits for the log
	s.replica.client.AwaitInStep(primary)
	expectEqual(t, seed, "the replica", s.replica.client, primary)
	if log := s.replica.Log(); strings.Contains(log, "a full sync follows") {
		t.Fatalf("seed %d: a command failed on the replica:\n%s", seed, log[max(0, strings.Index(log, "a full sync follows")-500):])
	}

	dir := t.TempDir()
	defer os.RemoveAll(dir)
	harness.Eventually(t, "the log is copied", func() bool { // the files that a rewrite has replaced may be going
		return os.RemoveAll(dir) == nil && os.CopyFS(dir+"/appendonlydir", os.DirFS(s.primary.dir+"/appendonlydir")) == nil
	})
	reloaded := harness.Sherd(t, harness.ManyShards).Start(t, "--dir", dir, "--appendonly", "yes", "--enable-debug-command", "yes")
	defer reloaded.Stop()
	expectEqual(t, seed, "the reloaded log", reloaded.Connect(t), primary)
}

// expectEqual waits for the last brief lifetimes to end, which each copy sees at its own time.
func expectEqual(t *testing.T, seed uint64, name string, copied, primary *harness.Client) {
	t.Helper()
	if harness.Poll(func() bool {
		got, want := copied.Do("DEBUG", "DIGEST"), primary.Do("DEBUG", "DIGEST")
		return want.Kind == '+' && slices.Equal(got.Text, want.Text)
	}) {
		return
	}
	t.Fatalf("seed %d: %s differs from the primary\n%s", seed, name, copied.Contents(databases).Differences(primary.Contents(databases)))
}

func (s *stage) dropData() {
	for _, line := range []string{"FLUSHALL", "SCRIPT FLUSH", "FUNCTION FLUSH", "SLOWLOG RESET", "CONFIG SET repl-backlog-size 1mb"} {
		s.primary.client.Expect(line, "+OK")
	}
	s.primary.client.Do("HOTKEYS", "STOP")
	s.primary.client.Do("HOTKEYS", "RESET") // its report keeps thousands of names
	s.replica.client.AwaitInStep(s.primary.client)
}

func (n *node) fetch(t *testing.T, path string) string {
	response, err := http.Get(n.metricsURL + path)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v", path, response.Status, err)
	}
	return string(body)
}

// resources returns the metrics that must come back to where they were.
func (n *node) resources(t *testing.T) map[string]int {
	if runtime.GOOS == "linux" {
		return n.metrics(t, "go_goroutines", "sherd_clients", "process_open_fds")
	}
	return n.metrics(t, "go_goroutines", "sherd_clients")
}

func (n *node) metrics(t *testing.T, names ...string) map[string]int {
	page, values := n.fetch(t, "/metrics"), map[string]int{}
	for _, name := range names {
		values[name] = numberAfter(t, page, "\n"+name+" ")
	}
	return values
}

func numberAfter(t *testing.T, page, label string) int {
	_, rest, _ := strings.Cut(page, label)
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatalf("%q: %v", label, err)
	}
	return int(value)
}

func (n *node) noteIdle(t *testing.T) {
	n.awaitWholeLog(t)
	n.idle = n.resources(t)
}

// checkLeaks is for a server with no data, whose only clients are those of noteIdle.
func (n *node) checkLeaks(t *testing.T, name string) {
	for _, field := range []string{"used_memory_dataset", "lazyfree_pending_objects", "blocked_clients", "clients_in_timeout_table",
		"total_watched_keys", "total_blocking_keys", "pubsub_clients", "pubsub_channels", "pubsub_patterns", "pubsubshard_channels",
		"tracking_clients", "tracking_total_keys", "tracking_total_prefixes", "mem_clients_normal"} {
		n.client.AwaitInfo("everything", field, 0)
	}
	// A reactor keeps a coroutine once it has run a script, and a scrape sees more or fewer of its own.
	slack := map[string]int{"go_goroutines": 16, "process_open_fds": 2}
	var now map[string]int
	if !harness.Poll(func() bool { now = n.resources(t); return isWithin(now, n.idle, slack) }) {
		t.Fatalf("the %s went from %v to %v:\n%s", name, n.idle, now, n.fetch(t, "/debug/pprof/goroutine?debug=1"))
	}
	n.checkHeap(t, name)
	t.Logf("the %s without data: %s %v, at first %v", name, n.describe("used_memory_rss"), now, n.idle)
}

// checkHeap compares the Go heap with that after the first lap. Reactors and workers keep
// room for replies, records and histograms, up to a bound that a short lap does not reach.
func (n *node) checkHeap(t *testing.T, name string) {
	slack, now := map[string]int{"HeapAlloc": 96 << 20, "HeapObjects": 30_000}, map[string]int{}
	var profile string
	if !harness.Poll(func() bool {
		// What is in a sync.Pool outlives one collection. The figures of /metrics would include the scrape's own garbage.
		n.fetch(t, "/debug/pprof/heap?gc=1")
		profile = n.fetch(t, "/debug/pprof/heap?gc=1&debug=1")
		for figure := range slack {
			now[figure] = numberAfter(t, profile, "\n# "+figure+" = ")
		}
		return isWithin(now, n.heap, slack)
	}) {
		t.Fatalf("the %s's heap went from %v to %v:\n%.8000s", name, n.heap, now, mostSampled(profile))
	}
	if t.Logf("the %s's heap: %v", name, now); n.heap == nil {
		n.heap = now
	}
}

func isWithin(now, before, slack map[string]int) bool {
	for name, value := range before {
		if now[name] > value+slack[name] {
			return false
		}
	}
	return true
}

// mostSampled sorts a heap profile by the number of samples in use, and keeps only the names of functions.
func mostSampled(profile string) string {
	_, profile, _ = strings.Cut(profile, "\n")
	count := func(record string) int {
		text, _, _ := strings.Cut(record, ":")
		n, _ := strconv.Atoi(text)
		return n
	}
	records := strings.Split(profile, "\n\n")
	slices.SortStableFunc(records, func(a, b string) int { return count(b) - count(a) })
	return regexp.MustCompile(` @ .*|\n#\t\w+|\+0x.*`).ReplaceAllString(strings.Join(records, "\n"), "")
}
