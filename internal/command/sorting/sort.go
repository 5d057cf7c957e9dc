package sorting

import (
	"sherd/internal/command"
	"sherd/internal/command/list"
)

const (
	syntax = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC | DESC] [ALPHA]"
	read   = command.RO | command.Access
)

// Family declares the commands.
var Family = command.Family{Group: "generic",
	Categories: command.CategorySet | command.CategorySortedSet | command.CategoryList | command.CategoryDangerous,
	Commands: []command.Spec{
		{Name: "sort", Arity: -2, Flags: command.Write | command.DenyOOM, Run: sort, FindKeys: findKeys, Shards: shardsOfPatterns,
			Keys:    []command.KeySpec{command.KeyAt(1, read), {Flags: read}, {Flags: command.OW | command.Update}},
			Syntax:  syntax + " [STORE destination]",
			Summary: "Sorts a list, set or sorted set, and returns the result or stores it as a list."},
		{Name: "sort_ro", Arity: -2, Flags: command.ReadOnly, Run: sort, Shards: shardsOfPatterns,
			Keys:   []command.KeySpec{command.KeyAt(1, read), {Flags: read}},
			Syntax: syntax, Summary: "Returns the elements of a list, set or sorted set, sorted."},
	}}

// maxStoredBytes bounds what GET may add to a stored result, as a reply is bounded.
const maxStoredBytes = 1 << 30

const errTooLarge command.Error = "ERR the result of SORT with GET would be larger than 1 GiB"

var onlyElement = []pattern{{isElement: true}}

func sort(c *command.Call) error {
	o, err := parseOptions(c)
	if err != nil {
		return err
	}
	room := rooms.Get().(*room)
	defer room.release()
	room.call = c
	if err := gather(c, &room.elements, c.Read(1), &o); err != nil {
		return err
	}
	items, err := room.arrange(&o)
	if err != nil {
		return err
	}
	r := result{room: room, items: items, gets: o.gets}
	if len(r.gets) == 0 {
		r.gets = onlyElement
	}
	if o.store != 0 {
		return store(c, &r, o.store)
	}
	c.Reply.Array(r.len())
	for text, found := range r.all {
		if c.Reply.Overflowed() {
			break
		}
		if found {
			c.Reply.Bulk(text)
		} else {
			c.Reply.Null()
		}
	}
	return nil
}

// result is what each pattern names for each item.
type result struct {
	*room
	items []item
	gets  []pattern
}

func (r *result) len() int { return len(r.items) * len(r.gets) }

func (r *result) all(yield func(text []byte, found bool) bool) {
	for _, item := range r.items {
		for i := range r.gets {
			if !yield(r.find(&r.gets[i], r.elements.at(item.Index))) {
				return
			}
		}
	}
}

func store(c *command.Call, r *result, destination int) error {
	// An element costs at least this much in texts.
	const elementBytes = 8
	limit := len(r.elements.bytes) + elementBytes*len(r.items) + maxStoredBytes
	if r.len() > limit/elementBytes {
		return errTooLarge
	}
	stored := &r.stored
	for text := range r.all {
		if len(stored.bytes)+len(text)+elementBytes*r.len() > limit {
			return errTooLarge
		}
		if size := len(stored.bytes) + len(text); size > cap(stored.bytes) {
			if err := c.CheckRoomFor(size); err != nil {
				return err
			}
			stored.bytes = append(make([]byte, 0, grownBytes(size, limit)), stored.bytes...)
		}
		stored.add(text)
	}
	if e := c.Find(destination); r.len() == 0 {
		c.Delete(destination, &e)
	} else {
		v := list.Create(e, c.Args[destination], 0, c.Config)
		v.Fill(stored.asListpack(&r.weights), r.len())
		c.ChangedBy(destination, "sortstore", r.len())
	}
	record(c, c.Args[destination], stored, r.len())
	c.Reply.Int(r.len())
	return nil
}

// grownBytes takes one last step for a huge result. Room that is never touched costs no memory, whereas
// each buffer that is left behind stays until the next collection.
func grownBytes(size, limit int) int {
	if size > maxStoredBytes/16 {
		return limit
	}
	return 2 * size
}

// record records the result. A replay could order ties in another way, and find other hash fields expired.
func record(c *command.Call, destination []byte, stored *texts, count int) {
	if c.RecordAs("DEL", destination); count > 0 && c.Rewrites() {
		w := c.Effect("RPUSH", 1+count)
		w.Bulk(destination)
		for i := range count {
			w.Bulk(stored.at(i))
		}
	}
}
