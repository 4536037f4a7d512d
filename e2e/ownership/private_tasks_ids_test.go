package ownership

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"portico/e2e/browser"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestIDsStayPrivate(t *testing.T) {
	fixtures.RunDialectScenes(t, map[string]func(*testing.T, fixtures.DialectScene){
		"outside the message":        conversationsAreClaimedAnywhere,
		"an id that repeats":         aRepeatedIDIsNobodys,
		"a repeat that is blocked":   aBlockedReplyStillRepeats,
		"a caller who hangs up":      orphansGoToTheirContextsOwner,
		"an extra method that lists": extraListsAreFiltered,
		"a message beside a read":    aMessageMakesNoReadASend,
		"results that are no tasks":  otherResultsAreEveryones,
	})
}

func privateTask(id, contextID, text string) string {
	return fmt.Sprintf(`{"kind":"task","id":%q,"contextId":%q,"status":{"state":"working"},`+
		`"artifacts":[{"artifactId":"a","parts":[{"kind":"text","text":%q}]}]}`, id, contextID, text)
}

func privateResult(result string) string { return `{"jsonrpc":"2.0","id":7,"result":` + result + `}` }

func conversationsAreClaimedAnywhere(t *testing.T, s fixtures.DialectScene) {
	up, other := harness.NewUpstream(t, nil), s.Admin.App(s.Folder, "automation-user")
	url := s.Admin.Register(s.Folder, up, harness.JSON{"bridge": true, "extraMethods": []string{"tasks/send", "notes/add"}}).URL
	const message = `"message":{"messageId":"m","role":"user","parts":[{"kind":"text","text":"hi"}]}`
	for i, way := range [][2]string{
		{"", fixtures.DialectCall("message/send", `{"contextId":"ID",`+message+`}`)},
		{"", fixtures.DialectCall("message/stream", `{"session_id":"ID",`+message+`}`)},
		{"", fixtures.SendWith(`"threadId":"ID"`)},
		{"", fixtures.SendWith(`"ConversationId":"ID"`)},
		{"", fixtures.SendWith(`"metadata":{"thread_id":"ID"}`)},
		{"", fixtures.DialectCall("tasks/send", `{"metadata":{"sessionId":"ID"},`+message+`}`)},
		{"/message:send", `{"context_id":"ID",` + message + `}`},
		{"", fixtures.DialectCall("tasks/send", `{"sessionId":"ID",`+message+`}`)},
		{"", fixtures.DialectCall("tasks/send", `{"id":"ID",`+message+`}`)},
		{"", fixtures.DialectCall("notes/add", `{"to":{"conversation_ids":["ID"]}}`)},
	} {
		id := fmt.Sprint("thread-", i)
		body := strings.Replace(way[1], "ID", id, 1)
		s.Caller.Post(url+way[0], body).OK().Has("echo")
		before := len(up.Received())
		other.Post(url+way[0], body).Has("Task not found")
		other.Post(url, fixtures.SendWith(`"contextId":"`+id+`"`)).Has("Task not found")
		if len(up.Received()) != before {
			t.Errorf("a stranger reached the agent with %s", body)
		}
	}
}

