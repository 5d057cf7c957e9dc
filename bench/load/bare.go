package load

import (
	"bytes"
	"context"
	"errors"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// BareLoop is the least that a server can do: one thread polls, reads, and sends a fixed reply
// for every so many bytes, which it never looks at.
type BareLoop struct {
	RequestBytes int
	Reply        string
}

// Serve answers the listener's connections until ctx ends, and closes it.
func (b BareLoop) Serve(ctx context.Context, listener *net.TCPListener) error {
	events, err := newPoller()
	if err != nil {
		return err
	}
	accepted := make(chan error, 1)
	go func() { accepted <- adopt(listener, events) }()
	b.answer(ctx, events)
	_ = listener.Close()
	if err = <-accepted; errors.Is(err, net.ErrClosed) {
		err = nil
	}
	return errors.Join(err, unix.Close(events.fd))
}

// adopt moves each new connection from Go's poller to events.
func adopt(listener *net.TCPListener, events *poller) error {
	for {
		conn, err := listener.AcceptTCP()
		var raw syscall.RawConn
		if err == nil {
			raw, err = conn.SyscallConn()
		}
		if err != nil {
			return err
		}
		var fd int
		_ = raw.Control(func(own uintptr) { fd, err = unix.FcntlInt(own, unix.F_DUPFD_CLOEXEC, 0) }) // conn is open
		if _ = conn.Close(); err == nil {
			err = events.add(fd)
		}
		if err != nil {
			return err
		}
	}
}

// answer expects a socket to take a pipeline's replies at once.
func (b BareLoop) answer(ctx context.Context, events *poller) {
	buffer, unanswered := make([]byte, receiveBufferBytes), map[int]int{}
	replies := bytes.Repeat([]byte(b.Reply), len(buffer)/b.RequestBytes+1)
	for ctx.Err() == nil {
		ready, _ := events.wait(waitLimit)
		if ready == 0 {
			// A raw wait is interrupted by the runtime again and again, which would disturb another server's turn.
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(events.fd), Events: unix.POLLIN}}, int(waitLimit.Milliseconds()))
		}
		for i := range ready {
			fd := events.readyFD(i)
			size, err := receive(fd, buffer)
			if size == 0 && !isTransient(err) {
				delete(unanswered, fd)
				_ = unix.Close(fd)
				continue
			}
			size += unanswered[fd]
			if unanswered[fd] = size % b.RequestBytes; size >= b.RequestBytes {
				_, _ = send(fd, replies[:size/b.RequestBytes*len(b.Reply)]) // the generator misses what is not sent
			}
		}
	}
	for fd := range unanswered {
		_ = unix.Close(fd)
	}
}
