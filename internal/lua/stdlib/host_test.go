package stdlib_test

import (
	"testing"

	"sherd/internal/lua"
	"sherd/internal/lua/stdlib"
)

func newState() *lua.State {
	s := lua.NewState()
	stdlib.Open(s)
	stdlib.Seal(s)
	return s
}

func mustCompile(t testing.TB, source string) *lua.Prototype {
	t.Helper()
	prototype, _, err := lua.Compile("@user_script", source)
	if err != nil {
		t.Fatal(err)
	}
	return prototype
}

// lockScript returns a function that does all that a host does to release a lock once.
func lockScript(t testing.TB) func() {
	s := newState()
	key, token := []byte("lock:resource"), []byte("0123456789abcdef0123456789abcdef")
	host := s.NewTable(0, 1)
	s.Define(host, "call", s.NewFunction(func(s *lua.State) int {
		if s.Args()[0].Text() == "get" {
			return s.Return(s.NewString(token))
		}
		return s.Return(lua.Int(1))
	}))
	s.Define(s.Globals(), "host", host.Value())
	prototype := mustCompile(t, `if host.call("get", KEYS[1]) == ARGV[1] then return host.call("del", KEYS[1]) end return 0`)
	nameKeys, nameArguments := lua.Name("KEYS"), lua.Name("ARGV")
	return func() {
		s.BeginScratch()
		keys, arguments := s.NewArray(1), s.NewArray(1)
		keys.Array()[0], arguments.Array()[0] = lua.Borrow(key), lua.Borrow(token)
		s.Overwrite(s.Globals(), nameKeys, keys.Value())
		s.Overwrite(s.Globals(), nameArguments, arguments.Value())
		if result, err := s.Run(s.Load(prototype)); err != nil || result.Float() != 1 {
			t.Fatal(result, err)
		}
		s.Reset()
	}
}

func TestShortScriptAllocatesNothing(t *testing.T) {
	if count := testing.AllocsPerRun(100, lockScript(t)); count != 0 {
		t.Errorf("%v allocations for each run", count)
	}
}

func TestManySmallTablesAndALongStringAreReused(t *testing.T) {
	s, long := newState(), make([]byte, 100<<10)
	prototype := mustCompile(t, `local sum = 0
		for i = 1, 500 do local t = {id = i} sum = sum + t.id + (t.old or 0) t.old = 1 end
		return sum + #...`)
	run := func() {
		s.BeginScratch()
		if result, err := s.Run(s.Load(prototype), s.NewString(long)); err != nil || result.Float() != float64(500*501/2+len(long)) {
			t.Fatal(result, err)
		}
		s.Reset()
	}
	for range 4 {
		run()
	}
	if count := testing.AllocsPerRun(10, run); count != 0 {
		t.Errorf("%v allocations for each run", count)
	}
}

func BenchmarkLockScript(b *testing.B) {
	run := lockScript(b)
	for b.Loop() {
		run()
	}
}
