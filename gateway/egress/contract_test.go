package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

const (
	head    = "HTTP/1.1 200 OK\r\n"
	hi      = "Content-Length: 2\r\n\r\nhi"
	chunked = head + "Transfer-Encoding: chunked\r\n\r\n"
	next    = head + "Content-Length: 4\r\n\r\nnext"
	stray   = head + "Content-Length: 5\r\n\r\nstray"
)

// Each reply is followed by a second request, which must get its own answer.
func TestContractOfReplies(t *testing.T) {
	large := strings.Repeat("x", 100_000)
	for name, c := range map[string]struct {
		method, reply, want string
		hangsUp, reused     bool
	}{
		"plain":              {reply: head + hi, want: "200 hi", reused: true},
		"no reason phrase":   {reply: "HTTP/1.1 200\r\n" + hi, want: "200 hi", reused: true},
		"100":                {reply: "HTTP/1.1 100 Continue\r\n\r\n" + head + hi, want: "200 hi", reused: true},
		"102 and 103":        {reply: "HTTP/1.1 102 P\r\n\r\nHTTP/1.1 103 E\r\nLink: </a>\r\n\r\n" + head + hi, want: "200 hi", reused: true},
		"1.0":                {reply: "HTTP/1.0 200 OK\r\n" + hi, want: "200 hi"},
		"1.0 kept alive":     {reply: "HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\n" + hi, want: "200 hi", reused: true},
		"1.0 to the close":   {reply: "HTTP/1.0 200 OK\r\n\r\nhi", hangsUp: true, want: "200 hi"},
		"1.1 to the close":   {reply: head + "\r\n" + large, hangsUp: true, want: "200 " + large},
		"Connection: close":  {reply: head + "Connection: x, Close\r\n" + hi, want: "200 hi"},
		"chunked":            {reply: chunked + "1;a=b\r\nh\r\nA\r\n0123456789\r\n0\r\n\r\n", want: "200 h0123456789", reused: true},
		"trailer":            {reply: chunked + "2\r\nhi\r\n0\r\nX-Sum: 7\r\n\r\n", want: "200 hi 7", reused: true},
		"long trailer":       {reply: chunked + "2\r\nhi\r\n0\r\nX-Sum: " + large[:3000] + "\r\n\r\n", want: "200 hi " + large[:3000], reused: true},
		"chunked and length": {reply: head + "Content-Length: 9\r\nTransfer-Encoding: Chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n", want: "200 hi", reused: true},
		"length twice":       {reply: head + "Content-Length: 2\r\n" + hi, want: "200 hi", reused: true},
		"empty":              {reply: head + "Content-Length: 0\r\n\r\n", want: "200", reused: true},
		"204":                {reply: "HTTP/1.1 204 No Content\r\n\r\n", want: "204", reused: true},
		"304 with a length":  {method: "GET", reply: "HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n", want: "304", reused: true},
		"HEAD":               {method: "HEAD", reply: head + "Content-Length: 9\r\n\r\n", want: "200", reused: true},
		"HEAD, chunked":      {method: "HEAD", reply: chunked, want: "200", reused: true},
		"HEAD with a body":   {method: "HEAD", reply: head + hi, want: "200"},
		"bare LF":            {reply: "HTTP/1.1 200 OK\nContent-Length: 2\n\nhi", want: "200 hi", reused: true},
		"folded header":      {reply: head + "X-A: b\r\n c\r\n" + hi, want: "200 hi", reused: true},
		"big header":         {reply: head + "X-Big: " + large + "\r\n" + hi, want: "200 hi", reused: true},
		"many headers":       {reply: head + strings.Repeat("Set-Cookie: a=b\r\n", 2000) + hi, want: "200 hi", reused: true},
		"stray line end":     {reply: head + hi + "\r\n", want: "200 hi"},
		"stray reply":        {reply: head + hi + stray, want: "200 hi"},
		"cut head":           {reply: head + "Content-Le", hangsUp: true, want: "error"},
		"cut body":           {reply: head + "Content-Length: 9\r\n\r\nhi", hangsUp: true, want: "error"},
		"cut chunks":         {reply: chunked + "2\r\nhi\r\n", hangsUp: true, want: "error"},
		"bad chunk":          {reply: chunked + "zz\r\nhi\r\n", want: "error"},
		"two lengths":        {reply: head + "Content-Length: 3\r\n" + hi, want: "error"},
		"not HTTP":           {reply: "220 mail ready\r\n", want: "error"},
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, true, func(n int, req *http.Request, conn net.Conn) bool {
				if n > 0 {
					return say(req, conn, next)
				}
				return say(req, conn, c.reply) && !c.hangsUp
			}, func(t *testing.T, s *scripted) {
				s.expect(s.request(t.Context(), cmp.Or(c.method, http.MethodPost), ""), c.want)
				if !c.reused {
					awaitClose(t, s.received()[0])
				}
				s.post("200 next")
				if peers := s.received(); len(peers) != 2 || (peers[0] == peers[1]) != c.reused {
					t.Errorf("want two requests, and the connection reused: %v; got %v", c.reused, peers)
				}
			})
		})
	}
}

func TestContractOfAnEarlyReply(t *testing.T) {
	ended := t.Context()
	eachWay(t, true, func(n int, req *http.Request, conn net.Conn) bool {
		if n > 0 {
			return say(req, conn, next)
		}
		_, _ = io.WriteString(conn, "HTTP/1.1 413 Too Large\r\n"+hi)
		<-ended.Done()
		return false
	}, func(t *testing.T, s *scripted) {
		s.expect(s.request(t.Context(), http.MethodPost, strings.Repeat("x", 32<<20)), "413 hi")
		s.post("200 next")
	})
}

