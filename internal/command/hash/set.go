package hash

import (
	"sherd/internal/command"
	"sherd/internal/number"
	"sherd/shard"
	"sherd/structures/decimal"
	"sherd/structures/listpack"
)

const fastGrow = fastWrite | command.DenyOOM

var (
	everyPair    = command.Members{First: 2, Step: 2}
	incrementKey = command.FirstKey(command.RW | command.Access | command.Update)
)

var setCommands = []command.Spec{
	{Name: "hset", Arity: -4, Flags: fastGrow, Keys: updateKey, Members: everyPair, Run: hset,
		Syntax: "key field value [field value ...]", Summary: "Stores fields without a deadline, and counts the new ones."},
	{Name: "hmset", Arity: -4, Flags: fastGrow, Keys: updateKey, Members: everyPair, Run: hmset,
		Syntax: "key field value [field value ...]", Summary: "Stores fields as HSET does, but answers OK."},
	{Name: "hsetnx", Arity: 4, Flags: fastGrow, Keys: command.FirstKey(command.RW | command.Insert), Members: oneField, Run: hsetnx,
		Syntax: "key field value", Summary: "Stores a field unless the hash has it."},
	{Name: "hincrby", Arity: 4, Flags: fastGrow, Keys: incrementKey, Members: oneField, Run: hincrby,
		Syntax: "key field increment", Summary: "Adds to the integer in a field, which starts at zero."},
	{Name: "hincrbyfloat", Arity: 4, Flags: fastGrow, Keys: incrementKey, Members: oneField, Run: hincrbyfloat,
		Syntax: "key field increment", Summary: "Adds to the decimal number in a field, which starts at zero."},
	{Name: "hdel", Arity: -3, Flags: fastWrite, Keys: command.FirstKey(command.RW | command.Delete), Members: everyField, Run: hdel,
		Syntax: "key field [field ...]", Summary: "Removes fields, and counts those that the hash had."},
}

func storePairs(c *command.Call) (added int, err error) {
	if len(c.Args)%2 != 0 {
		return 0, c.Spec.WrongArity()
	}
	var v Value
	pairs := c.Args[2:]
	if err := v.open(c, pairs, 2); err != nil {
		return 0, err
	}
	v.Expect(c.Args[1], len(pairs)/2, c.Config)
	for i := 0; i < len(pairs); i += 2 {
		if v.Set(Field{Name: pairs[i], Value: pairs[i+1]}, c.Config) {
			added++
		}
	}
	c.Owner.ConcernsOnly(pairs, 2)
	c.ChangedBy(1, "hset", len(pairs)/2)
	return added, nil
}

func hset(c *command.Call) error {
	added, err := storePairs(c)
	if err == nil {
		c.Reply.Int(added)
	}
	return err
}

func hmset(c *command.Call) error {
	_, err := storePairs(c)
	if err == nil {
		c.Reply.OK()
	}
	return err
}

// openField opens the hash, and finds the field at position 2.
func (v *Value) openField(c *command.Call) (place, error) {
	if err := v.open(c, c.Args[2:3], 1); err != nil {
		return place{}, err
	}
	return v.locate(c.Args[2]), nil
}

// update gives the field at position 2, whose place is p, a value. It keeps its deadline.
func (v *Value) update(c *command.Call, p place, value []byte, event shard.Event) {
	v.Expect(c.Args[1], 0, c.Config)
	v.write(p, &Field{c.Args[2], value, v.deadline(p)}, c.Config)
	c.Owner.Concerns(c.Args[2])
	c.Changed(1, event)
}

func hsetnx(c *command.Call) error {
	var v Value
	p, err := v.openField(c)
	if err != nil {
		return err
	}
	if !p.found() {
		v.update(c, p, c.Args[3], "hset")
	}
	c.Reply.Flag(!p.found())
	return nil
}

func hincrby(c *command.Call) error {
	increment, err := c.Int(3)
	if err != nil {
		return err
	}
	var v Value
	p, err := v.openField(c)
	if err != nil {
		return err
	}
	var buffer listpack.Buffer
	sum := increment
	if p.found() {
		text, _ := v.read(p, &buffer)
		old, ok := decimal.Parse(text)
		if !ok {
			return command.Error("ERR hash value is not an integer")
		}
		if sum += old; (sum < old) != (increment < 0) {
			return command.ErrOverflow
		}
	}
	v.update(c, p, decimal.Append(buffer[:0], sum), "hincrby")
	c.Reply.Int64(sum)
	return nil
}

func hincrbyfloat(c *command.Call) error {
	increment, ok := number.ParseLongDouble(c.Args[3])
	if !ok {
		return command.ErrNotFloat
	}
	if increment.IsInf() {
		return command.Error("ERR value is NaN or Infinity")
	}
	var v Value
	p, err := v.openField(c)
	if err != nil {
		return err
	}
	old := number.FromInt(0)
	if p.found() {
		text, _ := v.read(p, c.IntegerBuffer())
		if old, ok = number.ParseLongDouble(text); !ok {
			return command.Error("ERR hash value is not a float")
		}
	}
	sum := old.Add(increment)
	if sum.IsInf() || sum.IsNaN() {
		return command.Error("ERR increment would produce NaN or Infinity")
	}
	const usualBytes = 64
	text := sum.Append(c.Scratch(usualBytes))
	v.update(c, p, text, "hincrbyfloat")
	recordSum(c, text)
	c.Reply.Bulk(text)
	return nil
}

func hdel(c *command.Call) error {
	var v Value
	if err := v.open(c, c.Args[2:], 1); err != nil {
		return err
	}
	removed := 0
	for _, name := range c.Args[2:] {
		if v.Remove(name) {
			c.Owner.Concerns(name)
			removed++
		}
	}
	if removed > 0 {
		v.shrunk(siteOf(c), "hdel", removed)
	}
	c.Reply.Int(removed)
	return nil
}
