package hash

import (
	"sherd/internal/command"
	"sherd/proto"
	"sherd/structures/arena"
	"sherd/structures/dict"
	"sherd/structures/listpack"
)

var (
	anyOrder  = []string{"nondeterministic_output_order"}
	anyOutput = []string{"nondeterministic_output"}
)

const briefRead = command.ReadOnly | command.Brief

var listCommands = []command.Spec{
	{Name: "hgetall", Arity: 2, Flags: briefRead, Keys: readKey, Tips: anyOrder, Run: (names | values).list,
		Syntax: "key", Summary: "Lists a hash's fields with their values."},
	{Name: "hkeys", Arity: 2, Flags: briefRead, Keys: readKey, Tips: anyOrder, Run: names.list,
		Syntax: "key", Summary: "Lists the names of a hash's fields."},
	{Name: "hvals", Arity: 2, Flags: briefRead, Keys: readKey, Tips: anyOrder, Run: values.list,
		Syntax: "key", Summary: "Lists the values of a hash's fields."},
	{Name: "hscan", Arity: -3, Flags: command.ReadOnly, Keys: readKey, Tips: anyOutput, Run: hscan,
		Syntax: "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", Summary: "Lists a hash a part at a time."},
	{Name: "hrandfield", Arity: -2, Flags: command.ReadOnly, Keys: readKey, Tips: anyOutput, Run: hrandfield,
		Syntax: "key [count [WITHVALUES]]", Summary: "Picks fields at random. A negative count allows repeats."},
}

// parts says what a reply shows of each field.
type parts uint8

const (
	names parts = 1 << iota
	values
)

// reply takes no Field, which stalls the processor when it is moved just after it was made.
func (p parts) reply(w *proto.Writer, name, value []byte) {
	if p&names != 0 {
		w.Bulk(name)
	}
	if p&values != 0 {
		w.Bulk(value)
	}
}

func (p parts) list(c *command.Call) error {
	var v Value
	if err := v.open(c, nil, 1); err != nil {
		return err
	}
	count, s := v.Len(), siteOf(c)
	if v.mayHaveExpired(c) {
		for f := range v.All {
			if s.passed(f.Deadline) {
				count--
			}
		}
	}
	if p == names|values {
		c.Reply.Map(count)
	} else {
		c.Reply.Array(count)
	}
	if !v.isTable() {
		v.listPacked(c.Reply, p)
		return nil
	}
	for entry := range v.large().Table.All {
		if value, deadline := dict.Field(entry).Read(); !s.passed(deadline) {
			p.reply(c.Reply, dict.Key(entry), value)
		}
	}
	return nil
}

func (v *Value) listPacked(w *proto.Writer, p parts) {
	var buffer listpack.Buffer
	for pack, offset := v.payload, v.packStart(); offset < len(pack); {
		name := listpack.At(pack, offset)
		value := listpack.At(pack, offset+len(name))
		if offset += len(name) + len(value); v.kind == command.KindHashPackExpiring {
			offset = listpack.Skip(pack, offset)
		}
		if p&names != 0 {
			w.Bulk(name.Text(&buffer))
		}
		if p&values != 0 {
			w.Bulk(value.Text(&buffer))
		}
	}
}

func hscan(c *command.Call) error {
	scan, e, err := c.BeginMemberScan(command.Hash)
	if err != nil {
		return err
	}
	v, s := Of(e), siteOf(c)
	v.dropExpired(c, nil, 1)
	shown, itemsEach := names|values, 2
	if scan.NoValues {
		shown, itemsEach = names, 1
	}
	items, next := 0, uint32(0)
	offer := func(name, value []byte, deadline int64) {
		if !s.passed(deadline) && scan.Matches(name) {
			shown.reply(c.Reply, name, value)
			items += itemsEach
		}
	}
	switch {
	case v.isTable():
		next = v.large().Table.Scan(uint32(scan.Cursor), scan.Count, func(entry arena.Ref) {
			value, deadline := dict.Field(entry).Read()
			offer(dict.Key(entry), value, deadline)
		})
	case scan.Pattern == nil && !v.expiring():
		v.listPacked(c.Reply, shown)
		items = v.Len() * itemsEach
	default:
		for f := range v.All {
			offer(f.Name, f.Value, f.Deadline)
		}
	}
	c.EndScan(&scan, uint64(next), items)
	return nil
}

// For picks, a field's handle is its block in a table, and its offset in a listpack.

func (v *Value) handles(all []command.Handle) []command.Handle {
	if v.isTable() {
		for entry := range v.large().Table.All {
			all = append(all, command.Handle(entry))
		}
		return all
	}
	for offset := v.packStart(); offset < len(v.payload); offset = v.packedEnd(listpack.Skip(v.payload, offset)) {
		all = append(all, command.Handle(offset))
	}
	return all
}

func (v *Value) replyPicked(w *proto.Writer, h command.Handle, shown parts) {
	var f Field
	var buffers [2]listpack.Buffer
	if v.isTable() {
		f = fieldAt(arena.Ref(h))
	} else {
		f, _ = v.packedAt(int(h), &buffers)
	}
	shown.reply(w, f.Name, f.Value)
}

func hrandfield(c *command.Call) (err error) {
	var pick command.Pick
	if len(c.Args) > 2 {
		if pick, err = c.ParsePick("withvalues"); err != nil {
			return err
		}
	}
	var v Value
	if err := v.open(c, nil, 1); err != nil {
		return err
	}
	v.dropAllExpired(c)
	pool, shown := command.Pool{Len: v.Len(), All: v.handles}, names
	if v.isTable() {
		pool.Random = func() command.Handle { return command.Handle(v.large().Random(c.Owner.Random)) }
	}
	if pick.Paired {
		shown |= values
	}
	switch {
	case len(c.Args) > 2:
		return c.ReplyPicks(pick, pool, func(h command.Handle) { v.replyPicked(c.Reply, h, shown) })
	case pool.Len == 0:
		c.Reply.Null()
	default:
		v.replyPicked(c.Reply, c.PickDistinct(1, pool)[0], shown)
	}
	return nil
}
