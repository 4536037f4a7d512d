// Package tunnel carries many TCP connections over one WebSocket. One end of a
// link asks for connections and the other makes them. It knows nothing of
// tenants or tokens.
package tunnel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
)

const (
	subprotocol = "portico-relay.v1"
	// Both ends ping, so a link that brings no byte for silenceLimit is dead.
	pingInterval = 5 * time.Second
	silenceLimit = 20 * time.Second
	// stallLimit is how long one write may wait on a link or an agent that is alive.
	stallLimit = 5 * time.Minute
)

var (
	// ErrLinkLost ends every connection of a link that has ended.
	ErrLinkLost = errors.New("the relay's link was lost")
	// ErrCut ends one connection that broke beyond the link, as by a reset.
	ErrCut = errors.New("the connection broke behind the relay")
)

// Link is one end of a tunnel.
type Link struct {
	session   *yamux.Session
	roundTrip atomic.Int64
	draining  context.Context
	noteDrain context.CancelFunc
}

// Rejection is an HTTP answer other than the upgrade that [Connect] asked for.
type Rejection struct {
	Status int
	Header http.Header
}

func (r *Rejection) Error() string {
	return fmt.Sprintf("the answer was %d %s, not a WebSocket upgrade", r.Status, http.StatusText(r.Status))
}

// Accept upgrades a request to a link. If it fails, it has answered the request.
func Accept(w http.ResponseWriter, r *http.Request) (*Link, error) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{subprotocol}})
	if err != nil {
		return nil, err
	}
	return newLink(socket, yamux.Server, silenceLimit)
}

// Connect opens a link to a handler that calls [Accept]. It follows no redirect,
// and the context bounds the handshake alone.
func Connect(ctx context.Context, transport http.RoundTripper, url string, header http.Header) (*Link, error) {
	client := &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	options := &websocket.DialOptions{HTTPClient: client, HTTPHeader: header, Subprotocols: []string{subprotocol}}
	socket, reply, err := websocket.Dial(ctx, url, options)
	if err != nil && reply != nil && reply.StatusCode != http.StatusSwitchingProtocols {
		return nil, &Rejection{Status: reply.StatusCode, Header: reply.Header}
	}
	if err != nil {
		return nil, err
	}
	return newLink(socket, yamux.Client, silenceLimit)
}

type newSession func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)

func newLink(socket *websocket.Conn, start newSession, silence time.Duration) (*Link, error) {
	if socket.Subprotocol() != subprotocol {
		_ = socket.CloseNow()
		return nil, errors.New("the other end speaks another version of the relay protocol; run the same release on both")
	}
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	// yamux's own checks take a ping that queues behind bulk data for a dead link.
	config.EnableKeepAlive = false
	config.StreamOpenTimeout = 0
	config.ConnectionWriteTimeout = stallLimit
	// Its reset of a half-closed stream would drop what a slow reader has yet to read.
	config.StreamCloseTimeout = 0
	pipe := newPipe(socket, silence)
	session, err := start(pipe, config)
	if err != nil {
		_ = pipe.Close()
		return nil, err
	}
	link := &Link{session: session}
	link.draining, link.noteDrain = context.WithCancel(context.Background())
	go link.ping()
	return link, nil
}

func (l *Link) ping() {
	for {
		if roundTrip, err := l.session.Ping(); err == nil {
			l.roundTrip.Store(int64(roundTrip))
		}
		select {
		case <-l.Done():
			return
		case <-time.After(pingInterval):
		}
	}
}

// RoundTrip is the time that the last ping took, and zero before the first.
func (l *Link) RoundTrip() time.Duration { return time.Duration(l.roundTrip.Load()) }

// Connections counts the open connections, idle ones included.
func (l *Link) Connections() int { return l.session.NumStreams() }

// Done is closed when the link has ended, for whatever reason.
func (l *Link) Done() <-chan struct{} { return l.session.CloseChan() }

// Ended reports whether Done is closed.
func (l *Link) Ended() bool { return l.session.IsClosed() }

// Close ends the link at once and cuts its connections.
func (l *Link) Close() { _ = l.session.Close() }
