package suite

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"sherd/bench/drill"
	"sherd/bench/load"
	"sherd/bench/process"
	"sherd/bench/workload"
)

// way is one of the interfaces that the sweep goes through.
type way struct {
	name  string
	entry load.Entry
	// program holds what is added to each server's: arguments, TLS and cluster mode.
	program process.Program
	replica bool
	// wrap, if set, turns a drill's steps into those that are sent, and the scripts that they need.
	wrap func([]workload.Step) (sent []workload.Step, scripts []string)
	// nests says that wrap puts the commands inside another.
	nests bool
}

const socketName = "sweep.sock"

func ways() []way {
	with := func(args ...string) process.Program { return process.Program{Args: args} }
	return []way{
		{name: "resp2"},
		{name: "resp3", entry: load.Entry{Login: "HELLO 3"}, wrap: inRESP3},
		{name: "unix", entry: load.Entry{UnixSocket: socketName}, program: with("--unixsocket", socketName)},
		{name: "tls", entry: overTLS, program: process.Program{TLS: true}},
		{name: "multi", wrap: inTransaction, nests: true},
		{name: "lua", wrap: inScripts, nests: true},
		// All the servers share one core, so a rewrite would be timed as a part of another server's run.
		{name: "log", program: with("--appendonly", "yes", "--auto-aof-rewrite-percentage", "0")},
		{name: "replica", program: with("--repl-diskless-sync-delay", "0"), replica: true},
		{name: "cluster", program: process.Program{Cluster: true}},
	}
}

// Interfaces names the ways in which the sweep reaches a server.
func Interfaces() []string { return rowNames(ways()) }

func (w way) String() string { return w.name }

func (s *session) chosenWays(all []way) []way {
	return slices.DeleteFunc(slices.Clone(all), func(w way) bool {
		return len(s.Interfaces) > 0 && !slices.Contains(s.Interfaces, w.name)
	})
}

func (w way) admits(d drill.Drill) bool {
	return !(w.nests && d.Unnestable) && !(w.program.Cluster && d.Unclustered)
}

// inRESP3 forgets the replies whose form may differ: an array can become a map, and a string a double.
func inRESP3(steps []workload.Step) ([]workload.Step, []string) {
	steps = slices.Clone(steps)
	for i, step := range steps {
		if strings.HasPrefix(step.Reply, "*") || step.Reply == replyBulk {
			steps[i].Reply = "..."
		}
	}
	return steps, nil
}

func inTransaction(steps []workload.Step) ([]workload.Step, []string) {
	sent := []workload.Step{{Request: "MULTI", Reply: replyOK}}
	for _, step := range steps {
		sent = append(sent, workload.Step{Request: step.Request, Reply: "+QUEUED\r\n"})
	}
	return append(sent, workload.Step{Request: "EXEC", Reply: fmt.Sprintf("*%d\r\n%s", len(steps), steps[0].Reply)}), nil
}

// inScripts gives each step a script that makes its one call, as an application would write it.
func inScripts(steps []workload.Step) (sent []workload.Step, scripts []string) {
	for _, step := range steps {
		var call, keys, values []string
		for word := range strings.FieldsSeq(step.Request) {
			switch {
			case word == "{key}" || word == "{twin}" || word == "{spare}":
				keys = append(keys, word)
				call = append(call, fmt.Sprintf("KEYS[%d]", len(keys)))
			case word[0] == '{':
				values = append(values, word)
				call = append(call, fmt.Sprintf("ARGV[%d]", len(values)))
			default:
				call = append(call, "'"+word+"'")
			}
		}
		script := "return redis.call(" + strings.Join(call, ", ") + ")"
		step.Request = strings.Join(slices.Concat([]string{"EVALSHA", digestOf(script), fmt.Sprint(len(keys))}, keys, values), " ")
		sent, scripts = append(sent, step), append(scripts, script)
	}
	return sent, scripts
}

// contender is a server that has been made ready for one way.
type contender struct {
	*process.Server
	replica  *process.Server
	commands map[string]bool // in upper case
}

// enlist starts program. Whatever it returns must be stopped.
func (s *session) enlist(ctx context.Context, program process.Program, w way, where placement) (c contender, err error) {
	program.Args = slices.Concat(w.program.Args, program.Args)
	program.TLS, program.Cluster = w.program.TLS, w.program.Cluster
	if c.Server, err = s.start(ctx, program, where); err != nil {
		return c, err
	}
	if w.replica {
		if c.replica, err = process.Start(ctx, program, s.spareCores(where)); err != nil {
			return c, err
		}
	}
	return c, c.Blame(c.prepare(ctx, w))
}

func (c *contender) prepare(ctx context.Context, w way) error {
	if err := awaitLoaded(ctx, c.Server); err != nil {
		return err
	}
	if w.program.Cluster {
		if err := tell(ctx, c.Server, "CLUSTER ADDSLOTSRANGE 0 16383", replyOK); err != nil {
			return err
		}
		if err := await(ctx, "cluster_state:ok", func() (bool, error) {
			reply, err := ask(ctx, c.Server, "CLUSTER", "INFO")
			return bytes.Contains(reply.Text, []byte("cluster_state:ok")), err
		}); err != nil {
			return err
		}
	}
	if c.replica != nil {
		// The end of a full sync shows in the count of keys loaded.
		if err := tell(ctx, c.Server, "SET first key", replyOK); err != nil {
			return err
		}
		if err := (pair{c.Server, c.replica}).attach(ctx, func() error { return nil }); err != nil {
			return err
		}
	}
	if _, err := ask(ctx, c.Server, "FUNCTION", "LOAD", drill.Library); err != nil {
		return err
	}
	names, err := ask(ctx, c.Server, "COMMAND", "LIST")
	c.commands = map[string]bool{}
	for _, name := range names.Items {
		c.commands[strings.ToUpper(string(name.Text))] = true
	}
	return err
}

func (c contender) knows(steps []workload.Step) bool {
	return !slices.ContainsFunc(steps, func(step workload.Step) bool { return !c.commands[strings.Fields(step.Request)[0]] })
}

// catchUp waits until the replica has applied all that has been written.
func (c contender) catchUp(ctx context.Context) error {
	// WAIT covers only its own connection's writes, and a message is one that leaves no key.
	_, err := load.Once(ctx, c.Address, 0, untilDone(workload.Script(
		workload.Step{Request: "PUBLISH " + benchChannel + " mark", Reply: replyZero},
		workload.Step{Request: "WAIT 1 30000", Reply: replyOne})))
	return err
}

func (c contender) stop() {
	for _, server := range []*process.Server{c.replica, c.Server} {
		if server != nil {
			server.Stop()
		}
	}
}
