package network

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/harness"
)

func relayAgent(t *testing.T) *harness.Upstream { return harness.NewUpstream(t, relayEchoOrHold) }

// relayEchoOrHold echoes a message, and holds a stream open.
func relayEchoOrHold(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if bytes.Contains(body, []byte("message/stream")) {
		harness.Hold(w, r)
	} else {
		harness.Echo(w, r)
	}
}

// relayExpectCut fails unless the stream ends with an error that its caller can see.
func relayExpectCut(t *testing.T, stream *harness.Stream) {
	t.Helper()
	if rest, err := stream.Rest(); err == nil && !strings.Contains(rest.Body, `"error"`) {
		t.Errorf("the stream ended quietly: %q", rest.Body)
	}
}
