package client

import (
	"time"

	"sherd/internal/command"
)

// How a client's memory is bounded.
//
// Its unread input and queued commands may not pass client-query-buffer-limit.
//
// Its unsent replies obey client-output-buffer-limit if that is set. By default
// it is not, and the client is throttled instead: its commands wait, while its
// input is still read, because many clients write a whole pipeline before they
// read. A client that never reads therefore ends at the input limit.
const (
	// throttleBytes of unsent replies are always allowed. Beyond that a client
	// earns a byte of output for each byte of input, up to maxThrottleBytes, so
	// that one that sends writes and ignores the replies is not held up.
	throttleBytes    = 1 << 20
	maxThrottleBytes = 64 << 20

	// maxReplyBytes bounds one reply when there is no hard limit.
	maxReplyBytes = 1 << 30
	// uncountedBytes of output count against no limit, like Redis's fixed reply buffer.
	uncountedBytes = 16 << 10
	// maxStrangerInputBytes replaces the input limit until a client has authenticated.
	maxStrangerInputBytes = 1 << 20
)

// traffic is what the limits and the statistics need to know of a client's past.
type traffic struct {
	bytesIn, bytesOut  int64
	bytesInWhenDrained int64
	streamedBytes      int64
	// pastSoftLimitAt is the time since which its output has been past the soft limit, or zero.
	pastSoftLimitAt time.Duration
}

func (c *Client) unsent() int { return c.conn.Unsent() + c.heldBytes }

func (c *Client) throttled() bool {
	unsent := int64(c.unsent())
	if unsent <= throttleBytes {
		return false
	}
	limit := c.outputLimit()
	earned := c.traffic.bytesIn - c.traffic.bytesInWhenDrained
	return limit.HardBytes == 0 && unsent > max(min(throttleBytes+earned, maxThrottleBytes), limit.SoftBytes+uncountedBytes)
}

func (c *Client) replyLimit() int {
	settings := c.pipeline.config
	if hard := settings.OutputLimits.Normal.HardBytes; hard > 0 {
		return int(min(hard, 1<<48)) + uncountedBytes + sendBytes
	}
	return int(max(maxReplyBytes, min(settings.ProtoMaxBulkLen, 1<<48))) + 2*sendBytes
}

func (c *Client) pastHardLimit(moreBytes int) bool {
	hard := c.outputLimit().HardBytes
	return hard > 0 && int64(c.unsent()+moreBytes-uncountedBytes) >= hard
}

// notePastSoftLimit reports whether the unsent output is past the soft limit, and starts or stops its clock.
func (c *Client) notePastSoftLimit() bool {
	soft := c.outputLimit().SoftBytes
	past := soft > 0 && int64(c.unsent()-uncountedBytes) >= soft
	if !past {
		c.traffic.pastSoftLimitAt = 0
	} else if c.traffic.pastSoftLimitAt == 0 {
		c.traffic.pastSoftLimitAt = command.Clock()
	}
	return past
}

func (c *Client) dropForOutput() {
	c.pipeline.counters.outputLimitDrops.add(1)
	c.drop("its replies passed the output limit (client-output-buffer-limit)")
}

func (c *Client) checkInputLimit() {
	settings := c.pipeline.config
	limit, size := settings.ClientQueryBufferLimit, len(c.conn.Input())-c.ahead
	if c.pending == nil {
		size += c.session.Transaction.Bytes()
		if c.isStranger() {
			limit = min(limit, maxStrangerInputBytes)
		}
	}
	if int64(size) > limit {
		c.pipeline.counters.inputLimitDrops.add(1)
		c.drop("its requests passed the input limit (client-query-buffer-limit)")
	}
}

// checkTimeLimits is called once a second.
func (c *Client) checkTimeLimits() {
	settings, now := c.pipeline.config, c.pipeline.owner.Now()
	if int64(c.unsent()) != c.status.unsent.Load() {
		c.status.activeAt.Store(now / 1000) // it is reading a long reply
		c.publishOutput()
	}
	since := c.traffic.pastSoftLimitAt
	if c.notePastSoftLimit() && since != 0 && (command.Clock()-since).Seconds() >= float64(c.outputLimit().SoftSeconds) {
		c.dropForOutput()
		return
	}
	c.relistIfLingering()
	mayIdle := c.pending != nil || c.session.Subscribed() || c.session.Replica
	if idle := now/1000 - c.status.activeAt.Load(); settings.TimeoutSeconds > 0 && !c.profile().Monitoring && !mayIdle && idle > int64(settings.TimeoutSeconds) {
		c.abort()
	}
}
