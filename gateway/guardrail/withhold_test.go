package guardrail

import (
	"encoding/json"
	"strings"
	"testing"

	"portico/gateway/fault"
)

// storedTask writes a task from texts that start with u or a for history, f for an artifact, s for the status.
func storedTask(state string, texts ...string) string {
	var history, artifacts []string
	status := ""
	for _, text := range texts {
		parts := `"parts":[{"text":"` + text[2:] + `"}]`
		switch text[0] {
		case 'u':
			history = append(history, `{"role":"ROLE_USER",`+parts+`}`)
		case 'a':
			history = append(history, `{"role":"ROLE_AGENT",`+parts+`}`)
		case 'f':
			artifacts = append(artifacts, `{"artifactId":"x",`+parts+`}`)
		case 's':
			status = `,"message":{"role":"ROLE_AGENT",` + parts + `}`
		}
	}
	return `{"id":"t","history":[` + strings.Join(history, ",") + `],"artifacts":[` + strings.Join(artifacts, ",") +
		`],"status":{"state":"` + state + `"` + status + `}}`
}

func TestABlockWithholdsOneReplyOnly(t *testing.T) {
	url, _ := newChecker(t)
	const gone = withheldText
	done := func(texts ...string) string { return storedTask("input-required", texts...) }
	list := func(tasks ...string) string { return `{"tasks":[` + strings.Join(tasks, ",") + `]}` }
	for _, rule := range []Rule{{Kind: Words, Action: Block, Words: []string{"forbidden"}}, {Kind: Webhook, Action: Block, URL: url}} {
		for name, c := range map[string]struct {
			occasion   Occasion
			body, want string
		}{
			"the reply":              {FirstTurn, done("u Hi", "s forbidden"), ""},
			"its artifact":           {FirstTurn, done("u Hi", "f forbidden", "s ok"), ""},
			"a later reply":          {LaterTurn, done("u Hi", "a ok", "u More", "s forbidden"), ""},
			"a later artifact":       {LaterTurn, done("f ok", "f forbidden"), ""},
			"a message":              {Reading, message("m", "forbidden"), ""},
			"get":                    {Reading, done("u Hi", "a forbidden", "f ok", "s forbidden"), done("u Hi", "a "+gone, "f ok", "s "+gone)},
			"list":                   {Reading, list(done("s ok"), done("f forbidden"), done("s ok")), list(done("s ok"), done("f "+gone), done("s ok"))},
			"the next turn":          {LaterTurn, done("u Hi", "a forbidden", "u More", "f forbidden", "s ok"), done("u Hi", "a "+gone, "u More", "f "+gone, "s ok")},
			"the caller's own words": {FirstTurn, done("u forbidden", "s ok"), done("u "+gone, "s ok")},
			"tokens":                 {Reading, done("u Hi", "a for", "a bid", "s den"), done("u Hi", "a "+gone, "a "+gone, "s "+gone)},
			"an artifact a token":    {Reading, done("f ok ", "f forb", "f idden", "f !"), done("f ok ", "f "+gone, "f "+gone, "f !")},
			"metadata": {
				Reading, `{"id":"t","metadata":{"k":"forbidden"},"status":{},"artifacts":[{"artifactId":"x","name":"forbidden","parts":[{"kind":"data","data":1}]}]}`,
				`{"id":"t","metadata":{},"status":{},"artifacts":[{"artifactId":"x","parts":[{"kind":"text","text":"` + gone + `"}]}]}`,
			},
		} {
			var report Report
			got, err := setOf(t, rule).Reply(t.Context(), []byte(c.body), c.occasion, &report)
			if string(got) != c.want || fault.Is(err, fault.GuardrailBlocked) != (c.want == "") || len(report.Hits) == 0 {
				t.Errorf("%s, %s: %v, %s\n got %s\nwant %s", rule.Kind, name, err, summary(report), got, c.want)
			}
		}
		for _, occasion := range []Occasion{LaterTurn, Reading} {
			stream := setOf(t, rule).Stream(&Report{})
			stream.Occasion = occasion
			out, err := stream.Event(t.Context(), []byte(`{"task":`+done("u Hi", "s forbidden")+`}`))
			if err != nil || len(out) != 1 || !json.Valid(out[0]) || joinedBytes(out) != "Hi"+gone {
				t.Errorf("%s, a stream's first event: %s, %v", rule.Kind, out, err)
			}
		}
	}
}

func TestStoredChunksAreJoinedWhereverTheyAreKept(t *testing.T) {
	for _, c := range [][2]string{
		{storedTask("completed", "u Hi", "a 4111 1111", "f x ", "s  1111 1111"), storedTask("completed", "u Hi", "a [CREDIT_CARD]", "f x ", "s ")},
		{storedTask("completed", "f 4111 11", "f 11 1111", "f  1111", "f "+card), storedTask("completed", "f [CREDIT_CARD]", "f ", "f ", "f [CREDIT_CARD]")},
		{storedTask("completed", "a done", "s "+email), storedTask("completed", "a done", "s [EMAIL]")},
		{storedTask("working", "a On 4111 1111", "s  1111"), storedTask("working", "a On ", "s ")},
		{storedTask("working", "s Read 1500"), storedTask("working", "s Read 1500")},
	} {
		if got, err := setOf(t, redactPII).Reply(t.Context(), []byte(c[0]), Reading, &Report{}); err != nil || string(got) != c[1] {
			t.Errorf("%v\n got %s\nwant %s", err, got, c[1])
		}
	}
}
