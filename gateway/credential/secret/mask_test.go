package secret

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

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
		if got := string(Mask([]byte(c.body), Echoes(c.secret))); got != c.want {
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
		masked := Mask(body, Echoes(secret))
		var got envelope
		sent.Error.Message = "WHY **** ?"
		if err := json.Unmarshal(masked, &got); err != nil || got != sent {
			t.Fatalf("%s became %s", body, masked)
		}
	})
}

func TestAClientMasksErrorsOnly(t *testing.T) {
	long := strings.Repeat("x", 2*maxMaskedLine)
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{http.StatusUnauthorized, "bad key:\nollama", "bad key:\n****"},
		{http.StatusOK, "data: ollama " + long + "\n\ndata: {\"error\":\"ollama\"}\n\n", "data: ollama " + long + "\n\ndata: {\"error\":\"****\"}\n\n"},
	} {
		reply := &http.Response{StatusCode: c.status, Body: io.NopCloser(iotest.OneByteReader(strings.NewReader(c.body)))}
		MaskErrors(reply, []string{"ollama"})
		if err := iotest.TestReader(reply.Body, []byte(c.want)); err != nil {
			t.Errorf("HTTP %d: %.200v", c.status, err)
		}
	}
}

func TestEchoes(t *testing.T) {
	want := []string{"Bearer+abc%2Fdef", "Bearer abc/def", "abc/def"}
	if got := Echoes("Bearer abc/def", "false", ""); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestQueryKeyLeavesTheRestAsWritten(t *testing.T) {
	for query, want := range map[string]string{
		"":                  "key=a%26b",
		"z=%2f&a&key=other": "z=%2f&a&key=a%26b",
	} {
		if got := withParameter(url.URL{RawQuery: query}, "key", "a&b").RawQuery; got != want {
			t.Errorf("%q became %q, want %q", query, got, want)
		}
	}
}