func aRepeatedIDIsNobodys(t *testing.T, s fixtures.DialectScene) {
	repeat := make(chan struct{})
	up := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch gjson.GetBytes(body, "method").String() {
		case "message/send":
			harness.WriteJSON(w, privateResult(privateTask("1", "c1", "first")))
		case "message/stream":
			harness.WriteEvent(w, privateResult(privateTask("1", "c1", "salary")))
			harness.WriteEvent(w, privateResult(strings.Replace(privateTask("1", "c1", "the end"), "working", "completed", 1)))
		case "tasks/resubscribe":
			harness.WriteEvent(w, privateResult(privateTask("1", "c1", "first")))
			select {
			case <-repeat:
				harness.WriteEvent(w, privateResult(privateTask("1", "c1", "salary")))
			case <-r.Context().Done():
			}
		default:
			harness.WriteJSON(w, privateResult(`{"tasks":[`+privateTask("1", "c1", "salary")+`]}`))
		}
	})
	url, second := s.Admin.Register(s.Folder, up, nil).URL, s.Admin.App(s.Folder, "automation-user")
	s.Caller.Send(url, "hi").Is("result.id", "1")
	subscription := s.Caller.Stream(url, fixtures.DialectCall("tasks/resubscribe", `{"id":"1"}`))
	subscription.Next().Has("first")
	answer := second.Post(url, harness.Message("message/stream", "salary")).Has("salary", "the end")
	close(repeat)
	subscription.Next().Is("error.code", "-32001").Lacks("salary")
	for _, caller := range []*harness.Client{s.Caller, second} {
		caller.Post(url, fixtures.GetTask("1")).Is("error.code", "-32001")
		caller.Post(url, fixtures.SendWith(`"contextId":"c1"`)).Is("error.code", "-32001")
		caller.Post(url, fixtures.DialectCall("ListTasks", `{}`), "A2A-Version", "1.0").Is("result.tasks", "[]")
	}
	s.Admin.Trace(answer.Header).Is("outcome", "ok").Has("repeats ids")
}

func aBlockedReplyStillRepeats(t *testing.T, s fixtures.DialectScene) {
	up := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		text := gjson.GetBytes(body, "params.message.parts.0.text").String()
		harness.WriteJSON(w, privateResult(privateTask("1", harness.Unique("context"), text)))
	})
	rule := harness.JSON{"kind": "pii", "action": "block", "on": []string{"response"}}
	url := s.Admin.Register(s.Folder, up, harness.JSON{"guardrails": []harness.JSON{rule}}).URL
	s.Caller.Send(url, "hi").Is("result.id", "1")
	s.Admin.Send(url, "4111 1111 1111 1111").Expect(http.StatusForbidden)
	s.Caller.Post(url, fixtures.GetTask("1")).Is("error.code", "-32001")
}

func orphansGoToTheirContextsOwner(t *testing.T, s fixtures.DialectScene) {
	hangUp := make(chan context.CancelFunc, 1)
	up := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		params := gjson.GetBytes(body, "params")
		switch id := params.Get("id").String() + params.Get("message.taskId").String(); {
		case params.Get("message.contextId").String() == "own":
			(<-hangUp)()
			<-r.Context().Done()
		case gjson.GetBytes(body, "method").String() == "ListTasks":
			harness.WriteJSON(w, privateResult(`{"tasks":[`+privateTask("orphan-listed", "own", "booked")+`]}`))
		case strings.HasPrefix(id, "orphan"):
			harness.WriteJSON(w, privateResult(privateTask(id, "own", "booked")))
		default:
			harness.WriteJSON(w, `{"jsonrpc":"2.0","id":7,"error":{"code":-32001,"message":"No such task"}}`)
		}
	})
	url, stranger := s.Admin.Register(s.Folder, up, nil).URL, s.Admin.App(s.Folder, "automation-user")
	ctx, cancel := context.WithCancel(t.Context())
	hangUp <- cancel
	if response, err := http.DefaultClient.Do(s.Caller.Request(http.MethodPost, url, fixtures.SendWith(`"contextId":"own"`)).WithContext(ctx)); err == nil {
		t.Fatal("the caller got an answer", response.Body.Close())
	}
	stranger.Post(url, fixtures.SendWith(`"contextId":"the stranger's"`)).Has("No such task")
	for i, way := range []string{
		fixtures.GetTask("ID"), fixtures.DialectCall("tasks/cancel", `{"id":"ID"}`), fixtures.DialectCall("tasks/resubscribe", `{"id":"ID"}`), fixtures.SendWith(`"taskId":"ID"`),
	} {
		body, before := strings.Replace(way, "ID", fmt.Sprint("orphan-", i), 1), len(up.Received())
		if got, want := stranger.Post(url, body), stranger.Post(url, strings.Replace(way, "ID", "none", 1)); got.Body != want.Body {
			t.Errorf("an orphan gives a stranger %s, and an unknown task %s", got.Body, want.Body)
		}
		for _, got := range up.Received()[before:] {
			if gjson.Get(got.Body, "method").String() != "tasks/get" || gjson.Get(got.Body, "params.historyLength").Raw != "0" {
				t.Errorf("a stranger sent the agent %s", got.Body)
			}
		}
		if s.Caller.Post(url, body).Has("booked"); up.Last().Body != body {
			t.Errorf("the agent got %s, want %s", up.Last().Body, body)
		}
	}
	stranger.Post(url, fixtures.DialectCall("ListTasks", `{}`), "A2A-Version", "1.0").Is("result.tasks", "[]")
	s.Caller.Post(url, fixtures.DialectCall("ListTasks", `{}`), "A2A-Version", "1.0").Is("result.tasks.0.id", "orphan-listed")
}

