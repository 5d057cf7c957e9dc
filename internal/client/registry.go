package client

import (
	"cmp"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"sherd/internal/acl"
	"sherd/internal/command"
	"sherd/internal/config"
	"sherd/reactor"
	"sherd/shard"
	"sherd/structures/stopwatch"
)

// Registry is the clients of all reactors. Its mutex is taken to connect, to
// disconnect and to inspect clients, never by a data command.
type Registry struct {
	Guards command.Guards
	Users  *acl.Users
	// Gate is set before the server runs, if the engine will ever have a journal.
	Gate Gate
	// FallbackBufferBytes, if set before the server runs, stands in for a maxmemory-clients of zero.
	FallbackBufferBytes int64
	// Stopwatch may be set before the server runs.
	Stopwatch *stopwatch.Watch
	// Upstream is set before the server runs. It returns the connection to the primary, or nil.
	Upstream func() Peer

	settings  *atomic.Pointer[config.Config]
	log       *slog.Logger
	pipelines []*Pipeline

	mutex   sync.Mutex
	clients map[int64]*Client

	evicting         sync.Mutex // is only ever tried
	undeliveredBytes atomic.Int64

	accepted, rejected, blocked, blockedWithTimeout atomic.Int64
}

// NewRegistry returns an empty registry, whose clients follow the current settings.
func NewRegistry(settings *atomic.Pointer[config.Config], log *slog.Logger) *Registry {
	r := &Registry{Users: acl.NewUsers(), settings: settings, log: log, clients: map[int64]*Client{}}
	r.Guards.OnChange = func() {
		for _, p := range r.pipelines {
			p.reactor.Post(p.recall)
		}
	}
	return r
}

const deniedReply = "-DENIED Sherd is running in protected mode because protected mode is enabled and no password is set, " +
	"so it accepts connections only from the loopback interface and Unix sockets. To connect from other computers, " +
	"set a password with requirepass, or, if the server cannot be reached from untrusted networks, " +
	"turn protected mode off with 'CONFIG SET protected-mode no' or '--protected-mode no'.\r\n"

// protectedFrom reports whether protected mode turns away a client at this address.
func protectedFrom(remote net.Addr, settings *config.Config, users *acl.Users) bool {
	address, isTCP := remote.(*net.TCPAddr)
	return isTCP && !address.IP.IsLoopback() && settings.ProtectedMode && users.Default.Current().NeedsNoPassword()
}

// Refuse counts a client that there is no room for, and returns what to tell it.
func (r *Registry) Refuse() []byte {
	r.rejected.Add(1)
	return []byte("-ERR max number of clients reached\r\n")
}

// Open admits a new connection, or turns it away.
func (p *Pipeline) Open(conn *reactor.Conn) reactor.Receiver {
	r, settings := p.registry, p.registry.settings.Load()
	p.owner.ReadClock()
	c := &Client{pipeline: p, conn: conn, ended: make(chan struct{})}
	remote, isTCP := conn.Remote.(*net.TCPAddr)
	c.session.Local, c.session.TLS = !isTCP || remote.IP.IsLoopback(), conn.Encrypted()
	c.session.Address, _ = Addresses(conn.Local, conn.Remote)
	c.session.Watch, c.session.Recipient = new(shard.Watch), c
	r.Users.Welcome(&c.session)
	c.status.connectedAt = p.owner.Now() / 1000
	c.status.profile.Store(new(command.Profile))
	c.publish()
	c.publishSession()
	if protectedFrom(conn.Remote, settings, r.Users) {
		r.rejected.Add(1)
		conn.Send([]byte(deniedReply))
		conn.Close()
	} else if !r.add(c, settings.MaxClients) {
		conn.Send(r.Refuse())
		conn.Close()
	} else {
		conn.KeepAlive(settings.TCPKeepaliveSeconds)
		p.clients[c] = struct{}{}
		c.certify(settings)
	}
	return c
}

func (r *Registry) add(c *Client, most int) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.clients) >= most {
		return false
	}
	c.session.ID = r.accepted.Add(1)
	r.clients[c.session.ID] = c
	return true
}

func (r *Registry) remove(c *Client) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.clients, c.session.ID)
}

// Len returns the number of clients.
func (r *Registry) Len() int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return len(r.clients)
}

// Blocked returns the number of clients that wait for keys.
func (r *Registry) Blocked() int { return int(r.blocked.Load()) }

// Find returns the client with this ID, or nil.
func (r *Registry) Find(id int64) *Client {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.clients[id]
}

// All returns the clients in order of ID. The status of the one that made the call is current.
func (r *Registry) All(call *command.Call) []*Client {
	r.Caller(call)
	return r.Connected()
}

// Connected returns the clients in order of ID.
func (r *Registry) Connected() []*Client {
	r.mutex.Lock()
	all := slices.Collect(maps.Values(r.clients))
	r.mutex.Unlock()
	slices.SortFunc(all, func(a, b *Client) int { return cmp.Compare(a.session.ID, b.session.ID) })
	return all
}

// Caller returns the client that made the call, with its status current, or nil if it is gone.
func (r *Registry) Caller(call *command.Call) *Client {
	c := r.Find(call.Session.ID)
	if c != nil {
		c.publishSession()
	}
	return c
}
