package calls

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

const (
	sessionHeader = "X-Agent-Session"
	// runTask has an id as resource names do.
	runTask = `{"id":"runs/7","contextId":"c","status":{"state":"TASK_STATE_COMPLETED"}}`
)

func TestWhatFrameworksNeed(t *testing.T) {
	fixtures.RunDialectScenes(t, map[string]func(*testing.T, fixtures.DialectScene){
		"fasta2a's mixed form":           mixedFormPassesAsBytes,
		"a session that the agent mints": mintedSessionIsOwned,
		"a session that it repeats":      repeatedSessionIsWithheld,
		"the bridge's polls":             bridgePollsInTheSession,
		"a slash in a task's id":         slashStaysInTheID,
		"refusals that come first":       versionAndPushAreRefusedFirst,
		"why a task is not found":        traceSaysWhyNotFound,
	})
}

func withSession(fields harness.JSON) harness.JSON {
	fields["forwardHeaders"], fields["conversationHeaders"] = []string{sessionHeader}, []string{sessionHeader}
	return fields
}

func mixedFormPassesAsBytes(t *testing.T, s fixtures.DialectScene) {
	const reply = `{"jsonrpc":"2.0","id":7,"result":{"task":{"id":"t1","contextId":"c1","status":{"state":"submitted"}}}}`
	const get = `{"jsonrpc":"2.0","id":null,"method":"tasks/get","params":{"id":"t1"}}`
	send := fixtures.DialectCall("message/send", `{"message":{"role":"user","parts":[{"text":"Hi"}],"messageId":"m"}}`)
	up := fixtures.DialectUpstream(t, reply)
	url := s.Register(up, "jsonrpc-1.0", harness.JSON{})
	for _, body := range []string{send, get} {
		answer, got := s.Caller.Post(url+"/", body), up.Last()
		if answer.Body != reply || got.Body != body || got.Header.Get("A2A-Version") != "" {
			t.Errorf("the agent got %+v, and the caller %s", got, answer.Body)
		}
		if accept := got.Header.Get("Accept"); accept != "application/json, text/event-stream" {
			t.Errorf("Accept was %q", accept)
		}
	}
	s.Admin.Post(url, get).Is("error.code", "-32001")
	s.Caller.Send(url, "a true 0.3 call").Is("error.code", "-32009")
	guarded := s.Register(up, "jsonrpc-1.0", fixtures.GuardrailList(fixtures.GuardrailRule("pii", "redact")))
	s.Caller.Post(guarded, strings.Replace(send, "Hi", fixtures.PrivateEmail, 1)).OK()
	if got := up.Last().Body; strings.Contains(got, fixtures.PrivateEmail) || len(up.Received()) != 3 {
		t.Errorf("the agent got %s, after %d requests", got, len(up.Received()))
	}
}

func mintedSessionIsOwned(t *testing.T, s fixtures.DialectScene) {
	up := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set(sessionHeader, r.Header.Get(sessionHeader)); r.Header.Get(sessionHeader) == "" {
			w.Header().Set(sessionHeader, harness.Unique("session"))
		}
		w.Header().Set("Set-Cookie", "a=b")
		harness.WriteEvent(w, harness.Working())
	})
	names := []string{sessionHeader, "Set-Cookie"}
	url := s.Admin.Register(s.Folder, up, harness.JSON{"forwardHeaders": names, "conversationHeaders": names}).URL
	head := s.Caller.Stream(url, harness.Message("message/stream", "hi")).Header
	session := head.Get(sessionHeader)
	if session == "" || head.Get("Set-Cookie") != "" {
		t.Fatalf("the caller got %v", head)
	}
	s.Admin.Send(url, "mine now", sessionHeader, session).Is("error.code", "-32001")
	if got := s.Caller.Send(url, "again", sessionHeader, session).OK().Header.Get(sessionHeader); got != session {
		t.Errorf("the second turn is in session %q, want %q", got, session)
	}
}

func repeatedSessionIsWithheld(t *testing.T, s fixtures.DialectScene) {
	up := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(sessionHeader, "default")
		harness.Echo(w, r)
	})
	url := s.Admin.Register(s.Folder, up, withSession(harness.JSON{})).URL
	s.Caller.Send(url, "first").OK()
	second := s.Admin.Send(url, "second").Has("echo: second")
	if got := second.Header.Get(sessionHeader); got != "" {
		t.Errorf("a second caller was given session %q", got)
	}
	s.Admin.Trace(second.Header).Has("repeats ids")
}

func bridgePollsInTheSession(t *testing.T, s fixtures.DialectScene) {
	up := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		state := "Failed"
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "message/send") {
			state = "SUBMITTED"
			w.Header().Set(sessionHeader, "s1")
		} else if r.Header.Get(sessionHeader) == "s1" {
			state = "input_required"
		}
		harness.WriteJSON(w, `{"jsonrpc":"2.0","id":7,"result":{"id":"t1","contextId":"c1","status":{"state":"`+state+`"}}}`)
	})
	url := s.Register(up, "jsonrpc-0.3", withSession(harness.JSON{"bridge": true}))
	got := s.Caller.Post(url+"/message:send", fixtures.DialectHello).Is("task.status.state", "TASK_STATE_INPUT_REQUIRED")
	if got.Header.Get(sessionHeader) != "s1" {
		t.Errorf("the caller got %v", got.Header)
	}
	s.Admin.Trace(got.Header).Has(`"input-required"`)
}

