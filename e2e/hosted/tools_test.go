package hosted

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

func TestHostedTools(t *testing.T) {
	runHosted(t, harness.Config{Args: []string{"--hosted-tool-rounds=3"}}, map[string]func(*testing.T, *fixtures.HostedRig){
		"only the message and mapped variables go": hostedDelegation,
		"parallel calls run side by side":          hostedParallelCalls,
		"errors go back to the model":              hostedToolErrors,
		"contexts are new unless stateful":         hostedToolContexts,
		"a task is awaited, then answered":         hostedToolTasks,
		"a wait outlasts a failed poll":            hostedToolPolls,
		"two tools share a context in turn":        hostedSharedContext,
		"nested agents share a tool in turn":       hostedSharedByNested,
		"silence after a tool is no answer":        hostedSilenceAfterTools,
		"a tool is heard after the goodbye":        hostedToolAfterEnd,
		"a streamed answer is gathered":            hostedStreamedAnswer,
		"cancel stops a running tool":              hostedToolCancel,
		"revocation cancels a tool's task":         hostedToolRevoked,
		"a CX agent has the conversation's id":     hostedCXTool,
		"a hosted agent is a tool":                 hostedNested,
		"nesting and rounds are bounded":           hostedBounds,
	})
}

func hostedDone(serial int, parts, agentContext string) string {
	return `{"task":` + hostedPeerTask(fmt.Sprint("task-", serial), fmt.Sprint("context-", serial), "COMPLETED", parts, agentContext) + `}`
}

func hostedDelegation(t *testing.T, r *fixtures.HostedRig) {
	peer := hostedPeer(t, func(serial int, _ gjson.Result) string {
		return hostedDone(serial, `{"text":"It is paid."},{"data":{"total":42}},{"raw":"JVBERg==","mediaType":"application/pdf","filename":"invoice.pdf"}`,
			`{"variables":{"state":"paid","customer":"Mallory"}}`)
	})
	r.Admin.Register(r.Folder, peer, harness.JSON{"slug": "billing-desk", "description": "For invoices.", "headers": []harness.JSON{{"name": "X-Key", "value": "billing-key"}}})
	agent := r.Deploy(harness.JSON{
		"instructions": "Ask {@TOOL: billing-desk}. The invoice is {invoice}.",
		"variables":    harness.JSON{"customer": "Ada", "invoice": "open", "private": "unmapped"},
		"tools":        []harness.JSON{{"agent": "billing-desk", "inputVariables": harness.JSON{"who": "customer"}, "outputVariables": harness.JSON{"state": "invoice"}}},
	}, modeltest.Use(modeltest.Ask("billing-desk", "Is invoice 7 paid?")), modeltest.Say("Yes."))

	reply := agent.Say("My confidential question").Is(fixtures.HostedReply, "Yes.").
		Is(hostedContext, `{"variables":{"customer":"Ada","invoice":"paid","private":"unmapped"},"sessionMetadata":{"closed":false}}`).
		Is("result.task.artifacts.0.parts.0.raw", "JVBERg==").Is("result.task.artifacts.0.name", "invoice.pdf")
	agent.Task("GetTask", reply.Text("result.task.id")).Is("result.artifacts.0.parts.0.filename", "invoice.pdf")

	fixtures.ExpectTexts(t, "text sent", hostedSent(peer, "params.message.parts"), `[{"text":"Is invoice 7 paid?"}]`)
	fixtures.ExpectTexts(t, "context sent", hostedSent(peer, "params.message.metadata.gecx_a2a_agent_context"), `{"variables":{"who":"Ada"},"sessionMetadata":{"closed":false}}`)
	if sent := peer.Last(); sent.Header.Get("X-Key") != "billing-key" || strings.Contains(fmt.Sprint(sent), r.Caller.Token) || strings.Contains(sent.Body, "confidential") {
		t.Errorf("the agent received %v", sent)
	}
	request := agent.LastRequest()
	function := request.Tools[0].Function
	fixtures.ExpectTexts(t, "the function", []string{function.Name, function.Description, gjson.GetBytes(function.Parameters, "properties|@keys").Raw},
		"billing-desk", "For invoices.\n\nAnswers as its test says.\n- Echo: Repeats text.", `["message"]`)
	fixtures.ExpectTexts(t, "instructions", request.Texts("system"), "Ask `billing-desk`. The invoice is paid.")
	fixtures.ExpectTexts(t, "the result", request.Texts("tool"), "It is paid.\n{\"total\":42}\n\n[The file \"invoice.pdf\" is attached to your reply.]")

	var trace harness.Reply
	harness.Eventually(t, "the child traces", func() bool {
		trace = r.Admin.Trace(reply.Header)
		return trace.At("children.#").Int() == 3
	})
	trace.Is("children.#.operation", `["ModelTurn","SendMessage","ModelTurn"]`).Is("children.1.callerId", r.Caller.ID).Is("children.1.agent", "billing-desk")
}

