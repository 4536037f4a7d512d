package guardrails

import (
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

func TestGuardrailsOfHostedAgents(t *testing.T) {
	guardedTests(t, harness.Config{}, map[string]func(*testing.T, fixtures.FolderScene){
		"its own":          guardrailHostedAgent,
		"after a block":    guardrailHostedAfterBlock,
		"its tools'":       guardrailHostedTools,
		"links to Portico": guardrailSparesOwnLinks,
		"rate limit":       rateLimitHosted,
	})
}

func guardrailHostedAgent(t *testing.T, g fixtures.FolderScene) {
	model := modeltest.New(t)
	model.Answer(func(modeltest.Request) modeltest.Reply { return modeltest.Say("Your card is " + guardedCard + " now") })
	url := g.Hosted(model, fixtures.GuardrailList(fixtures.GuardrailRule("secrets", "block"), fixtures.GuardrailRule("pii", "redact")))

	g.Send(url, "AKIA"+"IOSFODNN7EXAMPLE").Refused(403, "GUARDRAIL_BLOCKED")
	reply := g.Send(url, "I am "+fixtures.PrivateEmail).OK().Has("Your card is [CREDIT_CARD] now").Lacks(fixtures.PrivateEmail, "4111 ")
	if got := model.Requests(); len(got) != 1 || got[0].Last().Text() != "I am [EMAIL]" {
		t.Errorf("the model got %+v", got)
	}
	g.Trace(reply.Header).Has("email in text", "credit-card in text").Lacks(fixtures.PrivateEmail, guardedCard)
	for _, method := range []string{"tasks/get", "GetTask"} {
		get := harness.JSON{"jsonrpc": "2.0", "id": 1, "method": method, "params": harness.JSON{"id": reply.Text("result.id")}}
		g.Post(url, get).OK().Has("[CREDIT_CARD]", "[EMAIL]").Lacks("4111 ")
	}

	events, err := g.Stream(url, harness.Message("message/stream", "Again")).Rest()
	if text := guardedStreamText(events.Body); err != nil || strings.Contains(text, "1111") || !strings.Contains(text, "Your card is [CREDIT_CARD] now") {
		t.Errorf("%v: the stream said %q", err, text)
	}
}

func guardrailSparesOwnLinks(t *testing.T, g fixtures.FolderScene) {
	link := g.Origin + "/default/default/console/my-connections"
	url := g.Hosted(modeltest.New(t, modeltest.Say("From 10.1.2.3, open "+link)), fixtures.GuardrailList(fixtures.GuardrailRule("pii", "redact")))
	g.Send(url, "Hi").OK().Has("From [IP_ADDRESS], open " + link)
}

func guardrailHostedTools(t *testing.T, g fixtures.FolderScene) {
	tool, upstream := g.Agent(nil, fixtures.GuardrailList(
		harness.JSON{"kind": "words", "action": "block", "name": "code names", "words": []string{"falcon"}},
		harness.JSON{"kind": "pii", "action": "redact", "on": []string{"request"}, "entities": []string{"email"}},
		fixtures.GuardrailRule("pii", "redact", "response"),
	))
	model := modeltest.New(t,
		modeltest.Use(modeltest.Ask("billing", "About Falcon")),
		modeltest.Use(modeltest.Ask("billing", fixtures.PrivateEmail+" pays with "+guardedCard)),
		modeltest.Say("Done"))
	g.Send(g.Hosted(model, harness.JSON{"tools": []harness.JSON{{"agent": tool.Slug, "name": "billing"}}}), "Go").OK().Has("Done")

	fixtures.ExpectMessages(t, upstream, 1)
	if got := upstream.Last().Body; !strings.Contains(got, "[EMAIL] pays with "+guardedCard) {
		t.Errorf("the tool got %s", got)
	}
	results := model.Requests()[2].Texts("tool")
	if !strings.Contains(results[0], "code names") || !strings.Contains(results[1], "[EMAIL] pays with [CREDIT_CARD]") {
		t.Errorf("the model was told %q", results)
	}
}

func rateLimitHosted(t *testing.T, g fixtures.FolderScene) {
	url := g.Hosted(modeltest.New(t, modeltest.Say("First"), modeltest.Say("Second")), harness.JSON{"rateLimit": harness.JSON{"perMinute": 1}})
	eager, calm := g.App(g.FolderPath, "member"), g.App(g.FolderPath, "member")
	eager.Send(url, "one").OK().Has("First")
	expectRateLimited(t, eager.Send(url, "two"))
	calm.Send(url, "one").OK().Has("Second")
}
