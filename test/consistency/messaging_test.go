package consistency

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"sherd/proto"
	"sherd/test/harness"
	"sherd/test/notation"
)

func connectRESP3(t *testing.T, server *harness.Server) *harness.Client {
	client := server.Connect(t)
	client.Do("HELLO", "3")
	return client
}

// keepSending sends each pipeline again and again on a connection of its own, until the test ends.
func keepSending(t *testing.T, server *harness.Server, pipelines ...[][]string) {
	var senders sync.WaitGroup
	var done atomic.Bool
	for _, pipeline := range pipelines {
		conn := server.Connect(t).Conn
		senders.Go(func() {
			for !done.Load() {
				if _, err := conn.Pipeline(pipeline...); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	t.Cleanup(func() {
		done.Store(true)
		senders.Wait()
	})
}

// crowd makes other commands find their shards taken, so that they are parked.
var crowd = [][]string{{"SETRANGE", "ballast", "2000000", "x"}, {"MULTI"}, {"DBSIZE"}, {"BITCOUNT", "ballast"}, {"BITCOUNT", "ballast"}, {"EXEC"}}

// untilReply returns the next reply, and the pushes before it.
func untilReply(t *testing.T, client *harness.Client) (pushes []proto.Reply, reply proto.Reply) {
	t.Helper()
	for reply = client.Next(); reply.Kind == '>'; reply = client.Next() {
		pushes = append(pushes, reply)
	}
	return pushes, reply
}

func TestMessagesKeepTheirOrder(t *testing.T) {
	const publishers, subscribers, channels, each = 4, 5, 7, 2000
	server := harness.Sherd(t, harness.ManyShards).Start(t)
	keepSending(t, server, crowd)
	var listeners []*harness.Client
	for i := range subscribers {
		listeners = append(listeners, server.Connect(t))
		for _, channel := range numberedKeys("c", 0, channels) {
			listeners[i].Do([]string{"SUBSCRIBE", "PSUBSCRIBE"}[i%2], channel)
		}
	}
	for publisher := range publishers {
		var pipeline [][]string
		for n := range each {
			pipeline = append(pipeline, []string{"PUBLISH", "c" + strconv.Itoa(n%channels), strconv.Itoa(n*publishers + publisher)})
		}
		send(t, server.Connect(t), pipeline...)
	}
	var first string
	for i, listener := range listeners {
		var next [publishers]int
		var byChannel [channels][]int
		for range publishers * each {
			items := listener.Next().Items
			number, _ := strconv.Atoi(string(items[len(items)-1].Text))
			publisher, n := number%publishers, number/publishers
			if n != next[publisher] {
				t.Fatalf("publisher %d's message %d came in place of %d", publisher, n, next[publisher])
			}
			next[publisher]++
			byChannel[n%channels] = append(byChannel[n%channels], number)
		}
		if order := fmt.Sprint(byChannel); i == 0 {
			first = order
		} else if order != first {
			t.Fatalf("subscribers 0 and %d saw a channel's messages in different orders", i)
		}
	}
}

func TestMessagesComeOnlyWhileSubscribed(t *testing.T) {
	server := harness.Sherd(t, harness.ManyShards).Start(t)
	flood := eachKey("PUBLISH", []string{"c", "c", "c", "c"}, "x")
	keepSending(t, server, crowd, flood, flood, flood)
	client, subscribed, messages := server.Connect(t), false, 0
	for round := 0; round < 300 || messages == 0; round++ {
		prefix := []string{"", "P"}[round%2]
		for _, name := range []string{prefix + "SUBSCRIBE", prefix + "UNSUBSCRIBE"} {
			send(t, client, []string{name, "c"})
			for reply := client.Next(); string(reply.Items[len(reply.Items)-1].Text) == "x"; reply = client.Next() {
				if messages++; !subscribed {
					t.Fatalf("round %d: %s came outside a subscription", round, notation.Format(reply))
				}
			}
			subscribed = !subscribed
		}
	}
	client.Expect("PING", "+PONG")
}

// A reply that shows a write follows the messages that were sent before that write.
func TestRepliesFollowEarlierMessages(t *testing.T) {
	server := harness.Sherd(t, harness.ManyShards).Start(t)
	client := connectRESP3(t, server)
	client.Do("SUBSCRIBE", "c")
	keepSending(t, server, crowd, [][]string{{"PUBLISH", "c", "x"}, {"INCR", "published"}})
	for round, messages, published := 0, 0, 0; round < 1000 || published < 100; round++ {
		send(t, client, []string{"GET", "published"})
		pushes, reply := untilReply(t, client)
		published, _ = strconv.Atoi(string(reply.Text))
		if messages += len(pushes); messages < published {
			t.Fatalf("a reply shows %d messages published, after only %d", published, messages)
		}
	}
}

// A cache that obeys its stream never keeps a stale value: a key reads the same until its invalidation.
func TestInvalidationsKeepACacheFresh(t *testing.T) {
	for _, options := range []string{"ON", "ON BCAST"} {
		t.Run(options, func(t *testing.T) {
			server := harness.Sherd(t, harness.ManyShards).Start(t, "--tracking-table-max-keys", "12")
			keys, client := numberedKeys("k", 0, 16), connectRESP3(t, server)
			client.Expect("CLIENT TRACKING "+options, "+OK")
			keepSending(t, server, crowd, eachKey("INCR", keys[:9]), eachKey("INCR", keys[7:]))
			cache := map[string]string{}
			for round, invalidations := 0, 0; round < 300 || invalidations < 100; round++ {
				send(t, client, eachKey("GET", keys)...)
				for _, key := range keys {
					pushes, reply := untilReply(t, client)
					for _, push := range pushes {
						delete(cache, string(push.Items[1].Items[0].Text))
						invalidations++
					}
					if cached, ok := cache[key]; ok && cached != string(reply.Text) {
						t.Fatalf("%s went from %s to %s with no invalidation between", key, cached, reply.Text)
					}
					cache[key] = string(reply.Text)
				}
			}
		})
	}
}

func TestOwnPushesFollowTheReply(t *testing.T) {
	for _, logged := range []string{"no", "yes"} {
		t.Run("appendonly "+logged, func(t *testing.T) {
			checkOwnPushes(t, harness.Sherd(t, harness.ManyShards).Start(t,
				"--notify-keyspace-events", "K$", "--appendonly", logged, "--appendfsync", "always"))
		})
	}
}

// checkOwnPushes goes on until many commands have been parked.
func checkOwnPushes(t *testing.T, server *harness.Server) {
	keepSending(t, server, crowd, crowd)
	client := connectRESP3(t, server)
	client.Do("SUBSCRIBE", "__keyspace@0__:k")
	client.Expect("CLIENT TRACKING ON", "+OK")
	admin := server.Connect(t)
	for n, parked := 1, 0; n <= 200 || parked < 200; n++ {
		send(t, client, []string{"EXISTS", "k"}, []string{"INCR", "k"}, []string{"PING"})
		for _, want := range []string{":" + strconv.Itoa(min(n-1, 1)), ":" + strconv.Itoa(n),
			`>["message" "__keyspace@0__:k" "incrby"]`, `>["invalidate" ["k"]]`, "+PONG"} {
			client.ExpectReply(want)
		}
		var err error
		if parked, err = admin.Info("stats", "total_commands_parked"); err != nil {
			t.Fatal(err)
		}
	}
}
