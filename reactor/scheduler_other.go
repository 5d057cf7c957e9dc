//go:build !linux

package reactor

// ShortenTimeSlices has an effect only on Linux.
func ShortenTimeSlices() {}

func yieldCore() {}
