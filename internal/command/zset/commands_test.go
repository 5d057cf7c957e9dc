package zset

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sherd/internal/command"
	"sherd/internal/command/commandtest"
)

func filled(members int) *commandtest.Fixture {
	f := commandtest.New(Family)
	for i := range members {
		f.Do("ZADD", "z", strconv.Itoa(i%7), strconv.Itoa(i))
	}
	return f
}

func TestPlainCommandsAllocateNothing(t *testing.T) {
	for _, members := range []int{100, 1000} {
		f := filled(members)
		for _, line := range []string{"ZADD z GT CH 1.5 new", "ZINCRBY z 0.25 5", "ZSCORE z 5", "ZREVRANK z 5 WITHSCORE",
			"ZRANGE z 0 50 REV WITHSCORES", "ZRANGEBYSCORE z (1 5 LIMIT 2 9", "ZLEXCOUNT z [1 +", "ZRANDMEMBER z -5 WITHSCORES",
			"ZREM z new", "ZPOPMIN z", "BZMPOP 0 1 z MAX", "ZREMRANGEBYRANK z 3 3"} {
			request := f.Prepare(strings.Fields(line)...)
			if allocations := testing.AllocsPerRun(10, func() { f.Send(request) }); allocations != 0 || f.Reply.Bytes()[0] == '-' {
				t.Errorf("%s on %d members: %v allocations, and the reply %q", line, members, allocations, f.Reply.Bytes())
			}
		}
	}
}

func TestPicksAreFair(t *testing.T) {
	const picksEach = 400
	for _, members := range []int{20, 200} {
		f, counts := filled(members), map[string]int{}
		for range members * picksEach / 4 {
			for _, member := range slices.Concat(f.Do("ZRANDMEMBER", "z"), f.Do("ZRANDMEMBER", "z", "2"), f.Do("ZRANDMEMBER", "z", "-1")) {
				counts[member]++
			}
		}
		for i := range members {
			if count := counts[strconv.Itoa(i)]; math.Abs(float64(count-picksEach)) > 7*math.Sqrt(picksEach) {
				t.Errorf("member %d of %d was picked %d times", i, members, count)
			}
		}
	}
}

func TestPopsAreRecordedWithTheKeyThatTheyChose(t *testing.T) {
	leader, follower := filled(10), filled(10)
	follower.Do("ZADD", "other", "1", "kept")
	catchUp := leader.Follow(follower)
	leader.Do("BZPOPMIN", "other", "z", "0")
	leader.Do("BZMPOP", "0", "2", "other", "z", "MAX", "COUNT", "3")
	leader.Do("ZMPOP", "2", "other", "z", "MIN")
	catchUp()
	if got, want := follower.Do("ZRANGE", "z", "0", "-1"), leader.Do("ZRANGE", "z", "0", "-1"); !slices.Equal(got, want) || len(got) != 5 {
		t.Errorf("the follower has %q, and the leader %q", got, want)
	}
}

func TestAPackNeverOutgrowsItsCount(t *testing.T) {
	f := commandtest.New(Family)
	f.Config.ZsetMaxListpackEntries = math.MaxInt
	var b Builder
	for i := range math.MaxUint16 {
		b.Add([]byte(strconv.Itoa(i)), float64(i))
	}
	e := f.Entry("z")
	if b.Put(&e, []byte("z"), 0, f.Config); e.Kind() != command.KindSortedSetPack {
		t.Fatal("the members were not packed")
	}
	f.Do("ZADD", "z", "inf", "last")
	if got := slices.Concat(f.Do("ZCARD", "z"), f.Do("ZRANK", "z", "last")); !slices.Equal(got, []string{"65536", "65535"}) {
		t.Errorf("the size and the last rank are %q", got)
	}
}

func FuzzBounds(f *testing.F) {
	f.Add("(1", "+inf")
	f.Add("[1", "+\x00")
	small, large := filled(0), filled(0)
	large.Config.ZsetMaxListpackEntries = 0
	for i := range 100 {
		small.Do("ZADD", "z", "1", strconv.Itoa(i))
		large.Do("ZADD", "z", "1", strconv.Itoa(i))
	}
	f.Fuzz(func(t *testing.T, low, high string) {
		for _, name := range []string{"ZRANGE", "ZRANGEBYSCORE", "ZREVRANGEBYLEX"} {
			if packed, tree := small.Do(name, "z", low, high), large.Do(name, "z", low, high); !slices.Equal(packed, tree) {
				t.Errorf("%s gives %q from a pack and %q from a tree", name, packed, tree)
			}
		}
	})
}

func TestTreesCombineAsPacksDo(t *testing.T) {
	for _, members := range []int{1, 63, 64, 65, 300} {
		packs, trees := commandtest.New(Family), commandtest.New(Family)
		packs.Config.ZsetMaxListpackEntries, trees.Config.ZsetMaxListpackEntries = 1000, 0
		for _, f := range []*commandtest.Fixture{packs, trees} {
			for i := range members {
				f.Do("ZADD", "a", strconv.Itoa(i%7), strconv.Itoa(i))
				f.Do("ZADD", "b", strconv.Itoa(i%5), strconv.Itoa(2*i), "1", "own"+strconv.Itoa(i))
				f.Do("ZADD", "c", strconv.Itoa(i), strconv.Itoa(3*(i/5)))
			}
		}
		for _, line := range []string{"ZINTER 1 a WEIGHTS 2 WITHSCORES", "ZINTER 2 a b WEIGHTS 3 100 WITHSCORES", "ZINTER 2 a a WITHSCORES",
			"ZINTER 3 a b c AGGREGATE MAX WITHSCORES", "ZINTERCARD 2 a b LIMIT 40", "ZINTERCARD 2 a none",
			"ZDIFF 1 a", "ZDIFF 2 a b WITHSCORES", "ZDIFF 2 a c", "ZDIFF 4 b c a b", "ZDIFF 3 a c b WITHSCORES"} {
			if got, want := trees.Do(strings.Fields(line)...), packs.Do(strings.Fields(line)...); !slices.Equal(got, want) {
				t.Errorf("%s on %d members: got %v, want %v", line, members, got, want)
			}
		}
	}
}
