// Package load is a RESP load generator that checks every reply.
//
// A connection sends one Batch, waits for all of its replies, and sends the next. Latency is the
// time from the start of that send to the batch's last reply. A reply that is wrong, surplus or
// overdue ends the run with an error that names the request.
//
// That is a closed loop, which sends less while the server stalls and so hides most of the stall. A
// lane with an Interval keeps to a timetable instead, and the generator then spins.
//
// A Generator is one event loop on raw non-blocking sockets, and belongs to one goroutine. It
// sleeps in the kernel when it has nothing to do, so its CPU time shows how near it is to being the
// bottleneck. Playing a Tape, it allocates nothing, and a batch with known replies costs one send,
// one receive and one comparison of memory. Other replies are framed, each byte once.
//
// BareLoop is the other end at its cheapest, to compare servers with.
//
// A Tape owns its bytes and is never changed, so any number of generators can play it at once.
package load
