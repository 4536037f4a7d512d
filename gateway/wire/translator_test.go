package wire

import (
	"fmt"
	"strings"
	"testing"

	"portico/gateway/fault"
)

func TestRequestsAsTheAgentGetsThem(t *testing.T) {
	const hello = `{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"text":"hi"}]}}`
	for _, c := range []struct {
		line, body string
		agent      Dialect
		want       string
	}{
		{"", call("SendMessage", hello), JSONRPC03, `POST  {"jsonrpc":"2.0","id":7,"method":"message/send","params":{` +
			`"message":{"kind":"message","messageId":"m","parts":[{"kind":"text","text":"hi"}],"role":"user"},"configuration":{"acceptedOutputModes":[],"blocking":true}}}`},
		{"POST /message:send", hello, RESTCX, `POST /acme/message:send {"message":{"messageId":"m","role":"ROLE_USER","content":[{"text":"hi"}]}}`},
		{"", call("message/send", `{"tenant":"other","message":{"message_id":"m","parts":[{"file":{"bytes":"aGk","mime_type":"a/b"}}]}}`), REST03,
			`POST /v1/message:send {"message":{"messageId":"m","role":"ROLE_USER","content":[{"file":{"fileWithBytes":"aGk=","mimeType":"a/b"}}]},"configuration":{"acceptedOutputModes":[],"blocking":true}}`},
		{"POST /v1/message:send", `{"message":{"messageId":"m","role":1,"content":[{"data":{"data":{"n":9007199254740993}}}]},"configuration":{}}`, JSONRPC10,
			`POST  {"jsonrpc":"2.0","id":"1","method":"SendMessage","params":{` +
				`"message":{"messageId":"m","parts":[{"data":{"n":9007199254740993}}],"role":"ROLE_USER"},"configuration":{"acceptedOutputModes":[],"returnImmediately":true},"tenant":"acme"}}`},
		{"", call("message/send", `{"message":{"messageId":"m","parts":[{"text":"hi"}]},"configuration":{"blocking":true}}`), RESTCX,
			`POST /acme/message:send {"message":{"messageId":"m","role":"ROLE_USER","content":[{"text":"hi"}]}}`},
		{"", call("message/send", `{"message":{"messageId":"m","parts":[{"text":"hi"}]},"configuration":{"blocking":false}}`), RESTCX,
			`POST /acme/message:send {"message":{"messageId":"m","role":"ROLE_USER","content":[{"text":"hi"}]},` +
				`"configuration":{"acceptedOutputModes":[],"returnImmediately":true}}`},
		{"", call("CancelTask", `{"id":"runs/7","metadata":{"n":[1.50]}}`), REST10, `POST /acme/tasks/runs%2F7:cancel {"id":"runs/7","metadata":{"n":[1.50]}}`},
		{"", call("SendMessage", `{"message":{"messageId":"m"}}`), JSONRPC03, "-32602 The message cannot be read: the message has no parts."},
		{"", call("SendMessage", `{"message":{"parts":[{"video":"v"}]}}`), REST03, "-32602 The message cannot be read: a part has no text, file or data."},
		{"", call("SendMessage", `{"message":{"parts":[{"raw":"not base64!"}]}}`), REST03, "-32602 The message cannot be read: a file's bytes are not base64."},
		{"", call("SendMessage", `{"message":{"parts":[{"text":"a","url":"b"}]}}`), REST03, "-32602 The message cannot be read: a part has more than one"},
		{"", call("SendMessage", `{"message":{"parts":[{"text":7}]}}`), REST03, `-32602 The value at "/params/message/parts/0/text" has the wrong type.`},
		{"", call("GetTask", `{"id":"../admin"}`), REST03, "-32602 This agent takes ids in a URL path"},
		{"", call("GetTask", `{"id":"t","historyLength":-1}`), REST03, `-32602 The value of "historyLength"`},
		{"GET /tasks?status=asleep", "", JSONRPC10, `-32602 There is no task state "asleep"`},
		{"GET /tasks", "", JSONRPC03, "-32004 "},
	} {
		translator := Translator{Caller: mustRead(t, c.line, c.body), Agent: c.agent, Tenant: "acme"}
		out, err := translator.Request()
		got := fmt.Sprintf("%s %s %s", out.Method, out.Path, out.Body)
		if err != nil {
			got = fmt.Sprint(AsError(err).Code, " ", err)
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s to %s:\n got %s\nwant %s", c.body, c.agent, got, c.want)
		}
	}
}

