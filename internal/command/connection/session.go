package connection

import (
	"math"
	"slices"

	"sherd/internal/command"
	"sherd/shard"
)

var sessionCommands = []command.Spec{
	{Name: "ping", Arity: -1, Flags: command.Fast, Run: ping,
		Tips:   []string{"request_policy:all_shards", "response_policy:all_succeeded"},
		Syntax: "[message]", Summary: "Replies with PONG, or with the message."},
	{Name: "echo", Arity: 2, Flags: command.Loading | command.Stale | command.Fast, Run: echo,
		Syntax: "message", Summary: "Replies with the message."},
	{Name: "select", Arity: 2, Flags: command.Loading | command.Stale | command.Fast, Run: selectDatabase,
		Syntax: "index", Summary: "Switches the connection to another database."},
	{Name: "quit", Arity: -1, Flags: beforeAuth | command.Unqueued | command.Ungated, Shards: resetShards, Run: quit,
		Summary: "Closes the connection once its replies are sent."},
}

func ping(c *command.Call) error {
	switch {
	case len(c.Args) > 2:
		return c.Spec.WrongArity()
	case c.Session.InSubscriberMode():
		c.Reply.Array(2)
		c.Reply.BulkString("pong")
		c.Reply.Bulk(slices.Concat(c.Args[1:]...))
	case len(c.Args) == 2:
		c.Reply.Bulk(c.Args[1])
	default:
		c.Reply.Status("PONG")
	}
	return nil
}

func echo(c *command.Call) error {
	c.Reply.Bulk(c.Args[1])
	return nil
}

func selectDatabase(c *command.Call) error {
	index, err := c.IntBetween(1, math.MinInt32, math.MaxInt32, nil)
	if err != nil {
		return err
	}
	if index != 0 && c.Clustered() {
		return command.Error("ERR SELECT is not allowed in cluster mode")
	}
	if index < 0 || index >= int64(c.Config.Databases) {
		return command.Error("ERR DB index is out of range")
	}
	c.Session.DB = int(index)
	c.Reply.OK()
	return nil
}

func resetShards(c *command.Call) shard.Set {
	return command.WatchedShards(c).Union(c.Session.AttachedShards())
}

func (r clients) reset(c *command.Call) error {
	c.EndTransaction()
	session := c.Session
	session.Detach(c.Owner)
	// The library at the other end is still the same.
	session.Profile = command.Profile{LibName: session.LibName, LibVersion: session.LibVersion}
	r.registry.Users.Welcome(session)
	r.registry.Caller(c)
	if session.MutedReplies == command.MutedForGood {
		session.MutedReplies = 0
	}
	c.Reply.RESP3 = false
	c.Reply.Status("RESET")
	return nil
}

// quit leaves nothing behind, so that no other client sees this one after the reply.
func quit(c *command.Call) error {
	c.EndTransaction()
	c.Session.Detach(c.Owner)
	c.Session.Closing = true
	c.Reply.OK()
	return nil
}
