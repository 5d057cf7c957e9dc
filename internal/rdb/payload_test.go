package rdb

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	id1 = " 0000000000000001 0000000000000001 "
	id2 = " 0000000000000002 0000000000000001 "
	id3 = " 0000000000000003 0000000000000001 "
	// oneEntry is a stream's nodes, length and last ID, for the entry 1-1 f v.
	oneEntry = " 01 [" + id1 + "] [ 1d000000 0a00 0101 0001 0101 816602 0001 0201 0001 0001 817602 0401 ff ] 01 0101 "
	counters = " 0101 0000 01 "
	moment   = " 20d79bd5a2010000 "
	future   = " 00409452a3030000 "
	// threeEntries has a group G that has read them all, and released the third and the first.
	threeEntries = "1b 01 [" + id1 + "] [ 38000000 1600 0301 0001 0101 816602 0001 0201 0001 0001 817602 0401" +
		" 0201 0101 0001 817702 0401 0001 0201 0001 0101 816702 817702 0601 ff ] 03 0301 0101 0000 03 01 [ 'G ] 0301 03 03" +
		id1 + "0000000000000000 01" + id2 + moment + "01" + id3 + "0000000000000000 01 01 [ 'al ]" + moment + moment +
		"01" + id2 + "02" + id3 + id1 + "4064 4064 00 00 00"
)

// forms has a value of each type. Those from threeEntries on are as Redis 8.8 and Valkey 9.1 wrote them.
var forms = []struct {
	name, value string
	version     version
	want        string
}{
	{"string", "00 [ 'abc ]", 1, "abc"},
	{"small integer", "00 c0 ff", 1, "-1"},
	{"wide integer", "00 c2 00000080", 1, "-2147483648"},
	{"long length", "00 81 0000000000000001 'x", 8, "x"},
	{"compressed", "00 c3 06 0b 01 'ab e0 00 01", 1, "abababababa"},
	{"list", "01 03 [ 'a ] c1 0001 [ 'a ]", 1, "a 256 a"},
	{"set", "02 02 [ 'b ] c0 07", 1, "7 b"},
	{"text scores", "03 03 [ 'a ] [ '1.5 ] [ 'b ] fe [ 'c ] ff", 1, "c -inf a 1.5 b inf"},
	{"hash", "04 01 [ 'f ] [ 'v ]", 1, "f=v@-1"},
	{"sorted set", "05 01 [ 'a ] 000000000000f83f", 8, "a 1.5"},
	{"negative zero", "05 01 [ 'a ] 0000000000000080", 8, "a -0"},
	{"zipmap", "09 [ 02 01 'f 01 02 'v 0000 fe 01000000 'g 01 00 'w ff ]", 2, "f=v@-1 g=w@-1"},
	{"ziplist", "0a [ 39000000 00000000 0900 00 01 'a 03 f1 02 fd 02 fe80 03 c00080 04 f0000080 05 d000000080" +
		" 06 e00000000000000080 fe0a000000 8000000001 'z ff ]", 2,
		"a 0 12 -128 -32768 -8388608 -2147483648 -9223372036854775808 z"},
	{"intset", "0b [ 02000000 02000000 ffff 0500 ]", 2, "-1 5"},
	{"ziplist scores", "0c [ 13000000 00000000 0200 00 01 'a 03 03 '2.5 ff ]", 2, "a 2.5"},
	{"ziplist hash", "0d [ 11000000 00000000 0200 00 4001 'f 04 f3 ff ]", 4, "f=2@-1"},
	{"quicklist", "0e 02 [ 0d000000 00000000 0100 00 f2 ff ] [ 0d000000 00000000 ffff 00 f3 ff ]", 7, "1 2"},
	{"first stream", "0f" + oneEntry + "01 [ 'G ] 0101 01" + id1 + moment + "02 01 [ 'c ]" + moment + "01" + id1, 9,
		"entries-read 1 lag 0 pel-count 1"},
	{"first stream, unread", "0f" + oneEntry + "01 [ 'G ] 0000 00 00", 9, "entries-read 0 lag 1"},
	{"first stream, a group past its end", "0f" + oneEntry + "01 [ 'G ] 0200 00 00", 9, "entries-read (nil) lag (nil)"},
	{"first stream, emptied", "0f 00 00 0300 01 [ 'G ] 0200 00 00", 9, "entries-read 0 lag 0"},
	{"listpack hash", "10 [ 0d000000 0200 816602 dfff02 ff ]", 10, "f=-1@-1"},
	{"listpack scores", "11 [ 13000000 0400 816102 0301 816202 82 '.5 03 ff ]", 10, "b 0.5 a 3"},
	{"second quicklist", "12 02 01 [ 'plain ] 02 [ 14000000 0300 f1008003 f200008004 e001 'x 03 ff ]", 10, "plain -32768 -8388608 x"},
	{"second stream", "13" + oneEntry + "0101 0000 09 01 [ 'G ] 0101 09 00 01 [ 'c ]" + moment + "00", 10, "entries-added 9"},
	{"wrapped count of entries", "13" + oneEntry + "0101 0000 81 8000000000000000 00", 10, "entries-added 9223372036854775807"},
	{"wrapped count of reads", "13" + oneEntry + counters + "01 [ 'G ] 0101 81 8000000000000000 00 00", 10, "entries-read 9223372036854775807"},
	{"listpack set", "14 [ 0c000000 0200 816102 0701 ff ]", 11, "7 a"},
	{"early field TTLs", "16 02 81 000003a352944000 [ 'a ] [ 'x ] 00 [ 'b ] [ 'y ]", 12, "a=x@4000000000000 b=y@-1"},
	{"early packed field TTLs", "17 [ 17000000 0300 816102 817802 f4" + future + "09 ff ]", 12, "a=x@4000000000000"},
	{"producers", "1a" + oneEntry + counters + "00 41f4 07 01 [ 'pp ] 01 [ 'tv ] 0101 03 01", 13,
		"idmp-duration 500 idmp-maxsize 7 pids-tracked 1 iids-tracked 1 iids-added 3 iids-duplicates 1"},
	{"released entries", threeEntries, 14, "pel-count 3 nacked-count 2"},
	{"third stream", "15" + oneEntry + counters + "00", 80, "entries 1-1 f v"},
	{"field TTLs", "18" + future + "03 00 0163 0179 01 0162 0178 412d 0161 c001", 14,
		"a=1@4000000000300 b=x@4000000000000 c=y@-1"},
	{"packed field TTLs", "19" + future + "[ 30000000 0900 816202 82787803 f4" + future +
		"09 816102 0101 f42c419452a303000009 816302 82797903 0001 ff ]", 14, "a=1@4000000000300 b=xx@4000000000000 c=yy@-1"},
	{"Valkey's field TTLs", "16 02 0162 027878" + future + "0163 027979 ffffffffffffffff", 80, "b=xx@4000000000000 c=yy@-1"},
}

