package credential

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"
)

func TestMaskSecrets(t *testing.T) {
	for _, c := range []struct{ secret, body, want string }{
		{"ab12z", `{"error":{"message":"bad keyab12z"}}`, `{"error":{"message":"bad key****"}}`},
		{"ab12z", `{"error": "\u0061b12z", "ab12z": 1}`, `{"error": "****", "****": 1}`},
		{"2", `{"jsonrpc":"2.0","id":2,"error":{"code":-32602,"message":"key 2 of 22","data":{"id":2}}}`,
			`{"jsonrpc":"2.0","id":2,"error":{"code":-32602,"message":"key **** of 22","data":{"id":"****"}}}`},
		{"1", `{"error":{"data":["1"],"code":1},"id":"1"}`, `{"error":{"data":["****"],"code":1},"id":"1"}`},
		{"n", `{"message":"no\nn","next":null}`, `{"message":"no\n****","next":null}`},
		{`"`, `{"message":"bad \""}`, `{"message":"bad ****"}`},
		{"message", `{"error":{"message":"bad message"}}`, `{"error":{"message":"bad ****"}}`},
		{"task", `{"kind":"task","text":"task, not tasks"}`, `{"kind":"task","text":"****, not tasks"}`},
		{"123456", `{"key":123456}`, `{"key":"****"}`},
		{"7", "event: error\ndata: {\"id\":7,\"error\":\"7\"}\n: 7\n\n", "event: error\ndata: {\"id\":7,\"error\":\"****\"}\n: ****\n\n"},
		{"a&b", `<p>a&amp;b is unknown</p>`, `<p>**** is unknown</p>`},
	} {
		if got := string(MaskSecrets([]byte(c.body), echoes(c.secret))); got != c.want {
			t.Errorf("%s in %s gave %s", c.secret, c.body, got)
		}
	}
}

func TestAMaskedErrorKeepsItsShapeAndLosesTheSecret(t *testing.T) {
	type envelope struct {
		JSONRPC string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Error   struct {
			Code    int    `json:"code"`
			Message string `json:"message"`
		} `json:"error"`
	}
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-eirnu0-3"\\{}:,.<-]{1,8}`).Draw(t, "secret")
		sent := envelope{JSONRPC: "2.0", ID: 1}
		sent.Error.Code, sent.Error.Message = -32603, "WHY "+secret+" ?"
		body, _ := json.Marshal(sent)
		masked := MaskSecrets(body, echoes(secret))
		var got envelope
		sent.Error.Message = "WHY **** ?"
		if err := json.Unmarshal(masked, &got); err != nil || got != sent {
			t.Fatalf("%s became %s", body, masked)
		}
	})
}
