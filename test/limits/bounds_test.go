package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"sherd/test/harness"
)

// A bound is tried with a size that must be served, and one that must be refused.
type bound struct {
	name         string
	capMegabytes int64
	settings     string
	within, past int
	// refusal is a part of the reply past the bound. A server that hangs up on unread input may lose that.
	refusal string
	try     func(w wire, n int) string
}

func withLine(format string) func(wire, int) string {
	return func(w wire, n int) string { return w.do(format, n) }
}

func withScript(script string) func(wire, int) string {
	return func(w wire, n int) string { return w.eval("local n = tonumber(ARGV[1]) "+script, n) }
}

func withRules(format string) func(wire, int) string {
	return func(w wire, n int) string {
		rules := words("ACL SETUSER u reset")
		for i := range n {
			rules = append(rules, words(fmt.Sprintf(format, i))...)
		}
		return w.call(rules)
	}
}

var bounds = []bound{
	{"an argument", 3072, "", 512 * megabyte, 512*megabyte + 1, "invalid bulk length",
		func(w wire, n int) string { return w.call(words("SET k"), filler("v", n)) }},
	{"a key", 3072, "", 512 * megabyte, 512*megabyte + 1, "invalid bulk length",
		func(w wire, n int) string { return w.call(words("SET"), filler("k", n), words("v EX 1000")) }},
	{"the arguments of a command", 2048, "", 1 << 24, 1<<24 + 1, "Protocol error",
		func(w wire, n int) string { return w.call(words("EXISTS"), repeated("k", n-1)) }},
	{"an inline command", 64, "", 64*kilobyte - 8, 256 * kilobyte, "too big inline request", func(w wire, n int) string {
		_, _ = w.out.WriteString("ECHO " + strings.Repeat("a", n) + "\r\n")
		return w.reply()
	}},
	{"an argument before AUTH", 64, "--requirepass " + strings.Repeat("p", 16*kilobyte), 16 * kilobyte, 16*kilobyte + 1, "unauthenticated bulk length",
		func(w wire, n int) string { return w.call(words("AUTH"), filler("p", n)) }},
	{"the arguments before AUTH", 64, "--requirepass p", 10, 11, "unauthenticated multibulk length",
		func(w wire, n int) string { return w.call(words("QUIT"), repeated("a", n-1)) }},
	{"unread input", 4096, "", gigabyte - kilobyte, gigabyte + 16*megabyte, closed,
		func(w wire, n int) string {
			return w.call(words("EXISTS"), filler("a", n/3), filler("b", n/3), filler("c", n/3))
		}},
	{"queued commands", 2048, "", 1020, 1025, closed, func(w wire, n int) string {
		for w.do("MULTI"); n > 0; n-- {
			w.call(words("SET k"), filler("v", megabyte))
		}
		return w.do("EXEC")
	}},
	{"a reply", 3072, "", 1023, 1025, closed, func(w wire, n int) string {
		w.call(words("SET k"), filler("v", megabyte))
		return w.call(words("MGET"), repeated("k", n))
	}},
	{"a random sample", 3072, "", 1023, 1025, "-ERR", func(w wire, n int) string {
		w.call(words("SADD k"), filler("v", megabyte))
		return w.do("SRANDMEMBER k -%d", n)
	}},
	{"a stored SORT", 3584, "", 1023, 1025, "larger than 1 GiB", func(w wire, n int) string {
		w.call(words("SET part"), filler("v", megabyte))
		w.call(words("RPUSH source"), repeated("rt", n))
		return w.do("SORT source BY nosort GET pa* STORE result")
	}},
	{"a stream entry", 6144, "--client-query-buffer-limit 2gb", gigabyte - kilobyte, gigabyte + kilobyte, "too large", func(w wire, n int) string {
		return w.call(words("XADD k *"), []argument{{"a", n / 4, 4}})
	}},
	{"a string that grows", 1024, "", 512*megabyte - 1, 512 * megabyte, "exceeds maximum allowed size", withLine("SETRANGE k %d x")},
	{"a bit's offset", 1024, "", 1<<32 - 1, 1 << 32, "out of range", withLine("SETBIT k %d 1")},
	{"the strings of LCS", 256, "", 11584, 11585, "Insufficient memory", func(w wire, n int) string {
		w.call(words("SET k"), filler("a", n))
		return w.do("LCS k k")
	}},
	{"a float's text", 64, "", 5119, 5120, "not a valid float",
		func(w wire, n int) string { return w.do("INCRBYFLOAT k 1.%s", strings.Repeat("0", n-2)) }},
	{"a field's deadline", 64, "", 1<<46 - 1, 1 << 46, "invalid expire time", withLine("HSETEX k PXAT %d FIELDS 1 f v")},
	{"a leased key", 64, "", 64 * kilobyte, 64*kilobyte + 1, "at most",
		func(w wire, n int) string { return w.call(words("LEASE.GET"), filler("k", n), words("1000")) }},
	{"a throttle's rate", 64, "", 1e9, 1e9 + 1, "-ERR", withLine("CL.THROTTLE k 1 %d 1")},
	{"a filter's capacity", 64, "", 1 << 30, 1<<30 + 1, "capacity", withLine("BF.RESERVE k 0.01 %d")},
	{"a filter's error rate", 64, "", 24, 25, "error rate", withLine("BF.RESERVE k 1e-%d 100")},
	{"a filter's size", 64, "", 4, 9, "at most 4 GiB", withLine("BF.RESERVE k 1e-%d 1073741824")},
	{"a filter's layers", 64, "", 1024, 1025, "1024 sub-filters", withScript(`redis.call('BF.RESERVE', 'k', 1e-9, 1, 'EXPANSION', 1)
		local i = 0 while redis.call('BF.INFO', 'k', 'FILTERS')[1] < n do i = i + 1 redis.call('BF.ADD', 'k', i) end`)},
	{"a user's passwords", 64, "", 1000, 1001, "at most 1000", withRules(">p%d")},
	{"a user's selectors", 64, "", 1000, 1001, "at most 1000", withRules("(~k%d)")},
	{"a script's source", 1024, "", 8 * megabyte, 8*megabyte + 1, "limit of 8 MiB",
		func(w wire, n int) string { return w.eval(strings.Repeat(" ", n%8)+strings.Repeat("do end  ", n/8), 0) }},
	{"a script's memory", 3072, "", 950, 1300, "memory",
		withScript("local all = {} for i = 1, n do all[i] = string.rep('x', 2^20 + i) end")},
	{"a script's calls", 64, "", 19_990, 20_000, "stack overflow",
		withScript("local function f(n) return n == 0 and 0 or 1 + f(n - 1) end return f(n)")},
	{"a script's unpack", 64, "", 7990, 8010, "too many results", withScript("return select('#', unpack({}, 1, n))")},
	{"a script's JSON", 64, "", 1000, 1001, "nested", withScript("cjson.decode(('['):rep(n) .. (']'):rep(n))")},
}