func TestEveryFormIsRead(t *testing.T) {
	f := newFixture(t)
	for _, form := range forms {
		value := spelled(form.value)
		if err := f.restore("k", payloadOf(value, form.version)); err != nil {
			t.Errorf("%s: %v", form.name, err)
			continue
		}
		got := f.show("k")
		if got != form.want && (!strings.HasPrefix(got, "length") || !strings.Contains(got, form.want)) {
			t.Errorf("%s: got %q, want %q", form.name, got, form.want)
		}
		if err := f.restore("k", f.dump("k")); err != nil || f.show("k") != got {
			t.Errorf("%s: its own dump gave %q, %v", form.name, f.show("k"), err)
		}
		for end := range value {
			if f.restore("k", payloadOf(value[:end], form.version)) == nil {
				t.Errorf("%s: its first %d bytes were accepted", form.name, end)
			}
		}
	}
}

func TestAStreamIsWrittenAsRedisWritesIt(t *testing.T) {
	f, want := newFixture(t), payloadOf(spelled(threeEntries), versionReleased)
	f.Config.RDBCompression = false
	if err := f.restore("k", want); err != nil || !bytes.Equal(f.dump("k"), want) {
		t.Errorf("got %x, %v\nwant %x", f.dump("k"), err, want)
	}
}

func TestBothFormsOfABackLinkAreReadAndTheShortOneWritten(t *testing.T) {
	for _, c := range []struct {
		size           int
		written, older string
	}{
		{1<<14 - 2, "7ffe", ""}, {1<<14 - 1, "7fff", "00ffff"}, {1 << 14, "018080", ""},
		{1<<21 - 2, "7ffffe", ""}, {1<<21 - 1, "7fffff", "00ffffff"}, {1 << 21, "01808080", ""},
	} {
		var want elements
		want.add(bytes.Repeat([]byte("x"), c.size-5))
		var w listpackWriter
		w.start()
		w.element(want.pack)
		unlinked := bytes.Clone(w.bytes[:listpackHeaderBytes+c.size])
		if link := w.bytes[len(unlinked):]; !bytes.Equal(link, spelled(c.written)) {
			t.Errorf("size %d: the link is %x, want %s", c.size, link, c.written)
		}
		want.addInteger(0)
		for _, link := range []string{c.written, cmp.Or(c.older, c.written)} {
			w = listpackWriter{bytes: slices.Concat(unlinked, spelled(link)), count: 1}
			w.integer(0)
			var got elements
			if err := got.readListpack(w.end()); err != nil || !bytes.Equal(got.pack, want.pack) {
				t.Errorf("size %d, link %s: not read back: %v", c.size, link, err)
			}
		}
	}
}

