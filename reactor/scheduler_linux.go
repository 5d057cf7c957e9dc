package reactor

import (
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// timeSlice outlasts a usual round, so a reactor is seldom stopped with a shard in hand.
const timeSlice = 400 * time.Microsecond

// ShortenTimeSlices asks for shorter and more frequent turns on a core that has other work, for all threads
// of the process, present and future. A reactor that wakes then need not wait out another program's
// slice. Its share of the core stays the same. Before Linux 6.12 no thread has a slice to shorten.
func ShortenTimeSlices() {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, entry := range threads {
		thread, _ := strconv.Atoi(entry.Name())
		if attr, err := unix.SchedGetAttr(thread, 0); err == nil && attr.Policy == unix.SCHED_NORMAL && attr.Runtime > uint64(timeSlice) {
			attr.Runtime = uint64(timeSlice)
			_ = unix.SchedSetAttr(thread, attr, 0) // a sandbox may refuse, which costs only latency
		}
	}
}

// yieldCore lets any thread that waits for this core run first.
func yieldCore() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
