package handlers

import (
	"net/http"
	"slices"
	"time"
)

// writeChunk is how much a caller must take at a time, so that a slow link can
// carry a large export and a stalled one cannot hold it.
const writeChunk = 256 << 10

// callerTimeout is how long a caller may take to send its body, or leave a reply unread.
type callerTimeout time.Duration

func (t callerTimeout) deadline() time.Time { return time.Now().Add(time.Duration(t)) }

// setReadDeadline also bounds how long the server discards a body that no handler
// reads. The server lifts the deadline once the body has ended.
func (t callerTimeout) setReadDeadline(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(t.deadline())
	}
}

func (t callerTimeout) setWriteDeadline(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(t.deadline())
}

// untilUpgrade bounds a request that is either refused or becomes a tunnel, as
// taking over a connection lifts its deadlines.
func (t callerTimeout) untilUpgrade(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.setReadDeadline(w, r)
		t.setWriteDeadline(w)
		next.ServeHTTP(w, r)
	})
}

// throughout bounds every wait for the caller, and leaves the handler its own time.
func (t callerTimeout) throughout(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.setReadDeadline(w, r)
		defer t.setWriteDeadline(w) // The server then sends what is still buffered.
		next.ServeHTTP(deadlineWriter{w, t}, r)
	})
}

// deadlineWriter has a deadline only while it writes: HTTP/2 ends even an idle
// stream when one passes.
type deadlineWriter struct {
	http.ResponseWriter
	timeout callerTimeout
}

func (w deadlineWriter) Write(data []byte) (written int, err error) {
	defer w.clearDeadline()
	for chunk := range slices.Chunk(data, writeChunk) {
		w.timeout.setWriteDeadline(w.ResponseWriter)
		n, err := w.ResponseWriter.Write(chunk)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// FlushError serves [http.ResponseController].
func (w deadlineWriter) FlushError() error {
	defer w.clearDeadline()
	w.timeout.setWriteDeadline(w.ResponseWriter)
	return http.NewResponseController(w.ResponseWriter).Flush()
}

// Flush serves huma, which looks for an [http.Flusher].
func (w deadlineWriter) Flush() { _ = w.FlushError() }

// SetReadDeadline ignores huma, which would give even the largest body five seconds.
func (deadlineWriter) SetReadDeadline(time.Time) error { return nil }

func (w deadlineWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w deadlineWriter) clearDeadline() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Time{})
}
