package wire

import (
	"strings"
	"testing"
)

func describeIDs(ids IDs) string {
	var words []string
	for i, some := range [][]string{ids.Tasks, ids.Conversations, ids.Bare, ids.Other} {
		for _, id := range some {
			words = append(words, []string{"task:", "conversation:", "bare:", "other:"}[i]+id)
		}
	}
	return strings.Join(words, " ")
}

func TestIDsOutsideTheirFields(t *testing.T) {
	const uuid = "0b9c6f0e-51c2-4a57-9f0b-7d0c1d1f6a11"
	for _, c := range []struct{ line, body, want string }{
		{"", call("message/send", `{"context_id":"c","task_id":"t","message":{"session_id":"s"}}`), "task:t conversation:s conversation:c"},
		{"", call("message/send", `{"threadId":42,"conversationID":"a","conversation_id":"b","message":{"threadId":null}}`), "conversation:42 conversation:a conversation:b"},
		{"", call("message/send", `{"metadata":{"thread_id":"a","user":"u"},"message":{"metadata":{"contextId":"b"}}}`), "conversation:a conversation:b"},
		{"", call("message/send", `{"configuration":{"sessionId":"a"},"message":{"metadata":{"sessionId":{"x":1}}}}`), "conversation:a"},
		{"", call("x", `{"metadata":{"sessionId":"a"}}`), "conversation:a"},
		{"POST /message:stream", `{"contextId":"c","threadId":"h","message":{"conversationId":"v"}}`, "conversation:h conversation:v conversation:c"},
		{"", call("tasks/get", `{"id":"t","sessionId":"s"}`), "other:s"},
		{"", call("tasks/send", `{"id":"t","sessionId":"s"}`), "task:t conversation:s conversation:t"},
		{"", call("reports/run", `{"id":"r","name":"weekly","userId":"u","query":"text"}`), "bare:r other:weekly"},
		{"", call("x", `{"taskId":7.0,"sessionId":["s"]}`), "task:7 conversation:s"},
		{"", call("x", `{"filter":{"Thread-ID":"a","thread_id":"b","parent_task_ids":["t","u"]}}`), "task:t task:u conversation:a conversation:b"},
		{"", call("x", `{"task":{"id":"t","id":"u"},"session":"s","name":"tasks/v"}`), "task:u task:t task:v other:s"},
		{"", call("x", `{"run":"`+uuid+`","metadata":{"taskId":"m"},"message":{"parts":[{"data":{"taskId":"d"}}]}}`), "other:" + uuid},
		{"", call("x", `["t",{"contextId":"c"}]`), "conversation:c other:t"},
	} {
		if got := describeIDs(mustRead(t, c.line, c.body).Elsewhere); got != c.want {
			t.Errorf("%s names %q, want %q", c.body, got, c.want)
		}
	}
}

func TestOnlyItsNameSaysThatAMethodStartsWork(t *testing.T) {
	for method, want := range map[string]bool{
		"tasks/send": true, "tasks/sendSubscribe": true, "CreateJob": true, "jobs.create": true, "agent/run": true,
		"tasks/list": false, "tasks/listCreated": false, "run/get": false, "chatHistory": false, "senders": false,
	} {
		if got := mustRead(t, "", call(method, `{"message":{}}`)).StartsWork; got != want {
			t.Errorf("%s starts work: %v", method, got)
		}
	}
}
