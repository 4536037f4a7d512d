package hosted

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

const hostedContext = "result.task.status.message.metadata.gecx_a2a_agent_context"

// runHosted runs cases side by side on one server, each in a rig of its own.
func runHosted(t *testing.T, config harness.Config, cases map[string]func(*testing.T, *fixtures.HostedRig)) {
	t.Parallel()
	p := harness.Start(t, config)
	for name, run := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, fixtures.NewHostedRig(t, p))
		})
	}
}

// hostedPeer is a remote agent whose JSON-RPC 1.0 results the test decides, by the request's serial number.
func hostedPeer(t *testing.T, result func(serial int, request gjson.Result) string) *harness.Upstream {
	var serial atomic.Int64
	return harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := gjson.ParseBytes(body)
		harness.WriteJSON(w, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, request.Get("id").Raw, result(int(serial.Add(1)), request)))
	})
}

// hostedPeerTask is a task whose status message holds the parts, with an agent context if one is given.
func hostedPeerTask(id, contextID, state, parts, agentContext string) string {
	return fmt.Sprintf(`{"id":%q,"contextId":%q,"status":{"state":"TASK_STATE_%s","message":{"messageId":"r","role":"ROLE_AGENT","parts":[%s],
		"metadata":{"gecx_a2a_agent_context":%q}}}}`, id, contextID, state, parts, agentContext)
}

// hostedSent reads one value from each request that an agent received.
func hostedSent(peer *harness.Upstream, path string) []string {
	var values []string
	for _, received := range peer.Received() {
		values = append(values, gjson.Get(received.Body, path).String())
	}
	return values
}