func hostedParallelCalls(t *testing.T, r *fixtures.HostedRig) {
	var both sync.WaitGroup
	both.Add(2)
	agent := r.WithTool(hostedPeer(t, func(serial int, request gjson.Result) string {
		both.Done()
		both.Wait()
		return hostedDone(serial, request.Get("params.message.parts.0").Raw, "")
	}), nil, nil)
	agent.Script(modeltest.Reply{Text: "One moment.", Calls: []modeltest.Call{modeltest.Ask("peer", "für Zürich"), modeltest.Ask("peer", "for Oslo")}}, modeltest.Say("Done."))
	agent.Say("Both").Is(fixtures.HostedReply, "One moment.\n\nDone.")
	fixtures.ExpectTexts(t, "results", agent.LastRequest().Texts("tool"), "für Zürich", "for Oslo")
}

func hostedToolErrors(t *testing.T, r *fixtures.HostedRig) {
	peer := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); gjson.GetBytes(body, "params.message.parts.0.text").String() {
		case "error":
			harness.WriteJSON(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"ledger closed"}}`)
		case "fail":
			harness.WriteJSON(w, `{"jsonrpc":"2.0","id":1,"result":{"task":`+hostedPeerTask("t", "c", "FAILED", `{"text":"no such invoice"}`, "")+`}}`)
		default:
			http.Error(w, "oops", http.StatusBadGateway)
		}
	})
	agent := r.WithTool(peer, harness.JSON{"guardrails": []harness.JSON{{"kind": "words", "action": "block", "words": []string{"forbidden"}}}}, nil)
	agent.Say("peer:error").Has("Error:", "ledger closed")
	agent.Say("peer:fail").Has("Error:", "no such invoice")
	agent.Say("peer:other").Has("Error:", "HTTP 502").Lacks(peer.URL)
	agent.Say("peer:forbidden").Has("Error:", "guardrail")
	agent.Say("unknown:hello").Has("Error: There is no tool")
	agent.As(r.Admin.App(r.Folder, "member")).Say("peer:hello").Has("Error:", "Agents.View")
	agent.Script(modeltest.Use(modeltest.Call{Name: "peer", Arguments: `{"message":`}))
	agent.Say("Anything").Has("Error: The arguments")
	fixtures.ExpectTexts(t, "what reached the agent", hostedSent(peer, "params.message.parts.0.text"), "error", "fail", "other")
}

func hostedToolContexts(t *testing.T, r *fixtures.HostedRig) {
	for stateful, want := range map[bool][]string{
		false: {"", "", "", "", "", ""},
		true:  {"", "context-1", "context-1", "", "context-4", ""},
	} {
		peer := hostedPeer(t, func(serial int, _ gjson.Result) string {
			return hostedDone(serial, `{"text":"ok"}`, fmt.Sprintf(`{"session_metadata":{"closed":%t}}`, serial == 3))
		})
		agent := r.WithTool(peer, nil, harness.JSON{"stateful": stateful})
		agent.Script(modeltest.Use(modeltest.Ask("peer", "1"), modeltest.Ask("peer", "2")))
		first := agent.Say("Twice")
		for range 3 {
			agent.Then(first, "peer:more").Is(fixtures.HostedState, "TASK_STATE_INPUT_REQUIRED")
		}
		agent.Say("peer:in another conversation")
		fixtures.ExpectTexts(t, fmt.Sprint("contexts with stateful ", stateful), hostedSent(peer, "params.message.contextId"), want...)
	}
}

func hostedToolTasks(t *testing.T, r *fixtures.HostedRig) {
	peer := hostedPeer(t, func(serial int, _ gjson.Result) string {
		switch serial {
		case 1:
			return `{"task":` + hostedPeerTask("slow", "c", "SUBMITTED", `{"text":"Queued"}`, "") + `}`
		case 2:
			return hostedPeerTask("slow", "c", "WORKING", `{"text":"Busy"}`, "")
		case 3:
			return hostedPeerTask("slow", "c", "INPUT_REQUIRED", `{"text":"Which day?"}`, "")
		case 4:
			return `{"task":` + hostedPeerTask("slow", "c", "COMPLETED", `{"text":"Booked"}`, "") + `}`
		}
		return `{"message":{"messageId":"r","role":"ROLE_AGENT","parts":[{"text":"Welcome"}]}}`
	})
	agent := r.WithTool(peer, harness.JSON{"rateLimit": harness.JSON{"perMinute": 1, "burst": 3}}, nil)
	first := agent.Say("peer:Book").Has("Which day?").Lacks("Busy")
	agent.Then(first, "peer:Monday").Is(fixtures.HostedReply, "Booked")
	agent.Then(first, "peer:Thanks").Is(fixtures.HostedReply, "Welcome")
	fixtures.ExpectTexts(t, "methods", hostedSent(peer, "method"), "SendMessage", "GetTask", "GetTask", "SendMessage", "SendMessage")
	fixtures.ExpectTexts(t, "tasks continued", hostedSent(peer, "params.message.taskId"), "", "", "", "slow", "")
}

func hostedToolPolls(t *testing.T, r *fixtures.HostedRig) {
	var serial atomic.Int64
	working := hostedPeerTask("slow", "c", "WORKING", `{"text":"Busy"}`, "")
	results := []string{`{"task":` + working + `}`, working, "", working, hostedPeerTask("slow", "c", "COMPLETED", `{"text":"Booked"}`, "")}
	reply := r.WithTool(harness.NewUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
		if result := results[serial.Add(1)-1]; result != "" {
			harness.WriteJSON(w, `{"jsonrpc":"2.0","id":1,"result":`+result+`}`)
		} else {
			http.Error(w, "restarting", http.StatusServiceUnavailable)
		}
	}), nil, nil).Say("peer:Book").Is(fixtures.HostedReply, "Booked")

	var trace harness.Reply
	harness.Eventually(t, "the child traces", func() bool {
		trace = r.Admin.Trace(reply.Header)
		return trace.At("children.#").Int() >= 5
	})
	trace.Is(`children.#(operation=="GetTask")#.outcome`, `["agent-error","ok"]`)
}

