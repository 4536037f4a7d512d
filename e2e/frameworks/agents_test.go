package frameworks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"portico/e2e/harness"
	"portico/e2e/sdk"
)

// agent is one framework's server, on the scripted model.
type agent struct {
	name        string
	environment environment
	command     []string
	// portFlag is for a server that does not read $PORT.
	portFlag string
	// path is its endpoint. card is set if the card is not at the well-known path below that.
	path, card string
	// versions are those in which its card offers JSON-RPC.
	versions []string
	// remembers says that it gives the model the earlier turns of a context.
	remembers bool
}

var (
	only03 = []string{"0.3"}
	only10 = []string{"1.0"}
	both   = []string{"0.3", "1.0"}
)

var agents = []agent{
	{
		name: "python-sdk-0.3", environment: python03, command: []string{"python", "sdk_agent.py"},
		versions: only03, remembers: true,
	},
	{
		name: "python-sdk-1", environment: python1, command: []string{"python", "sdk_agent.py"},
		versions: only10, remembers: true,
	},
	{
		name: "java-sdk", environment: java, versions: only03,
		command: []string{"java", quickJVM, "-jar", "$INSTALLED/" + quarkusApp + "/quarkus-run.jar"},
	},
	{name: "adk", environment: python1, command: []string{"python", "adk_agent.py"}, versions: only10, remembers: true},
	{
		name: "langgraph", environment: python03, versions: both, remembers: true,
		command: []string{
			"langgraph", "dev", "--host=127.0.0.1", "--no-browser", "--no-reload", "--n-jobs-per-worker=4",
		},
		portFlag: "--port",
		// The server derives an assistant's id from the graph's name.
		path: "/a2a/fe096781-5601-53d2-b2f6-0d3403f7e9ca",
	},
	{
		name: "pydantic-ai", environment: python1, command: []string{"python", "pydantic_agent.py"},
		versions: only10, remembers: true,
	},
	{
		name: "strands", environment: python03, command: []string{"python", "strands_agent.py"},
		versions: only03, remembers: true,
	},
	{name: "microsoft", environment: python1, command: []string{"python", "microsoft_agent.py"}, versions: only10},
	{
		name: "mastra", environment: node, command: []string{"node", "agent.mjs"}, versions: both,
		path: "/api/a2a/helper", card: "/api/.well-known/helper/agent-card.json",
	},
}

// address is the path of the URL that the framework tells its users to hand out.
func (a agent) address() string { return cmp.Or(a.card, a.path) }

func (a agent) cardPath() string { return cmp.Or(a.card, a.path+"/.well-known/agent-card.json") }

func testAgent(t *testing.T, s *scene, a agent) {
	endpoint := s.start(t, a) + a.path
	for _, version := range a.versions {
		t.Run("direct/"+version, func(t *testing.T) {
			direct := caller{&harness.Client{T: t}, endpoint, version}
			testCalls(t, direct)
			// Without this, the guardrail's cells could pass on an agent that never says the number.
			direct.stream(askCard).expect(t, strings.Join(cardPieces, ""))
		})
		t.Run("portico/"+version, func(t *testing.T) {
			testCalls(t, caller{s.caller.With(t), s.register(t, a, nil).URL, version})
		})
		t.Run("guardrail/"+version, func(t *testing.T) { testGuardrail(t, s, a, version) })
	}
	for _, client := range sdk.GoClients() {
		version, isRPC := strings.CutPrefix(client.Dialect, "jsonrpc-")
		// The Go SDK has two clients for jsonrpc-0.3, and one is enough.
		if isRPC && (slices.Contains(a.versions, version) || client.SDK == "go-compat") {
			continue
		}
		t.Run("bridge/"+client.Dialect, func(t *testing.T) { testBridge(t, s, a, client) })
	}
	t.Run("tool", func(t *testing.T) { testTool(t, s, a) })
}

func testCalls(t *testing.T, c caller) {
	sent := c.send(hello)
	sent.expect(t, greeting)
	c.get(sent.taskID).expect(t, greeting)
	c.stream(hello).expect(t, greeting)
}

func testGuardrail(t *testing.T, s *scene, a agent, version string) {
	rule := harness.JSON{
		"kind": "pii", "action": "redact", "entities": []string{"credit-card"}, "on": []string{"response"},
	}
	c := caller{s.caller.With(t), s.register(t, a, harness.JSON{"guardrails": []harness.JSON{rule}}).URL, version}
	check := func(call string, reply exchange) {
		reply.expect(t, "Pay with [CREDIT_CARD] today.")
		// Ids and times may hold these digits too, but never beside a space.
		for _, digits := range []string{" 4111", "111 1", "1111 "} {
			if strings.Contains(reply.raw, digits) {
				t.Errorf("%s shows %q of the card number:\n%s", call, digits, reply.raw)
				return
			}
		}
	}
	check("send", c.send(askCard))
	streamed := c.stream(askCard)
	check("stream", streamed)
	check("get", c.get(streamed.taskID))
}

// testBridge has the official Go SDK read what Portico translates.
func testBridge(t *testing.T, s *scene, a agent, client sdk.Client) {
	url := s.register(t, a, harness.JSON{"bridge": true}).URL
	do := func(call sdk.Call) (all exchange) {
		call.URL, call.Token, call.Parts, call.Wait = url, s.caller.Token, []sdk.Part{{Text: hello}}, true
		results, err := client.Do(t.Context(), call)
		if err != nil {
			t.Fatalf("%s: %v", call.Name, err)
		}
		for _, result := range results {
			all.text += sdk.Text(result.Parts)
			all.state, all.taskID = cmp.Or(result.State, all.state), cmp.Or(result.TaskID, all.taskID)
		}
		all.raw = fmt.Sprintf("%s gave %+v", call.Name, results)
		return all
	}
	sent := do(sdk.Call{Name: "send"})
	sent.expect(t, greeting)
	do(sdk.Call{Name: "stream"}).expect(t, greeting)
	// The answer may be in the task's history alone, which sdk.Result leaves out.
	if got := do(sdk.Call{Name: "get", ID: sent.taskID}); got.taskID != sent.taskID || got.state != "completed" {
		t.Errorf("want the completed task %s, but %s", sent.taskID, got.raw)
	}
}

// testTool expects the hosted agent's model to read the answer once, and in one piece.
func testTool(t *testing.T, s *scene, a agent) {
	url := s.host(t, harness.JSON{"agent": s.register(t, a, nil).Slug, "name": "peer"}).URL
	request := caller{version: "1.0"}.message(askTool)
	s.caller.With(t).Post(url+"/message:send", request).OK().Is("task.status.message.parts.0.text", toolSaid+greeting)
}
