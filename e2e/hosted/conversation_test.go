package hosted

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

func TestHostedConversations(t *testing.T) {
	config := harness.Config{Args: []string{"--hosted-max-turns=2", "--hosted-history-bytes=1000", "--hosted-keep-alive=1s"}}
	runHosted(t, config, map[string]func(*testing.T, *fixtures.HostedRig){
		"one task is one conversation":       hostedOneTask,
		"any version header is ignored":      hostedAnyVersion,
		"streams, and can be followed":       hostedStreaming,
		"a quiet stream is kept alive":       hostedKeepAlive,
		"revocation ends a waiting send":     hostedRevokedWait,
		"cancel stops the model":             hostedCancel,
		"revocation stops the model":         hostedRevocation,
		"running turns are capped":           hostedCap,
		"a model's failure is reported":      hostedModelFailures,
		"a repeated message runs once":       hostedRepeats,
		"each conversation is private":       hostedPrivacy,
		"tasks are listed in pages":          hostedListing,
		"long histories are trimmed":         hostedTrimming,
		"files go to the model":              hostedFiles,
		"what cannot be used is refused":     hostedRefusals,
		"CX Agent Studio's form is answered": hostedCXForm,
	})
}

func hostedOneTask(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil, modeltest.Say("One"), modeltest.Say("Two"), modeltest.Use(modeltest.Call{Name: "end_conversation"}), modeltest.Say("Bye"))
	first := agent.Say("a").Is(fixtures.HostedReply, "One").Is(fixtures.HostedState, "TASK_STATE_INPUT_REQUIRED")
	id := first.Text("result.task.id")
	agent.Then(first, "b").Is("result.task.id", id).Is(fixtures.HostedReply, "Two").Is(fixtures.HostedState, "TASK_STATE_INPUT_REQUIRED")
	agent.Say("x", "taskId", id, "contextId", "another").Is("error.code", "-32602")
	agent.Say("c", "taskId", id).Is(fixtures.HostedReply, "Bye").Is(fixtures.HostedState, "TASK_STATE_COMPLETED")
	fixtures.ExpectTexts(t, "the model's history", agent.LastRequest().Texts("user"), "a", "b", "c")

	agent.Task("GetTask", id).Is("result.history.#.parts.0.text", `["a","One","b","Two","c","Bye"]`)
	agent.Call("GetTask", harness.JSON{"id": id, "historyLength": 1}).Is("result.history.#.parts.0.text", `["Bye"]`)
	agent.Call("GetTask", harness.JSON{"id": id, "historyLength": 0}).Is("result.id", id).Lacks(`"history"`)
	agent.Say("d", "taskId", id).Is("error.code", "-32004").Has("has ended")
	agent.Task("SubscribeToTask", id).Has("-32004")
	agent.Task("CancelTask", id).Is("error.code", "-32002")
}

func hostedAnyVersion(_ *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil)
	agent.Answer(func(modeltest.Request) modeltest.Reply { return modeltest.Say("Hello") })
	for _, version := range []string{"", "0.3", "1.0", "9.9"} {
		r.Caller.Post(agent.Endpoint, fixtures.RPC("SendMessage", fixtures.HostedMessage("Hi")), "A2A-Version", version).Is(fixtures.HostedReply, "Hello")
		noKind := fixtures.HostedMessage("", "role", "user", "parts", []harness.JSON{{"kind": "text", "text": "Hi"}})
		r.Caller.Post(agent.Endpoint+"/", fixtures.RPC("message/send", noKind), "A2A-Version", version).
			Is("result.kind", "task").Is("result.status.state", "input-required").Is("result.status.message.parts.0.text", "Hello")
		r.Caller.Post(agent.Endpoint+"/message:send", fixtures.HostedMessage("Hi"), "A2A-Version", version).Is("task.status.message.parts.0.text", "Hello")
	}
}

func hostedStreaming(t *testing.T, r *fixtures.HostedRig) {
	const chunk = "result.artifactUpdate.artifact.parts.0.text"
	hold := make(chan struct{})
	agent := r.Deploy(nil, modeltest.Reply{Text: "One two three", Hold: hold})
	stream, id := agent.Begin("Count")
	stream.Next().Is(chunk, "One ")
	harness.Check(t, stream.Body.Close())
	agent.Say("Hurry", "taskId", id).Is("error.code", "-32004").Has("still working")

	again := r.Caller.Stream(agent.Endpoint, fixtures.RPC("SubscribeToTask", harness.JSON{"id": id}))
	again.Next().Is(fixtures.HostedState, "TASK_STATE_WORKING")
	again.Next().Is(chunk, "One ")
	close(hold)
	again.Next().Is(chunk, "two ").Is("result.artifactUpdate.append", "true")
	again.Next().Is(chunk, "three")
	fixtures.RestOf(t, again).Has(`"lastChunk":true`, "TASK_STATE_INPUT_REQUIRED", "One two three")
	agent.Task("GetTask", id).Is("result.history.#.parts.0.text", `["Count","One two three"]`)
}

