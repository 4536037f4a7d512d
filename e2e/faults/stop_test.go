package faults

import (
	"net/http"
	"sync"
	"syscall"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestStoppingUnderLoadLosesNoCallAndNoTrace(t *testing.T) {
	rig := fixtures.StartCallRig(t, "--drain-delay", "3s")
	release := make(chan struct{})
	busy, busyURL := rig.Agent(t, nil, nil)
	slow, slowURL := rig.Agent(t, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			harness.Echo(w, r)
		case <-r.Context().Done():
		}
	}, nil)
	send := func(url string) *http.Request {
		return rig.Admin.Request("POST", url, harness.Message("message/send", "hi"))
	}
	var calls ledger
	var feeders, waiter sync.WaitGroup
	for range 8 {
		feeders.Go(func() { calls.feed(func() *http.Request { return send(busyURL) }) })
	}
	var outlasting acknowledged
	var answered bool
	waiter.Go(func() { outlasting, answered = attempt(send(slowURL)) })
	harness.Eventually(t, "the load", func() bool { return calls.count() > 20 && len(slow.Received()) > 0 })

	rig.Signal(syscall.SIGTERM)
	harness.Eventually(t, "/readyz to fail", func() bool { return rig.Admin.Get(rig.URL+"/readyz").Status == http.StatusServiceUnavailable })
	unready := calls.count()
	feeders.Wait() // The listener has closed.
	close(release)
	waiter.Wait()
	harness.Check(t, rig.Wait())

	if !answered || calls.count() == unready {
		t.Fatalf("the running call was answered: %t; %d calls were served while /readyz failed", answered, calls.count()-unready)
	}
	if received := len(busy.Received()); received != calls.count() {
		t.Errorf("the agent got %d calls, and %d were answered", received, calls.count())
	}
	rig.Restart()
	for _, call := range append(calls.all(), outlasting) {
		rig.Admin.Get("/traces/"+call.header.Get("X-Portico-Call-Id")).OK().Is("outcome", "ok")
	}
}
