package e2e

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"portico/e2e/harness"
	"portico/e2e/sdk"
)

func TestPrivateTasks(t *testing.T) {
	runDialectScenes(t, map[string]func(*testing.T, dialectScene){
		"another's task is not found":    othersTasksAreNotFound,
		"nothing releases a task":        nothingReleasesATask,
		"an agent on two origins":        everyOriginKeepsTheOwner,
		"a race for a context":           oneCallerWinsAContext,
		"a header names a conversation":  conversationHeadersAreOwned,
		"listing":                        listsHoldOnlyOwnTasks,
		"bodies that read two ways":      ambiguousBodiesAreRefused,
		"methods that A2A does not have": unknownMethodsNeedListing,
	})
}

func privateGet(id string) string { return dialectCall("tasks/get", `{"id":"`+id+`"}`) }

func privateSend(fields string) string {
	return dialectCall("message/send", `{"message":{"messageId":"m","role":"user","parts":[{"kind":"text","text":"hi"}],`+fields+`}}`)
}

// privateUses lists the ways of naming a task: the method and path below the
// agent's URL, and the body.
var privateUses = [][2]string{
	{"POST ", privateGet("ID")},
	{"POST ", dialectCall("GetTask", `{"id":"ID"}`)},
	{"POST ", dialectCall("tasks/cancel", `{"id":"ID"}`)},
	{"POST ", dialectCall("CancelTask", `{"name":"tasks/ID"}`)},
	{"POST ", dialectCall("tasks/resubscribe", `{"id":"ID"}`)},
	{"POST ?A2A-Version=1.0", dialectCall("SubscribeToTask", `{"id":"ID"}`)},
	{"POST ", dialectCall("tasks/pushNotificationConfig/set", `{"taskId":"ID","pushNotificationConfig":{"url":"https://hooks.example"}}`)},
	{"POST ", dialectCall("tasks/pushNotificationConfig/list", `{"id":"ID"}`)},
	{"POST ", dialectCall("GetTaskPushNotificationConfig", `{"task_id":"ID","id":"p"}`)},
	{"POST ", dialectCall("DeleteTaskPushNotificationConfig", `{"taskId":"ID","id":"p"}`)},
	{"POST ", privateSend(`"taskId":"ID"`)},
	{"POST ", privateSend(`"task_id":"ID"`)},
	{"POST ", privateSend(`"referenceTaskIds":["ID"]`)},
	{"POST /message:stream", `{"message":{"reference_task_ids":["ID"],"parts":[{"text":"hi"}]}}`},
	{"POST /v1/message:send", `{"request":{"taskId":"ID","content":[{"text":"hi"}]}}`},
	{"GET /tasks/ID", ""},
	{"GET /v1/tasks/ID:subscribe", ""},
	{"POST /tasks/ID:cancel", ""},
	{"DELETE /v1/tasks/ID/pushNotificationConfigs/p", ""},
}

func othersTasksAreNotFound(t *testing.T, s dialectScene) {
	up := harness.NewUpstream(t, nil)
	url := s.admin.Register(s.folder, up, harness.JSON{"bridge": true, "pushOrigins": []string{"https://hooks.example"}}).URL
	made := s.caller.Send(url, "secret").OK()
	task, context := made.Text("result.id"), made.Text("result.contextId")
	other := s.admin.App(s.folder, "folder-administrator")
	use := func(client *harness.Client, way [2]string, id string) harness.Reply {
		method, path, _ := strings.Cut(strings.Replace(way[0], "ID", id, 1), " ")
		return client.Do(method, url+path, strings.Replace(way[1], "ID", id, 1))
	}
	for _, way := range privateUses {
		got, want := use(other, way, task).Has("Task not found"), use(other, way, "no-such-task")
		for _, reply := range []harness.Reply{got, want} {
			reply.Header.Del("Date")
			reply.Header.Del("X-Portico-Call-Id")
		}
		if fmt.Sprint(got.Status, got.Header, got.Body) != fmt.Sprint(want.Status, want.Header, want.Body) {
			t.Errorf("%s: another's task gives %+v, an unknown one %+v", way, got, want)
		}
	}
	other.Post(url, privateSend(`"context_id":"`+context+`"`)).Is("error.code", "-32001")
	s.admin.Post(url, privateGet(task)).Is("error.code", "-32001")
	if count := len(up.Received()); count != 1 {
		t.Fatalf("the agent got %d requests, want only the owner's", count)
	}
	for _, way := range privateUses {
		use(s.caller, way, task)
	}
	if count := len(up.Received()) - 1; count != len(privateUses) {
		t.Errorf("%d of the owner's %d requests reached the agent", count, len(privateUses))
	}
}

