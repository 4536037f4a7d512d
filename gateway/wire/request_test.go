package wire

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const testDepth = 128

// read takes a request line such as "GET /tasks/t?historyLength=1". An empty one
// is a JSON-RPC call.
func read(line, body string, headers ...string) (*Request, error) {
	method, target, _ := strings.Cut(line, " ")
	if line == "" {
		method = http.MethodPost
	}
	path, query, _ := strings.Cut(target, "?")
	header := http.Header{}
	for i := 0; i < len(headers); i += 2 {
		header.Set(headers[i], headers[i+1])
	}
	r, found := NewRequest(method, path, query, header)
	if !found {
		return r, Errorf(CodeMethodNotFound, "no route")
	}
	return r, r.ReadBody([]byte(body), testDepth)
}

func mustRead(t testing.TB, line, body string, headers ...string) *Request {
	t.Helper()
	r, err := read(line, body, headers...)
	if err != nil {
		t.Fatalf("%s %s: %v", line, body, err)
	}
	return r
}

func call(method, params string) string {
	return fmt.Sprintf(`{"params":%s,"jsonrpc":"2.0","id":7,"method":%q}`, params, method)
}

func TestParseVersion(t *testing.T) {
	for text, want := range map[string]Version{
		"": V03, " ": V03, "0.3": V03, "0.3.0": V03, " 1.0 ": V10, "1.0.12": V10,
		"1": "", "1.1": "", "1.0.": "", "1.00": "", "0.30": "", "2.0": "", "1.0.x": "", "1.0, 0.3": "",
	} {
		if got, known := ParseVersion(text); got != want || known != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, known, want)
		}
	}
}

func TestDialectOfARequest(t *testing.T) {
	const parts, content = `{"message":{"parts":[]}}`, `{"message":{"content":[]}}`
	for _, c := range []struct {
		line, body, version string
		dialect, spoken     Dialect
	}{
		{"", call("message/send", parts), "", JSONRPC03, JSONRPC03},
		{"POST /", call("SendMessage", parts), "1.0.1", JSONRPC10, JSONRPC10},
		{"POST ?A2A-Version=1.0", call("SendMessage", parts), " ", JSONRPC10, JSONRPC10},
		{"POST ?A2A-Version=1.0", call("message/send", parts), "0.3", JSONRPC03, JSONRPC03},
		{"", call("SendMessage", parts), "", JSONRPC03, JSONRPC10},
		{"", call("message/send", parts), "1.0", JSONRPC10, JSONRPC03},
		{"POST /v1/message:send", content, "1.0", REST03, REST03},
		{"POST /message:send", parts, "", REST10, REST10},
		{"POST /message%3Asend", content, "", RESTCX, RESTCX},
	} {
		if r := mustRead(t, c.line, c.body, VersionHeader, c.version); r.Dialect != c.dialect || r.Spoken != c.spoken {
			t.Errorf("%+v: addressed %s, spoken %s", c, r.Dialect, r.Spoken)
		}
	}
}

