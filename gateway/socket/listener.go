package socket

import (
	"context"
	"net"
	"net/http"
	"time"
)

// callerGrace leaves a new connection time for its handshake and first request.
const callerGrace = 250 * time.Millisecond

type (
	connKey    struct{}
	refusedKey struct{}
)

type listener struct {
	net.Listener
	quota *Quota
	open  context.Context
	stop  context.CancelFunc
}

// Limit gives [Quick] connections, at most size at a time. Each is idle except
// between [Begin] and [Request.End], so silence or a drip of headers keeps no place.
func Limit(inner net.Listener, size int) net.Listener {
	open, stop := context.WithCancel(context.Background())
	return &listener{inner, &Quota{size: size, grace: callerGrace, spare: max(size/8, 1)}, open, stop}
}

func (l *listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	if l.quota.Reserve(l.open, 1) != nil {
		_ = accepted.Close()
		return nil, net.ErrClosed
	}
	conn := l.quota.Adopt(accepted)
	conn.Use()
	conn.Rest()
	return conn, nil
}

func (l *listener) Close() error {
	l.stop()
	return l.Listener.Close()
}

// ConnContext is for the http.Server of a listener from [Limit].
func ConnContext(ctx context.Context, accepted net.Conn) context.Context {
	conn, _ := Find[*Conn](accepted)
	return context.WithValue(ctx, connKey{}, conn)
}

// Request is a request's hold on its connection.
type Request struct {
	conn *Conn
	// Crowded says that the connection is one of the last few, which are kept for probes and refusals.
	Crowded bool
}

// Begin keeps a request's connection open until [Request.End]. If that has just
// been closed to make room, the request is dropped before it has any effect.
func Begin(r *http.Request) Request {
	conn, _ := r.Context().Value(connKey{}).(*Conn)
	if conn == nil {
		return Request{}
	}
	q := conn.quota
	q.mu.Lock()
	defer q.mu.Unlock()
	if !conn.useLocked() {
		panic(http.ErrAbortHandler)
	}
	return Request{conn: conn, Crowded: conn.users == 1 && q.busy > q.size-q.spare}
}

// End lets the connection be idle. One that was ever favored is closed after those that were not.
func (r Request) End(favor bool) {
	if r.conn == nil {
		return
	}
	r.conn.quota.mu.Lock()
	defer r.conn.quota.mu.Unlock()
	r.conn.favored = r.conn.favored || favor
	r.conn.restLocked()
}

// Refused marks a request for a handler that words its own refusals.
func Refused(r *http.Request) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), refusedKey{}, true))
}

// Refusal is [ErrFull] in the context of a [Refused] request, and nil in any other.
func Refusal(ctx context.Context) error {
	if ctx.Value(refusedKey{}) != nil {
		return ErrFull
	}
	return nil
}