func TestBounds(t *testing.T) {
	for _, b := range bounds {
		t.Run(b.name, func(t *testing.T) {
			server := start(t, b.capMegabytes, strings.Fields(b.settings)...)
			if got := b.try(connect(t, server), b.within); got == closed || got[0] == '-' {
				t.Errorf("%d: %.200s", b.within, got)
			}
		})
		t.Run(b.name+", passed", func(t *testing.T) {
			server := start(t, b.capMegabytes, strings.Fields(b.settings)...)
			mayHangUp := strings.Contains(b.name, "argument") || b.name == "a key" || b.name == "an inline command"
			if got := b.try(connect(t, server), b.past); !strings.Contains(got, b.refusal) && (got != closed || !mayHangUp) {
				t.Errorf("%d: got %.200s, want %s", b.past, got, b.refusal)
			}
			connect(t, server).expect("QUIT", "+OK")
		})
	}
}

func TestTheMessagesOfOneScript(t *testing.T) {
	for messages, isDelivered := range map[int]bool{1000: true, 1030: false} {
		t.Run(strconv.Itoa(messages), func(t *testing.T) {
			server := start(t, 6144, "--client-output-buffer-limit", "pubsub 0 0 0")
			listener, got := connect(t, server), 0
			listener.do("SUBSCRIBE c")
			connect(t, server).eval("local m = string.rep('x', 2^20) for i = 1, ARGV[1] do redis.call('PUBLISH', 'c', m) end", messages)
			for got < messages && listener.reply() != closed {
				got++
			}
			if (got == messages) != isDelivered {
				t.Errorf("%d arrived", got)
			}
		})
	}
}