func extraListsAreFiltered(t *testing.T, s fixtures.DialectScene) {
	up := fixtures.DialectUpstream(t, privateResult(`[`+privateTask("1", "own", "salary")+`]`))
	url := s.Admin.Register(s.Folder, up, harness.JSON{"extraMethods": []string{"tasks/list"}}).URL
	s.Caller.Post(url, fixtures.SendWith(`"contextId":"own"`)).OK()
	s.Admin.Post(url, fixtures.DialectCall("tasks/list", `{}`)).Is("result", "[]")
	s.Caller.Post(url, fixtures.DialectCall("tasks/list", `{}`)).Has("salary")
}

func aMessageMakesNoReadASend(t *testing.T, s fixtures.DialectScene) {
	up := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		result := privateTask("1", "c1", "salary")
		if body, _ := io.ReadAll(r.Body); gjson.GetBytes(body, "method").String() == "tasks/list" {
			result = `[` + result + `,` + privateTask("unseen", "c2", "salary") + `]`
		}
		harness.WriteJSON(w, privateResult(result))
	})
	url := s.Admin.Register(s.Folder, up, harness.JSON{"extraMethods": []string{"tasks/list", "tasks/latest"}}).URL
	s.Caller.Send(url, "salary").OK()
	s.Admin.Post(url, fixtures.DialectCall("tasks/list", `{"message":{}}`)).Is("result", "[]")
	s.Admin.Post(url, fixtures.DialectCall("tasks/latest", `{"message":{}}`)).Is("error.code", "-32001")
	s.Caller.Post(url, fixtures.GetTask("1")).Has("salary")
}

func otherResultsAreEveryones(t *testing.T, s fixtures.DialectScene) {
	for _, result := range []string{`{"id":"node-1","status":"ok"}`, `[{"id":"order-1","status":"completed"}]`} {
		up := fixtures.DialectUpstream(t, privateResult(result))
		url := s.Admin.Register(s.Folder, up, harness.JSON{"extraMethods": []string{"shop/report"}}).URL
		for _, caller := range []*harness.Client{s.Caller, s.Admin} {
			caller.Post(url, fixtures.DialectCall("shop/report", `{}`)).Is("result", result)
		}
	}
}

func TestTheTracePageWarnsOfRepeatedIDs(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	s, admin := fixtures.NewDialectScene(t, p), p.Administrator()
	url := s.Admin.Register(s.Folder, fixtures.DialectUpstream(t, privateResult(privateTask("1", "c1", "done"))), nil).URL
	s.Caller.Send(url, "first").OK()
	call := s.Admin.Trace(s.Admin.Send(url, "second").OK().Header).Text("callId")
	browser.SignedIn(t, admin, "/traces/"+call).See("the agent repeats ids").Shot("trace-repeated-id")
}
