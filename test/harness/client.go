package harness

import (
	"testing"

	"sherd/proto"
	"sherd/test/notation"
)

// Client is a Conn whose own methods fail the test, and so belong on the test's goroutine.
type Client struct {
	*Conn
	t testing.TB
	// redial, unless nil, replaces a connection that the server has closed.
	redial func() *Conn
}

// Connect opens a connection that is closed when the test ends.
func Connect(t testing.TB, network, address string) *Client {
	t.Helper()
	conn, err := Dial(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return &Client{Conn: conn, t: t}
}

// Connect opens a TCP connection to the server.
func (s *Server) Connect(t testing.TB) *Client {
	t.Helper()
	return Connect(t, "tcp", s.Addr)
}

// Do runs a command and returns its reply, which may be an error reply.
func (c *Client) Do(args ...string) proto.Reply {
	c.t.Helper()
	reply, err := c.Call(args...)
	for tries := 0; IsClosed(err) && c.redial != nil && tries < 3; tries++ {
		c.Conn = c.redial()
		reply, err = c.Call(args...)
	}
	if err != nil {
		c.t.Fatalf("%.200s: %v", notation.Join(args), err)
	}
	return reply
}

// Expect runs a command line and checks its reply, both written as in transcripts.
func (c *Client) Expect(line, want string) {
	c.t.Helper()
	args, err := notation.Split(line)
	if err != nil {
		c.t.Fatal(err)
	}
	if got := notation.Format(c.Do(args...)); got != want {
		c.t.Fatalf("%.200s\n got %.400s\nwant %.400s", line, got, want)
	}
}

// Next returns the next reply or push.
func (c *Client) Next() proto.Reply {
	c.t.Helper()
	reply, err := c.Receive()
	if err != nil {
		c.t.Fatal(err)
	}
	return reply
}

// ExpectReply checks the next reply.
func (c *Client) ExpectReply(want string) {
	c.t.Helper()
	reply, err := c.Receive()
	if err != nil {
		c.t.Fatalf("waiting for %.400s: %v", want, err)
	}
	if got := notation.Format(reply); got != want {
		c.t.Fatalf("\n got %.400s\nwant %.400s", got, want)
	}
}

// ExpectClose checks that the server sends exactly these bytes and then closes the connection.
func (c *Client) ExpectClose(want string) {
	c.t.Helper()
	if got, err := c.ReceiveUntilClosed(); err != nil || string(got) != want {
		c.t.Fatalf("got %.400q (%v), want %.400q and the connection closed", got, err, want)
	}
}

// Put writes bytes as they are.
func (c *Client) Put(data string) {
	c.t.Helper()
	if err := c.SendRaw([]byte(data)); err != nil {
		c.t.Fatal(err)
	}
}

// AwaitInfo waits until an integer field of INFO has the wanted value.
func (c *Client) AwaitInfo(section, field string, want int) {
	c.t.Helper()
	var got int
	var err error
	Poll(func() bool {
		got, err = c.Info(section, field)
		return err != nil || got == want
	})
	if err != nil || got != want {
		c.t.Fatalf("%s is %d (%v), want %d", field, got, err, want)
	}
}
