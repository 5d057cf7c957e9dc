package cures

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestDELMATCHBesideAWriter(t *testing.T) {
	const keys = 50_000
	server, client := start(t)
	fill := []string{"MSET"}
	for i := range keys {
		fill = append(fill, "old:"+strconv.Itoa(i), "v", "kept:"+strconv.Itoa(i), "v")
	}
	client.Do(fill...)
	deleter := server.Connect(t)
	send(t, deleter, "DELMATCH old:*")
	send(t, deleter, "EXISTS old:0 old:49999")
	for i := range 2000 {
		client.Do("SET", "new:"+strconv.Itoa(i), "v")
	}
	deleter.ExpectReply(":50000")
	deleter.ExpectReply(":0")
	client.Expect("DBSIZE", ":52000")
}

func TestDELMATCHIsAWriteLikeAnyOther(t *testing.T) {
	server, client := start(t)
	expectAll(t, client, `
		DELMATCH * => :0
		SELECT 1 => +OK
		SET watched elsewhere => +OK
		SELECT 0 => +OK
		SET watched v => +OK
		MULTI => +OK
		DELMATCH * => +QUEUED
		EXEC => [-"ERR DELMATCH is not atomic, and cannot run inside a transaction or a script"]
		XGROUP CREATE s1 g $ MKSTREAM => +OK
		XGROUP CREATE s2 g $ MKSTREAM => +OK
		XGROUP CREATE kept g $ MKSTREAM => +OK
		WATCH watched => +OK`)
	if reply := client.Do("EVAL", "return redis.call('DELMATCH', '*')", "0"); !strings.Contains(string(reply.Text), "DELMATCH is not atomic") {
		t.Errorf("a script got %q", reply.Text)
	}
	reader := block(t, server, client, 1, "XREADGROUP GROUP g c BLOCK 0 STREAMS kept s1 s2 > > >")
	server.Connect(t).Expect("DELMATCH [sw]*", ":3")
	if reply := reader.Next(); reply.Kind != '-' {
		t.Errorf("the reader of a deleted stream got %v", reply)
	}
	expectAll(t, client, `
		MULTI => +OK
		EXEC => *-1
		KEYS * => ["kept"]
		SELECT 1 => +OK
		GET watched => "elsewhere"`)
}

func TestASnapshotKeepsWhatDELMATCHDeletes(t *testing.T) {
	dir := t.TempDir()
	server, client := start(t, "--dir", dir)
	info := fillFilter(client, "old:filter")
	client.Do(withItems("SADD", "old:set")...)
	client.Do(withItems("MSET")...)
	replies, err := client.Pipeline([]string{"BGSAVE"}, []string{"DELMATCH", "*"})
	if err != nil || integer(t, replies[1]) != filterItems/2+2 {
		t.Fatal(replies, err)
	}
	client.AwaitInfo("persistence", "rdb_bgsave_in_progress", 0)
	server.Kill()

	_, client = start(t, "--dir", dir)
	client.AwaitInfo("persistence", "loading", 0)
	client.Expect("DBSIZE", ":50002")
	client.Expect("SCARD old:set", ":100000")
	expectFilter(t, client, "old:filter", info)
}

func TestDELMATCHLeavesNothingBehind(t *testing.T) {
	const runs, slackBytes = 500, 8 << 20
	_, client := start(t)
	heapBytes := func() int {
		client.Expect("MEMORY PURGE", "+OK") // which collects
		bytes, err := client.Info("memory", "used_memory_overhead")
		if err != nil {
			t.Fatal(err)
		}
		return bytes
	}
	before := heapBytes()
	if _, err := client.Pipeline(slices.Repeat([][]string{{"DELMATCH", "none*"}}, runs)...); err != nil {
		t.Fatal(err)
	}
	if after := heapBytes(); after > before+slackBytes {
		t.Errorf("the heap grew from %d bytes to %d", before, after)
	}
}