func TestAValueGetsTheOldestVersionThatHoldsIt(t *testing.T) {
	f := newFixture(t)
	for _, step := range []struct {
		line string
		want version
	}{
		{"HSET h f v", 9}, {"HEXPIRE h 100 FIELDS 1 f", 12}, {"HPERSIST h FIELDS 1 f", 9},
		{"XADD s 1-1 f v", 11}, {"XGROUP CREATE s g 0", 11}, {"XADD s IDMP p t * f v", 13},
		{"XNACK s g FAIL IDS 1 1-1 FORCE", 14}, {"XACK s g 1-1", 13},
	} {
		f.run(step.line)
		name := map[byte]string{'H': "h", 'X': "s"}[step.line[0]]
		if payload := f.dump(name); version(payload[len(payload)-footerBytes]) != step.want {
			t.Errorf("after %s: version %d, want %d", step.line, payload[len(payload)-footerBytes], step.want)
		}
	}
}

var forgeries = map[string]string{
	"empty list":           "01 00",
	"empty nodes":          "12 01 02 [ 07000000 0000 ff ]",
	"huge count":           "01 81 7fffffffffffffff [ 'a ]",
	"huge string":          "00 81 7fffffffffffffff 'a",
	"huge expansion":       "00 c3 02 80 20000000 00 'a",
	"match before start":   "00 c3 04 04 00 'a 20 05",
	"repeated member":      "02 02 [ '7 ] c0 07",
	"repeated field":       "10 [ 11000000 0400 816602 0101 816602 0201 ff ]",
	"field without value":  "10 [ 0a000000 0100 816602 ff ]",
	"member without score": "11 [ 0a000000 0100 816602 ff ]",
	"NaN":                  "05 01 [ 'a ] 000000000000f87f",
	"NaN as text":          "11 [ 0f000000 0200 816602 83 'nan 04 ff ]",
	"disordered intset":    "0b [ 02000000 02000000 0500 0400 ]",
	"wrong listpack count": "14 [ 0c000000 0300 816102 0701 ff ]",
	"late field":           "18 ffffffffffffff7f 01 02 [ 'a ] [ 'b ]",
	"text for a deadline":  "19" + future + "[ 10000000 0300 816102 817802 817802 ff ]",
	"array":                "1c 01 00 00 03 01 78",
	"foreign module":       "07 81 301a96a289bef804 00",
	"repeated node":        "15 02" + strings.Repeat(oneEntry[3:len(oneEntry)-8], 2) + "02 0101 0101 0000 02 00",
	"wrong length":         "15" + oneEntry[:len(oneEntry)-8] + "02 0101 0101 0000 02 00",
	"entry past last ID":   "15" + oneEntry[:len(oneEntry)-8] + "01 0100" + counters + "00",
	"repeated group":       "15" + oneEntry + counters + "02" + strings.Repeat(" [ 'G ] 0000 00 00 00", 2),
	"ownerless pending":    "15" + oneEntry + counters + "01 [ 'G ] 0101 01 01" + id1 + moment + "01 00",
	"unknown pending":      "15" + oneEntry + counters + "01 [ 'G ] 0101 01 00 01 [ 'c ]" + moment + moment + "01" + id1,
	"twice owned":          strings.Replace(threeEntries, "02"+id3+id1, "03"+id3+id1+id2, 1),
	"zero window":          "1a" + oneEntry + counters + "00 00 07 00 00 00",
	"repeated token":       "1a" + oneEntry + counters + "00 01 07 01 [ 'p ] 02 [ 't ] 0101 [ 't ] 0101 00 00",
}

func TestForgeriesAreRefusedCheaply(t *testing.T) {
	f := newFixture(t)
	for name, value := range forgeries {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := f.restore("k", payloadOf(spelled(value), versionNewest))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || errors.Is(err, ErrFooter) || allocated > 1<<20 {
			t.Errorf("%s: %v, after allocating %d bytes", name, err, allocated)
		}
	}
	good := payloadOf(spelled("00 [ 'a ]"), versionNewest)
	for _, payload := range [][]byte{good[2:], good[:9], payloadOf(spelled("00 [ 'a ]"), versionNewest+1)} {
		if err := f.restore("k", payload); !errors.Is(err, ErrFooter) {
			t.Errorf("%x: %v", payload, err)
		}
	}
}

