package cures

import "testing"

func TestNotifications(t *testing.T) {
	server, client := start(t, "--notify-keyspace-events", "KA")
	listener := server.Connect(t)
	listener.Do("SUBSCRIBE", "__keyspace@0__:k")
	token := tokenIn(t, client.Do("LEASE.GET", "k", "60000"))
	for _, step := range [][]string{
		{"LEASE.SET k " + token + " 0 EX 100", "set", "expire"},
		{"LEASE.SET k " + token + " 0"},
		{"CL.THROTTLE k 0 1 100", "set", "expire"},
		{"CL.THROTTLE k 0 1 100"},
		{"DELMATCH k*", "del"},
		{"BF.RESERVE k 0.01 10", "bf.reserve"},
		{"BF.ADD k a", "bf.add"},
		{"BF.ADD k a"},
		{"DEL k", "del"},
		{"ZADD k 1 job", "zadd"},
		{"BZPOPDUE k 0", "zpopmin", "del"},
	} {
		send(t, client, step[0])
		client.Next()
		for _, event := range step[1:] {
			listener.ExpectReply(`["message" "__keyspace@0__:k" "` + event + `"]`)
		}
	}
}