func slashStaysInTheID(t *testing.T, s fixtures.DialectScene) {
	up := fixtures.DialectUpstream(t, `{"task":`+runTask+`}`)
	url := s.Register(up, "rest-1.0", harness.JSON{"bridge": true})
	s.Caller.Post(url+"/message:send", fixtures.DialectHello).OK()
	s.Caller.Get(url + "/tasks/runs%2F7").OK()
	s.Caller.Post(url, fixtures.GetTask("runs/7")).Is("result.id", "runs/7")
	for _, got := range up.Received()[1:] {
		if got.URI != "/agent/tasks/runs%2F7" {
			t.Errorf("the agent got %s", got.URI)
		}
	}
	s.Admin.Get(url + "/tasks/runs%2F7").Expect(http.StatusNotFound)
	shared := s.Register(up, "rest-1.0", harness.JSON{"sharedTasks": true})
	for _, id := range []string{"runs%2F7", "runs%2F7%2Fmore", "tasks%2Fruns%2F7", "x%2F..%2Fruns%2F7"} {
		s.Admin.Get(shared + "/tasks/" + id).Expect(http.StatusNotFound)
	}
	if count := len(up.Received()); count != 3 {
		t.Errorf("the agent got %d requests, want only the owner's 3", count)
	}
	s.Admin.Post(url+"/message:send", `{"taskId":"t1/more",`+fixtures.DialectHello[1:])
	s.Admin.Post(url+"/tasks/t1%2Fmore:cancel", "{}").Expect(http.StatusNotFound)
	if got := up.Last().URI; strings.HasSuffix(got, ":cancel") {
		t.Errorf("naming an id made it the caller's: the agent got %s", got)
	}
}

func versionAndPushAreRefusedFirst(t *testing.T, s fixtures.DialectScene) {
	up := harness.NewUpstream(t, nil)
	url := s.Register(up, "rest-1.0", harness.JSON{"bridge": true})
	for _, route := range []string{"/message:send", "/v1/message:send"} {
		s.Caller.Post(url+route, fixtures.DialectHello, "A2A-Version", "2.0").
			Expect(http.StatusBadRequest).Has("VERSION_NOT_SUPPORTED")
	}
	for method, params := range map[string]string{
		"tasks/pushNotificationConfig/set":  `{"taskId":"unknown","pushNotificationConfig":{"url":"https://hooks.example"}}`,
		"tasks/pushNotificationConfig/list": `{}`,
		"message/send":                      `{"message":{},"configuration":{"pushNotificationConfig":{"url":"https://hooks.example"}}}`,
	} {
		s.Caller.Post(url, fixtures.DialectCall(method, params)).Is("error.code", "-32003")
	}
	if count := len(up.Received()); count != 0 {
		t.Errorf("the agent got %d requests", count)
	}
}

func traceSaysWhyNotFound(t *testing.T, s fixtures.DialectScene) {
	url := s.Admin.Register(s.Folder, harness.NewUpstream(t, nil), nil).URL
	made := s.Admin.Send(url, "secret").OK()
	for why, body := range map[string]string{
		"a task that belongs to another caller": fixtures.GetTask(made.Text("result.id")),
		"no record of":                          fixtures.GetTask("made-up"),
		"a context or a session that belongs":   fixtures.SendWith(`"contextId":"` + made.Text("result.contextId") + `"`),
	} {
		refused := s.Caller.Post(url, body).Is("error.message", "Task not found.").Lacks(why)
		s.Admin.Trace(refused.Header).Has(why)
		s.Caller.Get("/traces/" + refused.Header.Get("X-Portico-Call-Id")).Lacks(why)
	}
}

func TestOnlyRewrittenStreamsAreKeptAlive(t *testing.T) {
	t.Parallel()
	s := fixtures.NewDialectScene(t, harness.Start(t, harness.Config{Args: []string{"--stream-keep-alive=10ms"}}))
	release, event := make(chan struct{}), harness.Working()
	up := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		harness.WriteEvent(w, event)
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})
	open := func(dialect string, fields harness.JSON) *harness.Stream {
		return s.Caller.Stream(s.Register(up, dialect, fields), harness.Message("message/stream", "hi"))
	}
	plain := open("jsonrpc-0.3", harness.JSON{"bridge": true})
	for _, rewritten := range []*harness.Stream{
		open("jsonrpc-1.0", harness.JSON{"bridge": true}),
		open("jsonrpc-0.3", fixtures.GuardrailList(fixtures.GuardrailRule("pii", "redact"))),
	} {
		for range 3 {
			rewritten.AwaitComment()
		}
	}
	close(release)
	if got, err := plain.Rest(); err != nil || got.Body != "data: "+event+"\n\n" {
		t.Errorf("a stream that passes through became %q, %v", got.Body, err)
	}
}
