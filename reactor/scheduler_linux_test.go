package reactor

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestShorteningSlicesLeavesThePriority(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before, err := unix.SchedGetAttr(0, 0)
	if err != nil || before.Policy != unix.SCHED_NORMAL || before.Runtime == 0 {
		t.Skip("this thread has no slice of its own")
	}
	ShortenTimeSlices()
	want := *before
	want.Runtime = min(before.Runtime, uint64(timeSlice))
	if after, err := unix.SchedGetAttr(0, 0); err != nil || *after != want {
		t.Errorf("got %+v (%v), want %+v", after, err, want)
	}
}
