package wire

import (
	"net/http"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

const mixedHello = `{"message":{"role":"user","parts":[{"data":{"kind":"x"}},{"text":"hi"}],"messageId":"m"}}`

func readVersioned(t *testing.T, version, body string) *Request {
	t.Helper()
	r, _ := NewRequest(http.MethodPost, "/", "", http.Header{"A2a-Version": {version}})
	if err := r.ReadBody([]byte(body), testDepth); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestOnlyTheMixedFormReachesA10AgentUnversioned(t *testing.T) {
	for _, c := range []struct {
		version, body string
		passes        bool
	}{
		{"", call("message/send", mixedHello), true},
		{"", call("message/stream", mixedHello), true},
		{"", `{"jsonrpc":"2.0","id":null,"method":"tasks/get","params":{"id":"t"}}`, true},
		{"0.3", call("message/send", mixedHello), false},
		{"", call("SendMessage", mixedHello), false},
		{"", call("tasks/get", `{"id":"t"}`), false},
		{"", call("message/send", `{"message":{"role":"user","parts":[{"text":"a"},{"text":"b","kind":"text"}]}}`), false},
		{"", call("message/send", `{"message":{"role":"user","parts":[{"text":"a"}],"kind":"message"}}`), false},
		{"", call("message/send", `{"message":{"role":"user","parts":[]}}`), false},
	} {
		agent, translate, err := readVersioned(t, c.version, c.body).Choose([]Dialect{JSONRPC10}, false)
		if passes := err == nil && agent == JSONRPC10 && !translate; passes != c.passes {
			t.Errorf("%q %s: got %s, %v, %v", c.version, c.body, agent, translate, err)
		}
	}
}

func TestTheMixedFormIsAnsweredInKind(t *testing.T) {
	reply := &a2a.Message{ID: "m", Role: a2a.MessageRoleAgent, Parts: a2a.ContentParts{a2a.NewTextPart("hi")}}
	task := &a2a.Task{ID: "t", ContextID: "c", Status: a2a.TaskStatus{State: a2a.TaskStateInputRequired, Message: reply}}
	answer, err := readVersioned(t, "", call("message/send", mixedHello)).Answer(task)
	want := `{"jsonrpc":"2.0","id":7,"result":{"task":{"id":"t","contextId":"c","status":{"state":"input-required",` +
		`"message":{"messageId":"m","parts":[{"text":"hi"}],"role":"agent"}}}}}`
	if err != nil || string(answer.Body) != want {
		t.Errorf("got %s, %v\nwant %s", answer.Body, err, want)
	}
}
