package number

import (
	"bytes"
	"math"
	"strconv"

	"sherd/structures/decimal"
)

// ParseDouble reads a score or another double argument: a decimal or
// hexadecimal number, or an infinity. It refuses NaN, white space, and most
// numbers that are too large for a double or so small that they round to zero.
func ParseDouble(text []byte) (float64, bool) {
	var l literal
	if !l.scan(text) {
		return 0, false
	}
	f := l.double(text)
	if l.count > 0 && (f == 0 || math.IsInf(f, 0)) {
		// Redis lets a short decimal that is just out of range, such as 2e308
		// or 1e-330, round to infinity or zero.
		if l.hex || l.count > smallDigits || l.exponent < -342 || l.exponent > 308 {
			return 0, false
		}
	}
	return f, true
}

// ParseBound reads one end of a score range, without its "(" prefix. It is
// laxer than ParseDouble: the text ends at a NUL, empty text is zero, white
// space may lead, and a number out of range rounds to infinity or zero.
func ParseBound(text []byte) (float64, bool) {
	if end := bytes.IndexByte(text, 0); end >= 0 {
		text = text[:end]
	}
	if len(text) == 0 {
		return 0, true
	}
	if text[0] <= ' ' {
		text = bytes.TrimLeft(text, " \t\n\v\f\r")
	}
	var l literal
	if !l.scan(text) {
		return 0, false
	}
	return l.double(text), true
}

// double rounds the literal, which was scanned from text, to the nearest double.
func (l *literal) double(text []byte) float64 {
	const stackStringBytes = 32 // a string this short is made without allocating
	small := !l.hex && l.count <= smallDigits
	var f float64
	switch {
	case l.infinite:
		f = math.Inf(1)
	case l.count == 0, small && l.exponent == 0:
		f = float64(l.small)
	case small && l.small < 1<<53 && -len(powersOfTen) < l.exponent && l.exponent < 0:
		// Both operands are exact, so the quotient is rounded only once.
		f = float64(l.small) / float64(powersOfTen[-l.exponent])
	case !l.hex && len(text) <= stackStringBytes:
		// The syntax is checked, and a range error comes with the infinity.
		f, _ = strconv.ParseFloat(string(text), 64)
		return f
	default:
		f, _ = strconv.ParseFloat(l.abridged(), 64)
	}
	if l.negative {
		return -f
	}
	return f
}

// abridged spells the magnitude so that it rounds to the same double, within
// what strconv reads exactly: 800 digits, and an exponent even if hexadecimal.
func (l *literal) abridged() string {
	const decisiveDigits = 770 // no point halfway between two doubles has more
	var text []byte
	if l.hex {
		text = append(text, "0x"...)
	}
	kept := 0
	for _, c := range l.digits {
		if c == '.' {
			continue
		}
		if kept < decisiveDigits {
			text, kept = append(text, c), kept+1
		} else if c != '0' {
			text[len(text)-1] = c // stands for everything that is dropped
			break
		}
	}
	exponent := l.exponent + (l.count-kept)*l.exponentPerDigit()
	return string(strconv.AppendInt(append(text, l.exponentMark()), int64(exponent), 10))
}

// AppendDouble appends f as Redis prints a score or a coordinate.
func AppendDouble(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	if f <= 1<<62 && f == float64(int64(f)) {
		return decimal.Append(dst, int64(f))
	}
	if math.IsInf(f, 0) {
		return append(dst, "inf"...)
	}
	significand, exponent := grisu2(f)
	var buffer [20]byte
	return appendScaled(dst, strconv.AppendUint(buffer[:0], significand, 10), exponent)
}

// appendScaled appends digits × 10^exponent in the notation that Redis picks.
func appendScaled(dst, digits []byte, exponent int) []byte {
	const zeros = "0000000"
	whole := len(digits) + exponent // digits before the point
	switch {
	case 0 <= exponent && exponent <= len(zeros):
		return append(append(dst, digits...), zeros[:exponent]...)
	case exponent < 0 && (exponent >= -6 || -2 <= whole && whole <= 4):
		if whole <= 0 {
			return append(append(append(dst, "0."...), zeros[:-whole]...), digits...)
		}
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, digits[0])
	if len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	if dst = append(dst, 'e'); whole > 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(whole-1), 10)
}
