package snapshots

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"sherd/test/harness"
	"sherd/test/notation"
)

func TestMain(m *testing.M) { harness.Main(m) }

// home is a folder in which servers run one after another.
type home struct {
	t       *testing.T
	program harness.Program
	dir     string
}

func newHome(t *testing.T, program harness.Program) home { return home{t, program, t.TempDir()} }

func sherdHome(t *testing.T) home {
	if harness.StandIn() {
		t.Skip("only Sherd promises this")
	}
	return newHome(t, harness.Sherd(t, harness.OddShards))
}

func (h home) dump() string { return filepath.Join(h.dir, "dump.rdb") }

func (h home) start(args ...string) (*harness.Server, *harness.Client) {
	server := h.program.Start(h.t, append([]string{"--dir", h.dir, "--enable-debug-command", "local"}, args...)...)
	return server, server.Connect(h.t)
}

func (h home) run(args ...string) (*harness.Process, string) {
	port := harness.FreePort(h.t)
	return h.program.Run(h.t, append([]string{"--port", port, "--bind", "127.0.0.1", "--dir", h.dir}, args...)...), "127.0.0.1:" + port
}

func (h home) check(err error) {
	if h.t.Helper(); err != nil {
		h.t.Fatal(err)
	}
}

func expectPrefix(t *testing.T, c *harness.Client, line, want string) {
	t.Helper()
	if got := notation.Format(c.Do(strings.Fields(line)...)); !strings.HasPrefix(got, want) {
		t.Fatalf("%s: got %s, want %s", line, got, want)
	}
}

const started = `+"Background saving started"`

func awaitSaved(c *harness.Client) { c.AwaitInfo("persistence", "rdb_bgsave_in_progress", 0) }

func TestBgsaveHoldsWhatCameBeforeIt(t *testing.T) {
	harness.OnSherdAndRedis(t, func(t *testing.T, program harness.Program) {
		h := newHome(t, program)
		server, c := h.start()
		c.Put("SELECT 3\r\nSET before 1\r\nBGSAVE\r\nSET after 1\r\n")
		for _, want := range []string{"+OK", "+OK", started, "+OK"} {
			c.ExpectReply(want)
		}
		awaitSaved(c)
		c.AwaitInfo("persistence", "rdb_changes_since_last_save", 1)
		server.Kill()
		_, c = h.start()
		c.Expect("SELECT 3", "+OK")
		c.Expect("KEYS *", `["before"]`)
		c.AwaitInfo("persistence", "rdb_changes_since_last_save", 0)
	})
}

func TestASavePointSavesAndFlushallEmpties(t *testing.T) {
	harness.OnSherdAndRedis(t, func(t *testing.T, program harness.Program) {
		h := newHome(t, program)
		server, c := h.start("--save", "1 2")
		c.Expect("MSET a 1 b 2", "+OK")
		c.AwaitInfo("persistence", "rdb_changes_since_last_save", 0)
		server.Kill()
		for _, step := range []struct{ points, want string }{{"", ":2"}, {"1000 1000", ":2"}, {"", ":0"}} {
			server, c = h.start("--save", step.points)
			c.Expect("DBSIZE", step.want)
			c.Expect("FLUSHALL", "+OK")
			server.Kill()
		}
	})
}

func TestWhetherAShutdownSaves(t *testing.T) {
	harness.OnSherdAndRedis(t, func(t *testing.T, program harness.Program) {
		for _, c := range []struct{ points, line, want string }{
			{"1000 1000", "SHUTDOWN", ":1"}, {"1000 1000", "SHUTDOWN NOSAVE", ":0"}, {"", "SHUTDOWN", ":0"}, {"", "SHUTDOWN SAVE", ":1"},
		} {
			h := newHome(t, program)
			server, client := h.start("--save", c.points)
			client.Expect("SET k v", "+OK")
			client.Put(c.line + "\r\n")
			client.ExpectClose("")
			server.Wait()
			_, client = h.start()
			client.Expect("DBSIZE", c.want)
		}
	})
}

