//go:build unix

package egress

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"portico/gateway/socket"
)

func keepAliveTo(t *testing.T, handler http.HandlerFunc) (*keepAlive, *httptest.Server) {
	upstream := httptest.NewServer(handler)
	t.Cleanup(upstream.Close)
	return &keepAlive{dial: newService(t, loopback).withinQuota(new(net.Dialer)), idle: map[server][]*connection{}}, upstream
}

func (k *keepAlive) post(t *testing.T, url, body string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	return k.RoundTrip(req)
}

func TestAConnectionIsReusedOnlyWhileItIsClean(t *testing.T) {
	k, upstream := keepAliveTo(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		_, _ = io.WriteString(w, r.RemoteAddr)
	})
	peer := func() string {
		reply, err := k.post(t, upstream.URL, "hi")
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		address, _ := io.ReadAll(reply.Body)
		return string(address)
	}
	first := peer()
	if again := peer(); again != first {
		t.Errorf("a clean connection was not reused: %s, then %s", first, again)
	}

	unread, err := k.post(t, upstream.URL, "hi")
	if err != nil {
		t.Fatal(err)
	}
	_ = unread.Body.Close()
	second := peer()
	if second == first {
		t.Error("a connection with an unread reply was reused")
	}

	k.mu.Lock()
	idle := k.idle[server{"http", upstream.Listener.Addr().String()}][0].socket.Conn
	k.mu.Unlock()
	for upstream.CloseClientConnections(); socket.IsQuiet(idle); {
		time.Sleep(time.Millisecond)
	}
	if peer() == second {
		t.Error("a connection that the server closed was reused")
	}
}

func TestAFloodOfHeadersIsABadResponse(t *testing.T) {
	k, upstream := keepAliveTo(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Flood", strings.Repeat("x", 2*maxReplyHeaderBytes))
	})
	if _, err := k.post(t, upstream.URL, "hi"); err == nil || Explain(err).Reason != "AGENT_BAD_RESPONSE" {
		t.Errorf("got %v", err)
	}
}
