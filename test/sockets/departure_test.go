package sockets

import (
	"strconv"
	"strings"
	"testing"

	"sherd/test/harness"
)

// A sign is a way in which others notice a client.
type sign struct {
	name string
	// leave makes the sign. The observer must see it by the time that it returns.
	leave func(leaver, observer *harness.Client, id string)
	// expectNone checks at once that the sign is gone.
	expectNone func(t *testing.T, observer *harness.Client, id string)
}

func sending(line string) func(_, _ *harness.Client, _ string) {
	return func(leaver, _ *harness.Client, _ string) { leaver.Do(strings.Fields(line)...) }
}

func replying(line, want string) func(*testing.T, *harness.Client, string) {
	return func(_ *testing.T, observer *harness.Client, id string) {
		observer.Expect(strings.ReplaceAll(line, "$id", id), want)
	}
}

func counting(field string, want int) func(*testing.T, *harness.Client, string) {
	return func(t *testing.T, observer *harness.Client, _ string) {
		if got, err := observer.Info("clients", field); err != nil || got != want {
			t.Fatalf("%s is %d (%v), want %d", field, got, err, want)
		}
	}
}

// departureCrowd is the number of other clients, which keep the reactors' rounds long.
const departureCrowd = 2

var signs = []sign{
	{"the list", sending("PING"), replying("CLIENT LIST ID $id", "=txt:")},
	{"the count", sending("PING"), counting("connected_clients", 1+departureCrowd)},
	{"a target to kill", sending("PING"), replying("CLIENT KILL ID $id", ":0")},
	{"a target to redirect to", sending("PING"),
		replying("CLIENT TRACKING on REDIRECT $id", "-ERR The client ID you want redirect to does not exist")},
	{"a receiver", sending("SUBSCRIBE news"), replying("PUBLISH news hello", ":0")},
	{"a subscriber", sending("SUBSCRIBE news"), replying("PUBSUB NUMSUB news", `["news" :0]`)},
	{"a receiver by pattern", sending("PSUBSCRIBE n*"), replying("PUBLISH news hello", ":0")},
	{"a receiver in a shard", sending("SSUBSCRIBE news"), replying("SPUBLISH news hello", ":0")},
	{"a watcher", sending("WATCH k"), counting("total_watched_keys", 0)},
	{"a tracker", sending("CLIENT TRACKING on"), counting("tracking_clients", 0)},
	{"a redirection",
		func(_, observer *harness.Client, id string) {
			observer.Expect("CLIENT TRACKING on REDIRECT "+id, "+OK")
			observer.Do("GET", "k")
		},
		func(_ *testing.T, observer *harness.Client, id string) {
			observer.Put("SET k v\r\nCLIENT TRACKING off\r\n")
			observer.ExpectReply("+OK")
			observer.ExpectReply(`>["tracking-redir-broken" :` + id + "]")
			observer.ExpectReply("+OK")
		}},
}

var waiting = sign{"a waiter",
	func(leaver, observer *harness.Client, _ string) {
		leaver.Put("BLPOP q 0\r\n")
		observer.AwaitInfo("clients", "blocked_clients", 1)
	},
	counting("blocked_clients", 0)}

func TestNobodySeesAClientWhoseEndWasAnswered(t *testing.T) {
	const rounds, following = 4, 4000
	server := harness.Sherd(t, harness.ManyShards).Start(t)
	observer := server.Connect(t)
	observer.Do("HELLO", "3")
	var crowd []*harness.Client
	for range departureCrowd {
		crowd = append(crowd, server.Connect(t))
		crowd[len(crowd)-1].Expect("PING", "+PONG")
		crowd[len(crowd)-1].Put("CLIENT REPLY off\r\n")
	}
	observer.AwaitInfo("clients", "connected_clients", 1+departureCrowd)
	try := func(way string, signs []sign, end func(leaver *harness.Client, id string)) {
		for i := range rounds * len(signs) {
			s, leaver := signs[i/rounds], server.Connect(t)
			id := clientID(leaver)
			s.leave(leaver, observer, id)
			for _, other := range crowd {
				other.Put(strings.Repeat("PING\r\n", following))
			}
			t.Log(way + ", " + s.name + ", round " + strconv.Itoa(i%rounds))
			end(leaver, id)
			s.expectNone(t, observer, id)
			leaver.Close()
		}
	}
	try("QUIT", signs, func(leaver *harness.Client, _ string) { leaver.Expect("QUIT", "+OK") })
	try("CLIENT KILL", append(signs, waiting), func(_ *harness.Client, id string) { observer.Expect("CLIENT KILL ID "+id, ":1") })
	try("CLIENT KILL of itself", signs[:4], func(leaver *harness.Client, id string) {
		leaver.Expect("CLIENT KILL SKIPME no ID "+id, ":1")
	})
}

func TestAKilledClientWritesNothingAfterTheReply(t *testing.T) {
	server := harness.Sherd(t, harness.ManyShards).Start(t)
	killer := server.Connect(t)
	for range 8 {
		writer := server.Connect(t)
		id := clientID(writer)
		writer.Put(strings.Repeat("INCR n\r\n", 8000))
		killer.Expect("CLIENT KILL ID "+id, ":1")
		killer.Do("DEL", "n")
		if _, err := writer.ReceiveUntilClosed(); err != nil && !harness.IsClosed(err) {
			t.Fatal(err)
		}
		killer.Expect("EXISTS n", ":0")
	}
}

// Otherwise it would hold memory and a descriptor, out of reach of every limit and of CLIENT KILL.
func TestAClientThatQuitsWithoutReadingStaysListed(t *testing.T) {
	t.Parallel()
	server := harness.Sherd(t, harness.ManyShards).Start(t, "--client-output-buffer-limit", "normal 1gb 0 0")
	observer := server.Connect(t)
	observer.Do("SETRANGE", "large", "16000000", "x")
	for last, requests := range map[string]string{
		"quit": "GET large\r\nGET large\r\nQUIT\r\n",
		"exec": "MULTI\r\nGET large\r\nGET large\r\nCLIENT KILL SKIPME no ID $id\r\nEXEC\r\n",
	} {
		client := server.Connect(t)
		id := clientID(client)
		client.Put(strings.ReplaceAll(requests, "$id", id))
		awaitFields(t, observer, id, "cmd="+last+" multi=-1 events=rw")
		observer.Expect("CLIENT KILL ID "+id, ":1")
	}
}
