package calls

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/e2e/sdk"
)

func bridgeIsOptIn(t *testing.T, s fixtures.DialectScene) {
	const reply = `{"jsonrpc":"2.0", "id":7, "result":{"task":` + dialectTask + `,"unknown":1.50}}`
	up := fixtures.DialectUpstream(t, reply)
	agent := s.Admin.Register(s.Folder, up, harness.JSON{"cardJson": dialectCard(up.URL, "JSONRPC", "")})
	s.Caller.Get(agent.URL, "A2A-Version", "0.3").Expect(http.StatusBadRequest).Has("VERSION_NOT_SUPPORTED", "bridge")
	s.Caller.Send(agent.URL, "hi").OK().Is("error.code", "-32009").Has("0.3", "bridge")

	s.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"bridge": true}).OK()
	s.Caller.Get(agent.URL).OK().Is("additionalInterfaces.#.transport", `["JSONRPC","HTTP+JSON"]`)
	s.Caller.Get(agent.URL, "A2A-Version", "1.0").OK().Has(`"JSONRPC"`, `"HTTP+JSON"`)
	s.Caller.Send(agent.URL, "hi").OK().Is("result.kind", "task").Is("result.status.state", "completed")

	same := fixtures.DialectCall("SendMessage", `{"unknown": 1.50, `+fixtures.DialectHello[1:])
	if got := s.Caller.Post(agent.URL, same, "A2A-Version", "1.0"); got.Body != reply || up.Last().Body != same {
		t.Errorf("within one dialect, the agent got %s and the caller %s", up.Last().Body, got.Body)
	}
	s.Caller.Post(agent.URL, fixtures.DialectCall("message/send", `{"message":{"parts":[{"kind":"video"}]}}`)).Is("error.code", "-32602")
	if count := len(up.Received()); count != 2 {
		t.Errorf("the agent got %d requests, want 2", count)
	}
}

func overrideSetsTheDialect(t *testing.T, s fixtures.DialectScene) {
	up := harness.NewUpstream(t, nil)
	url := s.Admin.Register(s.Folder, up, harness.JSON{
		"cardJson": dialectCard(up.URL, "JSONRPC", ""), "bridge": true, "endpoint": harness.JSON{"dialect": "jsonrpc-0.3"},
	}).URL
	s.Caller.Post(url, fixtures.DialectCall("SendMessage", fixtures.DialectHello), "A2A-Version", "1.0").Is("result.task.artifacts.0.parts.0.text", "echo: Hello")
	if got := up.Last(); !strings.Contains(got.Body, `"method":"message/send"`) || got.Header.Get("A2A-Version") == "1.0" {
		t.Errorf("the agent got %+v", got)
	}
}

func cxAppIsReached(t *testing.T, s fixtures.DialectScene) {
	const body = `{"message":{"messageId":"m1","role":"ROLE_USER","content":[{"text":"Hello"}]}}`
	const reply = `{"message":{"messageId":"m2","contextId":"c1","role":"ROLE_AGENT","content":[{"text":"Hi"}]}}`
	up := fixtures.DialectUpstream(t, reply)
	// Like Google's sample, the card does not say that the app streams.
	card := strings.Replace(dialectCard(up.URL, "HTTP+JSON", ""), `"streaming":true`, "", 1)
	url := s.Register(up, "rest-cx", harness.JSON{"cardJson": card, "bridge": true})
	if got := s.Caller.Post(url+"/message:send", body); got.Body != reply {
		t.Errorf("a CX caller got %s", got.Body)
	}
	s.Caller.Post(url+"/message:send", fixtures.DialectHello).Is("message.parts.0.text", "Hi")
	s.Caller.Stream(url, fixtures.DialectCall("SendStreamingMessage", fixtures.DialectHello), "A2A-Version", "1.0").Next().Is("result.message.parts.0.text", "Hi")
	for _, got := range up.Received() {
		if got.URI != "/agent/message:send" || got.Body != body {
			t.Errorf("the app got %+v", got)
		}
	}
}

func bridgeWaitsForTheResult(t *testing.T, s fixtures.DialectScene) {
	var polls atomic.Int32
	up := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		state := "submitted"
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "tasks/get") {
			state = []string{"working", "completed"}[min(polls.Add(1)-1, 1)]
		}
		harness.WriteJSON(w, `{"jsonrpc":"2.0","id":7,"result":{"kind":"task","id":"t1","contextId":"c1","status":{"state":"`+state+`"}}}`)
	})
	url := s.Register(up, "jsonrpc-0.3", harness.JSON{"bridge": true})
	s.Caller.Post(url+"/message:send", `{"configuration":{"returnImmediately":true},`+fixtures.DialectHello[1:]).Is("task.status.state", "TASK_STATE_SUBMITTED")
	if got := up.Last().Body; !strings.Contains(got, `"blocking":false`) {
		t.Errorf("without waiting, the agent last got %s", got)
	}
	s.Caller.Post(url+"/message:send", fixtures.DialectHello).Is("task.status.state", "TASK_STATE_COMPLETED")
	if got := up.Received()[1].Body; !strings.Contains(got, `"blocking":true`) || polls.Load() != 2 {
		t.Errorf("the agent got %s, and %d polls", got, polls.Load())
	}
}

