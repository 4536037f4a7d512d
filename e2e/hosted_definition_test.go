package e2e

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

func TestHostedDefinitions(t *testing.T) {
	runHosted(t, harness.Config{}, map[string]func(*testing.T, *hostedRig){
		"the card has three forms":         hostedCardForms,
		"access":                           hostedAccess,
		"deployments roll back":            hostedRollback,
		"mistakes name their field":        hostedMistakes,
		"the key is in a connection":       hostedModelKey,
		"cycles are refused":               hostedCycles,
		"guardrails and rate limits apply": hostedGuardrails,
	})
}

func hostedCardForms(t *testing.T, r *hostedRig) {
	agent := r.deploy(harness.JSON{"name": "Front desk", "description": "Greets people.", "version": "2.1", "instructions": "A private prompt."})
	card := func(version string) harness.Reply {
		return r.caller.Get(agent.url+"/.well-known/agent-card.json", "A2A-Version", version).OK().
			Is("name", "Front desk").Is("description", "Greets people.").Is("version", "2.1").
			Is("capabilities", `{"streaming":true,"pushNotifications":false}`).
			Has("text/plain", "image/png", "application/octet-stream", `"bearer"`).Lacks("private prompt", agent.URL)
	}
	card("1.0").Is("supportedInterfaces.0.url", agent.url).Is("url", "").Is("protocolVersion", "").Lacks("preferredTransport", `"security"`, `"type"`)
	card("0.3").Is("url", agent.url).Is("protocolVersion", "0.3.0").Lacks("supportedInterfaces", "httpAuthSecurityScheme", "securityRequirements")
	for _, version := range []string{"", "1.0.0", "0.3.0", "2.0"} {
		card(version).Is("url", agent.url).Is("protocolVersion", "0.3.0").Is("supportedInterfaces.0.protocolVersion", "1.0")
	}
	if !strings.HasSuffix(agent.url, "/agenthub_/a2a/"+strings.TrimPrefix(r.folder, "/folders/")+"/"+agent.releaseID) {
		t.Errorf("the URL is %s", agent.url)
	}
}

func hostedAccess(_ *testing.T, r *hostedRig) {
	agent := r.deploy(harness.JSON{"instructions": "A private prompt."}, modeltest.Say("Hello"))
	nobody, outsider, member := r.portico.As("").With(r.t), r.admin.App(r.folder, ""), r.admin.App(r.folder, "member")
	nobody.Get(agent.url).Refused(http.StatusUnauthorized, "UNAUTHENTICATED")
	agent.as(nobody).say("Hi").Refused(http.StatusUnauthorized, "UNAUTHENTICATED")
	outsider.Get(agent.url).Refused(http.StatusNotFound, "NOT_FOUND")
	agent.as(outsider).say("Hi").Refused(http.StatusNotFound, "NOT_FOUND")
	member.Get(agent.url+"0").Refused(http.StatusNotFound, "NOT_FOUND")

	agent.as(member).say("Hi").Is(hostedReply, "Hello")
	member.Get(agent.path).OK().Is("url", agent.url).Lacks("private prompt", agent.URL)
	member.Get(agent.path + "/deployments").Expect(http.StatusForbidden)
	r.caller.Do(http.MethodPatch, agent.path, harness.JSON{"name": "Mine"}).Expect(http.StatusForbidden)
	r.caller.Do(http.MethodDelete, agent.path, nil).Expect(http.StatusForbidden)
	r.admin.App(r.folder, "automation-developer").Do(http.MethodPatch, agent.path, harness.JSON{"captureContent": true}).
		Expect(http.StatusForbidden).Has("Traces.ViewContent")
}

func hostedRollback(t *testing.T, r *hostedRig) {
	agent := r.deploy(harness.JSON{"instructions": "First.\r\nPlease. "}, modeltest.Say("a"), modeltest.Say("b"))
	r.admin.Do(http.MethodPatch, agent.path, harness.JSON{"instructions": "First.\nPlease."}).OK().Is("deployment", "1")
	r.admin.Do(http.MethodPatch, agent.path, harness.JSON{"instructions": "Second.", "version": "2"}).OK().Is("deployment", "2").Is("url", agent.url)
	r.caller.Get(agent.url).Is("version", "2")
	first := agent.say("Hi")
	hostedExpect(t, "instructions", agent.lastRequest().Texts("system"), "Second.")

	r.admin.Post(agent.path+"/deployments/1/rollback", nil).OK().Is("deployment", "3").Is("url", agent.url)
	r.caller.Get(agent.url).Is("version", "1.0.0")
	agent.then(first, "Again").Is(hostedReply, "b")
	hostedExpect(t, "instructions", agent.lastRequest().Texts("system"), "First.\nPlease.")
	r.admin.Get(agent.path+"/deployments?limit=2").Is("items.#.number", "[3,2]").Is("items.0.restores", "1").Is("next", "2")
	r.admin.Post(agent.path+"/deployments/9/rollback", nil).Expect(http.StatusNotFound)

	r.deploy(nil)
	next := r.admin.Get(r.folder+"/hosted-agents?limit=1").Is("items.#", "1")
	r.admin.Get(r.folder+"/hosted-agents?cursor="+next.Text("next")).Is("items.#", "1").Lacks(next.Text("items.0.releaseId"))
	r.admin.Do(http.MethodDelete, agent.path, nil).OK()
	agent.say("Hi").Refused(http.StatusNotFound, "NOT_FOUND")
}

