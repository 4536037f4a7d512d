package hosted

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

func TestHostedModels(t *testing.T) {
	runHosted(t, harness.Config{}, map[string]func(*testing.T, *fixtures.HostedRig){
		"reasoning stays with the model":     hostedReasoning,
		"a tool's name may be a number":      hostedDigitName,
		"the history is cut to fit":          hostedContextLength,
		"a tool's result is cut to fit":      hostedLongResult,
		"a refused message is left behind":   hostedRefusedMessage,
		"a refused result is left behind":    hostedRefusedResult,
		"a refused history is left behind":   hostedRefusedHistory,
		"parameters are sent, tokens traced": hostedParameters,
	})
}

// refusing answers "Fine", unless the request holds the given text.
func refusing(text string, status int) func(modeltest.Request) modeltest.Reply {
	return func(request modeltest.Request) modeltest.Reply {
		if strings.Contains(request.Body, text) {
			return modeltest.Reply{Status: status}
		}
		return modeltest.Say("Fine")
	}
}

// fitting answers "Fine" to a request of up to so many bytes.
func fitting(bytes int) func(modeltest.Request) modeltest.Reply {
	return func(request modeltest.Request) modeltest.Reply {
		if len(request.Body) > bytes {
			return modeltest.Reply{Status: http.StatusBadRequest, Text: "The maximum context length is 8192 tokens."}
		}
		return modeltest.Say("Fine")
	}
}

func peerSaying(t *testing.T, text string) *harness.Upstream {
	return hostedPeer(t, func(int, gjson.Result) string {
		return `{"task":` + hostedPeerTask("t", "c", "COMPLETED", `{"text":"`+text+`"}`, "") + `}`
	})
}

func hostedReasoning(t *testing.T, r *fixtures.HostedRig) {
	agent := r.WithTool(peerSaying(t, "Paid"), nil, nil)
	agent.Script(modeltest.Reply{Reasoning: "I ponder.", Calls: []modeltest.Call{modeltest.Ask("peer", "Hi")}},
		modeltest.Say("One"), modeltest.Reply{Reasoning: "I ponder on.", Text: "Two"}, modeltest.Say("Three"))
	stream, id := agent.Begin("a")
	fixtures.RestOf(t, stream).Has("One").Lacks("ponder")
	agent.Say("b", "taskId", id).Lacks("ponder")
	agent.Say("c", "taskId", id)
	agent.Task("GetTask", id).Lacks("ponder")
	if got := gjson.Get(agent.LastRequest().Body, "messages.#.reasoning_content").Raw; got != `["I ponder."]` {
		t.Errorf("the model got back %s", got)
	}
}

func hostedDigitName(t *testing.T, r *fixtures.HostedRig) {
	inner := r.Deploy(harness.JSON{"name": "24h desk"}, modeltest.Say("Open"))
	agent := r.Deploy(harness.JSON{
		"instructions": "Ask {@TOOL: 24h-desk}.", "tools": []harness.JSON{{"hostedAgent": inner.ReleaseID}},
	}).RelayTools()
	agent.Say("_24h-desk:Hi").Is(fixtures.HostedReply, "Open")
	request := agent.LastRequest()
	fixtures.ExpectTexts(t, "names", append(request.Texts("system"), request.Tools[0].Function.Name),
		"Ask `_24h-desk`.", "_24h-desk")
}

func hostedContextLength(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil)
	agent.Answer(fitting(20_000))
	a, b, c := strings.Repeat("a", 8000), strings.Repeat("b", 7000), strings.Repeat("c", 7000)
	first := agent.Say(a)
	agent.Then(first, strings.Repeat("x", 30_000)).Has("This turn failed", "too long for the model")
	agent.Then(first, b).Is(fixtures.HostedReply, "Fine")
	fixtures.ExpectTexts(t, "the history after a paste", agent.LastRequest().Texts("user"), a, b)
	agent.Then(first, c).Is(fixtures.HostedReply, "Fine")
	before := len(agent.Requests())
	agent.Then(first, "d")
	fixtures.ExpectTexts(t, "the shortened history", agent.Requests()[before].Texts("user"), b, c, "d")
}

func hostedLongResult(t *testing.T, r *fixtures.HostedRig) {
	agent := r.WithTool(peerSaying(t, strings.Repeat("x", 50_000)), nil, nil)
	agent.Script(modeltest.Say("One"), modeltest.Use(modeltest.Ask("peer", "Hi")))
	agent.Answer(fitting(20_000))
	agent.Then(agent.Say("a"), "b").Is(fixtures.HostedReply, "Fine")
	request := agent.LastRequest()
	fixtures.ExpectTexts(t, "the history", request.Texts("user"), "a", "b")
	if !strings.HasSuffix(request.Last().Text(), "cut for length.]") {
		t.Error("the model was not told of the cut")
	}
}