func bridgeRenamesExtensions(t *testing.T, s fixtures.DialectScene) {
	const extension = "https://extensions.example/v1"
	for dialect, c := range map[string]struct{ path, callers, agents string }{
		"rest-0.3": {"/tasks/t1", "A2A-Extensions", "X-A2A-Extensions"},
		"rest-1.0": {"/v1/tasks/t1", "X-A2A-Extensions", "A2A-Extensions"},
	} {
		up := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set(c.agents, r.Header.Get(c.agents))
			harness.WriteJSON(w, dialectTask)
		})
		got := s.Caller.Get(s.Register(up, dialect, harness.JSON{"bridge": true, "sharedTasks": true})+c.path, c.callers, extension).OK()
		if got.Header.Get(c.callers) != extension || got.Header.Get(c.agents) != "" || up.Last().Header.Get(c.callers) != "" {
			t.Errorf("%s: the agent got %v and the caller %v", dialect, up.Last().Header, got.Header)
		}
	}
}

func bridgeTranslatesErrors(t *testing.T, s fixtures.DialectScene) {
	up := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, ":subscribe"):
			harness.WriteEvent(w, `{"task":{"id":"t1","status":{"state":"TASK_STATE_WORKING"}}}`)
			_, _ = io.WriteString(w, "event: error\ndata: {\"code\":-32004,\"message\":\"No more.\"}\n\n")
		case strings.HasSuffix(r.URL.Path, ":cancel"):
			http.Error(w, `{"code":-32002,"message":"Too late."}`, http.StatusConflict)
		case strings.HasSuffix(r.URL.Path, ":send"):
			harness.WriteJSON(w, `{"message":{"messageId":"m2","content":[{"hologram":1}]}}`)
		default:
			http.Error(w, "wrong key", http.StatusUnauthorized)
		}
	})
	url := s.Register(up, "rest-0.3", harness.JSON{"bridge": true, "sharedTasks": true})
	s.Caller.Post(url, fixtures.DialectCall("tasks/cancel", `{"id":"t1"}`)).Expect(http.StatusOK).Is("id", "7").Is("error.code", "-32002").Is("error.message", "Too late.")
	s.Caller.Post(url+"/tasks/t1:cancel", "").Expect(http.StatusBadRequest).Is("error.details.0.reason", "TASK_NOT_CANCELABLE")
	stream := s.Caller.Stream(url, fixtures.DialectCall("SubscribeToTask", `{"id":"t1"}`), "A2A-Version", "1.0")
	stream.Next().Is("result.task.id", "t1")
	stream.Next().Is("id", "7").Is("error.code", "-32004").Is("error.data.0.reason", "UNSUPPORTED_OPERATION")
	s.Caller.Send(url, "hi").Refused(http.StatusBadGateway, "AGENT_BAD_RESPONSE")
	if got := s.Caller.Get(url + "/tasks/t1").Expect(http.StatusUnauthorized); got.Header.Get("X-Portico-Upstream-Status") != "401" {
		t.Errorf("the agent's own 401 came with %v", got.Header)
	}
}

func otherOperationsCrossTheBridge(t *testing.T, s fixtures.DialectScene) {
	for _, agent := range []sdk.Agent{sdk.GoAgent10(t), sdk.GoCompatAgent(t)} {
		for agentDialect, endpoint := range agent.Endpoints {
			url := agent.Register(s.Admin, s.Folder, harness.JSON{
				"bridge": true, "pushOrigins": []string{"https://hooks.example"}, "endpoint": harness.JSON{"url": endpoint, "dialect": agentDialect},
			}).URL
			for _, dialect := range []string{"jsonrpc-0.3", "jsonrpc-1.0", "rest-0.3", "rest-1.0"} {
				t.Run(dialect+" to "+agentDialect, func(t *testing.T) {
					useOtherOperations(t, dialect, url, s.Caller.Token, dialect != "jsonrpc-0.3" && agentDialect != "jsonrpc-0.3")
				})
			}
		}
	}
}

func useOtherOperations(t *testing.T, dialect, url, token string, canList bool) {
	ctx := t.Context()
	client, err := sdk.Connect(ctx, dialect, url, token)
	harness.Check(t, err)
	sent, err := client.SendMessage(ctx, &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart("ask"))})
	harness.Check(t, err)
	task := sent.TaskInfo()

	_, err = client.CreateTaskPushConfig(ctx, &a2a.PushConfig{TaskID: task.TaskID, ID: "p1", URL: "https://hooks.example/1", Auth: &a2a.PushAuthInfo{Scheme: "Bearer"}})
	harness.Check(t, err)
	config, err := client.GetTaskPushConfig(ctx, &a2a.GetTaskPushConfigRequest{TaskID: task.TaskID, ID: "p1"})
	if err != nil || config.URL != "https://hooks.example/1" || config.TaskID != task.TaskID || config.Auth.Scheme != "Bearer" {
		t.Fatalf("get: %+v, %v", config, err)
	}
	for _, want := range []int{1, 0} {
		if configs, err := client.ListTaskPushConfigs(ctx, &a2a.ListTaskPushConfigRequest{TaskID: task.TaskID}); err != nil || len(configs) != want {
			t.Fatalf("list: %+v, %v; want %d", configs, err, want)
		}
		harness.Check(t, client.DeleteTaskPushConfig(ctx, &a2a.DeleteTaskPushConfigRequest{TaskID: task.TaskID, ID: "p1"}))
	}

	var snapshot a2a.Event
	for snapshot, err = range client.SubscribeToTask(ctx, &a2a.SubscribeToTaskRequest{ID: task.TaskID}) {
		break
	}
	if err != nil || snapshot == nil || snapshot.TaskInfo() != task {
		t.Errorf("subscribe: %+v, %v", snapshot, err)
	}
	list, err := client.ListTasks(ctx, &a2a.ListTasksRequest{ContextID: task.ContextID})
	if (err == nil) != canList || canList && (len(list.Tasks) != 1 || list.Tasks[0].ID != task.TaskID) {
		t.Errorf("list tasks: %+v, %v", list, err)
	}
}