func hostedMistakes(_ *testing.T, r *hostedRig) {
	slug := r.admin.Register(r.folder, harness.NewUpstream(r.t, nil), nil).Slug
	tools := func(tools ...harness.JSON) harness.JSON { return harness.JSON{"tools": tools} }
	for field, mistake := range map[string]harness.JSON{
		"name":                    {"name": " "},
		"model.baseUrl":           {"model": harness.JSON{"baseUrl": "ftp://models.example", "name": "m"}},
		"model.name":              {"model": harness.JSON{"baseUrl": "https://models.example"}},
		"model.connectionId":      {"model": harness.JSON{"baseUrl": "https://models.example", "name": "m", "connectionId": "gone"}},
		"instructions":            {"instructions": "Ask {@TOOL: nobody}."},
		"variables":               {"variables": harness.JSON{"two words": 1}},
		"releaseId":               {"releaseId": "remote"},
		"tools[0].agent":          tools(harness.JSON{"agent": "nobody"}),
		"tools[0].hostedAgent":    tools(harness.JSON{"hostedAgent": "nobody"}),
		"tools[0].name":           tools(harness.JSON{"agent": slug, "name": "set_variable"}),
		"tools[1].name":           tools(harness.JSON{"agent": slug}, harness.JSON{"agent": slug}),
		"tools[0].inputVariables": tools(harness.JSON{"agent": slug, "inputVariables": harness.JSON{"a": ""}}),
	} {
		body := harness.JSON{"name": "Desk", "model": harness.JSON{"baseUrl": "https://models.example/v1", "name": "m"}}
		maps.Copy(body, mistake)
		r.admin.Post(r.folder+"/hosted-agents", body).Expect(http.StatusUnprocessableEntity).Has(field + `"`)
	}
	r.admin.Get(r.folder+"/hosted-agents").Is("items.#", "0")

	elsewhere := r.admin.Folder()
	hidden := harness.JSON{"agent": r.admin.Register(elsewhere, harness.NewUpstream(r.t, nil), nil).Slug, "folderKey": strings.TrimPrefix(elsewhere, "/folders/")}
	agent := r.deploy(nil)
	r.admin.App(r.folder, "automation-developer").Do(http.MethodPatch, agent.path, tools(hidden)).Expect(http.StatusUnprocessableEntity)
	r.admin.Do(http.MethodPatch, agent.path, tools(hidden)).OK().Has("member role")
}

func hostedModelKey(t *testing.T, r *hostedRig) {
	const key = "sk-the-model-key"
	agent := r.deploy(nil, modeltest.Say("Hello"), modeltest.Reply{Status: http.StatusBadRequest, Text: "no quota for " + key})
	connection := r.admin.Create(r.folder+"/connections", harness.JSON{"name": "Model", "serviceUrl": agent.URL, "kind": "bearer", "token": key})
	r.admin.Do(http.MethodPatch, agent.path, harness.JSON{"model": harness.JSON{"connectionId": connection.Text("id")}}).OK().Lacks(key)

	member := r.admin.App(r.folder, "member")
	agent.as(member).say("Hi").Is(hostedReply, "Hello")
	if request := agent.lastRequest(); request.Header.Get("Authorization") != "Bearer "+key || strings.Contains(request.Body, member.Token) {
		t.Errorf("the model got %v", request.Header)
	}
	failed := agent.say("Hi").Has("HTTP 400").Lacks(key, agent.URL)
	harness.Eventually(t, "the model's turn on the trace", func() bool {
		return strings.Contains(r.admin.Trace(failed.Header).Lacks(key, "no quota").Body, `"cause":"HTTP 400`)
	})
	r.admin.Do(http.MethodPatch, agent.path, harness.JSON{"model": harness.JSON{"baseUrl": modeltest.New(t).URL}}).
		Expect(http.StatusUnprocessableEntity).Has("model.connectionId")
}

func hostedCycles(_ *testing.T, r *hostedRig) {
	using := func(agent *hostedAgent) harness.JSON {
		return harness.JSON{"tools": []harness.JSON{{"hostedAgent": agent.releaseID}}}
	}
	inner := r.deploy(nil)
	outer := r.deploy(using(r.deploy(using(inner))))
	for _, tool := range []*hostedAgent{inner, outer} {
		r.admin.Do(http.MethodPatch, inner.path, using(tool)).Expect(http.StatusUnprocessableEntity).Has("cycle")
	}
	r.admin.Do(http.MethodDelete, inner.path, nil).Expect(http.StatusConflict).Has("as a tool")
}

func hostedGuardrails(t *testing.T, r *hostedRig) {
	card := modeltest.Reply{Pieces: []string{"Use 4111 1111", " 1111 1111 now"}}
	agent := r.deploy(harness.JSON{
		"guardrails": []harness.JSON{{"kind": "pii", "action": "redact"}, {"kind": "words", "action": "block", "words": []string{"forbidden"}}},
		"rateLimit":  harness.JSON{"perMinute": 1, "burst": 3},
	}, card)
	stream, id := agent.begin("I am ada@example.com")
	hostedRest(t, stream).Lacks("4111").Has("now")
	hostedExpect(t, "what the model saw", agent.lastRequest().Texts("user"), "I am [EMAIL]")
	agent.task("GetTask", id).Lacks("4111", "ada@").Has("now")
	agent.say("Something forbidden").Refused(http.StatusForbidden, "GUARDRAIL_BLOCKED")
	agent.say("Hi").Refused(http.StatusTooManyRequests, "RATE_LIMITED")
	if len(agent.Requests()) != 1 {
		t.Error("a refused message reached the model")
	}
}

func TestHostedModelIsBehindTheEgressGuard(t *testing.T) {
	t.Parallel()
	agent := newHostedRig(t, harness.Start(t, harness.Config{Guarded: true})).deploy(nil, modeltest.Say("Hello"))
	agent.say("Hi").Has("ADDRESS_BLOCKED").Lacks(agent.URL)
	if len(agent.Requests()) != 0 {
		t.Error("the model was reached")
	}
}
