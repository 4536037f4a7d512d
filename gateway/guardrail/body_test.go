package guardrail

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"portico/gateway/fault"
)

// In these bodies § stands where text must be redacted, and ¶ where it must be left alone.
var bodies = map[string]string{
	"0.3 JSON-RPC": `{"jsonrpc":"2.0","id":"¶","method":"message/send","params":{"message":{"kind":"message","messageId":"¶","role":"user","taskId":"¶",
		"contextId":"¶","referenceTaskIds":["¶"],"parts":[{"kind":"text","text":"to § !","metadata":{"id":"§"}},{"kind":"data","data":{"a":[{"taskId":"§"}]}}],
		"metadata":{"k":"§"}},"metadata":{"kind":"§"},"configuration":{"pushNotificationConfig":{"url":"https://h.example/¶","token":"¶"}}}}`,
	"1.0":          `{"tenant":"¶","message":{"messageId":"¶","role":"ROLE_USER","parts":[{"text":"§","filename":"§"},{"data":"§"},{"data":[9007199254740993, 1.50, "§"]}]}}`,
	"0.3 REST, CX": `{ "message" : { "content" : [ { "text" : "\u00e9 \/" } , {"text":"§"}, {"data":{"data":{"§":null}}} ] } }`,
	"snake case":   `{"request":{"message_id":"¶","context_id":"¶","content":[{"text":"§"}]}}`,
	"letter case":  `{"PARAMS":{"Meſſage":{"MESSAGEID":"¶","Parts":[{"TEXT":"§"},{"t\u0065xt":"§"}]}}}`,
	"duplicates":   `{"message":{"parts":[{"text":"§ ","text":"§ "}],"parts":[{"text":"§"}]}}`,
	"task": `{"result":{"task":{"id":"¶","status":{"state":"TASK_STATE_FAILED","message":{"parts":[{"text":"§"}]}},
		"artifacts":[{"artifactId":"¶","name":"§","description":"§","parts":[{"text":"§"}],"metadata":{"k":"§"}}],"history":[{"role":"user","parts":[{"text":"§"}]}]}}}`,
	"list":           `{"tasks":[{"id":"¶","artifacts":[{"parts":[{"text":"§"}]}]}],"nextPageToken":"¶"}`,
	"push":           `{"params":{"taskId":"¶","url":"https://h.example/¶","token":"¶","authentication":{"credentials":"¶"}}}`,
	"by name":        `{"name":"tasks/¶"}`,
	"error":          `{"id":"¶","error":{"code":-32603,"message":"no user §","data":[{"metadata":{"who":"§"}}]}}`,
	"0.3 REST error": `{"code":-32603,"message":"no user §"}`,
	"unknown":        `{"params":{"prompt":{"id":"§"},"code":"§","§":1,"message":{"messageId":{"x":"§"},"parts":["§",{"text":["§"]}],"configuration":"§"}}}`,
}

func TestEveryPlaceIsScreenedAndNothingElseChanges(t *testing.T) {
	set := setOf(t, redactPII)
	for name, body := range bodies {
		in := strings.NewReplacer("§", email, "¶", email).Replace(body)
		want := strings.NewReplacer("§", "[EMAIL]", "¶", email).Replace(body)
		if got, err := set.Request(t.Context(), []byte(in), &Report{}); err != nil || string(got) != want {
			t.Errorf("%s: %v\n got %s\nwant %s", name, err, got, want)
		}
	}
}

func TestRedaction(t *testing.T) {
	set := setOf(t, builtins...)
	for name, c := range map[string][2]string{
		"escapes": {`{"parts":[{"text":"\"ann\u0040example.com\"\n<é>"}]}`, `{"parts":[{"text":"\"[EMAIL]\"\n<é>"}]}`},
		"number":  {`{"parts":[{"data":{"n":4111111111111111,"m":12}}]}`, `{"parts":[{"data":{"n":"[CREDIT_CARD]","m":12}}]}`},
		"keys":    {`{"metadata":{"a@example.com":1,"b@example.com":2}}`, `{"metadata":{"[EMAIL]":1,"[EMAIL] 2":2}}`},
		"values known by their key": {
			`{"metadata":{"homePhone":["4155552671"],"ssn":123456789,"order":4155552671,"version":"1.2.3.4","SecretAccessKey":"` + strings.Repeat("aB3d", 10) + `"}}`,
			`{"metadata":{"homePhone":["[PHONE]"],"ssn":"[US_SSN]","order":4155552671,"version":"1.2.3.4","SecretAccessKey":"[SECRET]"}}`,
		},
		"stored chunks": {
			`{"artifacts":[{"parts":[{"text":"Pay 4111 1111"},{"text":" 1111"},{"data":1},{"text":" 1111 to a@example.co"},{"text":"m now"}]}]}`,
			`{"artifacts":[{"parts":[{"text":"Pay [CREDIT_CARD]"},{"text":""},{"data":1},{"text":" to [EMAIL]"},{"text":" now"}]}]}`,
		},
		"stored status messages": {
			`{"history":[{"parts":[{"text":"4111 1111"}],"role":"agent"},{"parts":[{"text":" 1111 1111."}],"role":"agent"}]}`,
			`{"history":[{"parts":[{"text":"[CREDIT_CARD]"}],"role":"agent"},{"parts":[{"text":"."}],"role":"agent"}]}`,
		},
		"parts that stand alone": {
			`{"parts":[{"text":"a@example.com"},{"text":"pay"},{"text":"4111111111111111"}]}`,
			`{"parts":[{"text":"[EMAIL]"},{"text":"pay"},{"text":"[CREDIT_CARD]"}]}`,
		},
	} {
		if got, err := set.Reply(t.Context(), []byte(c[0]), FirstTurn, &Report{}); err != nil || string(got) != c[1] {
			t.Errorf("%s: %v\n got %s\nwant %s", name, err, got, c[1])
		}
	}
}

