package server

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"sherd/internal/command/info"
	"sherd/internal/config"
	"sherd/reactor"
)

// endpoint is a place to listen for TCP.
type endpoint struct {
	bind   string // a word of that setting
	port   int
	secure bool
}

func (e endpoint) address() (network, address string) {
	host, network := strings.TrimPrefix(e.bind, "-"), "tcp4"
	if strings.Contains(host, ":") {
		network = "tcp6"
	}
	if host == "*" || host == "::*" {
		host = ""
	}
	return network, net.JoinHostPort(host, strconv.Itoa(e.port))
}

// excuses reports whether the address is optional, and the error says that the machine lacks it.
func (e endpoint) excuses(err error) bool {
	return strings.HasPrefix(e.bind, "-") && (errors.Is(err, syscall.EADDRNOTAVAIL) || errors.Is(err, syscall.EAFNOSUPPORT))
}

func endpointsOf(settings *config.Config) (all []endpoint) {
	for _, e := range []endpoint{{port: settings.Port}, {port: settings.TLS.Port, secure: true}} {
		for _, e.bind = range settings.Bind {
			if e.port != 0 {
				all = append(all, e)
			}
		}
	}
	return all
}

// listening is the server's sockets. While it runs, they belong to whoever holds all shards.
type listening struct {
	group *reactor.Group
	tcp   map[endpoint]*reactor.Listener
	unix  *reactor.Listener
}

func (l *listening) all() []*reactor.Listener {
	all := slices.SortedFunc(maps.Values(l.tcp), func(a, b *reactor.Listener) int {
		return strings.Compare(a.Address.String(), b.Address.String())
	})
	if l.unix != nil {
		all = append(all, l.unix)
	}
	return all
}

// listen opens the configured sockets. After an error some may be open.
func (s *server) listen() (err error) {
	settings := s.settings.Load()
	if err := s.startTLS(settings); err != nil {
		return err
	}
	s.listening.tcp = map[endpoint]*reactor.Listener{}
	for _, e := range endpointsOf(settings) {
		if _, err := s.open(e, settings); err != nil {
			return err
		}
	}
	if settings.UnixSocket != "" {
		if s.listening.unix, err = reactor.Listen("unix", settings.UnixSocket, settings.TCPBacklog); err != nil {
			return err
		}
		if settings.UnixSocketPerm != 0 {
			return os.Chmod(settings.UnixSocket, settings.UnixSocketPerm)
		}
	}
	if len(s.listening.all()) == 0 {
		return errors.New("there is nowhere to listen: set port and bind, or unixsocket")
	}
	return nil
}

// open returns nil for an endpoint that is open already, and for an optional address that the machine lacks.
func (s *server) open(e endpoint, settings *config.Config) (*reactor.Listener, error) {
	if s.listening.tcp[e] != nil {
		return nil, nil
	}
	network, address := e.address()
	l, err := reactor.Listen(network, address, settings.TCPBacklog)
	if e.excuses(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if s.listening.tcp[e] = l; e.secure {
		l.TLS = s.securing(settings)
	}
	return l, nil
}

// moveListeners makes the sockets those of next, or if it cannot, leaves those in force.
func (s *server) moveListeners(next *config.Config) error {
	previous := s.Settings()
	if slices.Equal(endpointsOf(previous), endpointsOf(next)) {
		return nil
	}
	failed, err := s.listenAs(next)
	if err == nil {
		return nil
	}
	s.log.Warn("Cannot listen", "error", explainListenError(err))
	s.restoreListeners()
	setting, reason := "port", "Unable to listen on this port. Check server logs."
	if !slices.Equal(previous.Bind, next.Bind) {
		setting, reason = "bind", "Failed to bind to specified addresses."
	} else if next.TLS.Port != previous.TLS.Port && (failed.secure || next.Port == previous.Port) {
		setting = "tls-port"
	}
	return config.SetFailed(setting, errors.New(reason))
}

func (s *server) reportCannotAccept(address net.Addr, cause error) {
	s.log.Warn("Cannot accept connections; they wait until that passes", "address", address.String(), "error", cause)
}

func (s *server) restoreListeners() {
	if _, err := s.listenAs(s.Settings()); err != nil {
		s.log.Error("Cannot listen as before", "error", explainListenError(err))
	}
}

// listenAs opens and closes what it must. An old socket closes last, unless its port is needed.
func (s *server) listenAs(settings *config.Config) (failed endpoint, err error) {
	wanted := endpointsOf(settings)
	s.closeWhere(func(e endpoint) bool {
		return !slices.Contains(wanted, e) && (e.port == settings.Port || e.port == settings.TLS.Port)
	})
	for _, e := range wanted {
		l, err := s.open(e, settings)
		if l != nil {
			err = s.listening.group.Attach(l)
			s.reportListening(l)
		}
		if err != nil {
			return e, err
		}
	}
	s.closeWhere(func(e endpoint) bool { return !slices.Contains(wanted, e) })
	return endpoint{}, nil
}

func (s *server) closeWhere(unwanted func(endpoint) bool) {
	for e, l := range s.listening.tcp {
		if unwanted(e) {
			s.listening.group.Detach(l)
			_ = l.Close() // the descriptor is gone whatever this returns
			delete(s.listening.tcp, e)
			s.log.Info("No longer listening", "address", l.Address.String())
		}
	}
}

// writeInfo adds a line for each kind of socket that is open.
func (l *listening) writeInfo(r *info.Report) {
	var plain, secure string
	for _, e := range endpointsOf(r.Config) {
		if l.tcp[e] != nil && e.secure {
			secure += ",bind=" + e.bind
		} else if l.tcp[e] != nil {
			plain += ",bind=" + e.bind
		}
	}
	if plain != "" {
		r.Text("listener0", fmt.Sprintf("name=tcp%s,port=%d", plain, r.Config.Port))
	}
	if l.unix != nil {
		r.Text("listener1", "name=unix,bind="+r.Config.UnixSocket)
	}
	if secure != "" {
		r.Text("listener2", fmt.Sprintf("name=tls%s,port=%d", secure, r.Config.TLS.Port))
	}
}

func (s *server) reportListening(l *reactor.Listener) {
	s.log.Info("Listening", "address", l.Address.String(), "tls", l.TLS != nil)
}

// explainListenError adds the remedy to the errors that people meet most.
func explainListenError(err error) error {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%w: stop the program that has it, or set another port or unixsocket", err)
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return fmt.Errorf("%w: bind must name addresses of this machine", err)
	default:
		return err
	}
}
