package client

const (
	// sendBytes of replies are sent without waiting for the end of the pipeline.
	sendBytes = 64 << 10
	// keptOutputBytes is the most room for replies that outlives a huge one.
	keptOutputBytes = 4 << 20
)

// segment is the replies to one client in the pipeline's output, up to the next segment.
type segment struct {
	client *Client
	start  int
}

// bind makes the replies that follow c's.
func (p *Pipeline) bind(c *Client) {
	if !p.isBound(c) {
		p.startSegment(c)
	}
}

func (p *Pipeline) isBound(c *Client) bool {
	return len(p.segments) > 0 && p.segments[len(p.segments)-1].client == c
}

func (p *Pipeline) startSegment(c *Client) {
	p.segments = append(p.segments, segment{c, p.out.Len()})
	p.call.Session = &c.session
	p.out.RESP3, p.out.Limit = c.session.RESP3, p.out.Len()+c.replyLimit()
}

// send writes each client's replies to its socket. No shard is held meanwhile.
func (p *Pipeline) send() {
	p.advanceGate()
	replies := p.out.Bytes()
	for i, s := range p.segments {
		// Whoever hears of a reply must find its effect on the session. A pending command published before it left.
		if s.client.pending == nil && !s.client.closed {
			s.client.publishSession()
		}
		if i+1 < len(p.segments) {
			s.client.send(replies[s.start:p.segments[i+1].start])
		} else if p.out.Overflowed() {
			s.client.dropForOutput()
		} else {
			s.client.send(replies[s.start:])
		}
	}
	clear(p.segments)
	p.segments = p.segments[:0]
	p.out.Truncate(0)
	p.watchGate()
}

func (c *Client) send(replies []byte) {
	if c.killed.Load() {
		return // it may have lost the right to a message that is among them
	}
	if c.pastHardLimit(len(replies)) {
		c.dropForOutput()
		return
	}
	if c.unsent() == 0 {
		c.traffic.bytesInWhenDrained, c.traffic.pastSoftLimitAt = c.traffic.bytesIn, 0
	}
	if !c.hold(replies) {
		c.conn.Send(replies)
	}
	c.traffic.bytesOut += int64(len(replies))
	if c.unsent() == 0 {
		return
	}
	if c.notePastSoftLimit(); c.unsent() <= throttleBytes {
		return
	}
	if c.noteUnsent(); !c.stopped && c.throttled() {
		c.stop()
	}
}

// sendBulk sends a value while its shard is still held, unless the reply must pass the gate or be dropped.
func (p *Pipeline) sendBulk(data []byte) bool {
	c := p.segments[len(p.segments)-1].client
	if p.owner.Journaling() || len(c.held) > 0 || c.session.MutedReplies != 0 || p.config.OutputLimits.Normal.HardBytes > 0 {
		return false
	}
	p.out.BulkHeader(len(data))
	p.send()
	c.send(data)
	p.bind(c)
	p.out.Raw([]byte("\r\n"))
	return true
}