func hostedKeepAlive(t *testing.T, r *fixtures.HostedRig) {
	hold := make(chan struct{})
	stream, _ := r.Deploy(nil, modeltest.Reply{Text: "One two", Hold: hold}).Begin("Count")
	stream.AwaitComment()
	close(hold)
	fixtures.RestOf(t, stream).Has("One two", "TASK_STATE_INPUT_REQUIRED")
}

func hostedCancel(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil, fixtures.HeldReply("Never finished"))
	stream, id := agent.Begin("Go")
	stream.Next()
	agent.Task("CancelTask", id).Is("result.status.state", "TASK_STATE_CANCELED")
	fixtures.RestOf(t, stream).Has("TASK_STATE_CANCELED")
	agent.AwaitAbandoned()
	agent.Task("GetTask", id).Is("result.status.state", "TASK_STATE_CANCELED")
}

func hostedRevocation(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil, fixtures.HeldReply("Never finished"))
	stream, _ := agent.Begin("Go")
	stream.Next()
	harness.Check(t, stream.Body.Close())
	r.Admin.Do(http.MethodDelete, r.Folder+"/members/"+r.Caller.ID, nil).OK()
	agent.AwaitAbandoned()
}

func hostedRevokedWait(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil, fixtures.HeldReply("Never finished"))
	var reply harness.Reply
	var waiting sync.WaitGroup
	waiting.Go(func() { reply = agent.Say("Go") })
	harness.Eventually(t, "the model's request", func() bool { return len(agent.Requests()) == 1 })
	r.Admin.Do(http.MethodDelete, r.Folder+"/members/"+r.Caller.ID, nil).OK()
	waiting.Wait()
	reply.Refused(http.StatusNotFound, "NOT_FOUND")
}

func hostedCap(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil)
	agent.Answer(func(request modeltest.Request) modeltest.Reply {
		if request.Last().Text() == "Wait" {
			return fixtures.HeldReply("Waiting now")
		}
		return modeltest.Say("Hello")
	})
	detached := fixtures.HostedMessage("Wait")
	detached["configuration"] = harness.JSON{"returnImmediately": true}
	agent.Call("SendMessage", detached).Is(fixtures.HostedState, "TASK_STATE_WORKING")
	_, id := agent.Begin("Wait")
	if agent.Say("Hi").Refused(http.StatusTooManyRequests, "RATE_LIMITED").Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	agent.As(r.Admin).Say("Hi").Is(fixtures.HostedReply, "Hello")
	agent.Call("ListTasks", harness.JSON{}).Is("result.totalSize", "2")
	agent.Task("CancelTask", id)
	agent.Say("Hi").Is(fixtures.HostedReply, "Hello")
}

func hostedModelFailures(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil, modeltest.Reply{Status: http.StatusTooManyRequests}, modeltest.Say("After a retry"))
	first := agent.Say("Hi").Is(fixtures.HostedReply, "After a retry")
	for reason, failure := range map[string]modeltest.Reply{
		"broke off":  {Text: "Half a", Break: true},
		"its end":    {Text: "Half a", Truncate: true},
		"rate limit": {Status: http.StatusTooManyRequests, RetryAfter: "3600"},
		"was empty":  {},
		"reply was":  {Text: " \n"},
		"HTTP 400":   {Status: http.StatusBadRequest},
	} {
		agent.Script(failure, modeltest.Say("Fine"))
		failed := agent.Then(first, "Hi").Is(fixtures.HostedState, "TASK_STATE_INPUT_REQUIRED").Has("This turn failed", reason, "portico_turn_failed").Lacks("Half a")
		if outcome := r.Admin.Trace(failed.Header).Text("outcome"); outcome == "ok" {
			t.Errorf("%s: the trace says %s", reason, outcome)
		}
		agent.Then(first, "Again").Is(fixtures.HostedReply, "Fine")
	}
}

