// Package socket keeps connections below the process's descriptor limit, and
// makes their reads and writes cheaper where the system allows it.
package socket

import "net"

// Find looks for a T among a connection and those that it wraps, as TLS does.
func Find[T any](conn net.Conn) (found T, ok bool) {
	for {
		if found, ok = conn.(T); ok {
			return found, true
		}
		wrapper, wraps := conn.(interface{ NetConn() net.Conn })
		if !wraps {
			return found, false
		}
		conn = wrapper.NetConn()
	}
}
