package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/harness"
)

const (
	guardedEmail = "ann@example.com"
	guardedCard  = "4111 1111 1111 1111"
)

func guardrailRule(kind, action string, on ...string) harness.JSON {
	rule := harness.JSON{"kind": kind, "action": action}
	if len(on) > 0 {
		rule["on"] = on
	}
	return rule
}

func guardrailList(rules ...harness.JSON) harness.JSON { return harness.JSON{"guardrails": rules} }

// guarded is one test's view of an installation that several share.
type guarded struct {
	*harness.Client
	folder string
}

func guardedTests(t *testing.T, config harness.Config, tests map[string]func(*testing.T, guarded)) {
	t.Parallel()
	p := harness.Start(t, config)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			admin := p.Admin.With(t)
			test(t, guarded{admin, admin.Folder()})
		})
	}
}

func (g guarded) agent(handler http.HandlerFunc, fields harness.JSON) (harness.Agent, *harness.Upstream) {
	upstream := harness.NewUpstream(g.T, handler)
	return g.Register(g.folder, upstream, fields), upstream
}

func expectGuardedCalls(t *testing.T, upstream *harness.Upstream, want int) {
	t.Helper()
	calls := 0
	for _, request := range upstream.Received() {
		if strings.Contains(request.Body, `"message"`) {
			calls++
		}
	}
	if calls != want {
		t.Errorf("the agent got %d messages, want %d", calls, want)
	}
}

func guardedSend(parts ...string) string {
	return `{"jsonrpc":"2.0","id":9007199254740993,"method":"message/send","params":{"message":{"kind":"message","messageId":"m","role":"user","parts":[` +
		strings.Join(parts, ",") + `]}}}`
}

func guardedFile(content string) string {
	return `{"kind":"file","file":{"name":"f","bytes":"` + base64.StdEncoding.EncodeToString([]byte(content)) + `"}}`
}

func TestGuardrails(t *testing.T) {
	guardedTests(t, harness.Config{}, map[string]func(*testing.T, guarded){
		"block a request":    guardrailBlocksRequest,
		"block a reply":      guardrailBlocksReply,
		"log":                guardrailLogs,
		"every place":        guardrailReadsEveryPlace,
		"files":              guardrailFiles,
		"unreadable replies": guardrailUnreadableReplies,
		"push":               guardrailRefusesPush,
		"saving":             guardrailSaving,
		"trying":             guardrailTrying,
		"webhook":            guardrailWebhook,
		"judge":              guardrailJudge,
		"dialects":           guardrailDialects,
		"official clients":   guardrailSDKs,
		"stream redacted":    guardrailStreamRedacts,
		"stream blocked":     guardrailStreamBlocks,
		"stream broken":      guardrailStreamBreaks,
		"stream unfinished":  guardrailStreamUnfinished,
		"stream of messages": guardrailStreamOfMessages,
		"after a block":      guardrailAfterBlock,
		"stream comments":    guardrailStreamComments,
	})
}

func guardrailBlocksRequest(t *testing.T, g guarded) {
	agent, upstream := g.agent(nil, guardrailList(harness.JSON{"kind": "words", "action": "block", "name": "code names", "words": []string{"Project Falcon"}}))
	reply := g.Post(agent.URL, guardedSend(`{"kind":"text","text":"About PROJECT \u0046alcon"}`))
	reply.Refused(403, "GUARDRAIL_BLOCKED").Has("code names", `"id":9007199254740993`).Lacks("alcon")
	expectGuardedCalls(t, upstream, 0)
	g.Trace(reply.Header).Is("outcome", "refused").Is("guardrails.0.guardrail", "code names").Is("guardrails.0.action", "block").Lacks("alcon")

	g.Do(http.MethodPatch, agent.Path, harness.JSON{"guardrails": []harness.JSON{}}).OK()
	g.Send(agent.URL, "Project Falcon").OK().Has("echo: Project Falcon")
}

func guardrailBlocksReply(t *testing.T, g guarded) {
	agent, upstream := g.agent(nil, guardrailList(guardrailRule("pii", "block", "response")))
	reply := g.Send(agent.URL, guardedCard).Refused(403, "GUARDRAIL_BLOCKED").Has("pii").Lacks(guardedCard)
	expectGuardedCalls(t, upstream, 1)
	g.Trace(reply.Header).Is("guardrails.0.on", "response").Is("contacted", "true").Lacks(guardedCard)
}

func guardrailLogs(t *testing.T, g guarded) {
	agent, upstream := g.agent(nil, guardrailList(guardrailRule("pii", "log")))
	body := guardedSend(`{ "kind":"text", "text":"\u00e9 ` + guardedEmail + `" }`)
	reply := g.Post(agent.URL, body).OK().Has(`echo: \u00e9 ` + guardedEmail)
	if got := upstream.Last().Body; got != body {
		t.Errorf("the agent got %s", got)
	}
	g.Trace(reply.Header).Is("guardrails.#.on", `["request","response"]`).Is("guardrails.0.found", "email in text").Lacks(guardedEmail)
}

