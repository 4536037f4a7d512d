package egress

import (
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"time"

	"portico/gateway/socket"
)

// standard is net/http's client under the rules that [keepAlive] has of itself: an
// idle connection can be taken away, Keep-Alive is heeded, and only reads are repeated.
type standard struct{ *http.Transport }

func (s standard) RoundTrip(req *http.Request) (*http.Response, error) {
	repeatable := isRepeatable(req)
	setReplay(req.Header, repeatable)
	for {
		reply, reused, err := s.exchange(req)
		if err != nil || !reused || !repeatable || !isFarewell(reply) || !reply.Close {
			return reply, err
		}
		_ = reply.Body.Close()
		if req, err = rewound(req); err != nil {
			return nil, err
		}
	}
}

func (s standard) exchange(req *http.Request) (reply *http.Response, reused bool, err error) {
	var conn *socket.Conn
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		conn, _ = socket.Find[*socket.Conn](got.Conn)
		reused = got.Reused
		conn.Use() // If it was just closed, net/http finds that it wrote nothing, and takes another.
	}}
	reply, err = s.Transport.RoundTrip(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
	if err != nil {
		return nil, false, err
	}
	life := idleLife(reply)
	rest := sync.OnceFunc(func() {
		if conn.Rest(); life == 0 {
			conn.CloseIfIdleFor(0)
		} else if life < idleConnectionLife {
			time.AfterFunc(life, func() { conn.CloseIfIdleFor(life) })
		}
	})
	if reply.Body == http.NoBody {
		rest()
	} else {
		reply.Body = watchedBody{reply.Body, rest}
	}
	return reply, reused, nil
}

// setReplay tells net/http whether to send a POST again after a broken connection.
// It goes by these headers, in their canonical spelling alone; servers ignore case.
func setReplay(header http.Header, repeatable bool) {
	for _, name := range [...]string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values := header[name]; len(values) > 0 {
			header[strings.ToLower(name)] = values
		}
		delete(header, name)
	}
	if repeatable {
		header["Idempotency-Key"] = nil // It counts, and is not sent.
	}
}

// watchedBody reports its end.
type watchedBody struct {
	io.ReadCloser
	ended func()
}

func (b watchedBody) Close() error {
	defer b.ended()
	return b.ReadCloser.Close()
}

func (b watchedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if err == io.EOF { //nolint:errorlint // Readers return the bare value.
		b.ended()
	}
	return n, err
}