func nothingReleasesATask(t *testing.T, s dialectScene) {
	up, other := harness.NewUpstream(t, nil), s.admin.App(s.folder, "automation-user")
	first := s.admin.Register(s.folder, up, nil)
	made := s.caller.Send(first.URL, "secret").OK()
	s.admin.Do(http.MethodDelete, first.Path, nil).OK()
	for _, fields := range []harness.JSON{
		{"slug": first.Slug}, {"sharedTasks": true}, {"endpoint": harness.JSON{"url": up.URL + "/rpc/?again"}},
	} {
		url := s.admin.Register(s.folder, up, fields).URL
		for _, body := range []string{privateGet(made.Text("result.id")), privateSend(`"contextId":"` + made.Text("result.contextId") + `"`)} {
			other.Post(url, body).Is("error.code", "-32001")
			s.caller.Post(url, body).Is("result.kind", "task")
		}
	}
	shared := s.admin.Register(s.folder, up, harness.JSON{"sharedTasks": true}).URL
	other.Post(shared, privateGet(s.caller.Send(shared, "public").Text("result.id"))).Is("result.kind", "task")
}

func everyOriginKeepsTheOwner(t *testing.T, s dialectScene) {
	old, current, other := harness.NewUpstream(t, nil), harness.NewUpstream(t, nil), s.admin.App(s.folder, "automation-user")
	both := s.admin.Register(s.folder, old, harness.JSON{"cardJson": strings.Replace(current.Card(), current.URL, old.URL, 1)})
	get := privateGet(s.caller.Send(both.URL, "secret").OK().Text("result.id"))
	for _, up := range []*harness.Upstream{old, current} {
		other.Post(s.admin.Register(s.folder, up, harness.JSON{"sharedTasks": true}).URL, get).Is("error.code", "-32001")
		s.caller.Post(s.admin.Register(s.folder, up, nil).URL, get).Is("result.kind", "task")
	}
}

func oneCallerWinsAContext(t *testing.T, s dialectScene) {
	up := harness.NewUpstream(t, nil)
	url := s.admin.Register(s.folder, up, nil).URL
	callers := []*harness.Client{s.caller, s.admin, s.admin.App(s.folder, "automation-user")}
	const rounds = 10
	var winners atomic.Int32
	for round := range rounds {
		var racers sync.WaitGroup
		for _, caller := range callers {
			racers.Go(func() {
				if caller.Post(url, privateSend(fmt.Sprintf(`"contextId":"invented-%d"`, round))).At("result").Exists() {
					winners.Add(1)
				}
			})
		}
		if racers.Wait(); int(winners.Load()) != round+1 || len(up.Received()) != round+1 {
			t.Fatalf("after %d races: %d winners, %d requests at the agent", round+1, winners.Load(), len(up.Received()))
		}
	}
}

func conversationHeadersAreOwned(t *testing.T, s dialectScene) {
	const session = "X-Amzn-Bedrock-AgentCore-Runtime-Session-Id"
	up, other := harness.NewUpstream(t, nil), s.admin.App(s.folder, "automation-user")
	url := s.admin.Register(s.folder, up, harness.JSON{"forwardHeaders": []string{session, "X-Locale"}, "conversationHeaders": []string{session}}).URL
	s.caller.Send(url, "hi", session, "s1", "X-Locale", "fr").Is("result.kind", "task")
	other.Send(url, "hi", session, "s1").Is("error.code", "-32001")
	other.Send(url, "hi", session, "s2", "X-Locale", "fr").Is("result.kind", "task")
	if got := up.Received(); len(got) != 2 || got[0].Header.Get(session) != "s1" || got[1].Header.Get(session) != "s2" {
		t.Errorf("the agent got %+v", got)
	}
}