func guardrailReadsEveryPlace(t *testing.T, g guarded) {
	agent, upstream := g.agent(nil, guardrailList(guardrailRule("pii", "redact", "request")))
	body := func(email string) string {
		return guardedSend(`{"kind":"text","text":"Hi","metadata":{"from":"`+email+`"}}`, `{"kind":"data","data":{"to":["`+email+`"],"n":9007199254740993}}`,
			guardedFile("id,"+email), guardedFile("\x89PNG\r\n\x1a\n\x00"))
	}
	reply := g.Post(agent.URL, body(guardedEmail)).OK()
	if got := upstream.Last().Body; got != body("[EMAIL]") {
		t.Errorf("the agent got %s", got)
	}
	g.Trace(reply.Header).Has("email in metadata", "email in data", "email in a text file", "not read", "request: text, data, metadata, a text file").Lacks(guardedEmail)
}

func guardrailFiles(t *testing.T, g guarded) {
	agent, upstream := g.agent(nil, guardrailList(guardrailRule("files", "block")))
	g.Post(agent.URL, guardedSend(guardedFile("\x00\x01\x02"))).Refused(403, "GUARDRAIL_BLOCKED").Has("binary")
	g.Post(agent.URL, guardedSend(`{"kind":"file","file":{"bytes":"not base64!"}}`)).Refused(403, "GUARDRAIL_BLOCKED").Has("base64")
	expectGuardedCalls(t, upstream, 0)
	g.Post(agent.URL, guardedSend(guardedFile("plain text"))).OK()
}

func guardrailUnreadableReplies(_ *testing.T, g guarded) {
	for _, c := range []struct {
		contentType, body string
		status, want      int
	}{
		{"text/plain", guardedEmail, 200, 502},
		{"application/json", `{"result":"` + guardedEmail, 200, 502},
		{"text/html", "<p>No user " + guardedEmail + "</p>", 500, 500},
		{"application/json", `{"error":{"code":-32603,"message":"No user ann\u0040example.com"}}`, 500, 500},
		{"application/json", `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"No user ` + guardedEmail + `"}}`, 200, 200},
	} {
		agent, _ := g.agent(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}, guardrailList(guardrailRule("pii", "redact")))
		reply := g.Send(agent.URL, "Hi").Expect(c.want).Lacks("example.com")
		g.Trace(reply.Header).Lacks("example.com")
	}
}

func guardrailRefusesPush(t *testing.T, g guarded) {
	upstream := harness.NewUpstream(t, nil)
	agent := g.Register(g.folder, upstream, harness.JSON{
		"cardJson":    strings.Replace(upstream.Card(), `"streaming":true`, `"pushNotifications":true`, 1),
		"pushOrigins": []string{"https://hooks.example.com"}, "sharedTasks": true,
		"guardrails": []harness.JSON{guardrailRule("pii", "log"), guardrailRule("pii", "block", "request")},
	})
	const config = `"pushNotificationConfig":{"url":"https://hooks.example.com/a"}`
	set := `{"jsonrpc":"2.0","id":1,"method":"tasks/pushNotificationConfig/set","params":{"taskId":"t",` + config + `}}`
	send := strings.Replace(guardedSend(`{"kind":"text","text":"Hi"}`), `"params":{`, `"params":{"configuration":{`+config+`},`, 1)
	g.Get(agent.URL).Is("capabilities.pushNotifications", "true")
	g.Post(agent.URL, send).OK().Has("echo: Hi")

	g.Do(http.MethodPatch, agent.Path, guardrailList(guardrailRule("pii", "redact", "response"))).OK()
	for _, version := range []string{"0.3", "1.0"} {
		g.Get(agent.URL, "A2A-Version", version).OK().Lacks(`"pushNotifications":true`)
	}
	g.Post(agent.URL, set).Is("error.code", "-32003")
	g.Post(agent.URL, send).Is("error.code", "-32003")
	expectGuardedCalls(t, upstream, 1)
}

func guardrailSaving(_ *testing.T, g guarded) {
	agent, _ := g.agent(nil, guardrailList(guardrailRule(" PII", "Redact")))
	unbounded := harness.JSON{"kind": "regex", "action": "redact", "pattern": `key=\w+`}
	g.Do(http.MethodPatch, agent.Path, guardrailList(guardrailRule("secrets", "log"), unbounded)).Expect(422).Has("guardrails[1].pattern", "1024")
	g.Get(agent.Path).Is("guardrails.#.kind", `["pii"]`).Is("guardrails.0.on", `["request","response"]`)
	unbounded["on"] = []string{"request"}
	g.Do(http.MethodPatch, agent.Path, guardrailList(unbounded)).OK()
	g.Send(agent.URL, "key=abc def").OK().Has("echo: [REDACTED] def")
}

func guardrailTrying(_ *testing.T, g guarded) {
	trial := harness.JSON{"text": "To " + guardedEmail, "guardrails": []harness.JSON{guardrailRule("pii", "block", "response"), guardrailRule("pii", "redact")}}
	path := g.folder + "/guardrails/try"
	g.App(g.folder, "automation-user").Post(path, trial).Expect(403)
	developer := g.App(g.folder, "automation-developer")
	developer.Post(path, trial).OK().Is("outcome", "redacted").Is("text", "To [EMAIL]").Is("hits.0.guardrail", "pii #2")
	trial["on"] = "response"
	developer.Post(path, trial).OK().Is("outcome", "blocked").Lacks(guardedEmail)
}
