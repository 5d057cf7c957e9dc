package command

import (
	"sherd/shard"
	"sherd/structures/decimal"
	"sherd/structures/listpack"
	"sherd/structures/record"
)

// Type is a value's type, as clients know it.
type Type uint8

// The types.
const (
	String Type = iota
	List
	Set
	SortedSet
	Hash
	Stream
	Bloom
)

// TypeNames has each type's name, as TYPE gives it.
var TypeNames = [...]string{String: "string", List: "list", Set: "set", SortedSet: "zset", Hash: "hash", Stream: "stream",
	Bloom: "MBbloom--"}

// The kinds of record. The top three of a kind's five bits are its type.
const (
	KindText    = record.Kind(String)<<2 + iota // the string, as it was set
	KindRawText                                 // the string, changed in place since
	KindInteger                                 // a string that is an integer, as decimal.Pack writes it
)

// The kinds of the other types. Each family defines their payloads.
const (
	KindListPack  = record.Kind(List) << 2
	KindListChain = KindListPack + 1

	KindIntSet   = record.Kind(Set) << 2
	KindSetPack  = KindIntSet + 1
	KindSetTable = KindIntSet + 2

	KindSortedSetPack     = record.Kind(SortedSet) << 2
	KindSortedSetSkiplist = KindSortedSetPack + 1

	KindHashPack          = record.Kind(Hash) << 2
	KindHashPackExpiring  = KindHashPack + 1
	KindHashTable         = KindHashPack + 2
	KindHashTableExpiring = KindHashPack + 3

	KindStream = record.Kind(Stream) << 2

	KindBloom = record.Kind(Bloom) << 2
)

// EncodingNames has Redis's name for each kind. For KindText it is "embstr" only while the record is small.
var EncodingNames = [record.Kinds]string{
	KindText: "embstr", KindRawText: "raw", KindInteger: "int",
	KindListPack: "listpack", KindListChain: "quicklist",
	KindIntSet: "intset", KindSetPack: "listpack", KindSetTable: "hashtable",
	KindSortedSetPack: "listpack", KindSortedSetSkiplist: "skiplist",
	KindHashPack: "listpack", KindHashPackExpiring: "listpackex",
	KindHashTable: "hashtable", KindHashTableExpiring: "hashtable",
	KindStream: "stream", KindBloom: "raw",
}

// TypeOf returns a kind's type.
func TypeOf(kind record.Kind) Type { return Type(kind >> 2) }

// Kinds returns a bit for each of the type's kinds.
func (t Type) Kinds() uint32 { return 0b1111 << (t << 2) }

// Text returns the bytes of a string value, or nil for a missing key. They must not be written to.
func (c *Call) Text(e shard.Entry) []byte {
	switch {
	case !e.Exists():
		return nil
	case e.Kind() == KindInteger:
		return decimal.Append(c.Scratch(decimal.MaxBytes), decimal.Unpack(e.Payload()))
	default:
		return e.Payload()
	}
}

// ReplyOnlyText is ReplyText for the whole reply of a command. It spares a very large value a copy.
func (c *Call) ReplyOnlyText(e shard.Entry) {
	const directBytes = 256 << 10
	if !e.Exists() || e.Kind() == KindInteger {
		c.ReplyText(e)
	} else if text := e.Payload(); len(text) < directBytes || c.nested || c.SendBulk == nil || !c.SendBulk(text) {
		c.Reply.Bulk(text)
	}
}

// ReplyText replies with a string value, or null for a missing key.
func (c *Call) ReplyText(e shard.Entry) {
	switch {
	case !e.Exists():
		c.Reply.Null()
	case e.Kind() == KindInteger:
		c.Reply.BulkInt(decimal.Unpack(e.Payload()))
	default:
		c.Reply.Bulk(e.Payload())
	}
}

// IntegerBuffer returns Scratch for an integer's text, where a buffer on the stack would escape to the heap.
func (c *Call) IntegerBuffer() *listpack.Buffer {
	return (*listpack.Buffer)(c.Scratch(decimal.MaxBytes)[:decimal.MaxBytes])
}