func listsHoldOnlyOwnTasks(t *testing.T, s dialectScene) {
	url := sdk.GoAgent10(t).Register(s.admin, s.folder, harness.JSON{"bridge": true}).URL
	other := s.admin.App(s.folder, "automation-user")
	var own []string
	for i := range 115 {
		if i%23 == 0 {
			own = append(own, s.caller.Post(url+"/message:send", dialectHello).OK().Text("task.id"))
		} else {
			other.Post(url+"/message:send", dialectHello).OK()
		}
	}
	for result, list := range map[string]func(token string) harness.Reply{
		"": func(token string) harness.Reply { return s.caller.Get(url + "/tasks?pageSize=2&pageToken=" + token) },
		"@this.": func(token string) harness.Reply {
			return s.caller.Get(url + "/v1/tasks?page_size=2&page_token=" + token)
		},
		"result.": func(token string) harness.Reply {
			return s.caller.Post(url, dialectCall("ListTasks", `{"pageSize":2,"pageToken":"`+token+`"}`), "A2A-Version", "1.0")
		},
	} {
		var listed []string
		token := ""
		for _, size := range []string{"2", "2", "1"} {
			page := list(token).OK().Is(result+"tasks.#", size).Is(result+"totalSize", "5")
			for _, id := range page.At(result + "tasks.#.id").Array() {
				listed = append(listed, id.String())
			}
			token = page.Text(result + "nextPageToken")
		}
		if slices.Sort(listed); token != "" || !slices.Equal(listed, slices.Sorted(slices.Values(own))) {
			t.Errorf("listed %v and then %q; want %v", listed, token, own)
		}
	}
	s.admin.Get(url+"/tasks").OK().Is("tasks", "[]").Is("totalSize", "0").Is("nextPageToken", "")
}

func ambiguousBodiesAreRefused(t *testing.T, s dialectScene) {
	up := harness.NewUpstream(t, nil)
	url := s.admin.Register(s.folder, up, nil).URL
	own := s.caller.Send(url, "hi").Text("result.id")
	for _, body := range []string{
		`[` + privateGet(own) + `]`,
		dialectCall("tasks/get", `{"id":"`+own+`","id":"other"}`),
		dialectCall("tasks/get", `{"id":"`+own+`","ID":"other"}`),
		`{"jsonrpc":"2.0","id":7,"method":"message/send","METHOD":"tasks/get","params":{"id":"other","message":{}}}`,
		privateSend(`"taskId":"` + own + `","task_id":"other"`),
		privateSend(`"TaskID":"other"`),
	} {
		s.caller.Post(url, body).Expect(http.StatusOK).Is("error.code", "-32600")
	}
	s.caller.Post(url, privateGet(own), "Content-Type", "application/json; charset=utf-7").Is("error.code", "-32005")
	if count := len(up.Received()); count != 1 {
		t.Errorf("the agent got %d requests, want 1", count)
	}
}

func unknownMethodsNeedListing(t *testing.T, s dialectScene) {
	up, other := harness.NewUpstream(t, nil), s.admin.App(s.folder, "automation-user")
	call := dialectCall("reports/run", `{"name":"weekly"}`)
	listed := s.admin.Register(s.folder, up, harness.JSON{"extraMethods": []string{"reports/run"}}).URL
	s.caller.Post(s.admin.Register(s.folder, up, nil).URL, call).Is("error.code", "-32601").Has("extraMethods")
	s.caller.Post(listed, dialectCall("Tasks/Get", `{"id":"t"}`)).Is("error.code", "-32601")
	if len(up.Received()) != 0 {
		t.Fatal("an unknown method reached the agent")
	}
	task := s.caller.Post(listed, call).Is("result.kind", "task").Text("result.id")
	s.caller.Post(s.admin.Register(s.folder, up, harness.JSON{"sharedTasks": true}).URL, call).Is("result.kind", "task")
	other.Post(listed, dialectCall("reports/run", `{"id":"`+task+`"}`)).Is("error.code", "-32001")
}

func TestOwnershipSurvivesAKill(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	s := newDialectScene(t, p)
	up := harness.NewUpstream(t, echoOrHold)
	url, other := s.admin.Register(s.folder, up, nil).URL, s.admin.App(s.folder, "automation-user")
	seen := []harness.Reply{s.caller.Send(url, "hi").OK(), s.caller.Stream(url, harness.Message("message/stream", "hi")).Next()}
	p.Kill()
	p.Restart()
	for _, reply := range seen {
		other.Post(url, privateSend(`"contextId":"`+reply.Text("result.contextId")+`"`)).Is("error.code", "-32001")
		s.caller.Post(url, privateGet(reply.Text("result.id"))).Is("result.kind", "task")
	}
}

// echoOrHold answers a plain call at once, and keeps a stream open.
func echoOrHold(w http.ResponseWriter, r *http.Request) {
	if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "message/stream") {
		harness.Hold(w, r)
	} else {
		harness.Echo(w, r)
	}
}
