package ownership

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/e2e/sdk"
)

func TestPrivateTasks(t *testing.T) {
	fixtures.RunDialectScenes(t, map[string]func(*testing.T, fixtures.DialectScene){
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

// privateUses lists the ways of naming a task: the method and path below the
// agent's URL, and the body.
var privateUses = [][2]string{
	{"POST ", fixtures.GetTask("ID")},
	{"POST ", fixtures.DialectCall("GetTask", `{"id":"ID"}`)},
	{"POST ", fixtures.DialectCall("tasks/cancel", `{"id":"ID"}`)},
	{"POST ", fixtures.DialectCall("CancelTask", `{"name":"tasks/ID"}`)},
	{"POST ", fixtures.DialectCall("tasks/resubscribe", `{"id":"ID"}`)},
	{"POST ?A2A-Version=1.0", fixtures.DialectCall("SubscribeToTask", `{"id":"ID"}`)},
	{"POST ", fixtures.DialectCall("tasks/pushNotificationConfig/set", `{"taskId":"ID","pushNotificationConfig":{"url":"https://hooks.example"}}`)},
	{"POST ", fixtures.DialectCall("tasks/pushNotificationConfig/list", `{"id":"ID"}`)},
	{"POST ", fixtures.DialectCall("GetTaskPushNotificationConfig", `{"task_id":"ID","id":"p"}`)},
	{"POST ", fixtures.DialectCall("DeleteTaskPushNotificationConfig", `{"taskId":"ID","id":"p"}`)},
	{"POST ", fixtures.SendWith(`"taskId":"ID"`)},
	{"POST ", fixtures.SendWith(`"task_id":"ID"`)},
	{"POST ", fixtures.SendWith(`"referenceTaskIds":["ID"]`)},
	{"POST /message:stream", `{"message":{"reference_task_ids":["ID"],"parts":[{"text":"hi"}]}}`},
	{"POST /v1/message:send", `{"request":{"taskId":"ID","content":[{"text":"hi"}]}}`},
	{"GET /tasks/ID", ""},
	{"GET /v1/tasks/ID:subscribe", ""},
	{"POST /tasks/ID:cancel", ""},
	{"DELETE /v1/tasks/ID/pushNotificationConfigs/p", ""},
}

func othersTasksAreNotFound(t *testing.T, s fixtures.DialectScene) {
	up := harness.NewUpstream(t, nil)
	url := s.Admin.Register(s.Folder, up, harness.JSON{
		"cardJson": harness.OfferingPush(up.Card()), "bridge": true, "pushOrigins": []string{"https://hooks.example"},
	}).URL
	made := s.Caller.Send(url, "secret").OK()
	task, context := made.Text("result.id"), made.Text("result.contextId")
	other := s.Admin.App(s.Folder, "folder-administrator")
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
	other.Post(url, fixtures.SendWith(`"context_id":"`+context+`"`)).Is("error.code", "-32001")
	s.Admin.Post(url, fixtures.GetTask(task)).Is("error.code", "-32001")
	if count := len(up.Received()); count != 1 {
		t.Fatalf("the agent got %d requests, want only the owner's", count)
	}
	for _, way := range privateUses {
		use(s.Caller, way, task)
	}
	if count := len(up.Received()) - 1; count != len(privateUses) {
		t.Errorf("%d of the owner's %d requests reached the agent", count, len(privateUses))
	}
}

func nothingReleasesATask(t *testing.T, s fixtures.DialectScene) {
	up, other := harness.NewUpstream(t, nil), s.Admin.App(s.Folder, "automation-user")
	first := s.Admin.Register(s.Folder, up, nil)
	made := s.Caller.Send(first.URL, "secret").OK()
	s.Admin.Do(http.MethodDelete, first.Path, nil).OK()
	for _, fields := range []harness.JSON{
		{"slug": first.Slug}, {"sharedTasks": true}, {"endpoint": harness.JSON{"url": up.URL + "/rpc/?again"}},
	} {
		url := s.Admin.Register(s.Folder, up, fields).URL
		for _, body := range []string{fixtures.GetTask(made.Text("result.id")), fixtures.SendWith(`"contextId":"` + made.Text("result.contextId") + `"`)} {
			other.Post(url, body).Is("error.code", "-32001")
			s.Caller.Post(url, body).Is("result.kind", "task")
		}
	}
	shared := s.Admin.Register(s.Folder, up, harness.JSON{"sharedTasks": true}).URL
	other.Post(shared, fixtures.GetTask(s.Caller.Send(shared, "public").Text("result.id"))).Is("result.kind", "task")
}

func everyOriginKeepsTheOwner(t *testing.T, s fixtures.DialectScene) {
	old, current, other := harness.NewUpstream(t, nil), harness.NewUpstream(t, nil), s.Admin.App(s.Folder, "automation-user")
	both := s.Admin.Register(s.Folder, old, harness.JSON{"cardJson": strings.Replace(current.Card(), current.URL, old.URL, 1)})
	get := fixtures.GetTask(s.Caller.Send(both.URL, "secret").OK().Text("result.id"))
	for _, up := range []*harness.Upstream{old, current} {
		other.Post(s.Admin.Register(s.Folder, up, harness.JSON{"sharedTasks": true}).URL, get).Is("error.code", "-32001")
		s.Caller.Post(s.Admin.Register(s.Folder, up, nil).URL, get).Is("result.kind", "task")
	}
}

func oneCallerWinsAContext(t *testing.T, s fixtures.DialectScene) {
	up := harness.NewUpstream(t, nil)
	url := s.Admin.Register(s.Folder, up, nil).URL
	callers := []*harness.Client{s.Caller, s.Admin, s.Admin.App(s.Folder, "automation-user")}
	const rounds = 10
	var winners atomic.Int32
	for round := range rounds {
		var racers sync.WaitGroup
		for _, caller := range callers {
			racers.Go(func() {
				if caller.Post(url, fixtures.SendWith(fmt.Sprintf(`"contextId":"invented-%d"`, round))).At("result").Exists() {
					winners.Add(1)
				}
			})
		}
		if racers.Wait(); int(winners.Load()) != round+1 || len(up.Received()) != round+1 {
			t.Fatalf("after %d races: %d winners, %d requests at the agent", round+1, winners.Load(), len(up.Received()))
		}
	}
}

func conversationHeadersAreOwned(t *testing.T, s fixtures.DialectScene) {
	const session = "X-Amzn-Bedrock-AgentCore-Runtime-Session-Id"
	up, other := harness.NewUpstream(t, nil), s.Admin.App(s.Folder, "automation-user")
	url := s.Admin.Register(s.Folder, up, harness.JSON{"forwardHeaders": []string{session, "X-Locale"}, "conversationHeaders": []string{session}}).URL
	s.Caller.Send(url, "hi", session, "s1", "X-Locale", "fr").Is("result.kind", "task")
	other.Send(url, "hi", session, "s1").Is("error.code", "-32001")
	other.Send(url, "hi", session, "s2", "X-Locale", "fr").Is("result.kind", "task")
	if got := up.Received(); len(got) != 2 || got[0].Header.Get(session) != "s1" || got[1].Header.Get(session) != "s2" {
		t.Errorf("the agent got %+v", got)
	}
}

func listsHoldOnlyOwnTasks(t *testing.T, s fixtures.DialectScene) {
	url := sdk.GoAgent10(t).Register(s.Admin, s.Folder, harness.JSON{"bridge": true}).URL
	other := s.Admin.App(s.Folder, "automation-user")
	var own []string
	for i := range 115 {
		if i%23 == 0 {
			own = append(own, s.Caller.Post(url+"/message:send", fixtures.DialectHello).OK().Text("task.id"))
		} else {
			other.Post(url+"/message:send", fixtures.DialectHello).OK()
		}
	}
	for result, list := range map[string]func(token string) harness.Reply{
		"": func(token string) harness.Reply { return s.Caller.Get(url + "/tasks?pageSize=2&pageToken=" + token) },
		"@this.": func(token string) harness.Reply {
			return s.Caller.Get(url + "/v1/tasks?page_size=2&page_token=" + token)
		},
		"result.": func(token string) harness.Reply {
			return s.Caller.Post(url, fixtures.DialectCall("ListTasks", `{"pageSize":2,"pageToken":"`+token+`"}`), "A2A-Version", "1.0")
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
	s.Admin.Get(url+"/tasks").OK().Is("tasks", "[]").Is("totalSize", "0").Is("nextPageToken", "")
}

func ambiguousBodiesAreRefused(t *testing.T, s fixtures.DialectScene) {
	up := harness.NewUpstream(t, nil)
	url := s.Admin.Register(s.Folder, up, nil).URL
	own := s.Caller.Send(url, "hi").Text("result.id")
	for _, body := range []string{
		`[` + fixtures.GetTask(own) + `]`,
		fixtures.DialectCall("tasks/get", `{"id":"`+own+`","id":"other"}`),
		fixtures.DialectCall("tasks/get", `{"id":"`+own+`","ID":"other"}`),
		`{"jsonrpc":"2.0","id":7,"method":"message/send","METHOD":"tasks/get","params":{"id":"other","message":{}}}`,
		fixtures.SendWith(`"taskId":"` + own + `","task_id":"other"`),
		fixtures.SendWith(`"TaskID":"other"`),
	} {
		s.Caller.Post(url, body).Expect(http.StatusOK).Is("error.code", "-32600")
	}
	s.Caller.Post(url, fixtures.GetTask(own), "Content-Type", "application/json; charset=utf-7").Is("error.code", "-32005")
	if count := len(up.Received()); count != 1 {
		t.Errorf("the agent got %d requests, want 1", count)
	}
}

func unknownMethodsNeedListing(t *testing.T, s fixtures.DialectScene) {
	up, other := harness.NewUpstream(t, nil), s.Admin.App(s.Folder, "automation-user")
	call := fixtures.DialectCall("reports/run", `{"name":"weekly"}`)
	listed := s.Admin.Register(s.Folder, up, harness.JSON{"extraMethods": []string{"reports/run"}}).URL
	s.Caller.Post(s.Admin.Register(s.Folder, up, nil).URL, call).Is("error.code", "-32601").Has("extraMethods")
	s.Caller.Post(listed, fixtures.DialectCall("Tasks/Get", `{"id":"t"}`)).Is("error.code", "-32601")
	if len(up.Received()) != 0 {
		t.Fatal("an unknown method reached the agent")
	}
	task := s.Caller.Post(listed, call).Is("result.kind", "task").Text("result.id")
	s.Caller.Post(s.Admin.Register(s.Folder, up, harness.JSON{"sharedTasks": true}).URL, call).Is("result.kind", "task")
	other.Post(listed, fixtures.DialectCall("reports/run", `{"id":"`+task+`"}`)).Is("error.code", "-32001")
}

func TestOwnershipSurvivesAKill(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	s := fixtures.NewDialectScene(t, p)
	up := harness.NewUpstream(t, fixtures.EchoOrHold)
	url, other := s.Admin.Register(s.Folder, up, nil).URL, s.Admin.App(s.Folder, "automation-user")
	seen := []harness.Reply{s.Caller.Send(url, "hi").OK(), s.Caller.Stream(url, harness.Message("message/stream", "hi")).Next()}
	p.Kill()
	p.Restart()
	for _, reply := range seen {
		other.Post(url, fixtures.SendWith(`"contextId":"`+reply.Text("result.contextId")+`"`)).Is("error.code", "-32001")
		s.Caller.Post(url, fixtures.GetTask(reply.Text("result.id"))).Is("result.kind", "task")
	}
}
