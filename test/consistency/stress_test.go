package consistency

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"sherd/test/harness"
	"sherd/test/notation"
)

var (
	stressTime = flag.Duration("stress-time", 3*time.Second, "how long the mixed stress test sends commands")
	stressSeed = flag.Uint64("stress-seed", 1, "the seed of the mixed stress test")
)

// shortMillis bounds the deadlines that pass during the test. All others are an hour away.
const shortMillis = 50

// In a template, # is a digit, % a larger number, ~ a short time, @ a value and ; the end of a
// command. A _ is a space within an argument.
var (
	dataTemplates = []string{
		"SET s# @", "SET c% @ EX 3600", "SET c% @ EX 3600; GET c%; GET c%", "SET s# @ PX ~", "GET s#", "MGET s# s# c%", "MSET s# @ s# @",
		"APPEND s# x", "INCR n#", "SETBIT b# % 1", "BITOP OR b# b# b#", "PFADD p# % %", "PFCOUNT p#", "PFMERGE p# p#", "BF.ADD f# %",
		"RPUSH l# @ % %", "LPOP l# 2", "LMOVE l# l# LEFT RIGHT", "LTRIM l# 0 200", "SORT l# ALPHA LIMIT 0 9 STORE l#",
		"HSET h# % @ % % # #", "HDEL h# %", "HPEXPIRE h# ~ FIELDS 2 # %", "HEXPIRE h# 3600 FIELDS 1 #", "HRANDFIELD h# 3",
		"SADD e# % % % m%", "SPOP e#", "SUNIONSTORE e# e# e#", "SMOVE e# e# %",
		"ZADD z# % % % % % m%", "ZPOPMIN z#", "ZUNIONSTORE z# 2 z# z# AGGREGATE MAX", "GEOADD g# #.% #.% m%",
		"XADD x# MAXLEN 300 * f %", "XGROUP CREATE x# g 0 MKSTREAM", "XAUTOCLAIM x# g c# 0 0 COUNT 3",
		"RENAME h# h#", "RENAME z# z#", "COPY l# l# REPLACE", "COPY x# x# REPLACE", "MOVE e# 1", "UNLINK s# l#", "PEXPIRE z# ~", "PEXPIRE x# ~",
		"SCAN 0", "RANDOMKEY", "LEASE.GET s# ~ WAIT 2", "SELECT 1; SADD e# %; RPUSH l# %; SELECT 0",
		"BLPOP l# l# 0.005", "BLMOVE l# l# LEFT LEFT 0.005", "BZPOPMAX z# 0.005", "BZPOPDUE z# 0.005",
		"XREAD BLOCK 3 STREAMS x# $", "XREADGROUP GROUP g c# COUNT 2 BLOCK 3 STREAMS x# >",
		"WATCH s# l#", "WATCH n#; MULTI; INCR n#; RPUSH l# %; PUBLISH t# %; EXEC", "MULTI; SPOP e#; BLPOP l# 0; ZADD z# % %; EXEC",
		"EVAL redis.call('RPUSH',KEYS[1],1)_return_redis.call('INCR',KEYS[2]) 2 l# n#",
		"MULTI; EVAL redis.call('PUBLISH','t#','x')_return_redis.call('SPOP','e'..ARGV[1]) 0 #; GET s#; EXEC",
		"PUBLISH t# @", "SPUBLISH t# %", "SUBSCRIBE t#", "PSUBSCRIBE *#", "SSUBSCRIBE t#", "UNSUBSCRIBE; PUNSUBSCRIBE; SUNSUBSCRIBE",
		"CLIENT TRACKING off; CLIENT TRACKING on", "CLIENT TRACKING off; CLIENT TRACKING on BCAST PREFIX s",
	}
	rareTemplates = []string{
		"BGSAVE", "BGREWRITEAOF", "BGREWRITEAOF", "SWAPDB 0 1", "SELECT 1; FLUSHDB ASYNC; SELECT 0", "DELMATCH c#1*", "MEMORY PURGE",
		"CLIENT LIST", "INFO", "CLIENT PAUSE 2 WRITE", "ACL SETUSER u# on", "CLIENT UNBLOCK #",
		"EVAL for_i=1,3000_do_redis.call('HSET',KEYS[1],i,i)_end 1 h#",
		"EVAL for_i=1,3000_do_redis.call('ZADD','z'..ARGV[1],i,i)_end 0 #",
	}
	lastWords = []string{"BLPOP none# none# 0", "BLMOVE l# l# LEFT LEFT 0", "XREAD BLOCK 0 STREAMS x# $", "MULTI; SET s# @", "MONITOR", "QUIT"}

	expectedError = regexp.MustCompile(`^(OOM|BUSYGROUP|NOGROUP|UNBLOCKED|EXECABORT.*(OOM|previous))|no such key|are the same|in progress|child process`)
)

func expand(random *rand.Rand, template string) (commands [][]string) {
	for line := range strings.SplitSeq(template, ";") {
		var args []string
		for word := range strings.FieldsSeq(line) {
			var arg strings.Builder
			for _, letter := range word {
				switch letter {
				case '#':
					arg.WriteString(strconv.Itoa(random.IntN(10)))
				case '%':
					arg.WriteString(strconv.Itoa(random.IntN(5000)))
				case '~':
					arg.WriteString(strconv.Itoa(1 + random.IntN(shortMillis)))
				case '@':
					arg.WriteString(strings.Repeat(pick(random, "a", "b", "c"), 1+random.IntN(4<<random.IntN(12))))
				case '_':
					arg.WriteByte(' ')
				default:
					arg.WriteRune(letter)
				}
			}
			args = append(args, arg.String())
		}
		commands = append(commands, args)
	}
	return commands
}

