// Package transaction has MULTI, EXEC, DISCARD, WATCH and UNWATCH. EXEC is one
// task over the shards of all its commands and watched keys.
package transaction

import (
	"sherd/internal/command"
	"sherd/shard"
)

const control = command.NoScript | command.Loading | command.Stale | command.Fast | command.AllowBusy

// Family declares the commands.
var Family = command.Family{Group: "transactions", Categories: command.CategoryTransaction, Commands: []command.Spec{
	{Name: "multi", Arity: 1, Flags: control | command.Unqueued | command.OpensQueue, Run: multi,
		Summary: "Starts queueing commands for EXEC."},
	{Name: "exec", Arity: 1, Shards: execShards, Run: exec,
		Flags:   command.NoScript | command.Loading | command.Stale | command.SkipSlowlog | command.Unqueued | command.RunsQueue,
		Summary: "Runs the queued commands as one atomic step, unless a watched key has changed."},
	{Name: "discard", Arity: 1, Flags: control | command.Unqueued, Shards: command.WatchedShards, Run: discard,
		Summary: "Drops the queued commands and the watched keys."},
	{Name: "watch", Arity: -2, Flags: control | command.Unqueued, Keys: []command.KeySpec{command.KeysFrom(1, command.RO)}, Run: watch,
		Syntax: "key [key ...]", Summary: "Makes the next EXEC depend on these keys staying unchanged."},
	{Name: "unwatch", Arity: 1, Flags: control, Shards: command.WatchedShards, Run: unwatch,
		Summary: "Forgets the watched keys."},
}}

func multi(c *command.Call) error {
	if c.Session.Transaction.Open {
		return command.Error("ERR MULTI calls can not be nested")
	}
	c.Session.Transaction.Open = true
	c.Reply.OK()
	return nil
}

func execShards(c *command.Call) shard.Set {
	set, queue := command.WatchedShards(c), c.Session.Transaction.Queue
	for i := range queue {
		set = set.Union(c.ShardsOf(&queue[i]))
	}
	return set
}

func exec(c *command.Call) error {
	transaction := &c.Session.Transaction
	if !transaction.Open {
		return command.Error("ERR EXEC without MULTI")
	}
	defer c.EndTransaction()
	if transaction.Failed {
		return command.Error("EXECABORT Transaction discarded because of previous errors.")
	}
	if c.Owner.WatchBroken(c.Session.Watch) {
		c.Reply.NullArray()
		return nil
	}
	c.Owner.Unwatch(c.Session.Watch)
	c.Reply.Array(len(transaction.Queue))
	for i := range transaction.Queue {
		request := &transaction.Queue[i]
		if err := c.Authorize(*request, command.AtExec); err != nil {
			c.Reply.Error(err.Error())
		} else {
			c.RunNested(*request)
		}
	}
	return nil
}

func discard(c *command.Call) error {
	if !c.Session.Transaction.Open {
		return command.Error("ERR DISCARD without MULTI")
	}
	c.EndTransaction()
	c.Reply.OK()
	return nil
}

func watch(c *command.Call) error {
	if c.Session.Transaction.Open {
		return command.Error("ERR WATCH inside MULTI is not allowed")
	}
	for i := 1; i < len(c.Args); i++ {
		c.Owner.Watch(c.Session.Watch, c.Session.DB, c.Key(i))
	}
	c.Reply.OK()
	return nil
}

func unwatch(c *command.Call) error {
	c.Owner.Unwatch(c.Session.Watch)
	c.Reply.OK()
	return nil
}
