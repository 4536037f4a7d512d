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
	"portico/e2e/sdk"
)

// guardedDialect spells out one dialect by hand, apart from Portico's own codec.
type guardedDialect struct {
	name, version string
	// send and stream are JSON-RPC methods, or REST paths.
	send, stream string
	// message, chunk and done are formats. The first two take a text.
	message, chunk, done string
}

const (
	guardedChunk = `{"artifactUpdate":{"taskId":"t","contextId":"c","append":%t,"artifact":{"artifactId":"a","parts":[{"text":%q}]}}}`
	guardedDone  = `{"statusUpdate":{"taskId":"t","contextId":"c","status":{"state":"TASK_STATE_COMPLETED"}}}`
	guardedParts = `{"messageId":"m","role":"ROLE_USER","parts":[{"text":%q},{"data":{"to":%[1]q}}]}`
	guardedProto = `{"messageId":"m","role":"ROLE_USER","content":[{"text":%q},{"data":{"data":{"to":%[1]q}}}]}`
)

var guardedDialects = []guardedDialect{
	{
		"jsonrpc-0.3", "0.3", "message/send", "message/stream",
		`{"kind":"message","messageId":"m","role":"user","parts":[{"kind":"text","text":%q},{"kind":"data","data":{"to":%[1]q}}]}`,
		`{"kind":"artifact-update","taskId":"t","contextId":"c","append":%t,"artifact":{"artifactId":"a","parts":[{"kind":"text","text":%q}]}}`,
		`{"kind":"status-update","taskId":"t","contextId":"c","status":{"state":"completed"},"final":true}`,
	},
	{"jsonrpc-1.0", "1.0", "SendMessage", "SendStreamingMessage", guardedParts, guardedChunk, guardedDone},
	{"rest-0.3", "0.3", "/v1/message:send", "/v1/message:stream", guardedProto, guardedChunk, guardedDone},
	{"rest-1.0", "1.0", "/message:send", "/message:stream", guardedParts, guardedChunk, guardedDone},
	{"rest-cx", "1.0", "/message:send", "/message:stream", guardedProto, guardedChunk, guardedDone},
}

func (d guardedDialect) isREST() bool { return strings.HasPrefix(d.name, "rest") }

func (d guardedDialect) call(g fixtures.FolderScene, url, operation, text string) harness.Reply {
	body := `{"message":` + fmt.Sprintf(d.message, text) + `}`
	if d.isREST() {
		return g.Post(url+operation, body, "A2A-Version", d.version)
	}
	return g.Post(url, `{"jsonrpc":"2.0","id":1,"method":"`+operation+`","params":`+body+`}`, "A2A-Version", d.version)
}

// serve answers with a card number, in a stream in two chunks.
func (d guardedDialect) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	result := func(value string) string {
		if d.isREST() {
			return value
		}
		return `{"jsonrpc":"2.0","id":` + gjson.GetBytes(body, "id").Raw + `,"result":` + value + `}`
	}
	if strings.Contains(r.URL.Path+string(body), d.stream) {
		for _, event := range []string{fmt.Sprintf(d.chunk, false, "Pay 4111 1111"), fmt.Sprintf(d.chunk, true, " 1111 1111 today"), d.done} {
			harness.WriteEvent(w, result(event))
		}
		return
	}
	message := fmt.Sprintf(d.message, "Pay "+guardedCard)
	if d.name != "jsonrpc-0.3" {
		message = `{"message":` + message + `}`
	}
	harness.WriteJSON(w, result(message))
}

// guardrailDialects passes bytes through where caller and agent agree, and the bridge elsewhere.
func guardrailDialects(t *testing.T, g fixtures.FolderScene) {
	for _, spoken := range guardedDialects {
		upstream := harness.NewUpstream(t, spoken.serve)
		agent := g.Register(g.FolderPath, upstream, harness.JSON{
			"endpoint": harness.JSON{"url": upstream.URL + "/rpc", "dialect": spoken.name}, "bridge": true,
			"guardrails": []harness.JSON{fixtures.GuardrailRule("pii", "redact"), {"kind": "words", "action": "block", "words": []string{"falcon"}}},
		})
		for _, caller := range guardedDialects {
			t.Run(caller.name+" to "+spoken.name, func(t *testing.T) {
				g := fixtures.FolderScene{Client: g.With(t), FolderPath: g.FolderPath}
				caller.call(g, agent.URL, caller.send, "Falcon").Refused(403, "GUARDRAIL_BLOCKED").Has("words #2")
				caller.call(g, agent.URL, caller.send, fixtures.PrivateEmail).OK().Has("Pay [CREDIT_CARD]").Lacks("1111")
				if got := upstream.Last().Body; strings.Count(got, "[EMAIL]") != 2 || strings.Contains(got, fixtures.PrivateEmail) {
					t.Errorf("the agent got %s", got)
				}
				events := caller.call(g, agent.URL, caller.stream, "Hi").OK().Lacks(`"error"`)
				if got := guardedStreamText(events.Body); got != "Pay [CREDIT_CARD] today" {
					t.Errorf("the stream said %q in %s", got, events.Body)
				}
			})
		}
	}
}

// guardrailSDKs shows that each official client reads the events that Portico rewrites and adds.
func guardrailSDKs(t *testing.T, g fixtures.FolderScene) {
	clients := sdk.Clients(t)
	for _, spoken := range guardedDialects {
		upstream := harness.NewUpstream(t, spoken.serve)
		agent := func(action string) string {
			return g.Register(g.FolderPath, upstream, harness.JSON{
				"endpoint": harness.JSON{"url": upstream.URL + "/rpc", "dialect": spoken.name}, "guardrails": []harness.JSON{fixtures.GuardrailRule("pii", action)},
			}).URL
		}
		redacting, blocking := agent("redact"), agent("block")
		for _, client := range clients {
			if client.Dialect != spoken.name {
				continue
			}
			events, err := client.Do(t.Context(), sdk.Call{URL: redacting, Token: g.Token, Name: "stream", Parts: []sdk.Part{{Text: "Hi"}}})
			var parts []sdk.Part
			for _, event := range events {
				parts = append(parts, event.Parts...)
			}
			if got := sdk.Text(parts); err != nil || got != "Pay [CREDIT_CARD] today" {
				t.Errorf("%s read %q, %v", client.Name(), got, err)
			}
			if _, err := client.Do(t.Context(), sdk.Call{URL: blocking, Token: g.Token, Name: "stream", Parts: []sdk.Part{{Text: "Hi"}}}); err == nil {
				t.Errorf("%s saw no error at a block", client.Name())
			}
		}
	}
}