func randomPipeline(random *rand.Rand) (commands [][]string) {
	for range 1 + random.IntN(30) {
		commands = append(commands, expand(random, pick(random, dataTemplates...))...)
	}
	return commands
}

// converse checks that each command gets one reply, and none an error that it should not.
func converse(conn *harness.Conn, commands [][]string, last string) error {
	if err := conn.Send(append(commands, []string{"ECHO", last})...); err != nil {
		return err
	}
	for _, args := range append(commands, nil) {
		if args != nil && strings.HasSuffix(args[0], "UNSUBSCRIBE") {
			continue // it gets any number of pushes
		}
		// A subscription is answered by a push of its name, or refused for want of memory.
		reply, err := conn.Receive()
		for err == nil && reply.Kind == '>' && (args == nil || !strings.EqualFold(string(reply.Items[0].Text), args[0])) {
			reply, err = conn.Receive()
		}
		if err != nil {
			return fmt.Errorf("%.100q: %w", args, err)
		}
		if (args == nil) != (string(reply.Text) == last) || notation.IsError(reply) && !expectedError.Match(reply.Text) {
			return fmt.Errorf("%.100q got %.200s", args, notation.Format(reply))
		}
	}
	return nil
}

// vanish leaves in the middle of things, without reading.
func vanish(server *harness.Server, random *rand.Rand) error {
	conn, err := harness.Dial("tcp", server.Addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	commands := append([][]string{{"HELLO", "3"}}, randomPipeline(random)...)
	err = conn.Send(append(commands, expand(random, pick(random, lastWords...))...)...)
	time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
	return err
}

func stress(t *testing.T, server *harness.Server) {
	const clientCount, leastRounds = 12, 20
	clients, end := connectMany(t, server, clientCount), time.Now().Add(*stressTime)
	together(t, clients, func(id int, conn *harness.Conn) error {
		defer conn.Close()
		random := rand.New(rand.NewPCG(*stressSeed, uint64(id)))
		_, err := conn.Call("HELLO", "3")
		for round := 0; err == nil && (round < leastRounds || time.Now().Before(end)); round++ {
			switch last := "round " + strconv.Itoa(round); {
			case id < 3:
				err = vanish(server, random)
			case id == 3:
				err = converse(conn, append(randomPipeline(random), expand(random, pick(random, rareTemplates...))...), last)
			default:
				err = converse(conn, randomPipeline(random), last)
			}
		}
		return err
	})
}

// settle waits until nothing changes any more, and checks that the clients have left nothing behind.
func settle(control *harness.Client) {
	control.AwaitInfo("clients", "connected_clients", 1)
	for _, field := range []string{"blocked_clients", "total_blocking_keys", "total_watched_keys", "pubsub_clients", "pubsub_channels",
		"pubsub_patterns", "pubsubshard_channels", "tracking_clients", "tracking_total_prefixes",
		"rdb_bgsave_in_progress", "aof_rewrite_scheduled", "aof_rewrite_in_progress"} {
		control.AwaitInfo("everything", field, 0)
	}
	control.Expect("CONFIG SET maxmemory 0", "+OK")
	time.Sleep(2 * shortMillis * time.Millisecond)
}

func TestEverythingAtOnce(t *testing.T) {
	if harness.StandIn() {
		t.Skip("it uses commands that only Sherd has")
	}
	t.Logf("-stress-seed %d", *stressSeed)
	settings := []string{"--appendonly", "yes", "--enable-debug-command", "yes", "--auto-aof-rewrite-percentage", "0"}
	server := harness.Sherd(t, harness.ManyShards).Start(t, settings...)
	control := server.Connect(t)
	number := func(field string) int {
		n, err := control.Info("everything", field)
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	emptyBytes := number("used_memory_dataset")
	// Starting past the limit makes even a short run evict.
	for i := range 500 {
		control.Do("SET", "c"+strconv.Itoa(i), strings.Repeat("v", 8000), "EX", "3600")
	}
	control.Expect(fmt.Sprint("CONFIG SET notify-keyspace-events KEA maxmemory-policy allkeys-lru maxmemory ", number("used_memory")-3300<<10), "+OK")
	control.Do("BGREWRITEAOF")

	stress(t, server)
	settle(control)
	for _, field := range []string{"evicted_keys", "expired_keys", "aof_rewrites", "rdb_saves", "total_commands_processed", "total_error_replies"} {
		t.Logf("%s: %d", field, number(field))
	}
	if number("evicted_keys") == 0 || number("aof_rewrites") == 0 {
		t.Error("nothing was evicted, or the log was never rewritten")
	}

	live, contents, copied := notation.Format(control.Do("DEBUG", "DIGEST")), control.Contents(2), t.TempDir()
	expectLive := func(name string, c *harness.Client) {
		if notation.Format(c.Do("DEBUG", "DIGEST")) != live {
			t.Fatalf("%s differs from the live data\n%s", name, c.Contents(2).Differences(contents))
		}
	}
	if err := os.CopyFS(copied, os.DirFS(server.Dir)); err != nil {
		t.Fatal(err)
	}
	expectLive("the replayed log", harness.Sherd(t, harness.OddShards).Start(t, append(settings, "--dir", copied)...).Connect(t))
	control.Expect("DEBUG RELOAD", "+OK")
	expectLive("the reloaded snapshot", control)

	control.Expect("FLUSHALL", "+OK")
	control.AwaitInfo("everything", "tracking_total_keys", 0)
	control.AwaitInfo("memory", "used_memory_dataset", emptyBytes)
}
