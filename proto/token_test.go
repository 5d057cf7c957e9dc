package proto

import (
	"reflect"
	"strconv"
	"strings"
	"testing"
)

func writeEveryKind(w *Writer) {
	outer := w.Begin()
	w.OK()
	w.Queued()
	w.Error("ERR two\r\nlines")
	w.Int64(-1 << 63)
	w.BulkString("")
	w.BulkString(strings.Repeat("x", 300))
	w.Double([]byte("1.5"))
	w.VerbatimAs("mkd", "text")
	w.BigNumber("12\n3")
	w.Bool(false)
	w.NullArray()
	inner := w.Begin()
	for i := range 24 {
		w.BulkInt(int64(i))
	}
	w.EndMap(inner, 12)
	w.Set(1)
	w.Null()
	w.EndArray(outer, 13)
}

func replyOf(tokens *Tokens) Reply {
	kind, n := tokens.Next()
	reply := Reply{Kind: kind}
	switch kind {
	case '_':
		return Reply{Null: true}
	case ':':
		reply.Text = strconv.AppendInt(nil, n, 10)
	case '%':
		n *= 2
		fallthrough
	case '*', '~':
		for range n {
			reply.Items = append(reply.Items, replyOf(tokens))
		}
	default:
		reply.Text = tokens.Text(n)
	}
	return reply
}

func withOneNull(reply Reply) Reply {
	for i, item := range reply.Items {
		reply.Items[i] = withOneNull(item)
	}
	if reply.Null {
		return Reply{Null: true}
	}
	return reply
}

func TestTokensSayWhatTheTextSays(t *testing.T) {
	for _, resp3 := range []bool{false, true} {
		text, binary := Writer{RESP3: resp3}, Writer{RESP3: resp3, Tokens: true}
		writeEveryKind(&text)
		writeEveryKind(&binary)
		want, _, err := DecodeReply(text.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		tokens := Tokens(binary.Bytes())
		if got := replyOf(&tokens); len(tokens) != 0 || !reflect.DeepEqual(got, withOneNull(want)) {
			t.Errorf("RESP3 %v: got %v with %d bytes left, want %v", resp3, got, len(tokens), want)
		}
	}
}
