package sentinel

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sherd/proto"
	"sherd/test/harness"
	"sherd/test/notation"
)

func field(description proto.Reply, name string) string {
	for pair := range slices.Chunk(description.Items, 2) {
		if string(pair[0].Text) == name {
			return string(pair[1].Text)
		}
	}
	return ""
}

// hurry shortens the periods that a test would otherwise wait out.
func hurry(c *harness.Client) {
	c.Expect("SENTINEL DEBUG publish-period 100 info-period 200 ping-period 100", "+OK")
}

func onBothKinds(t *testing.T, test func(t *testing.T, program kind)) {
	for name, program := range map[string]kind{"Sherd": sherd, "Redis": harness.Redis} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program(t) // skips before anything has started
			test(t, program)
		})
	}
}

func TestASentinelAnnouncesTheAddressThatItIsGiven(t *testing.T) {
	onBothKinds(t, func(t *testing.T, program kind) {
		node := sherd(t).Start(t)
		hellos := node.Connect(t)
		hellos.Do("SUBSCRIBE", "__sentinel__:hello")
		awaitHello := func(from, about string) {
			harness.Eventually(t, "a hello comes from "+from+" about "+about, func() bool {
				message, err := hellos.Receive()
				if err != nil {
					t.Fatal(err)
				}
				text := string(message.Items[2].Text)
				return strings.HasPrefix(text, from+",") && strings.Contains(text, ",main,"+about+","+node.Port+",")
			})
		}
		// No other Sentinel hears these, so nobody dials the addresses.
		c := startSentinel(t, program, writeFile(t, "sentinel resolve-hostnames yes\nsentinel announce-hostnames yes\n"+
			"sentinel monitor main localhost "+node.Port+" 2\nsentinel announce-ip 127.0.0.9\nsentinel announce-port 9\n")).Connect(t)
		hurry(c)
		awaitHello("127.0.0.9,9", "localhost")
		c.Expect("SENTINEL GET-MASTER-ADDR-BY-NAME main", `["localhost" "`+node.Port+`"]`)
		c.Expect("SENTINEL CONFIG SET announce-ip localhost announce-port 10 announce-hostnames no", "+OK")
		awaitHello("localhost,10", "127.0.0.1")
		c.Expect("SENTINEL GET-MASTER-ADDR-BY-NAME main", `["127.0.0.1" "`+node.Port+`"]`)
	})
}

func TestASentinelLogsInAsTheUsersThatItIsGiven(t *testing.T) {
	onBothKinds(t, func(t *testing.T, program kind) {
		// These are the permissions that Redis's manual lists.
		node := sherd(t).Start(t, writeFile(t, "requirepass other\nuser watcher on >for-nodes &__sentinel__:hello +multi +slaveof +ping +exec "+
			"+subscribe +config|rewrite +role +publish +info +client|setname +client|kill +script|kill\n"))
		var servers []*harness.Server
		var admins []*harness.Client
		for _, each := range []kind{sherd, program} {
			server := startSentinel(t, each, writeFile(t, "requirepass secret\nuser peer on >for-peers &* +@all\nsentinel monitor main 127.0.0.1 "+
				node.Port+" 2\nsentinel auth-user main watcher\nsentinel auth-pass main for-nodes\nsentinel sentinel-user peer\nsentinel sentinel-pass for-peers\n"))
			servers, admins = append(servers, server), append(admins, connectToNode(t, server))
			hurry(admins[len(admins)-1])
		}
		for _, c := range admins {
			harness.Eventually(t, "the peer has logged in", func() bool { return strings.Contains(string(c.Do("CLIENT", "LIST").Text), " user=peer ") })
			harness.Eventually(t, "the node has answered INFO", func() bool { return field(c.Do("SENTINEL", "MASTER", "main"), "runid") != "" })
		}
		admins[1].Expect("ACL SETUSER successor on >renewed &* +@all", "+OK")
		admins[0].Expect("SENTINEL CONFIG SET sentinel-user successor sentinel-pass renewed", "+OK")
		harness.Eventually(t, "the peer has logged in again", func() bool {
			return strings.Contains(string(admins[1].Do("CLIENT", "LIST").Text), " user=successor ")
		})
		admins[0].Expect("SENTINEL SET main auth-pass mistaken", "+OK")
		if log := servers[0].Log(); strings.Contains(log, "for-") || strings.Contains(log, "renewed") || strings.Contains(log, "mistaken") {
			t.Errorf("the log has a password:\n%s", log)
		}
	})
}

func TestAScriptThatRunsTooLongIsKilledAndRunsAgain(t *testing.T) {
	onBothKinds(t, func(t *testing.T, program kind) {
		script := writeFile(t, "#!/bin/sh\nexec sleep 60\n")
		file, _ := watching(t)
		server := startSentinel(t, program, writeFile(t, readFile(file)+"sentinel deny-scripts-reconfig no\n"))
		c, events := server.Connect(t), server.Connect(t)
		events.Do("SUBSCRIBE", "-script-timeout")
		c.Expect("SENTINEL DEBUG script-max-runtime 50 script-retry-delay 600000", "+OK")
		c.Expect("SENTINEL SET main notification-script "+script, "+OK")
		if message, err := events.Receive(); err != nil || !strings.HasPrefix(string(message.Items[2].Text), script+" ") {
			t.Fatalf("got %s, %v", notation.Format(message), err)
		}
		harness.Eventually(t, "the script waits for its second run", func() bool {
			jobs := c.Do("SENTINEL", "PENDING-SCRIPTS").Items
			return len(jobs) == 1 && field(jobs[0], "flags") == "scheduled" && field(jobs[0], "retry-num") == "1"
		})
	})
}

