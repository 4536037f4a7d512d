package socket_test

import (
	"net"
	"testing"

	"golang.org/x/net/nettest"

	"portico/gateway/socket"
)

func pair() (dialed, accepted net.Conn, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, nil, err
	}
	defer listener.Close()
	if dialed, err = net.Dial("tcp", listener.Addr().String()); err != nil {
		return nil, nil, nil, err
	}
	accepted, err = socket.Limit(listener, 1).Accept()
	return dialed, accepted, func() { _, _ = dialed.Close(), accepted.Close() }, err
}

func TestACountedConnectionKeepsTheContractOfAConnection(t *testing.T) {
	nettest.TestConn(t, pair)
}