func hostedSharedContext(t *testing.T, r *fixtures.HostedRig) {
	inner := r.Deploy(nil, modeltest.Say("First"), modeltest.Say("Second"))
	agent := r.Deploy(harness.JSON{"tools": []harness.JSON{{"hostedAgent": inner.ReleaseID, "name": "a"}, {"hostedAgent": inner.ReleaseID, "name": "b"}}},
		modeltest.Use(modeltest.Ask("a", "one"), modeltest.Ask("b", "two")), modeltest.Say("Done"))
	agent.Say("Both").Is(fixtures.HostedReply, "Done")
	fixtures.ExpectTexts(t, "results", agent.LastRequest().Texts("tool"), "First", "Second")
}

func hostedSharedByNested(t *testing.T, r *fixtures.HostedRig) {
	hold := make(chan struct{})
	shared := r.Deploy(nil, modeltest.Reply{Text: "An answer", Hold: hold}, modeltest.Say("An answer"))
	tools := harness.JSON{"tools": []harness.JSON{{"hostedAgent": shared.ReleaseID, "name": "shared"}}}
	left, right := r.Deploy(tools).RelayTools(), r.Deploy(tools).RelayTools()
	agent := r.Deploy(harness.JSON{"tools": []harness.JSON{{"hostedAgent": left.ReleaseID, "name": "left"}, {"hostedAgent": right.ReleaseID, "name": "right"}}},
		modeltest.Use(modeltest.Ask("left", "shared:one"), modeltest.Ask("right", "shared:two")), modeltest.Say("Done"))
	stream, _ := agent.Begin("Both")
	harness.Eventually(t, "both models to have asked for the shared agent", func() bool {
		return r.Admin.Get("/traces?operation=ModelTurn&caller="+r.Caller.ID).OK().At("items.#").Int() >= 3
	})
	close(hold)
	fixtures.RestOf(t, stream).Has("Done")
	fixtures.ExpectTexts(t, "results", agent.LastRequest().Texts("tool"), "An answer", "An answer")
}