func hostedRefusedMessage(t *testing.T, r *fixtures.HostedRig) {
	for _, status := range []int{400, 403, 413, 422, 500} {
		agent := r.Deploy(nil)
		agent.Answer(refusing("poison", status))
		first := agent.Say("a")
		agent.Then(first, "poison").Has("This turn failed")
		agent.Then(first, "more poison").Has("This turn failed")
		agent.Then(first, "b").Is(fixtures.HostedReply, "Fine")
		before := len(agent.Requests())
		agent.Then(first, "c").Is(fixtures.HostedReply, "Fine")
		fixtures.ExpectTexts(t, http.StatusText(status), agent.Requests()[before].Texts("user"), "a", "b", "c")
	}
}

func hostedRefusedResult(t *testing.T, r *fixtures.HostedRig) {
	agent := r.WithTool(peerSaying(t, "poison"), nil, nil)
	agent.Script(modeltest.Use(modeltest.Ask("peer", "Pay")))
	agent.Answer(refusing("poison", http.StatusBadRequest))
	agent.Then(agent.Say("a").Has("This turn failed"), "b").Is(fixtures.HostedReply, "Fine")
	told := agent.LastRequest().Texts("assistant")
	if !slices.ContainsFunc(told, func(text string) bool { return strings.Contains(text, "been called: peer") }) {
		t.Errorf("the model was told %q", told)
	}
}

func hostedRefusedHistory(t *testing.T, r *fixtures.HostedRig) {
	for refused, kept := range map[string][]string{
		"image_url": {"a\n\n[An image was attached.]", "c"}, "poison": {"c"},
	} {
		agent := r.Deploy(nil, modeltest.Say("poison"))
		agent.Answer(refusing(refused, http.StatusBadRequest))
		first := agent.Say("", "parts", []harness.JSON{{"text": "a"}, {"raw": []byte("png"), "mediaType": "image/png"}})
		agent.Then(first, "b").Has("This turn failed")
		agent.Then(first, "c").Is(fixtures.HostedReply, "Fine")
		agent.Then(first, "d").Is(fixtures.HostedReply, "Fine")
		fixtures.ExpectTexts(t, refused, agent.LastRequest().Texts("user"), append(kept, "d")...)
	}
}

func hostedParameters(t *testing.T, r *fixtures.HostedRig) {
	judge := modeltest.New(t, modeltest.Say(`{"allow":true}`))
	agent := r.Deploy(harness.JSON{"guardrails": []harness.JSON{{
		"kind": "judge", "action": "block", "on": []string{"request"}, "preset": "prompt-injection",
		"model": harness.JSON{"baseUrl": judge.URL, "name": "m", "parameters": harness.JSON{"seed": 7}},
	}}}, modeltest.Say("Hello"))
	set := func(parameters any) harness.Reply {
		return r.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"model": harness.JSON{"parameters": parameters}})
	}
	set(harness.JSON{"top_p": 0.5}).OK()
	set(harness.JSON{"temperature": 0.2}).OK().Is("model.parameters", `{"temperature":0.2}`).Is("model.name", "small")
	set(harness.JSON{"messages": []string{}}).Expect(http.StatusUnprocessableEntity).Has("model.parameters", "messages")
	set("hot").Expect(http.StatusUnprocessableEntity)
	r.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"model": harness.JSON{"name": "large"}}).OK()

	r.Admin.Trace(agent.Say("Hi").Is(fixtures.HostedReply, "Hello").Header).
		Is("children.0.inputTokens", "20").Is("children.0.outputTokens", "7")
	sent := gjson.Get(agent.LastRequest().Body, "[temperature,top_p]").Raw
	fixtures.ExpectTexts(t, "parameters", []string{sent, gjson.Get(judge.Requests()[0].Body, "seed").Raw}, "[0.2]", "7")
	set(harness.JSON{}).OK().Is("model.parameters", "")
}

func TestParametersAndTaskPerTurnAreExportedAndApplied(t *testing.T) {
	t.Parallel()
	s := fixtures.NewManifestSite(t)
	s.Apply(`folders:
  - name: Support
    hostedAgents:
      - name: Desk
        taskPerTurn: true
        model: {baseUrl: "http://127.0.0.1:9/v1", name: m, parameters: {temperature: 0.25, stop: [END]}}
        guardrails:
          - kind: judge
            action: log
            preset: prompt-injection
            model: {baseUrl: "http://127.0.0.1:9/v1", name: m, parameters: {seed: 7}}
`, nil)
	exported := s.Export()
	fixtures.OutputHas(t, exported, "taskPerTurn: true", "temperature: 0.25", "END", "seed: 7")
	s.ChangesNothing(exported, nil)
	s.Apply(strings.NewReplacer("taskPerTurn: true", "", "temperature: 0.25", "").Replace(exported), nil)
	if after := s.Export(); strings.Contains(after, "taskPerTurn") || strings.Contains(after, "temperature") {
		t.Errorf("what was taken out is still in:\n%s", after)
	}
}