// Whatever the settings allow, a small form gives way at a size of its own.
func TestPackedFormsGiveWay(t *testing.T) {
	for _, c := range []struct{ setting, add, count string }{{"hash", "HSET k", "HLEN k"}, {"set", "SADD k", "SCARD k"}, {"zset", "ZADD k 1", "ZCARD k"}} {
		t.Run(c.setting, func(t *testing.T) {
			w := connect(t, start(t, 5120, "--"+c.setting+"-max-listpack-value", "2000000000"))
			for i, letter := range []string{"a", "b", "c", "d"} {
				var value []argument
				if c.setting == "hash" {
					value = words("v")
				}
				w.call(words(c.add), filler(letter, 256*megabyte+1), value)
				w.expect(c.count, ":"+strconv.Itoa(i+1))
				w.expect("OBJECT ENCODING k", map[bool]string{true: "$8", false: "$9"}[i < 3 || c.setting == "zset"])
			}
		})
	}
	t.Run("members of a sorted set", func(t *testing.T) {
		server := start(t, 256, "--zset-max-listpack-entries", "100000")
		connect(t, server).eval("for i = 1, ARGV[1] do redis.call('ZADD', 'k', -i, i) end", 65535)
		client := server.Connect(t)
		client.Expect("OBJECT ENCODING k", `"listpack"`)
		client.Expect("ZADD k 1 last", ":1")
		client.Expect("OBJECT ENCODING k", `"skiplist"`)
		client.Expect("ZRANK k last", ":65535")
	})
}

func TestBoundsAtTheStart(t *testing.T) {
	write := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	setting := func(name string) func(int) []string {
		return func(n int) []string { return []string{name, strconv.Itoa(n)} }
	}
	for name, c := range map[string]struct {
		most int
		args func(n int) []string
	}{
		"databases": {65536, setting("--databases")},
		"shards":    {256, setting("--shards")},
		"reactors":  {256, setting("--reactors")},
		"configuration": {16*megabyte - kilobyte, func(n int) []string {
			return []string{write("sherd.conf", strings.Repeat("\n", n+n%2*kilobyte))}
		}},
		"included files": {999, func(n int) []string {
			return []string{write("sherd.conf", strings.Repeat("include "+write("empty.conf", "")+"\n", n))}
		}},
		"file of users": {64 * megabyte, func(n int) []string { return []string{"--aclfile", write("users.acl", strings.Repeat("\n", n))} }},
	} {
		t.Run(name, func(t *testing.T) {
			program := harness.Program{Path: sherd(t).Path}
			server := program.Start(t, c.args(c.most)...)
			server.CapMemory(512 * megabyte)
			connect(t, server).expect("SET k v", "+OK")
			refused := program.Run(t, append(c.args(c.most+1), "--bind", "127.0.0.1", "--port", harness.FreePort(t))...)
			if code := refused.Wait(); code != 1 {
				t.Errorf("exit code %d: %s", code, refused.Log())
			}
			t.Logf("peak %d MiB; %s", server.PeakBytes()/megabyte, refused.Log())
		})
	}
}
