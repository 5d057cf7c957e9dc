package sockets

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sherd/test/harness"
	"sherd/test/notation"
)

// The limit falls after the start, so maxclients has not been cut to it.
func TestClientIsTurnedAwayWhenAcceptHasNoDescriptor(t *testing.T) {
	const descriptors = 64
	server := onlySherd(t).Start(t)
	first := server.Connect(t)
	first.Expect("SET k kept", "+OK")
	if err := unix.Prlimit(server.Pid(), unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: descriptors, Max: descriptors}, nil); err != nil {
		t.Fatal(err)
	}
	var admitted []*harness.Client
	for range descriptors {
		client := server.Connect(t)
		reply, err := client.Call("PING")
		if err != nil && !harness.IsClosed(err) {
			t.Fatalf("a client was neither served nor turned away: %v", err)
		}
		if err == nil && !notation.IsError(reply) {
			admitted = append(admitted, client)
		}
	}
	for range 3 {
		server.Connect(t).ExpectClose("-ERR max number of clients reached\r\n")
	}
	first.AwaitInfo("stats", "rejected_connections", descriptors-len(admitted)+3)
	for _, client := range admitted {
		client.Expect("GET k", `"kept"`)
		client.Close()
	}
	first.AwaitInfo("clients", "connected_clients", 1)
	harness.Eventually(t, "a new client is served", func() bool {
		reply, err := server.Connect(t).Call("GET", "k")
		return err == nil && string(reply.Text) == "kept"
	})
}

// processorTicks returns the time that a process has computed.
func processorTicks(t *testing.T, pid int) string {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(string(stat))[13:15], " ")
}

// Below every descriptor that it has, the server cannot even turn a client away.
func TestServerRestsWhileItCannotAcceptAndThenRecovers(t *testing.T) {
	const descriptors, warning = 64, "Cannot accept connections"
	server := onlySherd(t).Start(t)
	first := server.Connect(t)
	first.Expect("PING", "+PONG")
	limit := func(most uint64) {
		if err := unix.Prlimit(server.Pid(), unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: most, Max: descriptors}, nil); err != nil {
			t.Fatal(err)
		}
	}
	limit(3)
	waiting := server.Connect(t)
	harness.Eventually(t, "the log tells", func() bool { return strings.Contains(server.Log(), warning) })
	harness.Eventually(t, "the server rests", func() bool {
		before := processorTicks(t, server.Pid())
		time.Sleep(150 * time.Millisecond)
		return processorTicks(t, server.Pid()) == before
	})
	first.Expect("PING", "+PONG")
	if strings.Count(server.Log(), warning) != 1 {
		t.Errorf("the warning is repeated:\n%s", server.Log())
	}
	limit(descriptors)
	_, _ = waiting.Call("PING") // it is served, or turned away if the limit rose within an attempt
	server.Connect(t).Expect("PING", "+PONG")
	for range descriptors {
		if _, err := server.Connect(t).Call("PING"); harness.IsTimeout(err) {
			t.Fatal("a client was neither served nor turned away")
		}
	}
}

// Shutting down the reading side of a Unix socket fails the server's writes, and not its reads.
func TestClientThatCannotBeWrittenToIsClosed(t *testing.T) {
	harness.OnSherdAndRedis(t, func(t *testing.T, program harness.Program) {
		path := socketPath(t)
		server := program.Start(t, "--unixsocket", path)
		admin := server.Connect(t)
		deaf, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
		if err != nil {
			t.Fatal(err)
		}
		defer deaf.Close()
		admin.AwaitInfo("clients", "connected_clients", 2)
		if err := deaf.CloseRead(); err != nil {
			t.Fatal(err)
		}
		if _, err := deaf.Write([]byte("PING\r\n")); err != nil {
			t.Fatal(err)
		}
		admin.AwaitInfo("clients", "connected_clients", 1)
	})
}

// A Sentinel starts its users' scripts, which must not get hold of sockets, pipes or files.
func TestNoDescriptorOfTheServerSurvivesAnExec(t *testing.T) {
	server := onlySherd(t).Start(t, "--appendonly", "yes")
	server.Connect(t).Expect("SET k v", "+OK")
	process := "/proc/" + strconv.Itoa(server.Pid())
	descriptors, err := os.ReadDir(process + "/fd")
	if err != nil {
		t.Fatal(err)
	}
	for _, fd := range descriptors {
		target, _ := os.Readlink(process + "/fd/" + fd.Name())
		inherited, _ := os.Readlink("/proc/self/fd/" + fd.Name())
		info, err := os.ReadFile(process + "/fdinfo/" + fd.Name())
		if number, _ := strconv.Atoi(fd.Name()); number <= unix.Stderr || err != nil || target == inherited {
			continue
		}
		var position, flags int
		if _, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags); err != nil || flags&unix.O_CLOEXEC == 0 {
			t.Errorf("%s has the flags %o: %v", target, flags, err)
		}
	}
}