func TestRepliesAsTheCallerGetsThem(t *testing.T) {
	const task = `{"id":"t","contextId":"c","status":{"state":"completed","timestamp":"2026-01-31T12:00:00.5"}}`
	const status03 = `"status":{"state":"completed","timestamp":"2026-01-31T12:00:00.5Z"}`
	for _, c := range []struct {
		caller    Dialect
		operation Operation
		status    int
		body      string
		want      string
	}{
		{REST10, SendMessage, 201, task, `200 {"task":{"id":"t","contextId":"c","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2026-01-31T12:00:00.500Z"}}}`},
		{REST10, SendMessage, 200, `{"message":{"messageId":"m","content":[{"text":"hi"}]}}`, `200 {"message":{"messageId":"m","parts":[{"text":"hi"}],"role":"ROLE_AGENT"}}`},
		{JSONRPC03, GetTask, 200, `{"id":"t","status":{},"artifacts":[{"artifactId":"a"}]}`,
			`200 {"jsonrpc":"2.0","id":7,"result":{"kind":"task","id":"t","contextId":"","status":{"state":"unknown"},"artifacts":[{"artifactId":"a","parts":[]}]}}`},
		{JSONRPC03, SendStreamingMessage, 200, task,
			`200 data: {"jsonrpc":"2.0","id":7,"result":{"kind":"task","id":"t","contextId":"c",` + status03 + "}}\n\n" +
				`data: {"jsonrpc":"2.0","id":7,"result":{"kind":"status-update","taskId":"t","contextId":"c",` + status03 + `,"final":true}}` + "\n\n"},
		{JSONRPC03, DeletePushConfig, 204, ``, `200 {"jsonrpc":"2.0","id":7,"result":null}`},
		{JSONRPC03, CancelTask, 409, `{"code":-32002,"message":"Done."}`, `200 {"jsonrpc":"2.0","id":7,"error":{"code":-32002,"message":"Done."}}`},
		{JSONRPC03, GetTask, 401, `{"error":{"code":401,"status":"UNAUTHENTICATED"}}`, `401 {"error":{"code":401,"status":"UNAUTHENTICATED"}}`},
		{JSONRPC03, SendMessage, 404, `{"error":{"code":404,"status":"NOT_FOUND","message":"No app."}}`, `404 {"error":{"code":404,"status":"NOT_FOUND","message":"No app."}}`},
		{JSONRPC03, SendMessage, 413, `<html>`, `413 <html>`},
	} {
		translator := Translator{Caller: &Request{Spoken: c.caller, Operation: c.operation, ID: []byte("7")}, Agent: REST03}
		reply, err := translator.Reply(c.status, []byte(c.body))
		if got := fmt.Sprintf("%d %s", reply.Status, reply.Body); err != nil || got != c.want {
			t.Errorf("%s:\n got %s, %v\nwant %s", c.body, got, err, c.want)
		}
	}
}

func TestUnreadableRepliesAreNeverPassedOnEmpty(t *testing.T) {
	translator := Translator{Caller: &Request{Spoken: JSONRPC03, Operation: SendMessage}, Agent: REST10}
	for _, body := range []string{``, `{}`, `<html>`, `{"message":{"messageId":"m"}}`, `{"message":{"parts":[{}]}}`, `{"statusUpdate":{"taskId":"t","status":{}}}`} {
		if reply, err := translator.Reply(200, []byte(body)); !fault.Is(err, fault.AgentBadResponse) {
			t.Errorf("%s: got %s, %v", body, reply.Body, err)
		}
	}
}

var (
	benchmarkCall = []byte(`{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"message":{"kind":"message",` +
		`"messageId":"0198c6a2-7d1e-7c3a-9f00-5b1c2d3e4f50","role":"user","parts":[{"kind":"text","text":"` + strings.Repeat("word ", 200) + `"}]}}}`)
	benchmarkReply = []byte(result(`{"task":{"id":"0198c6a2-7d1e-7c3a-9f00-5b1c2d3e4f51","contextId":"0198c6a2-7d1e-7c3a-9f00-5b1c2d3e4f52",` +
		`"status":{"state":"TASK_STATE_COMPLETED","timestamp":"2026-01-31T12:00:00.000Z"},` +
		`"artifacts":[{"artifactId":"a1","parts":[{"text":"` + strings.Repeat("word ", 200) + `"}]}]}}`))
)

func readBenchmarkCall(b *testing.B) *Request {
	r, _ := NewRequest("POST", "", "", map[string][]string{"Content-Type": {JSONType}})
	if err := r.ReadBody(benchmarkCall, testDepth); err != nil {
		b.Fatal(err)
	}
	must(Inspect(SendMessage, benchmarkReply))
	return r
}

// BenchmarkPassThrough is all that this package does for a call of 1 KiB each way.
func BenchmarkPassThrough(b *testing.B) {
	for b.Loop() {
		must(readBenchmarkCall(b).Forward(""))
	}
}

// BenchmarkBridge is the same call from a 0.3 caller to a 1.0 agent.
func BenchmarkBridge(b *testing.B) {
	for b.Loop() {
		translator := Translator{Caller: readBenchmarkCall(b), Agent: JSONRPC10}
		must(translator.Request())
		must(translator.Reply(200, benchmarkReply))
	}
}
