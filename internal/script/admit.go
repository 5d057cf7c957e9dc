package script

import "sherd/internal/command"

// admitProgram decides whether the run may start.
func (in *interpreter) admitProgram() error {
	declared := in.program.flags
	switch stale := in.scripts.options.Guards.Current().Stale(); {
	case declared&noCluster != 0 && in.router() != nil:
		return command.Error("ERR Can not run script on cluster, 'no-cluster' flag is set.")
	case stale && declared&undeclared != 0:
		return command.ErrPrimaryDown
	case stale && declared&allowStale == 0:
		return command.Error("MASTERDOWN Link with MASTER is down, replica-serve-stale-data is set to 'no' and 'allow-stale' flag is not set on the script.")
	case declared&(undeclared|noWrites) != 0:
		return nil
	}
	if err := in.admitWriting(declared&allowOOM == 0); err != nil || !in.readOnly {
		return err
	}
	return command.Error("ERR Can not execute a script with write flag using *_ro command.")
}

// admitWriting is asked before a run's first write only, for a run that has written must be able to finish.
func (in *interpreter) admitWriting(grows bool) error {
	c := in.call
	if grows && c.Config.MaxMemory != 0 && c.Owner.OutOfMemory() {
		return command.ErrOutOfMemory
	}
	return in.scripts.options.Guards.Current().CheckScriptWrite(c)
}

// admitCommand decides whether the run may call a command.
func (in *interpreter) admitCommand(r command.Request) error {
	if r.Spec.Is(command.NoScript) && (r.Spec.Name != "debug" || !in.call.Config.ScriptsMayDebug) {
		return command.Error("ERR This Redis command is not allowed from script")
	}
	if err := in.call.Authorize(r, command.FromScript); err != nil {
		return err
	}
	if in.readOnly && r.MayWrite() {
		return command.Error("ERR Write commands are not allowed from read-only scripts.")
	}
	if in.program.flags&allowStale != 0 && !r.Spec.Is(command.Stale) && in.scripts.options.Guards.Current().Stale() {
		return command.Error("ERR Can not execute the command on a stale replica")
	}
	// The proof rules this out. Were it wrong, the engine would end the process.
	if in.restricted && !in.shards.Contains(in.call.ShardsOf(&r)) {
		return command.Error("ERR Script was wrongly taken to stay within its keys")
	}
	if r.Spec.Is(command.Write) && !in.wrote && in.program.flags&undeclared != 0 {
		if err := in.admitWriting(r.Spec.Is(command.DenyOOM)); err != nil {
			return err
		}
	}
	if router := in.router(); router != nil {
		return in.admitToSlot(router, r)
	}
	return nil
}
