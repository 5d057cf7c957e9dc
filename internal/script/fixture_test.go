package script

import (
	"log/slog"
	"strings"
	"testing"

	"sherd/internal/command"
	"sherd/internal/command/keyspace"
	"sherd/internal/command/list"
	"sherd/internal/command/sorting"
	"sherd/internal/command/str"
	"sherd/internal/command/zset"
	"sherd/internal/config"
	"sherd/proto"
	"sherd/shard"
)

// fixture runs commands on many shards, each with those that it asks for and no other.
type fixture struct {
	*Scripts
	table   command.Table
	guards  command.Guards
	call    command.Call
	journal strings.Builder
}

// user judges each command of a script with a function.
type user struct {
	command.User
	permit func(r command.Request) error
}

func (u user) Allows(r command.Request) bool { return u.permit(r) == nil }

func (u user) Authorize(_ *command.Call, r command.Request, _ command.Occasion) error {
	return u.permit(r)
}

func (user) AllowsEveryKey(command.Request, command.KeyFlag) bool { return true }

func (f *fixture) permit(permit func(r command.Request) error) {
	f.call.Session.User = user{permit: permit}
}

func newFixture(t testing.TB) *fixture {
	t.Helper()
	f := &fixture{}
	f.Scripts = New(Options{Commands: &f.table, Guards: &f.guards, Log: slog.New(slog.DiscardHandler)})
	for _, family := range []command.Family{f.Family(), str.Family, list.Family, zset.Family, keyspace.Family, sorting.Family} {
		f.table.Add(family)
	}
	engine, err := shard.New(shard.Options{Shards: 16, Databases: 2, Behaviors: f.table.Behaviors(), Clock: func() int64 { return 1000 }})
	if err != nil {
		t.Fatal(err)
	}
	f.call = command.Call{Reply: &proto.Writer{}, Owner: engine.NewOwner(), Session: &command.Session{}, Config: config.Default()}
	return f
}

func (f *fixture) Commit(_ int, effects []byte) uint64 {
	f.journal.Write(effects)
	return 0
}

func (f *fixture) prepare(args ...string) command.Request {
	r := command.Request{Hashes: make([]shard.Hash, len(args))}
	for _, arg := range args {
		r.Args = append(r.Args, []byte(arg))
	}
	r.Spec = f.table.Resolve(r.Args)
	for _, at := range r.Spec.KeyPositions(nil, r.Args) {
		r.Hashes[at] = f.call.Owner.Engine().Hash(r.Args[at])
	}
	return r
}

func (f *fixture) send(r command.Request) {
	c := &f.call
	c.Reply.Truncate(0)
	c.Request = r
	c.Owner.Claim(c.ShardsOf(&r))
	c.Run()
	c.Owner.EndTask()
	c.Owner.Release()
}

// do returns the reply in RESP, with spaces for its line breaks.
func (f *fixture) do(args ...string) string {
	f.send(f.prepare(args...))
	return strings.TrimSpace(strings.ReplaceAll(string(f.call.Reply.Bytes()), "\r\n", " "))
}

func (f *fixture) takesAllShards(args ...string) bool {
	return f.call.ShardsOf(new(f.prepare(args...))) == command.AllShards(&f.call)
}

func (f *fixture) expect(t *testing.T, prefix string, args ...string) {
	t.Helper()
	if got := f.do(args...); !strings.HasPrefix(got, prefix) {
		t.Errorf("%q gave %s, want %s...", args, got, prefix)
	}
}
