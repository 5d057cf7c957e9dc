package reactor

import (
	"unsafe"

	"github.com/panjf2000/gnet/v2/pkg/netpoll"
	"golang.org/x/sys/unix"
)

const hangUpEvent = unix.POLLRDHUP

// forget takes a descriptor out of the poller, if it is there.
func forget(poller *netpoll.Poller, fd int) { _ = poller.Delete(fd) }

// The sockets never block, so these calls skip the Go scheduler's bookkeeping,
// and recvfrom and sendto skip the kernel's file layer.

func receiveBytes(fd int, buffer []byte) (int, error) {
	return socketCall(unix.SYS_RECVFROM, fd, buffer, 0)
}

func sendBytes(fd int, data []byte) (int, error) {
	return socketCall(unix.SYS_SENDTO, fd, data, unix.MSG_NOSIGNAL)
}

func socketCall(call uintptr, fd int, buffer []byte, flags uintptr) (int, error) {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd),
		uintptr(unsafe.Pointer(unsafe.SliceData(buffer))), uintptr(len(buffer)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
