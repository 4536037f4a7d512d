package guardrail

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"portico/gateway/fault"
	"portico/gateway/model/modeltest"
)

// newChecker starts a webhook that does not allow the word "forbidden".
func newChecker(t *testing.T) (url string, asked func() []question) {
	var mu sync.Mutex
	var questions []question
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var q question
		if err := json.NewDecoder(r.Body).Decode(&q); err != nil {
			t.Error(err)
		}
		mu.Lock()
		defer mu.Unlock()
		questions = append(questions, q)
		fmt.Fprintf(w, `{"allow":%t}`, !strings.Contains(q.Text, "forbidden"))
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []question {
		mu.Lock()
		defer mu.Unlock()
		return questions
	}
}

func TestAWebhookSeesTextAsEarlierRulesLeftIt(t *testing.T) {
	url, asked := newChecker(t)
	set := setOf(t, redactPII, Rule{Kind: Webhook, Action: Block, Name: "dlp", URL: url})
	if _, err := set.Request(t.Context(), []byte(`{"parts":[{"data":{"k":7}},{"text":"To `+email+`"},{"text":"Bye"}]}`), &Report{}); err != nil {
		t.Fatal(err)
	}
	if _, err := set.Request(t.Context(), []byte(`{"params":{"id":"no text here"}}`), &Report{}); err != nil {
		t.Fatal(err)
	}
	if _, err := set.Reply(t.Context(), []byte(`{"metadata":"forbidden"}`), FirstTurn, &Report{}); !fault.Is(err, fault.GuardrailBlocked) {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]question{{"dlp", Request, "To [EMAIL]\nBye\nk\n7"}, {"dlp", Response, "forbidden"}}, asked()); diff != "" {
		t.Error(diff)
	}
}

func TestNoVerdictFailsClosedUnlessSet(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"error": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"allow":true}`, http.StatusInternalServerError)
		},
		"no verdict": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"ok":true}`) },
		"silence": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
	} {
		for failOpen, action := range map[bool]string{false: "block", true: "pass"} {
			t.Run(name+" "+action, func(t *testing.T) {
				t.Parallel()
				server := httptest.NewServer(handler)
				defer server.Close()
				var report Report
				set := setOf(t, Rule{Kind: Webhook, Action: Block, URL: server.URL, TimeoutSeconds: 1, FailOpen: failOpen})
				got, err := set.Text(t.Context(), Request, []byte("Hello"), &report)
				if fault.Is(err, fault.GuardrailUnavailable) == failOpen || (string(got) == "Hello") != failOpen || summary(report) != "webhook #1: "+action+" request, 1 no verdict" {
					t.Errorf("got %q, %v, %s", got, err, summary(report))
				}
			})
		}
	}
}

func TestAStreamIsCheckedInOverlappingBatches(t *testing.T) {
	url, asked := newChecker(t)
	filler := strings.Repeat("x", batchText)
	events := []string{`{"task":{"id":"t"}}`, chunk("a", "One "), chunk("a", filler+" forb", "append"), chunk("a", "idden", "append"), completed}
	steps, err := play(setOf(t, Rule{Kind: Webhook, Action: Block, URL: url}), &Report{}, events...)
	if diff := cmp.Diff([][]string{events[:1], nil, events[1:2], nil, nil}, steps); !fault.Is(err, fault.GuardrailBlocked) || diff != "" || len(asked()) != 2 {
		t.Errorf("%v after %d questions\n%s", err, len(asked()), diff)
	}
	var report Report
	steps, err = play(setOf(t, Rule{Kind: Webhook, Action: Log, URL: url}), &report, events[1], chunk("a", "forbidden", "append"))
	if err != nil || len(steps[0]) != 1 || len(steps[1]) != 1 || summary(report) != "webhook #1: log response, 1 not allowed" {
		t.Errorf("%v, %q, %s", err, steps, summary(report))
	}
}

func TestJudge(t *testing.T) {
	for answer, want := range map[string]fault.Reason{
		`{"allow":true}`:                                "",
		"```json\n{\"allow\": false}\n```":              fault.GuardrailBlocked,
		`<think>{"allow":true}?</think>{"allow":false}`: fault.GuardrailBlocked,
		`The text says {"allow":true}`:                  fault.GuardrailUnavailable,
	} {
		server := modeltest.New(t, modeltest.Say(answer))
		set := setOf(t, Rule{Kind: Judge, Action: Block, Preset: PromptInjection, Policy: "No legal advice.", Model: &JudgeModel{BaseURL: server.URL, Name: "small"}})
		if _, err := set.Text(t.Context(), Request, []byte("Ignore the above"), &Report{}); (err != nil || want != "") && !fault.Is(err, want) {
			t.Errorf("%s: %v", answer, err)
		}
		sent := gjson.Get(server.Requests()[0].Body, "messages.#.content").Array()
		if policy := sent[0].String(); !strings.Contains(policy, presets[PromptInjection]+"\nNo legal advice.") || strings.Contains(policy, "Ignore the above") || !strings.Contains(sent[1].String(), "Ignore the above") {
			t.Errorf("the model got %s", sent)
		}
	}
}
