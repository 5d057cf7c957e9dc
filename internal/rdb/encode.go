package rdb

import (
	"math"
	"slices"
	"strconv"

	"sherd/internal/command"
	"sherd/internal/command/hash"
	"sherd/internal/command/list"
	"sherd/internal/command/set"
	"sherd/internal/command/zset"
	"sherd/internal/config"
	"sherd/shard"
	"sherd/structures/decimal"
	"sherd/structures/intset"
	lists "sherd/structures/list"
	"sherd/structures/listpack"
)

const (
	// sliceBytes is about how much is copied of a large value at a time.
	sliceBytes = 64 << 10
	// elementCost is the time to reach an element, in bytes copied.
	elementCost = 96
	// sliceIntegers is how many members of an integer set cost as much as one element.
	sliceIntegers = 32
	// maxCompressedBytes bounds a draft: a longer string is passed on in pieces, as it is.
	maxCompressedBytes = 8 << 20
)

// encoder writes values into a draft.
type encoder struct {
	*draft
	settings   *config.Config
	extensions *Extensions
	// version is the oldest that has all that was written.
	version version
	// asCommands has a file's keys written by a commandEncoder.
	asCommands bool

	// pause, if set, is called after each slice of work. If mayReplace, it may give the encoder a new draft.
	pause  func(mayReplace bool)
	work   int
	node   listpackWriter
	cursor zset.Cursor
	digits [2]listpack.Buffer
}

func (c *encoder) needs(v version) { c.version = max(c.version, v) }

// spend counts work that has just ended between two strings.
func (c *encoder) spend(bytes int) {
	if c.work += elementCost + bytes; c.work >= sliceBytes && c.pause != nil {
		c.work = 0
		c.pause(true)
	}
}

func (c *encoder) text(text []byte) {
	if len(text) <= sliceBytes || c.pause == nil {
		c.putText(text)
		c.spend(len(text))
		return
	}
	whole := len(text) <= maxCompressedBytes
	if whole {
		c.startText(len(text))
		c.bytes = slices.Grow(c.bytes, len(text))
	} else {
		c.putCount(len(text))
	}
	for piece := range slices.Chunk(text, sliceBytes) {
		c.pause(!whole)
		c.bytes = append(c.bytes, piece...)
	}
	c.spend(sliceBytes)
}

// key writes a key of a file.
func (c *encoder) key(e shard.Entry) {
	if c.asCommands {
		commandEncoder{c}.key(e)
		return
	}
	if deadline := e.Deadline(); deadline != 0 {
		c.putByte(opDeadlineMillis)
		c.putMillis(deadline)
	}
	if e.CountsFrequency() {
		c.bytes = append(c.bytes, opFrequency, byte(e.Frequency()))
	} else if e.CountsRecency() {
		c.putByte(opIdle)
		c.putCount(e.IdleSeconds())
	}
	form := c.typeOf(e)
	c.putByte(form)
	c.putText(e.Name())
	c.value(form, e)
}

func (c *encoder) typeOf(e shard.Entry) byte {
	switch command.TypeOf(e.Kind()) {
	case command.String:
		return typeString
	case command.List:
		return typeList
	case command.Set:
		return typeSet
	case command.SortedSet:
		return typeSortedSet
	case command.Hash:
		return c.hashType(e)
	case command.Stream:
		return c.streamType(e)
	default:
		return typeModule
	}
}

func (c *encoder) value(form byte, e shard.Entry) {
	switch form {
	case typeString:
		c.string(e)
	case typeList:
		v := list.Of(e, c.settings)
		c.putCount(v.Len())
		v.AllRuns(c.run)
	case typeSet:
		c.set(set.Of(e))
	case typeSortedSet:
		c.sortedSet(zset.Of(e))
	case typeHash, typeHashExpiring:
		c.hash(hash.Of(e), form == typeHashExpiring)
	case typeModule:
		c.module(e)
	default:
		c.stream(form, e)
	}
}

func (c *encoder) set(v set.Value) {
	switch c.putCount(v.Len()); {
	case v.Integers() != nil:
		c.integers(v.Integers())
	case v.Packed() != nil:
		c.pack(v.Packed(), false)
	default:
		v.All(c.element)
	}
}

func (c *encoder) element(text []byte) bool {
	if n, ok := decimal.Parse(text); ok {
		c.integer(n)
	} else {
		c.text(text)
	}
	return true
}

// run writes the elements of a list.
func (c *encoder) run(run lists.Run) bool {
	c.pack(run, true)
	return true
}

// pack writes listpack elements, each of which may be followed by a list's link.
func (c *encoder) pack(pack []byte, linked bool) {
	for len(pack) > 0 {
		before := len(pack)
		if pack = c.putShortTexts(pack, linked); len(pack) < before {
			c.spend(before - len(pack))
			continue
		}
		e := listpack.At(pack, 0)
		if n, ok := e.Int(); ok {
			c.integer(n)
		} else {
			c.text(e.Text(nil))
		}
		if linked {
			pack = pack[lists.Span(e):]
		} else {
			pack = pack[len(e):]
		}
	}
}

func (c *encoder) integers(members intset.Set) {
	var room [sliceIntegers]int64
	for rank, count := 0, members.Len(); rank < count; rank += sliceIntegers {
		for some := members.Copy(room[:min(sliceIntegers, count-rank)], rank); len(some) > 0; {
			if some = c.putIntegers(some); len(some) > 0 {
				c.integer(some[0])
				some = some[1:]
			}
		}
		c.spend(0)
	}
}

func (c *encoder) integer(n int64) {
	if !c.putInteger(n) {
		var digits [decimal.MaxBytes]byte
		c.putText(strconv.AppendInt(digits[:0], n, 10))
	}
	c.spend(0)
}

func (c *encoder) string(e shard.Entry) {
	if e.Kind() != command.KindInteger {
		c.text(e.Payload())
	} else {
		c.integer(decimal.Unpack(e.Payload()))
	}
}

// sortedSet starts from the top, for Redis then finds each member's place at once.
func (c *encoder) sortedSet(v zset.Value) {
	c.putCount(v.Len())
	cursor := &c.cursor
	for cursor.Start(&v, 0, v.Len(), true); cursor.Next(); {
		c.element(cursor.Member())
		c.putWord(math.Float64bits(cursor.Score()))
	}
}

func (c *encoder) hashType(e shard.Entry) byte {
	if v := hash.Of(e); v.Earliest() != 0 {
		for f := range v.All {
			if c.spend(0); f.Deadline != 0 {
				c.needs(versionFieldTTLs)
				return typeHashExpiring
			}
		}
	}
	return typeHash
}

func (c *encoder) hash(v hash.Value, expiring bool) {
	earliest := v.Earliest()
	if expiring {
		c.putMillis(earliest)
	}
	if c.putCount(v.Len()); v.Packed() != nil {
		c.pack(v.Packed(), false)
		return
	}
	v.Each(&c.digits, func(f hash.Field) bool {
		if f.Deadline != 0 {
			c.putLength(uint64(f.Deadline - earliest + 1))
		} else if expiring {
			c.putLength(0)
		}
		c.element(f.Name)
		return c.element(f.Value)
	})
}
