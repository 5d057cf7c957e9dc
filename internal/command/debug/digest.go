package debug

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"encoding/hex"
	"math"

	"sherd/internal/command"
	"sherd/internal/command/hash"
	"sherd/internal/command/list"
	"sherd/internal/command/set"
	streams "sherd/internal/command/stream"
	"sherd/internal/command/zset"
	"sherd/internal/rdb"
	"sherd/shard"
	"sherd/structures/stream"
)

// digest has the length of Redis's, and is also zero for no data. It does not depend on encodings,
// on shards, or on whether what has expired is removed yet.
type digest [20]byte

// then mixes in something whose place matters.
func (d *digest) then(text []byte, numbers ...uint64) {
	var room [128]byte
	head := append(room[:0], d[:]...)
	for _, n := range numbers {
		head = binary.LittleEndian.AppendUint64(head, n)
	}
	sum := sha256.Sum256(append(head, text...))
	copy(d[:], sum[:])
}

// also mixes in a member of a collection that has no order.
func (d *digest) also(name, value []byte, numbers ...uint64) {
	var member digest
	member.then(name, numbers...)
	member.then(value)
	subtle.XORBytes(d[:], d[:], member[:])
}

func (d *debugger) digest(c *command.Call) error {
	var all digest
	for db := range c.Owner.Engine().Databases() {
		for name := range c.Owner.Keys(db) {
			if value := d.digestOf(c, c.Owner.Find(db, c.Owner.Engine().Key(name))); value != (digest{}) {
				all.also(name, value[:], uint64(db))
			}
		}
	}
	c.Reply.Status(hex.EncodeToString(all[:]))
	return nil
}

func (d *debugger) digestValues(c *command.Call) error {
	c.Reply.Array(len(c.Args) - 2)
	for _, name := range c.Args[2:] {
		value := d.digestOf(c, c.Owner.Find(c.Session.DB, c.Owner.Engine().Key(name)))
		c.Reply.Status(hex.EncodeToString(value[:]))
	}
	return nil
}

func (d *debugger) digestOf(c *command.Call, e shard.Entry) (sum digest) {
	if !e.Exists() {
		return sum
	}
	kind := command.TypeOf(e.Kind())
	switch kind {
	case command.String:
		sum.then(c.Text(e))
	case command.List:
		v := list.Of(e, c.Config)
		for element := range v.All {
			sum.then(element)
		}
	case command.Set:
		v := set.Of(e)
		for member := range v.All {
			sum.also(member, nil)
		}
	case command.SortedSet:
		v := zset.Of(e)
		for member, score := range v.All {
			sum.then(member, math.Float64bits(score+0)) // the sum has no negative zero
		}
	case command.Hash:
		v := hash.Of(e)
		for f := range v.All {
			if f.Deadline == 0 || !c.Owner.Passed(f.Deadline) {
				sum.also(f.Name, f.Value, uint64(f.Deadline))
			}
		}
		if sum == (digest{}) {
			return sum // the key goes with its last field
		}
	case command.Stream:
		sum.stream(streams.Of(e))
	default:
		plain := *c.Config
		plain.RDBCompression = false
		sum.then(rdb.Dump(e, &plain, &d.Store.Extensions))
	}
	sum.then(nil, uint64(kind), uint64(e.Deadline()))
	return sum
}

// stream leaves out the times of deliveries, which a replay of the log does not repeat exactly.
func (d *digest) stream(s stream.Stream) {
	d.then(nil, s.LastID.High, s.LastID.Low, uint64(s.Added))
	for cursor := s.Ascend(stream.ID{}, stream.MaxID); cursor.Next(); {
		for range cursor.Fields {
			field, value := cursor.NextPair()
			d.then(field, cursor.ID.High, cursor.ID.Low)
			d.then(value)
		}
	}
	for g := range s.Groups {
		d.then(g.Name(), g.LastID().High, g.LastID().Low)
		for p := range g.PendingByID(stream.ID{}, stream.Consumer{}) {
			d.then(p.Owner.Name(), p.ID.High, p.ID.Low, uint64(p.Deliveries))
		}
	}
}
