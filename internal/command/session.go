package command

import "sherd/shard"

// Session is what a connection's commands know of it. It belongs to the command
// that is running, of which there is at most one.
type Session struct {
	ID int64
	// Address is the client's, as CLIENT LIST shows it. It is empty if there is no connection.
	Address string
	// Local says that it came over loopback or a Unix socket.
	Local bool
	// TLS says that it is encrypted.
	TLS bool
	Profile
	Authenticated bool
	// Closing ends the connection after this command's reply.
	Closing bool
	// MutedReplies is how many replies to drop, this command's first, or MutedForGood.
	MutedReplies int
	// RepliedWithPushes spares the reply of a muted command.
	RepliedWithPushes bool
	// Commands counts those that have run.
	Commands int64
	// asking counts down, from an ASKING to the end of the command after it.
	asking uint8

	// Tracker is nil unless CLIENT TRACKING is on.
	Tracker Tracker
	// Recipient takes the connection's pushes, from Owner.Send. It is nil if there is no connection.
	Recipient   shard.Recipient
	Attachments []Attachment

	Transaction Transaction
	Watch       *shard.Watch
}

// IsAmong reports whether a setting of no, yes or local includes the client.
func (s *Session) IsAmong(who string) bool { return who == "yes" || who == "local" && s.Local }

// MutedForGood is the MutedReplies of a client that wants none.
const MutedForGood = -1

// Profile is the part of a session that seldom changes, and that other clients may see.
type Profile struct {
	// User is nil if there is no connection.
	User                      User
	DB                        int
	RESP3                     bool
	Monitoring, Replica       bool
	NoTouch, NoEvict          bool
	ReadsReplicas             bool
	Name, LibName, LibVersion string
	Messaging
}

// Transaction is the commands between MULTI and EXEC.
type Transaction struct {
	Open bool
	// Failed says that a command was refused, so EXEC will be too.
	Failed bool
	Queue  []Request
	// Flags has those of every queued command.
	Flags Flag
	store Store
}

// Add queues a copy of r.
func (t *Transaction) Add(r *Request) {
	if t.Failed {
		return
	}
	if len(t.Queue) == cap(t.Queue) { // append's smaller steps would leave four times the queue behind
		t.Queue = append(make([]Request, 0, max(2*len(t.Queue), 4)), t.Queue...)
	}
	t.Queue = t.Queue[:len(t.Queue)+1]
	t.store.KeepIn(&t.Queue[len(t.Queue)-1], r)
	t.Flags |= r.Spec.Flags
}

// Bytes returns the memory of the queued commands.
func (t *Transaction) Bytes() int {
	const requestBytes = 2 * 56 // with the room that the queue has to grow
	return t.store.Bytes() + len(t.Queue)*requestBytes
}

// Shrink gives up the room that earlier transactions left.
func (t *Transaction) Shrink() { t.store.Shrink() }

// isBrief reports whether the queue is a few commands, none of which can take long.
func (t *Transaction) isBrief() bool {
	const fewCommands = 8
	return len(t.Queue) <= fewCommands && t.Flags&(Slow|Lengthy) == 0
}

// End drops the transaction.
func (t *Transaction) End() {
	const keptRequests = 64
	clear(t.Queue)
	if t.Queue = t.Queue[:0]; cap(t.Queue) > keptRequests {
		t.Queue = nil
	}
	t.Open, t.Failed, t.Flags = false, false, 0
	t.store.Reset()
}

// WatchedShards is the Shards of a command that calls EndTransaction.
func WatchedShards(c *Call) shard.Set { return c.Session.Watch.Shards() }

// EndTransaction drops the session's transaction and its watched keys.
func (c *Call) EndTransaction() {
	c.Session.Transaction.End()
	c.Owner.Unwatch(c.Session.Watch)
}