func TestWhatARequestNames(t *testing.T) {
	type named struct {
		Operation             Operation
		Tasks, Others, Pushes string
		Context               string
		Wait                  bool
	}
	for _, c := range []struct {
		line, body string
		want       named
	}{
		{"", call("tasks/get", `{"id":"t"}`), named{Operation: GetTask, Tasks: "t"}},
		{"", call("GetTask", `{"id":"\u0074","task_id":"u","name":"tasks/v"}`), named{Operation: GetTask, Tasks: "t u v"}},
		{"", call("tasks\u002fresubscribe", `{"id":"t"}`), named{Operation: SubscribeToTask, Tasks: "t"}},
		{"", call("message/send", `{"message":{"reference_task_ids":["r","r"],"task_id":"t","context_id":"c"}}`),
			named{Operation: SendMessage, Tasks: "t r", Context: "c", Wait: true}},
		{"", call("message/send", `{"id":"x","sessionId":"s","message":{"taskId":null,"metadata":{"taskId":"m","taskId":"n"}},"configuration":{"blocking":false}}`),
			named{Operation: SendMessage, Others: "conversation:s other:x"}},
		{"", call("SendStreamingMessage", `{"message":{},"configuration":{"return_immediately":true,"task_push_notification_config":{"url":"u","taskId":"t"}}}`),
			named{Operation: SendStreamingMessage, Tasks: "t", Pushes: "u"}},
		{"", call("tasks/pushNotificationConfig/set", `{"taskId":"t","pushNotificationConfig":{"id":"p","url":"u"}}`),
			named{Operation: CreatePushConfig, Tasks: "t", Pushes: "u"}},
		{"", call("tasks/pushNotificationConfig/get", `{"id":"t","taskId":"u","pushNotificationConfigId":"p"}`), named{Operation: GetPushConfig, Tasks: "t u"}},
		{"", call("DeleteTaskPushNotificationConfig", `{"id":"p","taskId":"t"}`), named{Operation: DeletePushConfig, Tasks: "t", Others: "other:p"}},
		{"", call("CreateTaskPushNotificationConfig", `{"taskId":"t","url":"u"}`), named{Operation: CreatePushConfig, Tasks: "t", Pushes: "u"}},
		{"", call("ListTasks", `{"contextId":"c"}`), named{Operation: ListTasks, Context: "c"}},
		{"", call("custom/echo", `{"id":"x","name":7,"message":{"contextId":"c"}}`), named{Others: "task:x conversation:c conversation:x other:7"}},
		{"", call("custom/sum", `[1,2]`), named{Others: "other:1 other:2"}},
		{"POST /v1/message:send", `{"request":{"taskId":"t"},"configuration":{"push_notification":{"url":"u"}}}`, named{Operation: SendMessage, Tasks: "t", Pushes: "u"}},
		{"POST /v1/message:send", `{"message":{}}`, named{Operation: SendMessage, Wait: true}},
		{"POST /v1/tasks/t/pushNotificationConfigs", `{"parent":"tasks/u","config":{"name":"tasks/v/pushNotificationConfigs/p","pushNotificationConfig":{"url":"w"}}}`,
			named{Operation: CreatePushConfig, Tasks: "t u v", Pushes: "w"}},
		{"POST /tasks/t:cancel", `{"id":"u"}`, named{Operation: CancelTask, Tasks: "t u"}},
		{"POST /tasks/t:cancel", ``, named{Operation: CancelTask, Tasks: "t"}},
		{"GET /tasks/a%20b%3Asubscribe", ``, named{Operation: SubscribeToTask, Tasks: "a b"}},
		{"GET /v1/tasks?context_id=c", ``, named{Operation: ListTasks, Context: "c"}},
		{"GET /v1/card", ``, named{Operation: GetExtendedCard}},
	} {
		r := mustRead(t, c.line, c.body)
		got := named{r.Operation, strings.Join(r.TaskIDs, " "), describeIDs(r.Elsewhere), strings.Join(r.PushURLs, " "), r.ContextID, r.Wait}
		if got != c.want {
			t.Errorf("%s %s:\n got %+v\nwant %+v", c.line, c.body, got, c.want)
		}
	}
}

