package reactor

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/panjf2000/gnet/v2/pkg/netpoll"
	"github.com/panjf2000/gnet/v2/pkg/socket"
	"golang.org/x/sys/unix"
)

// Listener is a listening socket.
type Listener struct {
	Address net.Addr
	// TLS, if it is set before a group has the listener, secures the connections.
	TLS *TLS

	fd       int
	file     *os.File // owns fd
	listener net.Listener
	// closing is locked for good before fd closes. Nobody ever waits to read-lock it.
	closing sync.RWMutex
	// failing lasts from a pause to the next connection. It belongs to the reactor that accepts.
	failing bool
}

// Listen listens on an address of the network tcp4, tcp6 or unix. It does not set
// SO_REUSEPORT, so a port in use is an error.
func Listen(network, address string, backlog int) (*Listener, error) {
	if network == "unix" {
		removeDeadSocket(address)
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	l := &Listener{Address: listener.Addr(), listener: listener}
	if l.file, err = listener.(interface{ File() (*os.File, error) }).File(); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	l.fd = int(l.file.Fd())
	// Listening again is the way to set the backlog.
	if err := errors.Join(unix.SetNonblock(l.fd, true), unix.Listen(l.fd, backlog)); err != nil {
		return nil, errors.Join(fmt.Errorf("listen %s: %w", address, err), l.Close())
	}
	return l, nil
}

// removeDeadSocket removes a socket file that a killed server left, and nothing else.
func removeDeadSocket(path string) {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return
	}
	if conn, err := net.Dial("unix", path); err == nil {
		_ = conn.Close()
	} else if errors.Is(err, unix.ECONNREFUSED) {
		_ = os.Remove(path) // if it stays, listening reports it
	}
}

// Close stops listening, and removes a Unix socket's file. It is called once.
func (l *Listener) Close() error {
	l.closing.Lock()
	return errors.Join(l.file.Close(), l.listener.Close())
}

// unlessClosed calls use, unless the listener has closed and its number may be someone else's.
func (l *Listener) unlessClosed(use func()) {
	if l.closing.TryRLock() {
		defer l.closing.RUnlock()
		use()
	}
}

func (l *Listener) next() (fd int, remote unix.Sockaddr, err error) {
	err = net.ErrClosed
	l.unlessClosed(func() { fd, remote, err = socket.Accept(l.fd) })
	return fd, remote, err
}

// Attach makes the group accept from l. Any goroutine may call it, until Run returns.
func (g *Group) Attach(l *Listener) error {
	g.listeners.Store(l.fd, l)
	err := g.reactors[0].poller.AddRead(&netpoll.PollAttachment{FD: l.fd}, false)
	if err != nil {
		g.listeners.Delete(l.fd)
	}
	return err
}

// Detach undoes Attach, before l is closed. The connections that came from l stay.
func (g *Group) Detach(l *Listener) {
	_ = g.reactors[0].poller.Delete(l.fd) // closing does the same, unless a child process shares the socket
	g.listeners.Delete(l.fd)
}

// acceptsPerEvent keeps a storm of connections from delaying those being served.
const acceptsPerEvent = 32

func (r *Reactor) accept(l *Listener) {
	if r.group.spare < 0 {
		r.group.takeSpare()
	}
	for range acceptsPerEvent {
		fd, remote, err := l.next()
		if err == unix.EMFILE || err == unix.ENFILE {
			if err = r.group.turnAway(l); err == nil {
				return
			}
		}
		if err == unix.EAGAIN || err == unix.EINTR || err == unix.ECONNABORTED || err == net.ErrClosed {
			return // none is waiting, or it went away; the poller reports the next
		} else if err != nil {
			r.pause(l, err)
			return
		}
		if l.failing = false; l.TLS != nil {
			r.group.secure(l.TLS, fd, remote)
		} else if target := r.group.assign(); target == r {
			r.open(fd, remote, nil)
		} else {
			target.Post(func() { target.open(fd, remote, nil) })
		}
	}
}

// pause leaves a listener alone for a period. Its client stays in the backlog, which the poller would report without end.
func (r *Reactor) pause(l *Listener, cause error) {
	if !l.failing {
		l.failing = true
		r.group.cannotAccept(l.Address, cause)
	}
	l.unlessClosed(func() { forget(r.poller, l.fd) })
	resume := func() {
		if _, attached := r.group.listeners.Load(l.fd); !attached {
			return
		}
		if err := r.poller.AddRead(&netpoll.PollAttachment{FD: l.fd}, false); err != nil {
			r.pause(l, err)
		}
	}
	time.AfterFunc(Period, func() { r.Post(func() { l.unlessClosed(resume) }) })
}

// assign returns the reactor with the fewest connections, and counts one more.
func (g *Group) assign() *Reactor {
	target := slices.MinFunc(g.reactors, func(a, b *Reactor) int { return int(a.load.Load() - b.load.Load()) })
	target.load.Add(1)
	return target
}

// turnAway refuses a client that would otherwise wait in the backlog, and keep the poller spinning.
func (g *Group) turnAway(l *Listener) error {
	_ = unix.Close(g.spare)
	fd, _, err := l.next()
	if err == nil {
		if reply := g.refuse(); l.TLS == nil {
			_, _ = sendBytes(fd, reply)
		}
		_ = unix.Close(fd)
	}
	g.takeSpare()
	return err
}

// takeSpare leaves -1 if it fails, and the next accept tries again.
func (g *Group) takeSpare() { g.spare, _ = unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0) }

func (r *Reactor) open(fd int, remote unix.Sockaddr, w *wire) {
	c := &Conn{reactor: r, fd: fd, wire: w, Remote: socket.SockaddrToTCPOrUnixAddr(remote)}
	local, err := unix.Getsockname(fd)
	if err != nil {
		r.load.Add(-1)
		_ = unix.Close(fd)
		return
	}
	c.Local = socket.SockaddrToTCPOrUnixAddr(local)
	if c.isTCP() {
		_ = socket.SetNoDelay(fd, 1) // it fails only on a socket that is already dead
	}
	if fd >= len(r.conns) {
		r.conns = append(r.conns, make([]*Conn, fd+1-len(r.conns))...)
	}
	r.conns[fd] = c
	c.check(r.poller.AddRead(c.attachment(), false))
	if w != nil {
		w.conn = c
	}
	if c.receiver = r.handler.Open(c); w != nil {
		c.receive() // the handshake may have read past its end
		r.pace()
	}
}

func (c *Conn) isTCP() bool {
	_, ok := c.Local.(*net.TCPAddr)
	return ok
}

// KeepAlive has the kernel probe a TCP peer that was silent for so many seconds,
// and give up on it after as long again.
func (c *Conn) KeepAlive(seconds int) {
	const probes = 3
	if c.isTCP() && seconds > 0 {
		_ = socket.SetKeepAlive(c.fd, true, seconds, max(seconds/probes, 1), probes) // as SetNoDelay
	}
}
