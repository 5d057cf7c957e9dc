package command

import (
	"bytes"
	"math"
	"strconv"

	"sherd/internal/glob"
	"sherd/proto"
	"sherd/shard"
	"sherd/structures/decimal"
)

// Scan is one step of SCAN, HSCAN, SSCAN or ZSCAN: its arguments, and its reply in the making.
type Scan struct {
	Cursor uint64
	// Count is about how many elements to visit, at least one.
	Count int
	// Pattern is nil if every name is wanted.
	Pattern []byte
	// TypeName is SCAN's TYPE, or nil.
	TypeName []byte
	NoValues bool

	// The reply has a cursor of zero from cursorAt up to items.
	cursorAt int
	items    proto.Pending
}

// BeginKeyScan reads SCAN's arguments and starts the reply, which EndScan completes.
func (c *Call) BeginKeyScan() (Scan, error) {
	cursor, err := parseCursor(c.Args[1])
	if err != nil {
		return Scan{}, err
	}
	s := Scan{Cursor: cursor}
	s.begin(c.Reply)
	err = s.parseOptions(c, 2, String)
	return s, err
}

// BeginMemberScan reads the arguments of a scan of the collection at position 1,
// and starts the reply. The caller writes the items and calls EndScan, also for a missing key.
func (c *Call) BeginMemberScan(of Type) (Scan, shard.Entry, error) {
	cursor, err := parseCursor(c.Args[2])
	if err != nil {
		return Scan{}, shard.Entry{}, err
	}
	s := Scan{Cursor: cursor}
	s.begin(c.Reply)
	e, err := c.ReadAs(1, of)
	if err == nil && e.Exists() {
		err = s.parseOptions(c, 3, of)
	}
	return s, e, err
}

func (s *Scan) begin(w *proto.Writer) {
	w.Array(2)
	s.cursorAt = w.Len()
	w.BulkString("0")
	s.items = w.Begin()
}

// parseCursor follows Redis, which takes what C's strtoull does, unless it is a canonical negative integer.
func parseCursor(arg []byte) (uint64, error) {
	if n, ok := decimal.Parse(arg); ok && n >= 0 {
		return uint64(n), nil
	}
	text, _, _ := bytes.Cut(arg, []byte{0})
	digits := bytes.TrimLeft(text, " \t\n\v\f\r")
	negative := len(digits) > 0 && digits[0] == '-'
	if negative || len(digits) > 0 && digits[0] == '+' {
		digits = digits[1:]
	}
	cursor, err := strconv.ParseUint(string(digits), 10, 64)
	if err != nil || text[0] == '-' && digits[0] != '0' && cursor <= 1<<63 {
		return 0, Error("ERR invalid cursor")
	}
	if negative {
		cursor = -cursor
	}
	return cursor, nil
}

// parseOptions takes String, which has no members, to mean the keyspace.
func (s *Scan) parseOptions(c *Call, first int, of Type) error {
	s.Count = 10
	for i := first; i < len(c.Args); i++ {
		switch word, hasValue := c.Word(i), i+1 < len(c.Args); {
		case string(word) == "count" && hasValue:
			i++
			count, err := c.Int(i)
			if err != nil {
				return err
			}
			if count < 1 {
				return ErrSyntax
			}
			s.Count = int(min(count, math.MaxInt32))
		case string(word) == "match" && hasValue:
			i++
			if s.Pattern = present(c.Args[i]); string(s.Pattern) == "*" {
				s.Pattern = nil
			}
		case string(word) == "type" && hasValue && of == String:
			i++
			s.TypeName = present(c.Args[i])
		case string(word) == "novalues":
			if of != Hash {
				return Error("ERR NOVALUES option can only be used in HSCAN")
			}
			s.NoValues = true
		default:
			return ErrSyntax
		}
	}
	return nil
}

// present returns arg, never as nil.
func present(arg []byte) []byte {
	if arg == nil {
		return []byte{}
	}
	return arg
}

// Matches reports whether a key, field or member is wanted.
func (s *Scan) Matches(name []byte) bool { return s.Pattern == nil || glob.Match(s.Pattern, name) }

// EndScan completes the reply. items counts the strings written since it began, and next is zero at the end.
func (c *Call) EndScan(s *Scan, next uint64, items int) {
	if c.Reply.EndArray(s.items, items); next == 0 {
		return
	}
	// The cursor comes first on the wire but is known last, so it is written behind the items and moved.
	var buffer [40]byte
	end := c.Reply.Len()
	if c.Reply.Bulk(strconv.AppendUint(buffer[:0], next, 10)); c.Reply.Overflowed() {
		return
	}
	written := c.Reply.Bytes()
	cursor := append(buffer[:0], written[end:]...)
	itemsAt := s.cursorAt + len(cursor)
	c.Reply.Truncate(itemsAt + copy(written[itemsAt:], written[s.items:end]))
	copy(written[s.cursorAt:], cursor)
}