func TestRefusedRequests(t *testing.T) {
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	send := func(message string) string { return call("message/send", `{"message":`+message+`}`) }
	many := make([]string, maxNamed+1)
	for i := range many {
		many[i] = fmt.Sprintf(`"%d"`, i)
	}
	for want, requests := range map[Code][][2]string{
		CodeParse: {
			{"", ``}, {"", `{"method":`}, {"", call("tasks/get", `{"id":"t"}`) + `{}`}, {"", "\uFEFF{}"},
			{"", `{"method":"tasks/get",/**/"params":{}}`}, {"POST /message:send", `message=hi`},
		},
		CodeInvalidRequest: {
			{"", `[` + call("tasks/get", `{"id":"t"}`) + `]`}, {"", `"text"`}, {"", `{"method":["tasks/get"]}`},
			{"", `{"id":{},"method":"tasks/get","params":{"id":"t"}}`},
			{"", `{"method":"message/send","method":"tasks/get"}`}, {"", `{"method":"x","METHOD":"tasks/get"}`},
			{"", `{"method":"tasks/get","param\u017f":{"id":"t"}}`}, {"", `{"method":"x","paramſ":{}}`},
			{"", call("tasks/get", `{"id":"t","id":"u"}`)}, {"", call("tasks/get", `{"id":"t","ID":"u"}`)},
			{"", call("tasks/get", `{"id":"t","ıd":"u"}`)}, {"", call("tasks/get", `{"id":"t\ud800"}`)},
			{"", send(`{"taskId":"t","task_id":"u"}`)}, {"", send(`{"TaskId":"t"}`)}, {"", send(`{"\u0074askId":"t"}`)},
			{"", send(`{"tas\u212aId":"t"}`)}, {"", send(`{"context-id":"c"}`)}, {"", send(`{"parts":[],"content":[]}`)},
			{"", send(`{"referenceTaskIds":[` + strings.Join(many, ",") + `]}`)},
			{"", send(`{"metadata":` + nested(testDepth-2) + `}`)},
			{"", call("x", strings.Repeat(`{"config":`, testDepth)+"1"+strings.Repeat("}", testDepth))},
			{"POST /v1/message:send", `{"message":{},"request":{"taskId":"t"}}`},
			{"GET /tasks?contextId=a&context_id=b", ``}, {"GET /tasks?contextId=a&contextId=b", ``}, {"GET /tasks?a=1;contextId=b", ``},
		},
		CodeInvalidParams: {
			{"", call("tasks/get", `["t"]`)}, {"", call("tasks/get", `{"id":["t"]}`)}, {"", call("tasks/get", `{}`)},
			{"", call("GetTaskPushNotificationConfig", `{"id":"t"}`)}, {"", call("message/send", `{}`)},
			{"", send(`{"taskId":7}`)}, {"", send(`{"referenceTaskIds":"t"}`)}, {"", send(`{"referenceTaskIds":[["t"]]}`)},
			{"POST /message:send", ``}, {"POST /message:send", `[]`},
		},
		CodeMethodNotFound: {
			{"GET /admin", ``}, {"GET /tasks/..", ``}, {"GET /tasks/%2e%2e", ``}, {"GET /tasks/../admin", ``}, {"GET /tasks/", ``},
			{"GET /tasks/a%2F..%2Fb", ``}, {"GET /tasks/%2Fb", ``}, {"GET /tasks/a%2F", ``}, {"GET /tasks/a%2F.", ``},
			{"GET /tasks/a%2FpushNotificationConfigs", ``}, {"GET /tasks/a:subscribe%2Fb", ``},
			{"GET /tasks/a/pushNotificationConfigs/p%2Fq", ``}, {"GET /tasks/a/b", ``},
			{"GET /tasks/..%5Cb", ``}, {"GET /tasks/%252e%252e", ``}, {"GET /tasks/..;", ``}, {"GET /tasks/a%00", ``},
			{"GET /tasks%2F*", ``}, {"GET /tasks/t:cancel", ``}, {"GET /tasks/t:SUBSCRIBE", ``}, {"PUT /tasks/t", ``},
			{"GET /tasks/t/pushNotificationConfigs/..", ``}, {"GET /tasks/t/pushNotificationConfigs/p/x", ``},
			{"GET /card", ``}, {"GET /v1/extendedAgentCard", ``}, {"POST /other/message:send", `{}`}, {"POST //message:send", `{}`},
		},
	} {
		for _, request := range requests {
			if _, err := read(request[0], request[1]); err == nil || AsError(err).Code != want {
				t.Errorf("%s %.200s: got %v, want %d", request[0], request[1], err, want)
			}
		}
	}
	mustRead(t, "", send(`{"metadata":`+nested(testDepth-3)+`}`))
}

func TestContentTypeThatGoesOn(t *testing.T) {
	body := call("tasks/get", `{"id":"t"}`)
	for sent, want := range map[string]string{
		"": JSONType, "text/plain": JSONType, "application/x-www-form-urlencoded": JSONType,
		"application/a2a+json": "application/a2a+json", "application/json; charset=UTF-8": "application/json; charset=UTF-8",
		"application/json; charset=utf-8; charset=utf-7": JSONType,
	} {
		if out, _ := mustRead(t, "", body, "Content-Type", sent).Forward(""); out.ContentType != want {
			t.Errorf("%q went on as %q, want %q", sent, out.ContentType, want)
		}
	}
	if _, err := read("", body, "Content-Type", "application/json; charset=utf-7"); err == nil || AsError(err).Code != CodeContentTypeNotSupported {
		t.Errorf("UTF-7: got %v", err)
	}
}

func TestForward(t *testing.T) {
	const odd = `{ "method":"GetTask", "id":9007199254740993, "params":{"id":"t"} }`
	for _, c := range []struct{ line, body, endpoint, tenant, wantURL, wantBody string }{
		{"", odd, "http://a/x%2Fy/?k=1", "", "http://a/x%2Fy/?k=1", odd},
		{"", odd, "http://a", "acme", "http://a", strings.Replace(odd, `"t"`, `"t","tenant":"acme"`, 1)},
		{"", call("GetTask", `{"tenant":"other","id":"t"}`), "http://a", "acme", "http://a", call("GetTask", `{"tenant":"acme","id":"t"}`)},
		{"", call("GetTask", `{"tenant":"other","id":"t"}`), "http://a", "", "http://a", call("GetTask", `{"id":"t"}`)},
		{"", `{"method":"GetExtendedAgentCard"}`, "http://a", "acme", "http://a", `{"method":"GetExtendedAgentCard","params":{"tenant":"acme"}}`},
		{"", call("custom", `[1]`), "http://a", "acme", "http://a", call("custom", `[1]`)},
		{"POST /message:send", `{"message":{}}`, "http://a/x%2Fy/?k=1", "", "http://a/x%2Fy/message:send?k=1", `{"message":{}}`},
		{"POST /message:send", `{"tenant":"other","message":{}}`, "http://a/r", "a/b", "http://a/r/a%2Fb/message:send", `{"tenant":"a/b","message":{}}`},
		{"GET /tasks/a%20b?historyLength=2&id=u&tenant=other", `{"id":"u"}`, "http://a/r?k=1", "acme", "http://a/r/acme/tasks/a%20b?k=1&historyLength=2", ``},
		{"DELETE /v1/tasks/t/pushNotificationConfigs/p", ``, "http://a", "acme", "http://a/v1/tasks/t/pushNotificationConfigs/p", ``},
	} {
		out, err := mustRead(t, c.line, c.body, VersionHeader, "1.0").Forward(c.tenant)
		endpoint, _ := url.Parse(c.endpoint)
		if got := out.URL(endpoint).String(); err != nil || got != c.wantURL || string(out.Body) != c.wantBody {
			t.Errorf("%+v:\ngot %s %s, %v", c, got, out.Body, err)
		}
	}
}

