//go:build unix

package socket

import (
	"errors"
	"net"
	"syscall"
)

// CanProbe reports whether [IsQuiet] works on this system.
const CanProbe = true

// IsQuiet reports whether an idle socket has nothing to read. Anything there,
// its end included, means that the server is done with the connection.
func IsQuiet(conn net.Conn) (quiet bool) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err == nil {
		err = raw.Read(func(fd uintptr) bool {
			_, err := syscall.Read(int(fd), make([]byte, 1))
			quiet = errors.Is(err, syscall.EAGAIN)
			return true
		})
	}
	return quiet && err == nil
}
