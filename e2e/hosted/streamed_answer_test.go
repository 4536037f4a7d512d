package hosted

import (
	"net/http"
	"slices"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestAToolReadsAMessageForEachToken(t *testing.T) {
	t.Parallel()
	r := fixtures.NewHostedRig(t, harness.Start(t, harness.Config{}))
	result := func(members string) string { return `{"jsonrpc":"2.0","id":1,"result":{` + members + `}}` }
	says := func(tokens ...string) (events []string) {
		for _, token := range tokens {
			events = append(events, result(`"message":{"messageId":"m","role":"ROLE_AGENT","parts":[{"text":"`+token+`"}]}`))
		}
		return events
	}
	task := func(state string) []string {
		return []string{result(`"task":{"id":"t","contextId":"c","status":{"state":"TASK_STATE_` + state + `"}}`)}
	}
	empty, hello := []string{result(`"message":{"messageId":"m","parts":[]}`)}, says("Hel", "lo", " you")
	redacting := fixtures.GuardrailList(fixtures.GuardrailRule("pii", "redact"))
	for name, test := range map[string]struct {
		events []string
		fields harness.JSON
		want   string
	}{
		"alone":              {slices.Concat(empty, hello, empty), nil, "Hello you"},
		"within a task":      {slices.Concat(task("WORKING"), hello, task("COMPLETED")), nil, "Hello you"},
		"after a task's id":  {slices.Concat(task("WORKING"), hello), nil, "Hello you"},
		"screened, and done": {append(hello, "[DONE]"), redacting, "Hello you"},
		"a match around empty events": {
			slices.Concat(says("Pay 4111 1111"), empty, []string{"{}", "[DONE]"}, says(" 1111 1111", " now")),
			redacting, "Pay [CREDIT_CARD] now",
		},
	} {
		peer := harness.NewUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
			for _, event := range test.events {
				harness.WriteEvent(w, event)
			}
		})
		if got := r.WithTool(peer, test.fields, nil).Say("peer:Hi").Text(fixtures.HostedReply); got != test.want {
			t.Errorf("%s: the model read %q, want %q", name, got, test.want)
		}
	}
}
