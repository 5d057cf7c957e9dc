package connection

import (
	"context"
	"math"

	"sherd/internal/acl"
	"sherd/internal/client"
	"sherd/internal/command"
	"sherd/proto"
)

func (r clients) controlCommands() []command.Spec {
	return []command.Spec{
		{Name: "kill", Arity: -3, Flags: otherClients, Run: r.kill,
			Syntax: "<ip:port | <<ID client-id | TYPE <NORMAL | MASTER | REPLICA | PUBSUB> | USER username | " +
				"ADDR ip:port | LADDR ip:port | SKIPME <YES | NO> | MAXAGE seconds> ...>>",
			Summary: "Closes the connections that match every filter."},
		{Name: "unblock", Arity: -3, Flags: otherClients, Shards: command.AllShards, Run: r.unblock,
			Syntax: "client-id [TIMEOUT | ERROR]", Summary: "Ends another connection's blocking command."},
	}
}

// killFilter selects clients. The zero filter selects them all.
type killFilter struct {
	id, minAgeSeconds int64
	remote, local     *string
	kind              string
	user              command.User
	skipCaller        bool
}

func parseKillFilter(c *command.Call, users *acl.Users) (killFilter, error) {
	if len(c.Args) == 3 {
		return killFilter{remote: new(string(c.Args[2]))}, nil
	}
	filter := killFilter{skipCaller: true}
	for i := 2; i < len(c.Args); i += 2 {
		if i+1 == len(c.Args) {
			return filter, command.ErrSyntax
		}
		if err := filter.set(c, i, users); err != nil {
			return filter, err
		}
	}
	return filter, nil
}

// set applies the option at position i.
func (f *killFilter) set(c *command.Call, i int, users *acl.Users) (err error) {
	switch value := c.Args[i+1]; string(c.Word(i)) {
	case "id":
		f.id, err = c.IntBetween(i+1, 1, math.MaxInt64, command.Error("ERR client-id should be greater than 0"))
	case "maxage":
		if f.minAgeSeconds, err = c.Int(i + 1); err != nil {
			return command.Error("ERR maxage is not an integer or out of range")
		}
		if f.minAgeSeconds <= 0 {
			return command.Error("ERR maxage should be greater than 0")
		}
	case "type":
		f.kind, err = parseType(c, i+1)
	case "addr":
		f.remote = new(string(value))
	case "laddr":
		f.local = new(string(value))
	case "user":
		account := users.Find(string(value))
		if account == nil {
			return command.Errorf("ERR No such user '%s'", command.Quoted(value))
		}
		f.user = account
	case "skipme":
		if f.skipCaller = command.Is(value, "yes"); !f.skipCaller && !command.Is(value, "no") {
			return command.ErrSyntax
		}
	default:
		return command.ErrSyntax
	}
	return err
}

func (f *killFilter) matches(c *command.Call, s client.Status) bool {
	remote, local := client.Addresses(s.Local, s.Remote)
	return (f.kind == "" || f.kind == typeOf(s)) && (!f.skipCaller || s.ID != c.Session.ID) && (f.id == 0 || f.id == s.ID) &&
		(f.remote == nil || *f.remote == remote) && (f.local == nil || *f.local == local) &&
		(f.user == nil || f.user == s.User) && (f.minAgeSeconds == 0 || c.Now()/1000-s.ConnectedAt >= f.minAgeSeconds)
}

func (r clients) kill(c *command.Call) error {
	filter, err := parseKillFilter(c, r.registry.Users)
	if err != nil {
		return err
	}
	killed, counts := 0, len(c.Args) > 3
	var victims []*client.Client
	for _, other := range r.registry.Peers(c) {
		status := other.Status()
		if !filter.matches(c, status) {
			continue
		}
		other.KillFor(c)
		killed++
		if victim, ok := other.(*client.Client); ok && status.ID != c.Session.ID {
			victims = append(victims, victim)
		}
	}
	answer := func(reply *proto.Writer) error {
		switch {
		case counts:
			reply.Int(killed)
		case killed == 0:
			return command.Error("ERR No such client")
		default:
			reply.OK()
		}
		return nil
	}
	if len(victims) == 0 || !c.MayBlock() {
		return answer(c.Reply)
	}
	return c.Later(func(ctx context.Context, reply *proto.Writer) error {
		client.AwaitEnd(ctx, victims)
		return answer(reply)
	})
}

func (r clients) unblock(c *command.Call) error {
	var reason error
	switch {
	case len(c.Args) > 4:
		return c.SubcommandSyntax()
	case len(c.Args) == 3 || command.Is(c.Args[3], "timeout"):
	case command.Is(c.Args[3], "error"):
		reason = command.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	default:
		return command.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := c.Int(2)
	if err != nil {
		return err
	}
	other := r.registry.Find(id)
	c.Reply.Flag(other != nil && other.Unblock(c.Owner, reason))
	return nil
}