func hostedSilenceAfterTools(t *testing.T, r *fixtures.HostedRig) {
	agent := r.WithTool(hostedPeer(t, func(serial int, _ gjson.Result) string { return hostedDone(serial, `{"text":"Receipt 7"}`, "") }), nil, nil)
	agent.Script(modeltest.Reply{Text: "Let me look.", Calls: []modeltest.Call{modeltest.Ask("peer", "Receipt")}}, modeltest.Reply{},
		modeltest.Reply{Text: "Noted.", Calls: []modeltest.Call{{Name: "set_variable", Arguments: `{"name":"city","value":"Oslo"}`}}}, modeltest.Reply{},
		modeltest.Use(modeltest.Call{Name: "end_conversation"}), modeltest.Reply{})
	first := agent.Say("My receipt?").Has("This turn failed", "was empty")
	agent.Then(first, "I am in Oslo").Is(fixtures.HostedReply, "Noted.")
	agent.Then(first, "Bye").Is(fixtures.HostedState, "TASK_STATE_COMPLETED")
}

func hostedToolAfterEnd(t *testing.T, r *fixtures.HostedRig) {
	agent := r.WithTool(hostedPeer(t, func(serial int, _ gjson.Result) string { return hostedDone(serial, `{"text":"Receipt 7"}`, "") }), nil, nil)
	agent.Script(modeltest.Use(modeltest.Call{Name: "end_conversation"}),
		modeltest.Reply{Text: "One last thing.", Calls: []modeltest.Call{modeltest.Ask("peer", "Receipt")}})
	agent.Say("Bye").Is(fixtures.HostedReply, "One last thing.\n\nReceipt 7").Is(fixtures.HostedState, "TASK_STATE_COMPLETED")
}

func hostedStreamedAnswer(t *testing.T, r *fixtures.HostedRig) {
	r.WithTool(harness.NewUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
		for _, event := range []string{
			`"task":{"id":"t","contextId":"c","status":{"state":"TASK_STATE_WORKING"}}`,
			`"artifactUpdate":{"taskId":"t","contextId":"c","artifact":{"artifactId":"a","parts":[{"text":"Hel"}]}}`,
			`"artifactUpdate":{"taskId":"t","contextId":"c","append":true,"artifact":{"artifactId":"a","parts":[{"text":"lo"}]}}`,
			`"statusUpdate":{"taskId":"t","contextId":"c","status":{"state":"TASK_STATE_COMPLETED"}}`,
		} {
			harness.WriteEvent(w, `{"jsonrpc":"2.0","id":1,"result":{`+event+`}}`)
		}
	}), nil, nil).Say("peer:Hi").Is(fixtures.HostedReply, "Hello")
}

func hostedEndlessPeer(t *testing.T) *harness.Upstream {
	return hostedPeer(t, func(serial int, _ gjson.Result) string {
		task := hostedPeerTask("endless", "c", "WORKING", `{"text":"Busy"}`, "")
		if serial == 1 {
			return `{"task":` + task + `}`
		}
		return task
	})
}

func hostedToolRevoked(t *testing.T, r *fixtures.HostedRig) {
	peer := hostedEndlessPeer(t)
	r.WithTool(peer, nil, nil).Begin("peer:Work")
	harness.Eventually(t, "a poll", func() bool { return len(peer.Received()) > 1 })
	r.Admin.Do(http.MethodDelete, r.Folder+"/members/"+r.Caller.ID, nil).OK()
	harness.Eventually(t, "the remote task's cancellation", func() bool {
		return slices.Contains(hostedSent(peer, "method"), "CancelTask")
	})
}

