//go:build !linux

package process

import (
	"errors"
	"fmt"
	"os/exec"
	"time"
)

func needsLinux(what string) error {
	return fmt.Errorf("%s needs Linux: %w", what, errors.ErrUnsupported)
}

// UsableCores is not supported on this system.
func UsableCores() ([]int, error) { return nil, needsLinux("pinning to cores") }

// PinThread is not supported on this system.
func PinThread([]int) error { return needsLinux("pinning to cores") }

// PinSelf is not supported on this system.
func PinSelf([]int) error { return needsLinux("pinning to cores") }

func startOn(command *exec.Cmd, cores []int) error {
	if len(cores) > 0 {
		return needsLinux("pinning to cores")
	}
	return command.Start()
}

// CPUTime is not supported on this system.
func CPUTime(int) (time.Duration, error) { return 0, needsLinux("measuring CPU time") }

// ResidentBytes is not supported on this system.
func ResidentBytes(int) (int64, error) { return 0, needsLinux("measuring resident memory") }
