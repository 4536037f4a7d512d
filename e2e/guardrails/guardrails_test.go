package guardrails

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

const guardedCard = "4111 1111 1111 1111"

func guardedTests(t *testing.T, config harness.Config, tests map[string]func(*testing.T, fixtures.FolderScene)) {
	t.Parallel()
	p := harness.Start(t, config)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			admin := p.Admin.With(t)
			test(t, fixtures.FolderScene{Client: admin, FolderPath: admin.Folder()})
		})
	}
}

func guardedFile(content string) string {
	return `{"kind":"file","file":{"name":"f","bytes":"` + base64.StdEncoding.EncodeToString([]byte(content)) + `"}}`
}

func TestGuardrails(t *testing.T) {
	guardedTests(t, harness.Config{}, map[string]func(*testing.T, fixtures.FolderScene){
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

func guardrailBlocksRequest(t *testing.T, g fixtures.FolderScene) {
	agent, upstream := g.Agent(nil, fixtures.GuardrailList(harness.JSON{"kind": "words", "action": "block", "name": "code names", "words": []string{"Project Falcon"}}))
	reply := g.Post(agent.URL, fixtures.SendParts(`{"kind":"text","text":"About PROJECT \u0046alcon"}`))
	reply.Refused(403, "GUARDRAIL_BLOCKED").Has("code names", `"id":9007199254740993`).Lacks("alcon")
	fixtures.ExpectMessages(t, upstream, 0)
	g.Trace(reply.Header).Is("outcome", "refused").Is("guardrails.0.guardrail", "code names").Is("guardrails.0.action", "block").Lacks("alcon")

	g.Do(http.MethodPatch, agent.Path, harness.JSON{"guardrails": []harness.JSON{}}).OK()
	g.Send(agent.URL, "Project Falcon").OK().Has("echo: Project Falcon")
}

func guardrailBlocksReply(t *testing.T, g fixtures.FolderScene) {
	agent, upstream := g.Agent(nil, fixtures.GuardrailList(fixtures.GuardrailRule("pii", "block", "response")))
	reply := g.Send(agent.URL, guardedCard).Refused(403, "GUARDRAIL_BLOCKED").Has("pii").Lacks(guardedCard)
	fixtures.ExpectMessages(t, upstream, 1)
	g.Trace(reply.Header).Is("guardrails.0.on", "response").Is("contacted", "true").Lacks(guardedCard)
}

func guardrailLogs(t *testing.T, g fixtures.FolderScene) {
	agent, upstream := g.Agent(nil, fixtures.GuardrailList(fixtures.GuardrailRule("pii", "log")))
	body := fixtures.SendParts(`{ "kind":"text", "text":"\u00e9 ` + fixtures.PrivateEmail + `" }`)
	reply := g.Post(agent.URL, body).OK().Has(`echo: \u00e9 ` + fixtures.PrivateEmail)
	if got := upstream.Last().Body; got != body {
		t.Errorf("the agent got %s", got)
	}
	g.Trace(reply.Header).Is("guardrails.#.on", `["request","response"]`).Is("guardrails.0.found", "email in text").Lacks(fixtures.PrivateEmail)
}

func guardrailReadsEveryPlace(t *testing.T, g fixtures.FolderScene) {
	agent, upstream := g.Agent(nil, fixtures.GuardrailList(fixtures.GuardrailRule("pii", "redact", "request")))
	body := func(email string) string {
		return fixtures.SendParts(`{"kind":"text","text":"Hi","metadata":{"from":"`+email+`"}}`, `{"kind":"data","data":{"to":["`+email+`"],"n":9007199254740993}}`,
			guardedFile("id,"+email), guardedFile("\x89PNG\r\n\x1a\n\x00"))
	}
	reply := g.Post(agent.URL, body(fixtures.PrivateEmail)).OK()
	if got := upstream.Last().Body; got != body("[EMAIL]") {
		t.Errorf("the agent got %s", got)
	}
	g.Trace(reply.Header).Has("email in metadata", "email in data", "email in a text file", "not read", "request: text, data, metadata, a text file").Lacks(fixtures.PrivateEmail)
}

func guardrailFiles(t *testing.T, g fixtures.FolderScene) {
	agent, upstream := g.Agent(nil, fixtures.GuardrailList(fixtures.GuardrailRule("files", "block")))
	g.Post(agent.URL, fixtures.SendParts(guardedFile("\x00\x01\x02"))).Refused(403, "GUARDRAIL_BLOCKED").Has("binary")
	g.Post(agent.URL, fixtures.SendParts(`{"kind":"file","file":{"bytes":"not base64!"}}`)).Refused(403, "GUARDRAIL_BLOCKED").Has("base64")
	fixtures.ExpectMessages(t, upstream, 0)
	g.Post(agent.URL, fixtures.SendParts(guardedFile("plain text"))).OK()
}

func guardrailUnreadableReplies(_ *testing.T, g fixtures.FolderScene) {
	for _, c := range []struct {
		contentType, body string
		status, want      int
	}{
		{"text/plain", fixtures.PrivateEmail, 200, 502},
		{"application/json", `{"result":"` + fixtures.PrivateEmail, 200, 502},
		{"text/html", "<p>No user " + fixtures.PrivateEmail + "</p>", 500, 500},
		{"application/json", `{"error":{"code":-32603,"message":"No user ann\u0040example.com"}}`, 500, 500},
		{"application/json", `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"No user ` + fixtures.PrivateEmail + `"}}`, 200, 200},
	} {
		agent, _ := g.Agent(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}, fixtures.GuardrailList(fixtures.GuardrailRule("pii", "redact")))
		reply := g.Send(agent.URL, "Hi").Expect(c.want).Lacks("example.com")
		g.Trace(reply.Header).Lacks("example.com")
	}
}

func guardrailRefusesPush(t *testing.T, g fixtures.FolderScene) {
	upstream := harness.NewUpstream(t, nil)
	agent := g.Register(g.FolderPath, upstream, harness.JSON{
		"cardJson":    strings.Replace(upstream.Card(), `"streaming":true`, `"pushNotifications":true`, 1),
		"pushOrigins": []string{"https://hooks.example.com"}, "sharedTasks": true,
		"guardrails": []harness.JSON{fixtures.GuardrailRule("pii", "log"), fixtures.GuardrailRule("pii", "block", "request")},
	})
	const config = `"pushNotificationConfig":{"url":"https://hooks.example.com/a"}`
	set := `{"jsonrpc":"2.0","id":1,"method":"tasks/pushNotificationConfig/set","params":{"taskId":"t",` + config + `}}`
	send := strings.Replace(fixtures.SendParts(`{"kind":"text","text":"Hi"}`), `"params":{`, `"params":{"configuration":{`+config+`},`, 1)
	g.Get(agent.URL).Is("capabilities.pushNotifications", "true")
	g.Post(agent.URL, send).OK().Has("echo: Hi")

	g.Do(http.MethodPatch, agent.Path, fixtures.GuardrailList(fixtures.GuardrailRule("pii", "redact", "response"))).OK()
	for _, version := range []string{"0.3", "1.0"} {
		g.Get(agent.URL, "A2A-Version", version).OK().Lacks(`"pushNotifications":true`)
	}
	g.Post(agent.URL, set).Is("error.code", "-32003")
	g.Post(agent.URL, send).Is("error.code", "-32003")
	fixtures.ExpectMessages(t, upstream, 1)
}

func guardrailSaving(_ *testing.T, g fixtures.FolderScene) {
	agent, _ := g.Agent(nil, fixtures.GuardrailList(fixtures.GuardrailRule(" PII", "Redact")))
	unbounded := harness.JSON{"kind": "regex", "action": "redact", "pattern": `key=\w+`}
	g.Do(http.MethodPatch, agent.Path, fixtures.GuardrailList(fixtures.GuardrailRule("secrets", "log"), unbounded)).Expect(422).Has("guardrails[1].pattern", "1024")
	g.Get(agent.Path).Is("guardrails.#.kind", `["pii"]`).Is("guardrails.0.on", `["request","response"]`)
	unbounded["on"] = []string{"request"}
	g.Do(http.MethodPatch, agent.Path, fixtures.GuardrailList(unbounded)).OK()
	g.Send(agent.URL, "key=abc def").OK().Has("echo: [REDACTED] def")
}

func guardrailTrying(_ *testing.T, g fixtures.FolderScene) {
	trial := harness.JSON{"text": "To " + fixtures.PrivateEmail, "guardrails": []harness.JSON{fixtures.GuardrailRule("pii", "block", "response"), fixtures.GuardrailRule("pii", "redact")}}
	path := g.FolderPath + "/guardrails/try"
	g.App(g.FolderPath, "automation-user").Post(path, trial).Expect(403)
	developer := g.App(g.FolderPath, "automation-developer")
	developer.Post(path, trial).OK().Is("outcome", "redacted").Is("text", "To [EMAIL]").Is("hits.0.guardrail", "pii #2")
	trial["on"] = "response"
	developer.Post(path, trial).OK().Is("outcome", "blocked").Lacks(fixtures.PrivateEmail)
}
