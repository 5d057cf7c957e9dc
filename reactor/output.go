package reactor

import "golang.org/x/sys/unix"

// backlogChunkBytes is the most in one buffer of a backlog, so that memory is let go as it is sent.
const backlogChunkBytes = 256 << 10

// Unsent returns the bytes that the socket has yet to take.
func (c *Conn) Unsent() int { return c.unsent }

// Send writes data after all that was sent before. It copies what the socket
// does not take at once. The caller bounds Unsent.
func (c *Conn) Send(data []byte) {
	if c.wire != nil {
		c.wire.send(data)
	} else {
		c.sendRaw(data)
	}
}

func (c *Conn) sendRaw(data []byte) {
	if c.unsent == 0 {
		if data = data[c.write(data):]; len(data) == 0 {
			return
		}
		if !c.ended {
			c.check(c.reactor.poller.ModReadWrite(c.attachment(), false))
		}
	}
	for len(data) > 0 && !c.broken {
		if len(c.backlog) == 0 || c.backlog[len(c.backlog)-1].Len() == backlogChunkBytes {
			c.backlog = append(c.backlog, outputPool.Get())
		}
		last := c.backlog[len(c.backlog)-1]
		n := min(len(data), backlogChunkBytes-last.Len())
		last.B, data = append(last.B, data[:n]...), data[n:]
		c.unsent += n
	}
}

// write returns how much of data is dealt with. A broken connection swallows everything.
func (c *Conn) write(data []byte) int {
	for len(data) > 0 && !c.broken {
		c.reactor.writes.Add(1)
		switch n, err := sendBytes(c.fd, data); err {
		case nil:
			return n
		case unix.EAGAIN:
			return 0
		case unix.EINTR:
		default:
			// Not every error ends the input too, and a peer must not wait for replies that never come.
			c.broken = true
			_ = unix.Shutdown(c.fd, unix.SHUT_RDWR) // it fails only on a socket that is already dead
		}
	}
	return len(data)
}

func (c *Conn) drain() {
	if c.unsent == 0 {
		return
	}
	for c.unsent > 0 {
		first := c.backlog[0]
		n := c.write(first.B[c.sent:])
		c.unsent -= n
		if c.sent += n; c.sent < first.Len() {
			return
		}
		recycle(&outputPool, first)
		c.backlog[0] = nil
		c.backlog, c.sent = c.backlog[1:], 0
	}
	if !c.ended {
		c.check(c.reactor.poller.ModRead(c.attachment(), false))
	}
	c.Wake()
}

func (c *Conn) dropOutput() {
	c.broken = true
	c.backlog, c.sent, c.unsent = nil, 0, 0
}