func TestChoose(t *testing.T) {
	const parts, content = `{"message":{"parts":[]}}`, `{"message":{"content":[]}}`
	for _, c := range []struct {
		line, body, version string
		offered             []Dialect
		bridge              bool
		want                string
	}{
		{"", call("message/send", parts), "", []Dialect{JSONRPC10, JSONRPC03}, true, "jsonrpc-0.3 false"},
		{"", call("message/send", parts), "", []Dialect{JSONRPC10}, false, "A2A-Version: 1.0\". Or turn on the agent's bridge"},
		{"", call("message/send", parts), "", []Dialect{REST03, REST10}, true, "rest-1.0 true"},
		{"", call("SendMessage", parts), "", []Dialect{JSONRPC03}, true, "jsonrpc-0.3 true"},
		{"", call("SendMessage", parts), "2.0", []Dialect{JSONRPC10}, true, `version "2.0" is not supported`},
		{"", call("ListTasks", `{}`), "1.0", []Dialect{JSONRPC03, REST03}, true, "rest-0.3 true"},
		{"", call("ListTasks", `{}`), "1.0", []Dialect{JSONRPC03}, true, "no way to list tasks"},
		{"", call("custom", `{}`), "1.0", []Dialect{JSONRPC03}, true, "cannot translate"},
		{"POST /message:send", content, "", []Dialect{REST10}, false, "rest-1.0 false"},
		{"POST /message:send", content, "", []Dialect{REST10}, true, "rest-1.0 true"},
		{"POST /message:send", content, "", []Dialect{RESTCX}, false, "rest-cx false"},
		{"POST /message:send", parts, "", []Dialect{RESTCX}, false, "rest-cx true"},
	} {
		agent, translate, err := mustRead(t, c.line, c.body, VersionHeader, c.version).Choose(c.offered, c.bridge)
		if got := fmt.Sprint(agent, " ", translate, " ", err); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

// FuzzReadBody holds the strict reader to what a lenient parser, a2a-go's, reads.
func FuzzReadBody(f *testing.F) {
	f.Add(call("message/send", `{"message":{"taskId":"t","contextId":"c","referenceTaskIds":["r"],"parts":[{"text":"hi"}]}}`))
	f.Add(call("GetTask", `{"id":"t","ID":"u"}`))
	f.Fuzz(func(t *testing.T, body string) {
		r, err := read("", body)
		if err != nil {
			if answer := r.Refuse(err); answer.ContentType == JSONType && !json.Valid(answer.Body) {
				t.Fatalf("the refusal is not JSON: %s", answer.Body)
			}
			return
		}
		_, _ = r.Decode() // It must not panic.
		var lenient struct {
			Method string
			Params struct {
				ID      string
				Message struct {
					TaskID, ContextID string
					ReferenceTaskIDs  []string
				}
			}
		}
		if json.Unmarshal([]byte(body), &lenient) != nil || r.Operation == "" {
			return
		}
		message := lenient.Params.Message
		named := append([]string{message.TaskID}, message.ReferenceTaskIDs...)
		if r.Operation.NeedsTask() {
			named = []string{lenient.Params.ID}
		} else if !r.Operation.Sends() {
			return
		}
		known := appendID(appendID(nil, r.TaskIDs...), r.Elsewhere.Other...)
		if lenient.Method != r.Method || r.Operation.Sends() && message.ContextID != r.ContextID ||
			!cmp.Equal(known, appendID(known, named...), cmpopts.EquateEmpty()) {
			t.Fatalf("read %+v, but an agent reads %+v", r, lenient)
		}
	})
}
