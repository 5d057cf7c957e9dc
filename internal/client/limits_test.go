package client

import (
	"io"
	"sync/atomic"
	"testing"
	"time"

	"sherd/internal/config"
	"sherd/proto"
)

// The periodic check is off, so only a send can start or stop the clock.
func TestTheSoftLimitsClockFollowsTheOutput(t *testing.T) {
	const valueBytes = 32 << 20 // more than a socket takes
	var registry *Registry
	conn := dial(t, 1, func(r *Registry) {
		settings := config.Default()
		settings.PeriodsPaused, settings.OutputLimits.Normal = true, config.OutputLimit{SoftBytes: 1 << 20, SoftSeconds: 60}
		registry, r.settings = r, new(atomic.Pointer[config.Config])
		r.settings.Store(settings)
	})
	exchange := func(readBytes int64, command ...string) (clockRuns bool) {
		_, err := conn.Write(proto.AppendCommand(nil, command...))
		must(t, err)
		_, err = io.CopyN(io.Discard, conn, readBytes)
		must(t, err)
		c, since := registry.Find(1), make(chan time.Duration)
		c.conn.Reactor().Post(func() { since <- c.traffic.pastSoftLimitAt })
		return <-since != 0
	}
	exchange(int64(len(":33554432\r\n")), "SETRANGE", "large", "33554431", "x")
	const started = 1 << 10
	if !exchange(started, "GET", "large") {
		t.Error("the clock did not start when the output passed the limit")
	}
	_, err := io.CopyN(io.Discard, conn, int64(len("$33554432\r\n")+valueBytes+2-started))
	must(t, err)
	if exchange(int64(len("$-1\r\n")), "GET", "missing") {
		t.Error("the clock ran on after the client had caught up")
	}
}