func TestACleanBodyIsNotCopied(t *testing.T) {
	body := []byte(`{"message":{"parts":[{"text":"Hello \ud83d"},{"text":"there"}]}}`)
	for _, set := range []*Set{nil, setOf(t), setOf(t, builtins...)} {
		if got, err := set.Request(t.Context(), body, &Report{}); err != nil || &got[0] != &body[0] {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func TestRulesApplyInOrderAndByDirection(t *testing.T) {
	body := []byte(`{"parts":[{"text":"` + email + `, ` + email + `"},{"data":"` + card + `"}]}`)
	var report Report
	set := setOf(t, Rule{Kind: PII, Action: Log, Name: "watch"}, Rule{Kind: PII, Action: Redact, On: []Direction{Request}}, blockPII)
	if _, err := set.Request(t.Context(), body, &report); err != nil {
		t.Fatal(err)
	}
	want := "watch: log request, 1 credit-card in data; pii #2: redact request, 1 credit-card in data; watch: log request, 2 email in text; pii #2: redact request, 2 email in text"
	if summary(report) != want || !slices.Equal(report.Read(), []string{"request: text, data"}) {
		t.Errorf("hits %s, read %q", summary(report), report.Read())
	}
	got, err := set.Reply(t.Context(), body, FirstTurn, &report)
	if got != nil || !fault.Is(err, fault.GuardrailBlocked) || !strings.Contains(err.Error(), "pii #3") || strings.Contains(err.Error(), "4111") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWithholdsReplies(t *testing.T) {
	for want, rules := range map[bool][]Rule{
		true:  {redactPII, blockPII},
		false: {{Kind: PII, Action: Log}, {Kind: PII, Action: Block, On: []Direction{Request}}},
	} {
		for _, rule := range rules {
			if setOf(t, rule).WithholdsReplies() != want {
				t.Errorf("%+v: want %t", rule, want)
			}
		}
	}
}

func TestAnUnreadableBodyIsRefused(t *testing.T) {
	set := setOf(t, Rule{Kind: PII, Action: Log})
	for _, body := range []string{
		"plain text", `"text"`, `{"parts":[{"text":"a"}`, `{} {}`, `{"a":"\x"}`, "{\"a\":\"\xff\"}", `{"parts":[{"raw":"not base64!"}]}`, `{"parts":[{"raw":[1]}]}`,
		strings.Repeat("[", 1<<20), `{"parts":[` + strings.Repeat(`{"text":""},`, maxParts) + `{"text":""}]}`,
	} {
		if _, err := set.Request(t.Context(), []byte(body), &Report{}); !fault.Is(err, fault.GuardrailBlocked) {
			t.Errorf("request %.40q: %v", body, err)
		}
		if _, err := set.Reply(t.Context(), []byte(body), FirstTurn, &Report{}); !fault.Is(err, fault.AgentBadResponse) {
			t.Errorf("reply %.40q: %v", body, err)
		}
	}
}

func FuzzBody(f *testing.F) {
	for _, body := range bodies {
		f.Add(strings.ReplaceAll(body, "§", email))
	}
	f.Add(chunk("a", "to ann"))
	f.Add(progress("to ann"))
	set := setOf(f, builtins...)
	f.Fuzz(func(t *testing.T, body string) {
		if got, err := set.Reply(t.Context(), []byte(body), FirstTurn, &Report{}); err == nil && body != "" && !json.Valid(got) {
			t.Errorf("%q gives %q", body, got)
		}
		steps, _ := play(set, &Report{}, body, body)
		for _, event := range slices.Concat(steps...) {
			if !json.Valid([]byte(event)) {
				t.Errorf("%q gives the event %q", body, event)
			}
		}
	})
}

func TestARunningTaskShowsNoHalfOfAMatch(t *testing.T) {
	task := func(state string, chunks ...string) string {
		return `{"id":"t","artifacts":[{"parts":[{"text":"` + strings.Join(chunks, `"},{"text":"`) + `"}]}],"status":{"state":"` + state + `"}}`
	}
	half, done := task("working", "Pay 4111 1111", " 1111"), task("completed", "Pay 4111 1111")
	for body, want := range map[string]string{
		half:                                    task("working", "Pay ", ""),
		task("TASK_STATE_WORKING", "To ann@ex"): task("TASK_STATE_WORKING", "To "),
		task("working", "On Project Fal"):       task("working", "On "),
		task("working", "To "+email):            task("working", "To [EMAIL]"),
		task("working", "A first draft."):       task("working", "A first draft."),
		done:                                    done,
		`{"tasks":[` + half + `,` + done + `]}`: `{"tasks":[` + task("working", "Pay ", "") + `,` + done + `]}`,
	} {
		if got, err := setOf(t, builtins...).Reply(t.Context(), []byte(body), FirstTurn, &Report{}); err != nil || string(got) != want {
			t.Errorf("%v\n got %s\nwant %s", err, got, want)
		}
	}
	if got, err := setOf(t, Rule{Kind: PII, Action: Log}).Reply(t.Context(), []byte(half), FirstTurn, &Report{}); err != nil || string(got) != half {
		t.Errorf("logging gave %s, %v", got, err)
	}
}

func TestAReplyWithAByteOrderMarkIsRead(t *testing.T) {
	got, err := setOf(t, redactPII).Reply(t.Context(), []byte("\ufeff"+`{"parts":[{"text":"`+email+`"}]}`), FirstTurn, &Report{})
	if err != nil || string(got) != `{"parts":[{"text":"[EMAIL]"}]}` {
		t.Errorf("%s, %v", got, err)
	}
}
