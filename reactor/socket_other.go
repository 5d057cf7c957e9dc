//go:build !linux

package reactor

import (
	"reflect"

	"github.com/panjf2000/gnet/v2/pkg/netpoll"
	"golang.org/x/sys/unix"
)

const (
	hangUpEvent = unix.POLLHUP
	// maxTransferBytes is well below the 2 GiB from which macOS refuses a read or write whole.
	maxTransferBytes = 1 << 30
)

// forget takes a descriptor out of the poller, if it is there. On kqueue the poller's own Delete does
// nothing, and adding a filter again does not make it edge-triggered, so this goes to its queue directly.
func forget(poller *netpoll.Poller, fd int) {
	queue := int(reflect.ValueOf(poller).Elem().FieldByName("fd").Int())
	for _, filter := range [...]int{unix.EVFILT_READ, unix.EVFILT_WRITE} {
		var change [1]unix.Kevent_t
		unix.SetKevent(&change[0], fd, filter, unix.EV_DELETE)
		_, _ = unix.Kevent(queue, change[:], nil, nil)
	}
}

func receiveBytes(fd int, buffer []byte) (int, error) {
	return unix.Read(fd, buffer[:min(len(buffer), maxTransferBytes)])
}

func sendBytes(fd int, data []byte) (int, error) {
	return unix.Write(fd, data[:min(len(data), maxTransferBytes)])
}