func hostedRepeats(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil, modeltest.Say("One"), modeltest.Say("Two"))
	replies := make([]harness.Reply, 4)
	var racing sync.WaitGroup
	for i := range replies {
		racing.Go(func() { replies[i] = agent.Say("a", "messageId", "m1") })
	}
	racing.Wait()
	for _, reply := range replies {
		reply.Is(fixtures.HostedReply, "One").Is("result.task.id", replies[0].Text("result.task.id"))
	}
	for range 2 {
		agent.Then(replies[0], "b", "messageId", "m2").Is(fixtures.HostedReply, "Two")
	}
	agent.Then(replies[0], "a", "messageId", "m1").Is(fixtures.HostedReply, "One")
	agent.Then(replies[0], "other words", "messageId", "m2").Is("error.code", "-32602")
	if calls := len(agent.Requests()); calls != 2 {
		t.Errorf("the model ran %d times", calls)
	}
}

func hostedPrivacy(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil, fixtures.HeldReply("Private words"), modeltest.Say("Hello"))
	stream, id := agent.Begin("Secret", "contextId", "chosen", "messageId", "m1")
	stream.Next()
	for _, other := range []*fixtures.HostedAgent{agent.As(r.Admin), r.Deploy(nil)} {
		for _, method := range []string{"GetTask", "CancelTask", "SubscribeToTask"} {
			if got, unknown := other.Task(method, id).Has("-32001").Body, other.Task(method, "unknown").Body; got != unknown {
				t.Errorf("%s tells a hidden task from an unknown one: %s", method, got)
			}
		}
		other.Say("Mine", "taskId", id).Is("error.code", "-32001")
		other.Call("ListTasks", harness.JSON{}).Is("result.totalSize", "0").Lacks(id)
	}
	agent.As(r.Admin).Say("Mine", "contextId", "chosen").Is("error.code", "-32001")
	agent.As(r.Admin).Say("Secret", "messageId", "m1").Is(fixtures.HostedReply, "Hello")
}

func hostedListing(_ *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil, modeltest.Say("a"), modeltest.Say("b"), modeltest.Say("c"))
	var ids []string
	for range 3 {
		ids = append(ids, agent.Say("Hi").Text("result.task.id"))
	}
	agent.Task("CancelTask", ids[0])
	page := agent.Call("ListTasks", harness.JSON{"pageSize": 2}).Is("result.totalSize", "3").Is("result.tasks.0.id", ids[0]).Is("result.tasks.1.id", ids[2])
	agent.Call("ListTasks", harness.JSON{"pageToken": page.Text("result.nextPageToken"), "historyLength": 5}).
		Is("result.tasks.#.id", `["`+ids[1]+`"]`).Is("result.nextPageToken", "").Is("result.tasks.0.history.#", "2")
	r.Caller.Get(agent.Endpoint+"/tasks?status=TASK_STATE_CANCELED").Is("tasks.#.id", `["`+ids[0]+`"]`)
	agent.Call("ListTasks", harness.JSON{"contextId": page.Text("result.tasks.1.contextId")}).Is("result.totalSize", "1")
	agent.Call("ListTasks", harness.JSON{"pageToken": "nonsense"}).Is("error.code", "-32602")
	agent.Call("ListTasks", harness.JSON{"pageSize": 101}).Is("error.code", "-32602")
}

func hostedTrimming(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil, modeltest.Say("1"), modeltest.Say("2"), modeltest.Say("3"), modeltest.Say("4"))
	a, b, c := strings.Repeat("a", 400), strings.Repeat("b", 400), strings.Repeat("c", 400)
	first := agent.Say(a)
	for _, text := range []string{b, c, "d"} {
		agent.Then(first, text)
	}
	fixtures.ExpectTexts(t, "the model's history", agent.LastRequest().Texts("user"), b, c, "d")
	fixtures.ExpectTexts(t, "instructions", agent.LastRequest().Texts("system"), "Help.")
	agent.Task("GetTask", first.Text("result.task.id")).Is("result.history.#", "8")
}

