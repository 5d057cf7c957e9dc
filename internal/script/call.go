package script

import (
	"math"
	"slices"

	"sherd/internal/command"
	"sherd/internal/lua"
	"sherd/internal/number"
	"sherd/proto"
	"sherd/structures/decimal"
)

// The Work of a command. A slow one is always preceded by a look at the clock.
const quickCommandWork, slowCommandWork = 128, 1 << 20

const (
	errUnknownCommand command.Error = "ERR Unknown Redis command called from script"
	errWrongArity     command.Error = "ERR Wrong number of args calling Redis command from script"
)

// callCommand is redis.call, or with protected, redis.pcall.
func (in *interpreter) callCommand(protected bool) lua.Host {
	return func(s *lua.State) int {
		var result lua.Value
		failed := true
		if err := in.runCommand(); err != nil {
			result = in.failure(s.CopyString(err.Error()))
		} else {
			tokens := proto.Tokens(in.reply.Bytes())
			failed = tokens[0] == '-'
			result = in.readValue(&tokens)
		}
		if failed && !protected {
			s.Raise(result)
		}
		return s.Return(result)
	}
}

// runCommand runs the command in the Lua arguments, and leaves its reply in in.reply.
func (in *interpreter) runCommand() error {
	request, err := in.request(errUnknownCommand, errWrongArity)
	if err == nil {
		err = in.admitCommand(request)
	}
	if err != nil {
		in.scripts.options.Commands.Refused(request.Spec, err.Error())
		return err
	}
	work := quickCommandWork
	if request.Spec.Is(command.Slow) {
		work = slowCommandWork
	}
	in.state.Work(work)
	if request.Spec.Is(command.Write) && !in.wrote {
		in.beginWriting()
	}
	c, clientReply := in.call, in.call.Reply
	in.reply.Truncate(0)
	in.reply.RESP3, c.Reply = in.resp3, &in.reply
	c.RunNested(request)
	c.Reply = clientReply
	clear(request.Args)
	if in.reply.Overflowed() {
		return command.Error("ERR The reply is too large for a script")
	}
	return nil
}

// request turns the Lua arguments into a command, which is valid until the next.
func (in *interpreter) request(unknown, wrongArity error) (r command.Request, err error) {
	values := in.state.Args()
	if len(values) == 0 {
		return r, command.Error("ERR Please specify at least one argument for this redis lib call")
	}
	if len(values) > cap(in.args) {
		in.args, in.hashes = slices.Grow(in.args, len(values)), nil
		in.hashes = slices.Grow(in.hashes, cap(in.args))
	}
	r.Args, r.Hashes, in.digits = in.args[:len(values)], in.hashes[:len(values)], in.digits[:0]
	for i, v := range values {
		switch r.Hashes[i] = 0; {
		case v.IsString():
			r.Args[i] = v.Bytes()
		case v.IsNumber():
			start := len(in.digits)
			in.digits = appendArgument(in.digits, v.Float())
			r.Args[i] = slices.Clip(in.digits[start:])
		default:
			return r, command.Error("ERR Lua redis lib command arguments must be strings or integers")
		}
	}
	switch r.Spec = in.scripts.options.Commands.Resolve(r.Args); {
	case r.Spec == nil:
		return r, unknown
	case !r.Spec.Accepts(len(r.Args)):
		return r, wrongArity
	}
	engine := in.call.Owner.Engine()
	if at := r.Spec.OnlyKey(); at != 0 {
		r.Hashes[at] = engine.Hash(r.Args[at])
		return r, nil
	}
	in.positions = r.Spec.KeyPositions(in.positions[:0], r.Args)
	for _, at := range in.positions {
		r.Hashes[at] = engine.Hash(r.Args[at])
	}
	return r, nil
}

// appendArgument appends a number with all its digits, unlike Lua's own conversion.
func appendArgument(dst []byte, f float64) []byte {
	switch n := int64(f); {
	case math.Abs(f) <= 1<<62 && float64(n) == f:
		return decimal.Append(dst, n)
	case math.IsNaN(f):
		return lua.AppendNumber(dst, f)
	}
	return number.AppendDouble(dst, f)
}
