package guardrails

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

var (
	blockBluebird = fixtures.GuardrailList(harness.JSON{
		"kind": "words", "action": "block", "words": []string{"bluebird"}, "on": []string{"response"},
	})
	namedTask = regexp.MustCompile(`taskId '([^']+)'`)
)

// expectOneReplyWithheld is for an agent that answers "bad" with a blocked word, and anything else with "fine".
func expectOneReplyWithheld(t *testing.T, g fixtures.FolderScene, url string) {
	call := func(method string, params harness.JSON) harness.Reply {
		return g.Post(url, harness.JSON{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, "A2A-Version", "1.0")
	}
	say := func(method, text, task string) harness.Reply {
		message := harness.JSON{"messageId": harness.Unique("m"), "role": "ROLE_USER", "parts": []harness.JSON{{"text": text}}}
		if task != "" {
			message["taskId"] = task
		}
		return call(method, harness.JSON{"message": message, "configuration": harness.JSON{"historyLength": 10}})
	}
	named := namedTask.FindStringSubmatch(say("SendMessage", "bad", "").Refused(403, "GUARDRAIL_BLOCKED").Body)
	if named == nil {
		t.Fatal("the refusal names no task")
	}
	task := named[1]
	for _, reply := range []harness.Reply{
		call("GetTask", harness.JSON{"id": task}),
		call("ListTasks", harness.JSON{"historyLength": 10}),
		call("SubscribeToTask", harness.JSON{"id": task}),
		say("SendMessage", "good", task).Has("fine"),
	} {
		reply.OK().Has(task, "[WITHHELD]").Lacks("bluebird", `"error"`)
		g.Trace(reply.Header).Is("outcome", "ok").Is("guardrails.0.action", "block")
	}
	say("SendStreamingMessage", "good", task).OK().Has("fine").Lacks("bluebird", `"error"`)
	say("SendMessage", "bad", task).Refused(403, "GUARDRAIL_BLOCKED")
}

func guardrailHostedAfterBlock(t *testing.T, g fixtures.FolderScene) {
	model := modeltest.New(t)
	model.Answer(func(r modeltest.Request) modeltest.Reply {
		if r.Last().Text() == "bad" {
			return modeltest.Say("a bluebird")
		}
		return modeltest.Say("fine")
	})
	expectOneReplyWithheld(t, g, g.Hosted(model, blockBluebird))
}

func guardrailAfterBlock(t *testing.T, g fixtures.FolderScene) {
	said := func(role, text string) string {
		return `{"messageId":"m","role":"ROLE_` + role + `","parts":[{"text":"` + text + `"}]}`
	}
	upstream := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		history, answer := said("USER", "bad")+","+said("AGENT", "a bluebird"), "a bluebird"
		if strings.Contains(string(body), "good") {
			history, answer = history+","+said("USER", "good"), "fine"
		}
		task := `{"id":"task-1","contextId":"c","history":[` + history + `],` +
			`"status":{"state":"TASK_STATE_INPUT_REQUIRED","message":` + said("AGENT", answer) + `}}`
		result := func(value string) string { return `{"jsonrpc":"2.0","id":1,"result":` + value + `}` }
		switch gjson.GetBytes(body, "method").Str {
		case "GetTask":
			harness.WriteJSON(w, result(task))
		case "ListTasks":
			harness.WriteJSON(w, result(`{"tasks":[`+task+`]}`))
		case "SendMessage":
			harness.WriteJSON(w, result(`{"task":`+task+`}`))
		default:
			harness.WriteEvent(w, result(`{"task":`+task+`}`))
		}
	})
	expectOneReplyWithheld(t, g, g.Register(g.FolderPath, upstream, harness.JSON{
		"endpoint": harness.JSON{"url": upstream.URL + "/rpc", "dialect": "jsonrpc-1.0"}, "guardrails": blockBluebird["guardrails"],
	}).URL)
}
