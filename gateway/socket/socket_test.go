package socket_test

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"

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
	return socket.Quick(dialed), accepted, func() { _, _ = dialed.Close(), accepted.Close() }, err
}

func TestQuickKeepsTheContractOfAConnection(t *testing.T) {
	nettest.TestConn(t, pair)
}

func TestQuickFailsAsPackageNetDoes(t *testing.T) {
	dialed, accepted, stop, err := pair()
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	expect := func(op string, timeout bool, err error) {
		t.Helper()
		if failure, ok := errors.AsType[*net.OpError](err); !ok || failure.Op != op || errors.Is(err, os.ErrDeadlineExceeded) != timeout {
			t.Errorf("a %s failed with %v", op, err)
		}
	}

	go func() {
		_, _ = accepted.Read(make([]byte, 1))
		_ = dialed.SetDeadline(time.Now())
	}()
	unread := make([]byte, 64<<20)
	sent, err := dialed.Write(unread)
	expect("write", true, err)
	if sent == 0 || sent == len(unread) {
		t.Errorf("a write that was cut short counted %d bytes", sent)
	}
	_, err = dialed.Read(unread)
	expect("read", true, err)

	_ = dialed.SetDeadline(time.Time{})
	_ = accepted.Close() // With data unread, this resets the connection.
	_, err = dialed.Read(unread)
	expect("read", false, err)
}