func hostedFiles(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil)
	agent.Answer(refusing("image_url", http.StatusBadRequest))
	first := agent.Say("", "parts", []harness.JSON{
		{"raw": []byte("png"), "mediaType": "Image/PNG"},
		{"raw": []byte("jpg"), "mediaType": "image/JPG; name=a; name=b"},
		{"raw": []byte("\ufeffname\r\nAda"), "mediaType": "text/csv; charset=utf-8", "filename": "people.csv"},
		{"data": harness.JSON{"order": 9007199254740993}},
	})
	request := agent.LastRequest()
	fixtures.ExpectTexts(t, "text", request.Texts("user"), "File \"people.csv\" (text/csv):\nname\nAda\n\n"+`{"order":9007199254740993}`)
	if !strings.Contains(request.Body, "data:image/png;base64,cG5n") || !strings.Contains(request.Body, "data:image/jpeg;base64,anBn") {
		t.Errorf("an image is missing from %s", request.Body)
	}
	agent.Then(first, "Without it, then").Is(fixtures.HostedReply, "Fine")
	if strings.Contains(agent.LastRequest().Body, "cG5n") {
		t.Error("an image that the model refused was sent again")
	}
	agent.Task("GetTask", first.Text("result.task.id")).Has("9007199254740993")
}

func hostedRefusals(t *testing.T, r *fixtures.HostedRig) {
	agent, files := r.Deploy(nil), harness.NewUpstream(t, nil)
	for _, part := range []harness.JSON{
		{"raw": []byte("%PDF-1.7"), "mediaType": "application/pdf"},
		{"raw": []byte{0xff, 0, 0xfe}, "mediaType": "text/plain"},
		{"url": files.URL + "/cat.png", "mediaType": "image/png"},
	} {
		agent.Say("", "parts", []harness.JSON{part}).Is("error.code", "-32005")
	}
	agent.Say(" ").Is("error.code", "-32602")
	agent.Say("Hi", "messageId", "").Is("error.code", "-32602")
	agent.Say("Hi", "role", "ROLE_AGENT").Is("error.code", "-32602")
	agent.Say("Hi", "metadata", harness.JSON{"gecx_a2a_agent_context": "{oops"}).Is("error.code", "-32602")
	agent.Call("Unknown", harness.JSON{}).Is("error.code", "-32601")

	pushed := fixtures.HostedMessage("Hi")
	pushed["configuration"] = harness.JSON{"taskPushNotificationConfig": harness.JSON{"url": files.URL}}
	agent.Call("SendMessage", pushed).Is("error.code", "-32003")
	agent.Call("CreateTaskPushNotificationConfig", harness.JSON{"taskId": "t", "url": files.URL}).Is("error.code", "-32003")
	agent.Call("tasks/pushNotificationConfig/list", harness.JSON{"id": "t"}).Is("error.code", "-32003")
	agent.Call("ListTasks", harness.JSON{}).Is("result.totalSize", "0")
	if len(files.Received())+len(agent.Requests()) > 0 {
		t.Error("a refused message caused a request")
	}
}

func hostedCXForm(t *testing.T, r *fixtures.HostedRig) {
	const context = "task.status.message.metadata.gecx_a2a_agent_context"
	agent := r.Deploy(harness.JSON{"instructions": "Serve {customer} in {{tier}}; keep {braces}.", "variables": harness.JSON{"customer": "a guest", "tier": 1}},
		modeltest.Say("Hi there"),
		modeltest.Use(modeltest.Call{Name: "set_variable", Arguments: `{"name":"tier","value":"gold"}`}, modeltest.Call{Name: "end_conversation"}),
		modeltest.Say("Bye"))
	first := r.Caller.Post(agent.Endpoint+"/message:send", `{"message":{"messageId":"m1","role":"ROLE_USER","content":[{"text":"Hello"}]}}`).OK().
		Is("task.status.message.content.0.text", "Hi there").Is("task.status.message.parts", "").
		Is("task.artifacts.0.parts.0.text", "Hi there").
		Is(context, `{"variables":{"customer":"a guest","tier":1},"sessionMetadata":{"closed":false}}`)
	fixtures.ExpectTexts(t, "instructions", agent.LastRequest().Texts("system"), "Serve a guest in 1; keep {braces}.")

	r.Caller.Post(agent.Endpoint+"/message:send", harness.JSON{"message": harness.JSON{
		"messageId": "m2", "role": "ROLE_USER", "contextId": first.Text("task.contextId"), "content": []harness.JSON{{"text": "Done"}},
		"metadata": harness.JSON{"gecx_a2a_agent_context": `{"variables":{"customer":"Ada {tier}"},"session_metadata":{"closed":false}}`},
	}}).Is("task.status.state", "TASK_STATE_COMPLETED").
		Is(context, `{"variables":{"customer":"Ada {tier}","tier":"gold"},"sessionMetadata":{"closed":true}}`)
	fixtures.ExpectTexts(t, "instructions", agent.LastRequest().Texts("system"), "Serve Ada {tier} in gold; keep {braces}.")
}
