package tunnel

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
)

// linked returns both ends of a link whose serving end may reach loopback.
func linked(t *testing.T) (asking, serving *Link) {
	t.Helper()
	accepted := make(chan *Link, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if link, err := Accept(w, r); err == nil {
			accepted <- link
		}
	}))
	t.Cleanup(server.Close)
	serving, err := Connect(t.Context(), server.Client().Transport, server.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	allowed, _ := ParseAllowList([]string{"127.0.0.1/32"})
	go serving.Serve(t.Context(), new(Gate), allowed.Dial)
	return <-accepted, serving
}

// dialServer starts a server for one connection, and dials it through the link.
func dialServer(t *testing.T, link *Link, handle func(*net.TCPConn)) net.Conn {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.AcceptTCP(); err == nil {
			handle(conn)
			_ = conn.Close()
		}
	}()
	conn, err := link.Dial(t.Context(), listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return conn
}

func await(t *testing.T, event <-chan struct{}, what string) {
	t.Helper()
	select {
	case <-event:
	case <-time.After(time.Minute):
		t.Fatalf("timed out waiting for %s", what)
	}
}

func TestBytesArriveWholePastAStalledReader(t *testing.T) {
	link, _ := linked(t)
	floodEnded := make(chan struct{})
	stalled := dialServer(t, link, func(conn *net.TCPConn) {
		_, _ = io.Copy(conn, rand.Reader)
		close(floodEnded)
	})
	sent := make([]byte, 4<<20)
	_, _ = rand.Read(sent)
	echo := dialServer(t, link, func(conn *net.TCPConn) { _, _ = io.CopyN(conn, conn, int64(len(sent))) })
	go func() { _, _ = echo.Write(sent) }()
	if received, err := io.ReadAll(echo); err != nil || !bytes.Equal(received, sent) {
		t.Fatalf("got %d of %d bytes, then %v", len(received), len(sent), err)
	}
	_ = stalled.Close()
	await(t, floodEnded, "the close to reach the server")
}

func TestACutIsNoCleanEnd(t *testing.T) {
	link, serving := linked(t)
	reset := dialServer(t, link, func(conn *net.TCPConn) {
		_, _ = conn.Read(make([]byte, 1))
		_ = conn.SetLinger(0)
	})
	_, _ = reset.Write([]byte{1})
	if _, err := io.ReadAll(reset); !errors.Is(err, ErrCut) {
		t.Errorf("after the server's reset: %v", err)
	}
	open := dialServer(t, link, func(conn *net.TCPConn) { _, _ = io.Copy(io.Discard, conn) })
	serving.Close()
	if _, err := io.ReadAll(open); !errors.Is(err, ErrLinkLost) {
		t.Errorf("after the link's end: %v", err)
	}
}

func TestARefusalNamesTheFlag(t *testing.T) {
	link, _ := linked(t)
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("this system has one loopback address:", err)
	}
	defer listener.Close()
	_, err = link.Dial(t.Context(), listener.Addr().String())
	refusal, ok := errors.AsType[*DialError](err)
	if !ok || refusal.Failure != NotAllowed || refusal.Detail != "add --allow "+listener.Addr().String()+" to the relay client" {
		t.Errorf("got %v", err)
	}
}

func TestASilentLinkIsDropped(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{subprotocol}}); err == nil {
			_, _ = io.Copy(io.Discard, websocket.NetConn(context.Background(), socket, websocket.MessageBinary))
		}
	}))
	defer silent.Close()
	socket, _, err := websocket.Dial(t.Context(), silent.URL, &websocket.DialOptions{Subprotocols: []string{subprotocol}})
	if err != nil {
		t.Fatal(err)
	}
	link, err := newLink(socket, yamux.Client, 50*time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	await(t, link.Done(), "the link to be dropped")
}
