package sentinel

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"sherd/internal/sentinel/machine"
)

const (
	maxScripts        = 256
	maxRunningScripts = 16
	maxScriptRuns     = 10
)

// script is a run of a notification or client-reconfig script that has yet to succeed.
type script struct {
	commandLine []string
	runs        int
	pid         int   // zero unless it is running
	startAt     int64 // when it did start, or may
}

// programAt keeps a bare name from being looked up in PATH.
func programAt(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return "./" + path
}

func (w world) CheckScript(path string) error {
	_, err := exec.LookPath(programAt(path))
	return err
}

func (w world) RunScript(commandLine []string) {
	if len(w.scripts) >= maxScripts {
		oldest := slices.IndexFunc(w.scripts, func(job *script) bool { return job.pid == 0 })
		w.scripts = slices.Delete(w.scripts, oldest, oldest+1)
	}
	w.scripts = append(w.scripts, &script{commandLine: commandLine})
}

func (s *Sentinel) runningScripts() (count int) {
	for _, job := range s.scripts {
		if job.pid != 0 {
			count++
		}
	}
	return count
}

func (s *Sentinel) startScripts() {
	for _, job := range slices.Clone(s.scripts) {
		if job.pid == 0 && job.startAt <= s.now() && s.runningScripts() < maxRunningScripts {
			s.startScript(job)
		}
	}
}

func (s *Sentinel) startScript(job *script) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(s.machine.Timing.ScriptRuntime)*time.Millisecond)
	child := exec.CommandContext(ctx, programAt(job.commandLine[0]), job.commandLine[1:]...)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	job.runs++
	if err := child.Start(); err != nil {
		cancel()
		s.host.Log.Warn("Cannot run a script", "error", err)
		s.endScript(job, 0, 2)
		return
	}
	job.pid, job.startAt = child.Process.Pid, s.now()
	go func() {
		defer cancel()
		_ = child.Wait() // ProcessState has the outcome
		s.with(func(*machine.Machine) {
			if ctx.Err() != nil {
				world{s}.Announce(machine.Event{Name: "-script-timeout", Text: fmt.Sprint(job.commandLine[0], " ", job.pid), Warning: true})
			}
			if status := child.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
				s.endScript(job, int(status.Signal()), 0)
			} else {
				s.endScript(job, 0, status.ExitStatus())
			}
		})
	}()
}

// endScript has a script that was killed, or exited with 1, run again after a delay that doubles.
func (s *Sentinel) endScript(job *script, signal, exitCode int) {
	if (signal != 0 || exitCode == 1) && job.runs < maxScriptRuns {
		job.pid, job.startAt = 0, s.now()+s.machine.Timing.ScriptRetry<<(job.runs-1)
		return
	}
	s.scripts = slices.DeleteFunc(s.scripts, func(other *script) bool { return other == job })
	if signal != 0 || exitCode != 0 {
		world{s}.Announce(machine.Event{Name: "-script-error", Text: fmt.Sprint(job.commandLine[0], " ", signal, " ", exitCode), Warning: true})
	}
}