// watchPair returns a Sentinel that has read the INFO of a primary and of its replica.
func watchPair(t *testing.T, program kind) (server *harness.Server, file string, replica *harness.Server) {
	primary := sherd(t).Start(t, "--repl-diskless-sync-delay", "0")
	replica = sherd(t).Start(t, "--replicaof", "127.0.0.1", primary.Port)
	replica.Connect(t).AwaitInStep(primary.Connect(t))
	file = writeFile(t, "sentinel monitor main 127.0.0.1 "+primary.Port+" 1\n")
	server = startSentinel(t, program, file)
	awaitReplica(t, server.Connect(t))
	return server, file, replica
}

func awaitReplica(t *testing.T, c *harness.Client) {
	harness.Eventually(t, "the replica is known", func() bool {
		replicas := c.Do("SENTINEL", "REPLICAS", "main").Items
		return len(replicas) == 1 && field(replicas[0], "runid") != "" && field(replicas[0], "flags") == "slave"
	})
}

func TestAScriptHearsEveryWarningOfAFailoverAndItsOutputIsKept(t *testing.T) {
	onBothKinds(t, func(t *testing.T, program kind) {
		primary := sherd(t).Start(t, "--repl-diskless-sync-delay", "0")
		replica := sherd(t).Start(t, "--replicaof", "127.0.0.1", primary.Port)
		replica.Connect(t).AwaitInStep(primary.Connect(t))
		calls := filepath.Join(t.TempDir(), "calls")
		script := writeFile(t, "#!/bin/sh\necho \"$1 $2\" >>'"+calls+"'\necho printed\necho complained >&2\n")
		server := startSentinel(t, program, writeFile(t, "sentinel monitor main 127.0.0.1 "+primary.Port+" 1\n"+
			"sentinel notification-script main "+script+"\n"))
		c := server.Connect(t)
		awaitReplica(t, c)
		primary.Kill()
		c.Expect("SENTINEL SET main failover-timeout 2000 down-after-milliseconds 500", "+OK")
		for _, want := range []string{"+monitor", "+sdown master", "+odown", "+new-epoch", "+try-failover", "+vote-for-leader", "+elected-leader",
			"+failover-state-select-slave", "+selected-slave", "+promoted-slave", "+failover-state-reconf-slaves", "+failover-end",
			"+switch-master", "+sdown slave 127.0.0.1:" + primary.Port} {
			harness.Eventually(t, "the script has heard "+want, func() bool { return strings.Contains(readFile(calls), want) })
		}
		harness.Eventually(t, "the output has what the script printed", func() bool {
			return strings.Contains(server.Log(), "printed") && strings.Contains(server.Log(), "complained")
		})
	})
}

func TestInfoCacheHasEachNodesLastInfo(t *testing.T) {
	onBothKinds(t, func(t *testing.T, program kind) {
		server, _, _ := watchPair(t, program)
		c := server.Connect(t)
		c.Expect("SENTINEL INFO-CACHE unknown", "[]")
		reply := c.Do("SENTINEL", "INFO-CACHE", "main", "unknown", "main")
		if len(reply.Items) != 2 || string(reply.Items[0].Text) != "main" || len(reply.Items[1].Items) != 2 {
			t.Fatal(notation.Format(reply))
		}
		for i, role := range []string{"role:master", "role:slave"} {
			if cached := reply.Items[1].Items[i]; cached.Items[0].Kind != ':' || !strings.Contains(string(cached.Items[1].Text), role) {
				t.Errorf("want %s, got %s", role, notation.Format(cached))
			}
		}
	})
}

func TestASimulatedCrashComesAtItsStageOfAFailover(t *testing.T) {
	for stage, role := range map[string]string{"election": "slave", "promotion": "master"} {
		t.Run(stage, func(t *testing.T) {
			t.Parallel()
			server, file, replica := watchPair(t, sherd)
			c := server.Connect(t)
			c.Expect("SENTINEL SIMULATE-FAILURE crash-after-"+stage, "+OK")
			harness.Eventually(t, "the failover starts", func() bool {
				reply, err := c.Call("SENTINEL", "FAILOVER", "main")
				return err != nil || reply.Kind == '+'
			})
			if code := server.Wait(); code != 99 {
				t.Fatalf("exit code %d:\n%s", code, server.Log())
			}
			replica.Connect(t).AwaitField("role", role)
			if named := primaryPort(startSentinel(t, sherd, file).Connect(t)) == replica.Port; named != (role == "master") {
				t.Errorf("the replica is a %s, and the file says:\n%s", role, readFile(file))
			}
		})
	}
}