func TestAFailedSaveRefusesWritesAndStopping(t *testing.T) {
	h := sherdHome(t)
	server, c := h.start("--save", "1000 1000")
	c.Expect("SET k v", "+OK")
	h.check(os.Mkdir(h.dump(), 0o755)) // nothing can be renamed onto it
	c.Expect("BGSAVE", started)
	c.AwaitInfo("persistence", "rdb_saves_consecutive_failures", 1)
	expectPrefix(t, c, "SET k w", "-MISCONF")
	expectPrefix(t, c, "PING", "-MISCONF")
	c.Expect("GET k", `"v"`)
	expectPrefix(t, c, "SAVE", "-ERR")
	c.Expect("SHUTDOWN", "-ERR Errors trying to SHUTDOWN. Check logs.")
	server.Signal(syscall.SIGTERM)
	c.AwaitInfo("persistence", "rdb_saves_consecutive_failures", 4)
	c.Expect("CONFIG SET stop-writes-on-bgsave-error no", "+OK")
	c.Expect("SET k x", "+OK")
	c.Expect("CONFIG SET stop-writes-on-bgsave-error yes", "+OK")
	if left, _ := os.ReadDir(h.dir); len(left) != 1 {
		t.Errorf("the failures left %v", left)
	}

	h.check(os.Remove(h.dump()))
	for _, name := range []string{".dump.rdb1234567890123", ".dump.rdb.kept"} {
		h.check(os.WriteFile(filepath.Join(h.dir, name), nil, 0o644))
		h.check(os.Chtimes(filepath.Join(h.dir, name), time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	c.Expect("SAVE", "+OK")
	if left, _ := os.ReadDir(h.dir); len(left) != 2 || left[0].Name() != ".dump.rdb.kept" {
		t.Errorf("only the stale temporary file should go, but there are %v", left)
	}
	c.Expect("SET k y", "+OK")
	server.Stop()
	server, c = h.start("--save", "1000 1000")
	c.Expect("GET k", `"y"`)

	h.check(os.RemoveAll(h.dir))
	c.Put("SHUTDOWN FORCE\r\n")
	if code := server.Wait(); code != 0 {
		t.Errorf("exit code %d:\n%s", code, server.Log())
	}
}

// savedFile returns a dump of two keys.
func (h home) savedFile() []byte {
	server, c := h.start()
	c.Expect("MSET a 1 b 2", "+OK")
	c.Expect("SAVE", "+OK")
	server.Stop()
	data, err := os.ReadFile(h.dump())
	h.check(err)
	return data
}

// A pipe in the dump's place keeps the server loading for as long as the test likes.
func TestLoadingRefusesCommandsAndNeverSaves(t *testing.T) {
	h := sherdHome(t)
	data := h.savedFile()
	h.check(os.Remove(h.dump()))
	h.check(syscall.Mkfifo(h.dump(), 0o600))
	for _, finish := range []bool{false, true} {
		pipe, err := os.OpenFile(h.dump(), os.O_RDWR, 0)
		h.check(err)
		process, address := h.run("--save", map[bool]string{false: "1 0"}[finish])
		harness.Eventually(t, "it loads", func() bool { return strings.Contains(process.Log(), "Loading the snapshot") })
		c := harness.Connect(t, "tcp", address)
		c.AwaitInfo("persistence", "loading", 1)
		for _, line := range []string{"GET a", "SET a 2", "PING", "BGSAVE", "FLUSHALL"} {
			c.Expect(line, "-LOADING Redis is loading the dataset in memory")
		}
		if finish {
			_, err = pipe.Write(data)
			h.check(err)
			h.check(pipe.Close())
			c.AwaitInfo("persistence", "loading", 0)
			c.Expect("GET a", `"1"`)
			return
		}
		c.Put("SHUTDOWN SAVE\r\n")
		c.ExpectClose("")
		h.check(pipe.Close())
		if status, _ := os.Stat(h.dump()); process.Wait() != 0 || status.Mode().IsRegular() {
			t.Fatalf("it failed, or replaced the dump:\n%s", process.Log())
		}
	}
}

func TestADamagedFileStopsStartUpAndStays(t *testing.T) {
	h := sherdHome(t)
	data, checker := h.savedFile(), harness.Program{Path: h.program.Path}
	if check := checker.Run(t, "check-rdb", h.dump()); check.Wait() != 0 || !strings.Contains(check.Log(), "2 keys") {
		t.Errorf("check-rdb on a sound file:\n%s", check.Log())
	}
	for damaged, want := range map[string]string{
		string(data[:len(data)-3]): "ends too soon", "": "does not start", "REDIS0014\x1c\x05stock\x01": `"stock"`,
	} {
		h.check(os.WriteFile(h.dump(), []byte(damaged), 0o644))
		server, _ := h.run()
		for _, p := range []*harness.Process{server, checker.Run(t, "check-rdb", h.dump())} {
			if code := p.Wait(); code != 1 || !strings.Contains(p.Log(), h.dump()) || !strings.Contains(p.Log(), want) {
				t.Errorf("exit code %d, want 1 and a mention of %s:\n%s", code, want, p.Log())
			}
		}
		if after, _ := os.ReadFile(h.dump()); string(after) != damaged {
			t.Errorf("the file became %q", after)
		}
	}
}

func TestDebugReloadsAndIsOffByDefault(t *testing.T) {
	h := sherdHome(t)
	expectPrefix(t, h.program.Start(t).Connect(t), "DEBUG SLEEP 0", `-"ERR DEBUG command not allowed`)
	_, c := h.start("--maxmemory-policy", "allkeys-lfu")
	digest := func() string { return string(c.Do("DEBUG", "DIGEST").Text) }
	c.Expect("DEBUG DIGEST", "+"+strings.Repeat("0", 40))
	c.Expect("DEBUG POPULATE 1000 p 9", "+OK")
	c.Expect("GET p:12", `"value:12\x00"`)
	c.Expect("BF.RESERVE filter 0.001 100000", "+OK")
	for i := range 100 {
		c.Expect("BF.ADD filter "+strconv.Itoa(i), ":1")
	}
	c.Do("RESTORE", "copy", "0", string(c.Do("DUMP", "filter").Text), "FREQ", "200")
	expectPrefix(t, c, "DEBUG RELOAD NOSAVE", "-ERR")
	before := digest()
	c.Expect("DEBUG RELOAD", "+OK")
	if digest() != before {
		t.Error("a reload changed the digest")
	}
	if frequency, _ := strconv.Atoi(string(c.Do("OBJECT", "FREQ", "copy").Text)); frequency < 198 {
		t.Errorf("the frequency became %d", frequency)
	}
	c.Expect("BF.MEXISTS copy 99 100", "[:1 :0]")
	if c.Expect("SET p:1 other", "+OK"); digest() == before {
		t.Error("a change left the digest")
	}
	c.Expect("DEBUG RELOAD NOSAVE", "+OK")
	c.Expect("DEBUG DIGEST", "+"+before)
}

func TestTheDigestLeavesOutWhatHasExpired(t *testing.T) {
	for _, packedFields := range []string{"0", "128"} {
		_, c := sherdHome(t).start("--hash-max-listpack-entries", packedFields)
		c.Expect("DEBUG SET-ACTIVE-EXPIRE 0", "+OK")
		c.Expect("HSET partly kept 1", ":1")
		lasting := string(c.Do("DEBUG", "DIGEST").Text)
		c.Expect("HSETEX partly PX 1 FIELDS 1 brief 1", ":1")
		c.Expect("HSETEX wholly PX 1 FIELDS 1 brief 1", ":1")
		c.Expect("SET brief 1 PX 1", "+OK")
		if !harness.Poll(func() bool { return string(c.Do("DEBUG", "DIGEST").Text) == lasting }) {
			t.Errorf("with up to %s packed fields, the digest counts what has expired", packedFields)
		}
		c.Expect("DBSIZE", ":3")
	}
}
