package network

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestOnlyReadsAreSentAgainAfterAnIdleClose(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	var hangUp atomic.Bool
	upstream := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		if hangUp.Swap(false) {
			panic(http.ErrAbortHandler)
		}
		harness.Echo(w, r)
	})
	r := fixtures.NewRelay(t, p)
	r.Connect(upstream.URL)
	for _, fields := range []harness.JSON{{"sharedTasks": true}, {"sharedTasks": true, "relayId": r.ID}} {
		fields["cardJson"] = harness.OfferingPush(upstream.Card())
		agent := p.Admin.Register(r.Folder, upstream, fields)
		for method, want := range map[string]int{
			"tasks/get": 2, "tasks/resubscribe": 2, "ListTasks": 2, "agent/getAuthenticatedExtendedCard": 2,
			"tasks/pushNotificationConfig/get": 2, "tasks/pushNotificationConfig/list": 2,
			"message/send": 1, "message/stream": 1, "tasks/cancel": 1, "tasks/pushNotificationConfig/delete": 1, "own/method": 1,
		} {
			request := harness.Message(method, "hello")
			if !strings.HasPrefix(method, "message/") {
				request["params"] = harness.JSON{"id": "task", "pushNotificationConfigId": "config"}
			}
			p.Admin.Send(agent.URL, "hello").OK()
			before := len(upstream.Received())
			hangUp.Store(true)
			reply := p.Admin.Post(agent.URL, request)
			if got := len(upstream.Received()) - before; got != want {
				t.Errorf("%s with %v arrived %d times, want %d: %s", method, fields, got, want, reply.Body)
			}
			hangUp.Store(false)
		}
	}
}
