package lua

import (
	"math"
	"strconv"

	"sherd/internal/lua/syntax"
	"sherd/structures/decimal"
	"sherd/structures/tagged"
)

// Type is a Lua type.
type Type uint8

// The types. The only userdata is Null.
const (
	TypeNil    = Type(tagged.KindNil)
	TypeBool   = Type(tagged.KindBool)
	TypeString = Type(tagged.KindString)
	TypeNumber = Type(tagged.KindNumber)

	TypeTable    = Type(kindTable)
	TypeFunction = Type(kindFunction)
	TypeThread   = Type(kindThread)
	TypeUserdata = Type(kindUserdata)
)

const (
	kindTable = tagged.FirstPointerKind + iota
	kindFunction
	kindThread
	kindUserdata
	kindCell
)

var typeNames = [...]string{
	TypeNil: "nil", TypeBool: "boolean", TypeString: "string", TypeNumber: "number",
	TypeTable: "table", TypeFunction: "function", TypeThread: "thread", TypeUserdata: "userdata",
}

// String returns the name that Lua's type function gives.
func (t Type) String() string { return typeNames[t] }

// Value is any Lua value. The zero Value is nil. Compare values with RawEqual, not ==.
type Value struct{ word tagged.Word }

// The constants.
var (
	Nil   Value
	True  = Bool(true)
	False = Bool(false)
	// Null is the light userdata that stands for a null pointer.
	Null = Value{tagged.Pointer(kindUserdata, new(byte))}
)

// header is what tables, functions and threads have in common.
type header struct {
	// id takes the place of an address, in tostring and in hashing.
	id uint32
	// mark is the number of the last measurement that reached the object.
	mark uint32
}

// cell holds a variable that closures share and assign to.
type cell struct {
	value Value
	mark  uint32
}

// Number makes a number.
func Number(f float64) Value { return Value{tagged.Number(f)} }

// Int makes a number.
func Int(n int) Value { return Value{tagged.Number(float64(n))} }

// Bool makes a boolean.
func Bool(b bool) Value { return Value{tagged.Bool(b)} }

// String makes a string, without copying or counting it. See also State.NewString.
func String(text string) Value { return Value{tagged.String(text)} }

// Borrow makes a string of bytes that will not change for as long as the value can be reached.
func Borrow(text []byte) Value { return Value{tagged.Borrow(text)} }

// Type returns the type.
func (v Value) Type() Type { return Type(v.word.Kind()) }

// IsNil reports whether v is nil.
func (v Value) IsNil() bool { return v.word.IsNil() }

// IsNumber reports whether v is a number.
func (v Value) IsNumber() bool { return v.word.IsNumber() }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return v.word.IsString() }

// Truthy reports whether v is neither nil nor false.
func (v Value) Truthy() bool { return v.word.Truthy() }

// Float returns the value of a number. It means nothing for other types.
func (v Value) Float() float64 { return v.word.Float() }

// Text returns the value of a string, or "" for other types.
func (v Value) Text() string {
	if !v.word.IsString() {
		return ""
	}
	return v.word.Text()
}

// Bytes is Text as a slice, which must not be changed.
func (v Value) Bytes() []byte {
	if !v.word.IsString() {
		return nil
	}
	return v.word.Bytes()
}

// Table returns the table that v is, or nil.
func (v Value) Table() *Table {
	if !v.word.IsPointer(kindTable) {
		return nil
	}
	return tagged.As[Table](v.word)
}

// Function returns the function that v is, or nil.
func (v Value) Function() *Function {
	if !v.word.IsPointer(kindFunction) {
		return nil
	}
	return tagged.As[Function](v.word)
}

// Thread returns the coroutine that v is, or nil.
func (v Value) Thread() *Thread {
	if !v.word.IsPointer(kindThread) {
		return nil
	}
	return tagged.As[Thread](v.word)
}

func (v Value) cell() *cell { return tagged.As[cell](v.word) }

func (v Value) id() uint32 {
	switch v.Type() {
	case TypeTable:
		return v.Table().id
	case TypeFunction:
		return v.Function().id
	case TypeThread:
		return v.Thread().id
	}
	return 0
}

// ToNumber returns a number, or the one that a string spells.
func (v Value) ToNumber() (float64, bool) {
	if v.IsNumber() {
		return v.Float(), true
	}
	return syntax.ParseNumber(v.Text())
}

// String returns what tostring would, without a __tostring metamethod.
func (v Value) String() string {
	switch v.Type() {
	case TypeNil:
		return "nil"
	case TypeBool:
		return strconv.FormatBool(v.Truthy())
	case TypeString:
		return v.Text()
	case TypeNumber:
		return string(AppendNumber(nil, v.Float()))
	case TypeUserdata:
		return "userdata: (nil)"
	}
	return v.Type().String() + ": 0x" + strconv.FormatUint(0x7f<<40|uint64(v.id())<<6, 16)
}

// RawEqual compares without metamethods.
func RawEqual(a, b Value) bool {
	switch {
	case a.IsNumber():
		return b.IsNumber() && a.Float() == b.Float()
	case a.IsString():
		return b.IsString() && a.word.Text() == b.word.Text()
	}
	return a.word.Identical(b.word)
}

// MaxNumberBytes is the most that AppendNumber appends.
const MaxNumberBytes = 24

// AppendNumber appends f as Lua prints it, which is C's %.14g.
func AppendNumber(dst []byte, f float64) []byte {
	if n := int64(f); float64(n) == f && -1e14 < n && n < 1e14 && (n != 0 || !math.Signbit(f)) {
		return decimal.Append(dst, n)
	}
	if f-f == 0 {
		return strconv.AppendFloat(dst, f, 'g', 14, 64)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	return append(dst, "inf"...)
}

// Truncate converts as a C cast does on x86-64, where all that is out of range gives the least int64.
func Truncate(f float64) int64 {
	if f >= -0x1p63 && f < 0x1p63 {
		return int64(f)
	}
	return math.MinInt64
}

// TruncateUnsigned converts as a C cast to an unsigned long does on x86-64.
func TruncateUnsigned(f float64) uint64 {
	if f >= 0x1p63 {
		return uint64(Truncate(f-0x1p63)) ^ 1<<63
	}
	return uint64(Truncate(f))
}
