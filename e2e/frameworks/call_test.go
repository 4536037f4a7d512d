package frameworks

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"portico/e2e/harness"
)

// methods are JSON-RPC's, in each version.
var methods = map[string]struct{ send, stream, get string }{
	"0.3": {"message/send", "message/stream", "tasks/get"},
	"1.0": {"SendMessage", "SendStreamingMessage", "GetTask"},
}

// caller speaks JSON-RPC by hand, so that a test sees every byte of a reply.
type caller struct {
	*harness.Client
	url, version string
}

// exchange is all that an agent answered to one call.
type exchange struct {
	raw string
	// text joins all text parts; state is the last one, spelled as in 0.3.
	text, state, taskID string
}

func (c caller) message(text string) harness.JSON {
	if c.version == "0.3" {
		return harness.Message("", text)["params"].(harness.JSON)
	}
	return harness.JSON{"message": harness.JSON{
		"messageId": harness.Unique("message"), "role": "ROLE_USER", "parts": []harness.JSON{{"text": text}},
	}}
}

// send polls an agent that answers before its task has ended.
func (c caller) send(text string) exchange {
	c.T.Helper()
	reply := c.call(methods[c.version].send, c.message(text), "application/json")
	harness.Eventually(c.T, "the task to end", func() bool {
		if reply.state != "submitted" && reply.state != "working" {
			return true
		}
		reply = c.get(reply.taskID)
		return false
	})
	return reply
}

func (c caller) stream(text string) exchange {
	c.T.Helper()
	return c.call(methods[c.version].stream, c.message(text), "text/event-stream")
}

func (c caller) get(taskID string) exchange {
	c.T.Helper()
	return c.call(methods[c.version].get, harness.JSON{"id": taskID}, "application/json")
}

func (c caller) call(method string, params harness.JSON, accept string) exchange {
	c.T.Helper()
	request := harness.JSON{"jsonrpc": "2.0", "id": "1", "method": method, "params": params}
	reply := c.Post(c.url, request, "A2A-Version", c.version, "Accept", accept).OK()
	events := []string{reply.Body}
	if strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream") {
		events = dataLines(reply.Body)
	}
	all := exchange{raw: reply.Body}
	for _, event := range events {
		if !gjson.Get(event, "result").IsObject() {
			c.T.Fatalf("%s has no result: %s", method, reply.Body)
		}
		all.add(gjson.Get(event, "result"))
	}
	return all
}

func (e *exchange) add(result gjson.Result) {
	for _, wrapper := range []string{"task", "statusUpdate", "artifactUpdate"} {
		if inner := result.Get(wrapper); inner.Exists() {
			result = inner
		}
	}
	for _, field := range []string{"id", "taskId"} {
		if id := result.Get(field); id.Exists() {
			e.taskID = id.String()
		}
	}
	if state := result.Get("status.state"); state.Exists() {
		e.state = strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(state.String(), "TASK_STATE_")), "_", "-")
	}
	for _, text := range result.Get("@dig:parts|@flatten|#.text").Array() {
		e.text += text.String()
	}
}

// expect fails the test unless the task completed, and its text holds want.
func (e exchange) expect(t *testing.T, want string) {
	t.Helper()
	if e.state != "completed" || !strings.Contains(e.text, want) {
		t.Errorf("got a task that is %q and says %q, want a completed one that says %q:\n%s",
			e.state, e.text, want, e.raw)
	}
}
