package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// way is one client by one route. The reference is net/http as it comes.
type way struct {
	name                               string
	reference, secure, relayed, tunnel bool
}

var ways = []way{
	{name: "reference", reference: true},
	{name: "reference over TLS", reference: true, secure: true},
	{name: "direct"},
	{name: "direct over TLS", secure: true},
	{name: "relay", relayed: true},
	{name: "relay over TLS", relayed: true, secure: true},
	{name: "proxy", tunnel: true},
	{name: "proxy over TLS", tunnel: true, secure: true},
}

// script answers a server's nth request, from 0, and is false to hang up.
type script func(n int, req *http.Request, conn net.Conn) bool

// scripted is a server that writes bytes as it is told, with a client that reaches it.
type scripted struct {
	t      *testing.T
	client http.RoundTripper
	url    string

	mu sync.Mutex
	// peers holds the connection of each request.
	peers []net.Conn
}

func eachWay(t *testing.T, withReference bool, answer script, check func(*testing.T, *scripted)) {
	for _, w := range ways {
		if withReference || !w.reference {
			t.Run(w.name, func(t *testing.T) {
				t.Parallel()
				check(t, w.start(t, answer))
			})
		}
	}
}

func (w way) start(t *testing.T, answer script) *scripted {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	address := listener.Addr().String()
	s, route, reference := &scripted{t: t, url: "http://" + address}, Route{}, &http.Transport{}
	if w.secure {
		lender := httptest.NewTLSServer(nil)
		lender.Close()
		s.url, reference = "https://"+address, lender.Client().Transport.(*http.Transport)
		route.CAPEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
		listener = tls.NewListener(listener, &tls.Config{Certificates: lender.TLS.Certificates, DynamicRecordSizingDisabled: true})
	}
	go acceptEach(t, listener, func(conn net.Conn) { s.converse(conn, answer) })

	options := loopback
	if w.tunnel {
		options.OutboundProxy = s.url // A proxy gets a plain request as the server would.
		if w.secure {
			options.OutboundProxy = tunnelTo(t, address)
		}
	}
	service := newService(t, options)
	if w.relayed {
		route.RelayID = "relay"
		service.deps.DialRelay = func(ctx context.Context, _, _, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		}
	}
	if s.client = service.Transport(route); w.reference {
		s.client = reference
	}
	return s
}

func acceptEach(t *testing.T, listener net.Listener, handle func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		context.AfterFunc(t.Context(), func() { _ = conn.Close() })
		go handle(conn)
	}
}

func tunnelTo(t *testing.T, address string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		from, _, _ := http.NewResponseController(w).Hijack()
		defer from.Close()
		to, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		_, _ = io.WriteString(from, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(to, from)
			_ = to.Close()
		}()
		_, _ = io.Copy(from, to)
	}).URL
}

func (s *scripted) converse(conn net.Conn, answer script) {
	defer conn.Close()
	for reader := bufio.NewReader(conn); ; {
		req, err := http.ReadRequest(reader)
		if err != nil {
			return
		}
		s.mu.Lock()
		n := len(s.peers)
		s.peers = append(s.peers, conn)
		s.mu.Unlock()
		if !answer(n, req, conn) {
			return
		}
	}
}

func (s *scripted) received() []net.Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peers
}

// say reads the request to its end, and writes the text.
func say(req *http.Request, conn net.Conn, text string) bool {
	_, _ = io.Copy(io.Discard, req.Body)
	_, err := io.WriteString(conn, text)
	return err == nil
}

func (s *scripted) request(ctx context.Context, method, body string) *http.Request {
	req, err := http.NewRequestWithContext(ctx, method, s.url, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	return req
}

// outcome gives the status, the body and any X-Sum trailer, or "error".
func (s *scripted) outcome(req *http.Request) string {
	reply, err := s.client.RoundTrip(req)
	if err != nil {
		return "error"
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return "error"
	}
	return strings.TrimSpace(reply.Status[:3] + " " + string(body) + " " + reply.Trailer.Get("X-Sum"))
}

func (s *scripted) expect(req *http.Request, want string) {
	s.t.Helper()
	if got := s.outcome(req); got != want {
		s.t.Errorf("got %.80q, want %.80q", got, want)
	}
}

func (s *scripted) post(want string) {
	s.t.Helper()
	s.expect(s.request(s.t.Context(), http.MethodPost, "ping"), want)
}