func TestContractOfCancellation(t *testing.T) {
	for name, start := range map[string]string{"before the head": "", "in the body": chunked + "2\r\nhi\r\n", "before the close": head + "\r\nhi"} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, true, func(_ int, req *http.Request, conn net.Conn) bool { return say(req, conn, start) }, func(t *testing.T, s *scripted) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				if start == "" {
					go func() {
						for len(s.received()) == 0 && ctx.Err() == nil {
							time.Sleep(time.Millisecond)
						}
						cancel()
					}()
				}
				reply, err := s.client.RoundTrip(s.request(ctx, http.MethodPost, "ping"))
				if cancel(); err == nil {
					_, err = io.ReadAll(reply.Body)
					_ = reply.Body.Close()
				}
				if !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
				awaitClose(t, s.received()[0])
			})
		})
	}
}

// awaitClose waits until the server has seen its client leave.
func awaitClose(t *testing.T, conn net.Conn) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); conn.SetDeadline(time.Time{}) == nil; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the connection stayed open")
		}
	}
}

func TestOnlyAReadIsRepeatedAfterAnIdleClose(t *testing.T) {
	const timeout = "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
	for name, c := range map[string]struct {
		method, body, lastWords, want string
		read                          bool
		arrivals                      int
	}{
		"GET":                   {method: "GET", want: "200 ", arrivals: 3},
		"read by POST":          {method: "POST", body: "ping", read: true, want: "200 ping", arrivals: 3},
		"read that meets a 408": {method: "POST", body: "ping", read: true, lastWords: timeout, want: "200 ping", arrivals: 3},
		"read half answered":    {method: "POST", body: "ping", read: true, lastWords: head, want: "error", arrivals: 2},
		"send":                  {method: "POST", body: "ping", want: "error", arrivals: 2},
		"send that meets a 408": {method: "POST", body: "ping", lastWords: timeout, want: "408", arrivals: 2},
		"send with no body":     {method: "POST", want: "error", arrivals: 2},
		"DELETE":                {method: "DELETE", want: "error", arrivals: 2},
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, false, func(n int, req *http.Request, conn net.Conn) bool {
				body, _ := io.ReadAll(req.Body)
				switch n {
				case 0:
					return say(req, conn, head+hi)
				case 1:
					say(req, conn, c.lastWords)
				default:
					say(req, conn, head+"\r\n"+string(body)+req.Header.Get("Idempotency-Key"))
				}
				return false
			}, func(t *testing.T, s *scripted) {
				s.post("200 hi")
				ctx, want := t.Context(), c.want
				if c.read {
					ctx = AsRead(ctx)
				}
				req := s.request(ctx, c.method, c.body)
				if req.Header.Set("Idempotency-Key", "k"); c.arrivals == 3 {
					want += "k"
				}
				if s.expect(req, want); len(s.received()) != c.arrivals {
					t.Errorf("%d requests arrived, want %d", len(s.received()), c.arrivals)
				}
			})
		})
	}
}

func TestAReadThatFailsOnANewConnectionIsNotRepeated(t *testing.T) {
	eachWay(t, true, func(int, *http.Request, net.Conn) bool { return false }, func(t *testing.T, s *scripted) {
		if s.expect(s.request(t.Context(), http.MethodGet, ""), "error"); len(s.received()) != 1 {
			t.Errorf("%d requests arrived", len(s.received()))
		}
	})
}

func TestAnAnnouncedTimeoutIsHeeded(t *testing.T) {
	eachWay(t, false, func(_ int, req *http.Request, conn net.Conn) bool {
		return say(req, conn, head+"Keep-Alive: timeout=0.2\r\n"+hi)
	}, func(t *testing.T, s *scripted) {
		s.post("200 hi")
		time.Sleep(200 * time.Millisecond)
		s.post("200 hi")
		if peers := s.received(); peers[0] == peers[1] {
			t.Error("the connection was used after its time")
		}
	})
}

func TestIdleLife(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": idleConnectionLife, "max=5": idleConnectionLife, "timeout=soon": idleConnectionLife, "timeout=-1": idleConnectionLife,
		"timeout=NaN": idleConnectionLife, "timeout=1e99": idleConnectionLife, "timeout=5, max=100": 4 * time.Second,
		"timeout=2": time.Second, `max=9, Timeout = "3"`: 2 * time.Second, "timeout=1": time.Second / 2, "timeout=0": 0,
	} {
		if got := idleLife(&http.Response{Header: http.Header{"Keep-Alive": {value}}}); got != want {
			t.Errorf("%q: got %v, want %v", value, got, want)
		}
	}
}

// TLS reads ahead into buffers of its own, where no look at the socket finds anything.
func TestBytesPastALargeBodyAreNotTheNextReply(t *testing.T) {
	body := strings.Repeat("x", 3*readBufferSize)
	s := way{secure: true}.start(t, func(n int, req *http.Request, conn net.Conn) bool {
		if n > 0 {
			return say(req, conn, next)
		}
		return say(req, conn, fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s%s", head, len(body), body, stray))
	})
	reply, err := s.client.RoundTrip(s.request(t.Context(), http.MethodPost, "ping"))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if _, err := io.ReadFull(reply.Body, make([]byte, len(body))); err != nil {
		t.Fatal(err)
	}
	s.post("200 next")
}
