package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// UsableCores lists the cores that this process may run on. Call it before PinSelf.
func UsableCores() ([]int, error) {
	var mask unix.CPUSet
	if err := unix.SchedGetaffinity(0, &mask); err != nil {
		return nil, fmt.Errorf("reading the affinity mask: %w", err)
	}
	var cores []int
	for core := 0; len(cores) < mask.Count(); core++ {
		if mask.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores, nil
}

func pinThread(thread int, cores []int) error {
	var mask unix.CPUSet
	for _, core := range cores {
		mask.Set(core)
	}
	if err := unix.SchedSetaffinity(thread, &mask); err != nil {
		return fmt.Errorf("pinning to cores %v: %w", cores, err)
	}
	return nil
}

// PinThread moves the calling thread, which its goroutine has locked, to the given cores.
func PinThread(cores []int) error { return pinThread(0, cores) }

// PinSelf moves all threads of this process to the given cores.
func PinSelf(cores []int) error {
	// The second pass catches a thread born during the first, of a parent not yet moved.
	for range 2 {
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return err
		}
		for _, entry := range threads {
			thread, _ := strconv.Atoi(entry.Name())
			if err := pinThread(thread, cores); err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
		}
	}
	return nil
}

// startOn starts command from a thread pinned to cores, whose mask the child inherits.
func startOn(command *exec.Cmd, cores []int) error {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL}
	if len(cores) == 0 {
		return command.Start()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before, err := UsableCores()
	if err != nil {
		return err
	}
	if err := pinThread(0, cores); err != nil {
		return err
	}
	return errors.Join(command.Start(), pinThread(0, before))
}

// CPUTime returns the user and system time that a process has used.
func CPUTime(pid int) (time.Duration, error) {
	// This is the clock of clock_getcpuclockid(3). It counts nanoseconds, where /proc has ticks of 10 ms.
	const schedulerClock = 2
	var used unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &used); err != nil {
		return 0, fmt.Errorf("reading the CPU time of process %d: %w", pid, err)
	}
	return time.Duration(used.Nano()), nil
}

// ResidentBytes returns the resident memory of a process, counted from its page tables.
func ResidentBytes(pid int) (int64, error) {
	path := fmt.Sprintf("/proc/%d/smaps_rollup", pid)
	rollup, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	_, figure, _ := strings.Cut(string(rollup), "\nRss:")
	var kibibytes int64
	if _, err := fmt.Sscan(figure, &kibibytes); err != nil {
		return 0, fmt.Errorf("reading Rss from %s: %w", path, err)
	}
	return kibibytes << 10, nil
}