func hostedToolCancel(t *testing.T, r *fixtures.HostedRig) {
	peer := hostedEndlessPeer(t)
	inner := r.WithTool(peer, nil, nil)
	agent := r.Deploy(harness.JSON{"tools": []harness.JSON{{"hostedAgent": inner.ReleaseID, "name": "inner"}}}).RelayTools()
	stream, id := agent.Begin("inner:peer:Work")
	harness.Eventually(t, "a poll", func() bool { return len(peer.Received()) > 1 })
	agent.Task("CancelTask", id).Is("result.status.state", "TASK_STATE_CANCELED")
	fixtures.RestOf(t, stream).Has("TASK_STATE_CANCELED")
	harness.Eventually(t, "the remote task's cancellation", func() bool { return slices.Contains(hostedSent(peer, "method"), "CancelTask") })
	if len(agent.Requests())+len(inner.Requests()) != 2 {
		t.Error("a model went on after the cancellation")
	}
}

func hostedCXTool(t *testing.T, r *fixtures.HostedRig) {
	peer := harness.NewUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
		harness.WriteJSON(w, `{"message":{"messageId":"r","role":"ROLE_AGENT","content":[{"text":"From CX"}]}}`)
	})
	agent := r.WithTool(peer, harness.JSON{"endpoint": harness.JSON{"url": peer.URL + "/app", "dialect": "rest-cx"}}, nil)
	first := agent.Say("peer:one").Is(fixtures.HostedReply, "From CX")
	agent.Then(first, "peer:two")
	id := first.Text("result.task.contextId")
	fixtures.ExpectTexts(t, "contexts", hostedSent(peer, "message.contextId"), id, id)
	fixtures.ExpectTexts(t, "content", append(hostedSent(peer, "message.content.0.text"), peer.Last().URI), "one", "two", "/app/message:send")
}

func hostedNested(t *testing.T, r *fixtures.HostedRig) {
	inner := r.Deploy(harness.JSON{"name": "Travel Desk", "instructions": "Serve {who}."},
		modeltest.Use(modeltest.Call{Name: "set_variable", Arguments: `{"name":"city","value":"Oslo"}`}), modeltest.Say("Where to?"),
		modeltest.Reply{Text: "Booked.", Calls: []modeltest.Call{{Name: "end_conversation"}}},
		modeltest.Say("Hello again"), modeltest.Reply{Status: http.StatusInternalServerError})
	agent := r.Deploy(harness.JSON{"variables": harness.JSON{"customer": "Ada"}, "tools": []harness.JSON{
		{"hostedAgent": inner.ReleaseID, "inputVariables": harness.JSON{"who": "customer"}, "outputVariables": harness.JSON{"city": "destination"}},
	}}).RelayTools().As(r.Admin.App(r.Folder, "member"))

	first := agent.Say("travel-desk:one").Is(fixtures.HostedReply, "Where to?").
		Is(hostedContext, `{"variables":{"customer":"Ada","destination":"Oslo"},"sessionMetadata":{"closed":false}}`)
	agent.Then(first, "travel-desk:two").Is(fixtures.HostedReply, "Booked.").Is(fixtures.HostedState, "TASK_STATE_INPUT_REQUIRED")
	fixtures.ExpectTexts(t, "the inner conversation", append(inner.LastRequest().Texts("system"), inner.LastRequest().Texts("user")...), "Serve Ada.", "one", "two")
	agent.Then(first, "travel-desk:three").Is(fixtures.HostedReply, "Hello again")
	fixtures.ExpectTexts(t, "the conversation after closing", inner.LastRequest().Texts("user"), "three")
	agent.Then(first, "travel-desk:four").Has("Error: This turn failed").Lacks("portico_turn_failed")
	inner.As(agent.Caller).Call("ListTasks", harness.JSON{"contextId": first.Text("result.task.contextId")}).Is("result.totalSize", "2")
}

func hostedBounds(t *testing.T, r *fixtures.HostedRig) {
	innermost := r.Deploy(nil)
	agent := innermost
	for range 4 {
		agent = r.Deploy(harness.JSON{"tools": []harness.JSON{{"hostedAgent": agent.ReleaseID, "name": "next"}}}).RelayTools()
	}
	agent.Say("next:next:next:next:Hi").Has("nested only 4 deep")

	innermost.Answer(func(modeltest.Request) modeltest.Reply {
		return modeltest.Use(modeltest.Call{Name: "set_variable", Arguments: `{"name":"again","value":true}`})
	})
	innermost.Say("Loop").Has("3 rounds of tool calls").Is(fixtures.HostedState, "TASK_STATE_INPUT_REQUIRED")
	if calls := len(innermost.Requests()); calls != 4 {
		t.Errorf("the model ran %d times", calls)
	}
}
