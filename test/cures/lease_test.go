package cures

import (
	"strings"
	"testing"

	"sherd/proto"
	"sherd/test/harness"
	"sherd/test/notation"
)

const neither = "[$-1 $-1]"

func tokenIn(t *testing.T, reply proto.Reply) string {
	t.Helper()
	if len(reply.Items) != 2 || len(reply.Items[1].Text) != 32 {
		t.Fatalf("got %s, want a token", notation.Format(reply))
	}
	return string(reply.Items[1].Text)
}

func TestAThousandMissesCauseOneRebuild(t *testing.T) {
	const clients = 1000
	server, control := start(t)
	var all []*harness.Client
	for range clients {
		all = append(all, server.Connect(t))
	}
	replies := make(chan proto.Reply, clients)
	for _, client := range all {
		go func() {
			reply, err := client.Call("LEASE.GET", "hot", "60000", "WAIT", "60000")
			if err != nil {
				t.Error(err)
			}
			replies <- reply
		}()
	}
	control.AwaitInfo("clients", "blocked_clients", clients-1)
	control.Expect("LEASE.SET hot "+tokenIn(t, <-replies)+" rebuilt", "+OK")
	for range clients - 1 {
		if got := notation.Format(<-replies); got != `["rebuilt" $-1]` {
			t.Errorf("a waiter got %s", got)
		}
	}
}

func TestWhatVoidsALease(t *testing.T) {
	_, client := start(t)
	for script, voids := range map[string]bool{
		"DEL k": true, "UNLINK other k": true, "GETDEL k": true, "DELEX k": true, "SET k v": true, "INCR k": true,
		"RPUSH k a;LPOP k": true, "SET from v;RENAME from k": true, "SINTERSTORE k none": true, "MULTI;DEL k;EXEC": true,
		"FLUSHALL": true, "FLUSHDB": true, "SWAPDB 0 1": true, "SWAPDB 1 0;SWAPDB 1 0": true, "DELMATCH [jk]*": true,
		"GET k": false, "DEL other": false, "SET k v XX": false, "LEASE.SET k wrong v": false, "DELMATCH j*": false,
		"SELECT 1;SET k v;FLUSHDB;DELMATCH *;SELECT 0": false, "SWAPDB 1 2": false, "LEASE.GET k 1000": false,
	} {
		client.Expect("FLUSHALL", "+OK")
		token := tokenIn(t, client.Do("LEASE.GET", "k", "60000"))
		for line := range strings.SplitSeq(script, ";") {
			client.Do(strings.Fields(line)...)
		}
		if got := notation.Format(client.Do("LEASE.SET", "k", token, "v")); voids != (got == "$-1") {
			t.Errorf("after %s, LEASE.SET gave %s", script, got)
		}
		client.Expect("LEASE.SET k "+token+" again", "$-1")
	}
}

func TestALeasePassesToOneWaiter(t *testing.T) {
	server, control := start(t)
	old := tokenIn(t, control.Do("LEASE.GET", "k", "60000"))
	first := block(t, server, control, 1, "LEASE.GET k 30 WAIT 0")
	second := block(t, server, control, 2, "LEASE.GET k 60000 WAIT 0")
	control.Expect("DEL k", ":0")
	lapsed := tokenIn(t, first.Next())
	token := tokenIn(t, second.Next())
	third := block(t, server, control, 1, "LEASE.GET k 60000 WAIT 0")
	control.Expect("LEASE.SET k "+old+" stale", "$-1")
	control.Expect("LEASE.SET k "+lapsed+" late", "$-1")
	control.Expect("LEASE.SET k "+token+" fresh EX 100", "+OK")
	third.ExpectReply(`["fresh" $-1]`)
	if ttl := integer(t, control.Do("TTL", "k")); ttl < 50 || ttl > 100 {
		t.Errorf("the TTL is %d", ttl)
	}
}

func TestAWaitEndsWithoutAValue(t *testing.T) {
	server, control := start(t)
	tokenIn(t, control.Do("LEASE.GET", "k", "60000"))
	expectAll(t, control, `
		LEASE.GET k 1000 WAIT 5 => `+neither+`
		MULTI => +OK
		LEASE.GET k 1000 WAIT 0 => +QUEUED
		EXEC => [`+neither+`]`)
	waiter := block(t, server, control, 1, "LEASE.GET k 1000 WAIT 0")
	control.Expect("RPUSH k a", ":1")
	waiter.ExpectReply("-WRONGTYPE Operation against a key holding the wrong kind of value")

	tokenIn(t, control.Do("LEASE.GET", "flushed", "60000"))
	waiter = block(t, server, control, 1, "LEASE.GET flushed 1000 WAIT 0")
	control.Expect("FLUSHALL", "+OK")
	tokenIn(t, waiter.Next())
}

func TestLeaseArguments(t *testing.T) {
	_, client := start(t)
	expectAll(t, client, `
		LEASE.GET k 0 => -ERR lease time must be a positive number of milliseconds
		LEASE.GET k 9223372036854775807 => -ERR lease time must be a positive number of milliseconds
		LEASE.GET k 1 WAIT => -ERR syntax error
		LEASE.GET k 1 WAIT -1 => -ERR timeout is negative
		LEASE.GET k 1 EARLY -1 => -ERR EARLY must be a number of milliseconds that is not negative
		LEASE.SET k t v EX => -ERR syntax error
		LEASE.SET k t v PXAT 1 => -ERR syntax error
		LEASE.SET k t v EX 0 => -ERR invalid expire time in 'lease.set' command
		LEASE.SET k 00000000000000000000000000000000 v => $-1
		SET k 12 => +OK
		LEASE.GET k 1 EARLY 9223372036854775807 => ["12" $-1]`)
	client.Expect("LEASE.GET "+strings.Repeat("k", 1<<16+1)+" 1", "-ERR a leased key may have at most 65536 bytes")
}