func TestLibrariesMakeAPayload(t *testing.T) {
	f, source := newFixture(t), bytes.Repeat([]byte("return 1 "), 20)
	got, err := DecodeLibraries(DumpLibraries([][]byte{source, []byte("b")}, f.Config), f.Config)
	if err != nil || len(got) != 2 || !bytes.Equal(got[0], source) || string(got[1]) != "b" {
		t.Errorf("got %q, %v", got, err)
	}
}

// FuzzPayload checks that whatever is accepted is a sound value: its own dump is accepted, and all its memory is freed.
func FuzzPayload(f *testing.F) {
	for _, form := range forms {
		f.Add(spelled(form.value), form.version == versionValkey)
	}
	for _, value := range forgeries {
		f.Add(spelled(value), false)
	}
	server := newFixture(f)
	f.Fuzz(func(t *testing.T, value []byte, fromValkey bool) {
		v := versionNewest
		if fromValkey {
			v = versionValkey
		}
		if server.restore("k", payloadOf(value, v)) != nil {
			return
		}
		if err := server.restore("k", server.dump("k")); err != nil {
			t.Fatalf("its own dump is refused: %v", err)
		}
		for _, line := range []string{"XINFO STREAM k FULL", "XREADGROUP GROUP G c STREAMS k >", "XAUTOCLAIM k G c 0 0",
			"XADD k MAXLEN 1 IDMP pp tv * f v", "HGETALL k", "ZPOPMIN k", "SPOP k", "LPOP k"} {
			server.run(line)
		}
		if leaked := server.Leaked(); leaked != 0 {
			t.Fatalf("%d bytes leaked", leaked)
		}
	})
}

func TestShortTextsAreReadLikeAnyOther(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 3000 {
		var source draft
		count := random.IntN(8)
		source.putCount(count)
		for range count + random.IntN(2) {
			text := []string{"", "7", "-7", "07", "9", ":", "x"}[random.IntN(7)]
			if n := random.Int64N(1000); random.IntN(5) > 0 || !source.putInteger(n) {
				source.putText(bytes.Repeat([]byte(text), []int{1, 1, 2, 63, 64, 200}[random.IntN(6)]))
			}
		}
		data, skimming := source.bytes[:len(source.bytes)-random.IntN(2)], random.IntN(4) == 0
		fast, plain := decoder{input: input{rest: data, skimming: skimming}}, decoder{input: input{rest: data, skimming: skimming}}
		fast.plainElements(1)
		for range plain.counted {
			plain.element()
		}
		if fast.err != plain.err || !bytes.Equal(fast.rest, plain.rest) || !bytes.Equal(fast.elements.pack, plain.elements.pack) ||
			fast.elements.count != plain.elements.count {
			t.Fatalf("%x: got %x and %v, want %x and %v", data, fast.elements.pack, fast.err, plain.elements.pack, plain.err)
		}
	}
}

func TestPacksAreWrittenAndStoredLikeLargeValues(t *testing.T) {
	random, packed, large := rand.New(rand.NewPCG(11, 12)), newFixture(t), newFixture(t)
	large.Config.SetMaxIntsetEntries, large.Config.SetMaxListpackEntries, large.Config.HashMaxListpackEntries = 0, 0, 0
	packed.Config.SetMaxListpackValue, packed.Config.HashMaxListpackValue = 300, 300
	for round := range 400 {
		add, name := []string{"SADD", "SADD", "HSET", "RPUSH"}[round%4], fmt.Sprint("key", round)
		args := []string{add, name}
		for range 2 + 2*random.IntN(40) {
			if n := random.Int64() >> random.IntN(64); round%4 == 0 || random.IntN(4) == 0 {
				args = append(args, fmt.Sprint(n-n>>1<<random.IntN(3)))
			} else {
				args = append(args, strings.Repeat("x", random.IntN(1<<random.IntN(9))))
			}
		}
		packed.Do(args...)
		large.Do(args...)
		if err := cmp.Or(large.restore("copy", packed.dump(name)), packed.restore("copy", large.dump(name))); err != nil {
			t.Fatalf("%q: %v", args, err)
		}
		if want := large.show(name); large.show("copy") != want || packed.show("copy") != want {
			t.Fatalf("%q became %q and %q", args, large.show("copy"), packed.show("copy"))
		}
		if got, want := packed.find("copy").Kind(), packed.find(name).Kind(); got != want && add == "HSET" {
			t.Fatalf("%q came back as kind %d, want %d", args, got, want)
		}
	}
}
