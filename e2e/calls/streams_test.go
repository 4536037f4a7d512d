package calls

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

var streamRequest = harness.Message("message/stream", "hi")

func TestEachEventFlowsAsSoonAsItIsWhole(t *testing.T) {
	rig := fixtures.StartCallRig(t)
	for _, end := range []string{"\n", "\r\n", "\r"} {
		first := ": alive" + end + "id: 1" + end + "data: " + harness.Working() + end + end
		second := "data: " + `{"jsonrpc":"2.0","id":1,"result":{"kind":"message","parts":[{"text":"` + strings.Repeat("x", 5<<20) + `"}]}}` + end + end
		heard := make(chan struct{})
		_, url := rig.Agent(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			for _, piece := range []string{first[:20], first[20:]} {
				_, _ = io.WriteString(w, piece)
				w.(http.Flusher).Flush()
			}
			select {
			case <-heard:
				_, _ = io.WriteString(w, second)
			case <-r.Context().Done():
			}
		}, nil)

		// A plain call is answered with a stream: the content type decides.
		stream := rig.Admin.Stream(url, harness.Message("message/send", "hi"))
		got := make([]byte, len(first))
		_, err := io.ReadFull(stream.Body, got)
		harness.Check(t, err)
		close(heard)
		rest, err := io.ReadAll(stream.Body)
		if err != nil || string(got) != first || string(rest) != second {
			t.Errorf("with %q: %q, then %d bytes and %v", end, got, len(rest), err)
		}
		if stream.Header.Get("X-Accel-Buffering") != "no" || stream.Header.Get("Cache-Control") != "no-cache" {
			t.Errorf("headers: %v", stream.Header)
		}
	}
	_, plain := rig.Agent(t, nil, nil)
	rig.Admin.Post(plain, streamRequest).OK().Is("result.kind", "task")
}

func TestAStreamNeverEndsQuietly(t *testing.T) {
	rig := fixtures.StartCallRig(t, "--max-body", "1MiB")
	for reason, then := range map[string]http.HandlerFunc{
		"AGENT_UNREACHABLE":  func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"AGENT_BAD_RESPONSE": func(w http.ResponseWriter, _ *http.Request) { harness.WriteEvent(w, strings.Repeat("x", 2<<20)) },
		"AGENT_TIMEOUT":      func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		limit := map[bool]int{true: 2, false: 60}[reason == "AGENT_TIMEOUT"]
		_, url := rig.Agent(t, func(w http.ResponseWriter, r *http.Request) {
			harness.WriteEvent(w, harness.Working())
			then(w, r)
		}, harness.JSON{"timeoutSeconds": limit})
		stream := rig.Admin.Stream(url, streamRequest)
		events, err := stream.Rest()
		events.Has("working", "event: error", reason)
		if broke := err != nil; broke != (reason == "AGENT_UNREACHABLE") {
			t.Errorf("%s ended with %v", reason, err)
		}
		rig.Admin.Trace(stream.Header).Is("outcome", "failed").Is("reason", reason)
	}
}

func TestAStreamOutlivesEveryTimeoutWhileItSounds(t *testing.T) {
	rig := fixtures.StartCallRig(t, "--caller-timeout", "2s", "--silence-timeout", "3s")
	_, url := rig.Agent(t, func(w http.ResponseWriter, _ *http.Request) {
		for range 20 {
			harness.WriteEvent(w, `{"jsonrpc":"2.0","id":1,"result":{"kind":"message","parts":[]}}`)
			time.Sleep(200 * time.Millisecond)
		}
	}, nil)
	events, err := rig.Admin.Stream(url, streamRequest).Rest()
	if count := strings.Count(events.Lacks("error").Body, "data:"); err != nil || count != 20 {
		t.Errorf("%d events, then %v", count, err)
	}
}

func TestACallerThatLeavesCancelsTheAgentsRequest(t *testing.T) {
	rig := fixtures.StartCallRig(t)
	cancelled := make(chan struct{}, 1)
	_, url := rig.Agent(t, func(w http.ResponseWriter, r *http.Request) {
		harness.Hold(w, r)
		cancelled <- struct{}{}
	}, nil)
	stream := rig.Admin.Stream(url, streamRequest)
	task := stream.Next().Text("result.id")
	harness.Check(t, stream.Body.Close())
	harness.Eventually(t, "the agent's request to end", func() bool { return len(cancelled) > 0 })
	rig.Admin.Trace(stream.Header).Is("outcome", "canceled").Is("taskId", task)
}

func TestStoppingDrainsCallsAndWritesTheirTraces(t *testing.T) {
	rig := fixtures.StartCallRig(t, "--drain-delay", "3s", "--drain-timeout", "1s")
	proceed := make(chan struct{})
	_, finishing := rig.Agent(t, func(w http.ResponseWriter, r *http.Request) {
		harness.WriteEvent(w, harness.Working())
		select {
		case <-proceed:
			harness.WriteEvent(w, `{"jsonrpc":"2.0","id":1,"result":{"kind":"status-update","final":true,`+
				`"status":{"state":"completed","message":{"parts":[{"text":"the end"}]}}}}`)
		case <-r.Context().Done():
		}
	}, nil)
	_, endless := rig.Agent(t, harness.Hold, nil)
	finished, cutOff := rig.Admin.Stream(finishing, streamRequest), rig.Admin.Stream(endless, streamRequest)

	rig.Signal(syscall.SIGTERM)
	harness.Eventually(t, "/readyz to fail", func() bool { return rig.Admin.Get(rig.URL+"/readyz").Status == http.StatusServiceUnavailable })
	close(proceed)
	for stream, ending := range map[*harness.Stream]string{finished: "the end", cutOff: "shutting down"} {
		events, err := stream.Rest()
		harness.Check(t, err)
		events.Has(ending)
	}
	harness.Check(t, rig.Wait())

	rig.Restart()
	rig.Admin.Trace(finished.Header).Is("outcome", "ok")
	rig.Admin.Trace(cutOff.Header).Is("reason", "OVERLOADED")
}
