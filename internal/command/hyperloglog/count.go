package hyperloglog

import (
	"sync"

	"sherd/internal/command"
	"sherd/shard"
	"sherd/structures/hyperloglog"
)

var countCommands = []command.Spec{
	{Name: "pfadd", Arity: -2, Flags: command.Write | command.DenyOOM | command.Fast, Run: pfadd,
		Keys:   command.FirstKey(command.RW | command.Insert),
		Syntax: "key [element ...]", Summary: "Adds elements to a HyperLogLog, and tells whether that changed it."},
	{Name: "pfcount", Arity: -2, Flags: command.ReadOnly | command.Brief | command.MayReplicate, Run: pfcount,
		Keys:   []command.KeySpec{command.KeysFrom(1, command.RW|command.Access)},
		Syntax: "key [key ...]", Summary: "Estimates how many distinct elements some HyperLogLogs have seen between them."},
	{Name: "pfmerge", Arity: -2, Flags: command.Write | command.DenyOOM, Run: pfmerge,
		Keys:   []command.KeySpec{command.KeyAt(1, command.RW|command.Access|command.Insert), command.KeysFrom(2, command.RO|command.Access)},
		Syntax: "destination [key ...]", Summary: "Adds to a HyperLogLog all that others have seen."},
}

func pfadd(c *command.Call) error {
	e := c.Find(1)
	changes := 0
	if !e.Exists() {
		changes++
	}
	sketch, err := edit(c, 1, &e)
	if err != nil {
		return err
	}
	for i := 2; i < len(c.Args) && err == nil; i++ {
		var raised bool
		if sketch, raised, err = sketch.Add(c.Args[i], storageOf(c, &e)); raised {
			changes++
		}
	}
	if changes > 0 {
		c.ChangedBy(1, "pfadd", changes)
		c.RecordAsSent()
	}
	if err != nil {
		return errCorrupt
	}
	c.Reply.Flag(changes > 0)
	return nil
}

func pfcount(c *command.Call) error {
	if len(c.Args) > 2 {
		return countUnion(c)
	}
	e := c.Read(1)
	if !e.Exists() {
		c.Reply.Int(0)
		return nil
	}
	sketch, err := edit(c, 1, &e)
	if err != nil {
		return err
	}
	count, stored, err := sketch.Count()
	if err != nil {
		return errCorrupt
	}
	if stored {
		c.Changed(1, shard.Unannounced)
		c.RecordAsSent()
	}
	c.Reply.Int64(count)
	return nil
}

// unions are on the heap, which aligns them. On the stack, half of the vectors may straddle two cache lines.
var unions = sync.Pool{New: func() any { return new(hyperloglog.Registers) }}

func newUnion() *hyperloglog.Registers {
	union := unions.Get().(*hyperloglog.Registers)
	clear(union[:])
	return union
}

func countUnion(c *command.Call) error {
	union := newUnion()
	defer unions.Put(union)
	if _, err := mergeKeys(c, union); err != nil {
		return err
	}
	c.Reply.Int64(union.Count())
	return nil
}

// mergeKeys merges every key of the command into union, and reports whether any is dense.
func mergeKeys(c *command.Call, union *hyperloglog.Registers) (dense bool, err error) {
	for i := 1; i < len(c.Args); i++ {
		switch sketch, err := sketchOf(c.Read(i)); {
		case err != nil:
			return false, err
		case sketch == nil:
		case union.Merge(sketch) != nil:
			return false, errCorrupt
		default:
			dense = dense || sketch.Dense()
		}
	}
	return dense, nil
}

func pfmerge(c *command.Call) error {
	union := newUnion()
	defer unions.Put(union)
	dense, err := mergeKeys(c, union)
	if err != nil {
		return err
	}
	e := c.Find(1)
	sketch, err := edit(c, 1, &e)
	if err != nil {
		return err
	}
	_, err = sketch.Become(union, dense, storageOf(c, &e))
	c.Changed(1, "pfadd")
	if c.RecordAsSent(); err != nil {
		return errCorrupt
	}
	c.Reply.OK()
	return nil
}
