package decimal

import (
	"math"
	"strconv"
	"testing"
)

func FuzzParseAcceptsExactlyCanonicalText(f *testing.F) {
	for _, seed := range []string{"", "-", "0", "-0", "01", "+1", " 1", "1_0", "127", "128", "-128", "-129",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
		"18446744073709551617", "99999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := strconv.ParseInt(text, 10, 64)
		canonical := err == nil && strconv.FormatInt(want, 10) == text
		got, ok := Parse([]byte(text))
		if ok != canonical || ok && got != want {
			t.Fatalf("Parse(%q) = %d, %v", text, got, ok)
		}
		packed := make([]byte, Width(got))
		if Pack(packed, got); Unpack(packed) != got {
			t.Fatalf("%d does not survive %d bytes", got, len(packed))
		}
	})
}

func TestTextBytes(t *testing.T) {
	for _, n := range []int64{0, 9, 10, -1, -9, -10, 99_999, 100_000, math.MaxInt64, math.MinInt64} {
		if got := TextBytes(n); got != len(strconv.FormatInt(n, 10)) {
			t.Errorf("%d has %d bytes", n, got)
		}
	}
}

func TestAppendAgreesWithTheLibrary(t *testing.T) {
	numbers := []int64{-1, 1e8 - 1, 1e8, math.MinInt64, math.MaxInt64}
	for half := range int64(1e4) {
		numbers = append(numbers, half, half*1e4, half*1e4+9999-half)
	}
	for i, n := range numbers {
		for _, room := range []int{i % 10, MaxBytes} {
			if got := Append(append(make([]byte, 0, 1+room), ':'), n); string(got) != ":"+strconv.FormatInt(n, 10) {
				t.Fatalf("%d became %q", n, got)
			}
		}
	}
}
