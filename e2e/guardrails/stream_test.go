package guardrails

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

// guardedStreamText joins the text of every event.
func guardedStreamText(events string) string {
	var text strings.Builder
	for line := range strings.Lines(events) {
		for _, part := range gjson.Get(strings.TrimPrefix(line, "data:"), "@dig:text").Array() {
			text.WriteString(part.String())
		}
	}
	return text.String()
}

// guardedStreamer sends a card number in two events, and runs between them. Its
// tasks/get gives the chunks as they were stored.
func guardedStreamer(between func(*http.Request)) http.HandlerFunc {
	ids := fmt.Sprintf(`"contextId":%q,`, harness.Unique("context"))
	task := harness.Unique("task")
	parts := []string{`{"kind":"text","text":"Your card is 4111 1111"}`, `{"kind":"text","text":" 1111 1111, thank you"}`}
	result := func(members string) string { return `{"jsonrpc":"2.0","id":1,"result":{` + ids + members + `}}` }
	return func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "tasks/get") {
			harness.WriteJSON(w, result(`"kind":"task","id":"`+task+`","status":{"state":"completed"},"artifacts":[{"artifactId":"a","parts":[`+strings.Join(parts, ",")+`]}]`))
			return
		}
		harness.WriteEvent(w, result(`"kind":"task","id":"`+task+`","status":{"state":"working"}`))
		harness.WriteEvent(w, result(`"kind":"artifact-update","taskId":"`+task+`","artifact":{"artifactId":"a","parts":[`+parts[0]+`]}`))
		between(r)
		harness.WriteEvent(w, result(`"kind":"artifact-update","taskId":"`+task+`","append":true,"artifact":{"artifactId":"a","parts":[`+parts[1]+`]}`))
		harness.WriteEvent(w, result(`"kind":"status-update","taskId":"`+task+`","status":{"state":"completed"},"final":true`))
	}
}

// startGuardedStream returns once the text before the card has arrived, while the agent still waits.
func startGuardedStream(g fixtures.FolderScene, action string, then func()) (stream *harness.Stream, getTask func() harness.Reply) {
	arrived := make(chan struct{})
	agent, _ := g.Agent(guardedStreamer(func(r *http.Request) {
		select {
		case <-arrived:
			then()
		case <-r.Context().Done():
		}
	}), fixtures.GuardrailList(fixtures.GuardrailRule("pii", action)))
	stream = g.Stream(agent.URL, harness.Message("message/stream", "Hi"))
	task := stream.Next().Text("result.id")
	stream.Next().Is("result.artifact.parts.0.text", "Your card is ")
	close(arrived)
	return stream, func() harness.Reply {
		return g.Post(agent.URL, harness.JSON{"jsonrpc": "2.0", "id": 1, "method": "tasks/get", "params": harness.JSON{"id": task}})
	}
}

func guardrailStreamRedacts(t *testing.T, g fixtures.FolderScene) {
	stream, getTask := startGuardedStream(g, "redact", func() {})
	stream.Next().Is("result.artifact.parts.0.text", "[CREDIT_CARD], thank ")
	stream.Next().Is("result.artifact.parts.0.text", "you").Is("result.append", "true").Is("id", "1")
	stream.Next().Is("result.final", "true")
	_, err := stream.Rest()
	harness.Check(t, err)
	g.Trace(stream.Header).Is("outcome", "ok").Is("guardrails.0.found", "credit-card in text").Lacks("4111 1111")
	getTask().OK().Is("result.artifacts.0.parts.#.text", `["Your card is [CREDIT_CARD]",", thank you"]`)
}

func guardrailStreamBlocks(t *testing.T, g fixtures.FolderScene) {
	stream, getTask := startGuardedStream(g, "block", func() {})
	stream.Next().Has(`"error"`, "GUARDRAIL_BLOCKED", "pii").Is("id", "1").Lacks("1111")
	if rest, err := stream.Rest(); err != nil || strings.TrimSpace(rest.Body) != "" {
		t.Errorf("after the error came %q, %v", rest.Body, err)
	}
	g.Trace(stream.Header).Is("reason", "GUARDRAIL_BLOCKED")
	getTask().OK().Is("result.artifacts.0.parts.#.text", `["[WITHHELD]"]`).Is("result.artifacts.0.artifactId", "a")
}

func guardrailStreamBreaks(_ *testing.T, g fixtures.FolderScene) {
	stream, _ := startGuardedStream(g, "redact", func() { panic(http.ErrAbortHandler) })
	rest, _ := stream.Rest()
	rest.Lacks("4111")
	g.Trace(stream.Header).Is("outcome", "failed")
}

func guardrailStreamComments(_ *testing.T, g fixtures.FolderScene) {
	serve := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, ": ping\r\n: for %[1]s\n\nid: 7\ndata: %[2]s\n: for %[1]s\n\n{\"text\":\"%[1]s\"}\n\n", fixtures.PrivateEmail, harness.Working())
	}
	for action, want := range map[string][]string{
		"redact": {": ping\r\n: for [EMAIL]\n\nid: 7\ndata: {", "}\n: for [EMAIL]\n\n", `{"text":"[EMAIL]"}`},
		"block":  {": ping\r\n", "GUARDRAIL_BLOCKED"},
	} {
		agent, _ := g.Agent(serve, fixtures.GuardrailList(fixtures.GuardrailRule("pii", action)))
		g.Post(agent.URL, harness.Message("message/stream", "Hi")).OK().Has(want...).Lacks(fixtures.PrivateEmail)
	}
}

func guardedEvents(results ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, result := range results {
			harness.WriteEvent(w, `{"jsonrpc":"2.0","id":1,"result":`+result+`}`)
		}
	}
}

func guardrailStreamUnfinished(t *testing.T, g fixtures.FolderScene) {
	const half = "4111 1111 1111 111"
	for _, c := range []struct {
		fields harness.JSON
		want   string
	}{
		{fixtures.GuardrailList(fixtures.GuardrailRule("pii", "redact")), "card "},
		{harness.JSON{}, "card " + half},
		{harness.JSON{"sharedTasks": true}, "card " + half},
	} {
		agent, _ := g.Agent(guardedEvents(
			`{"kind":"task","id":"t","contextId":"c","status":{"state":"working"}}`,
			`{"kind":"artifact-update","taskId":"t","artifact":{"artifactId":"a","parts":[{"text":"card `+half+`"}]}}`,
		), c.fields)
		reply := g.Post(agent.URL, harness.Message("message/stream", "Hi")).OK()
		if got := guardedStreamText(reply.Body); got != c.want {
			t.Errorf("with %v the stream said %q", c.fields, got)
		}
		g.Trace(reply.Header).Is("outcome", "failed").Has("still working")
	}
}

func guardrailStreamOfMessages(t *testing.T, g fixtures.FolderScene) {
	var events []string
	for _, token := range []string{"", "Pay ", "4111 11", "11 1111", " 1111", " now", ""} {
		events = append(events, `{"kind":"message","messageId":"m","role":"agent","parts":[{"kind":"text","text":"`+token+`"}]}`)
	}
	agent, _ := g.Agent(guardedEvents(events...), fixtures.GuardrailList(fixtures.GuardrailRule("pii", "redact")))
	reply := g.Post(agent.URL, harness.Message("message/stream", "Hi")).OK()
	if got := guardedStreamText(reply.Body); got != "Pay [CREDIT_CARD] now" {
		t.Errorf("the stream said %q", got)
	}
	g.Trace(reply.Header).Is("outcome", "ok")
}
