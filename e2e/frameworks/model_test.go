package frameworks

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
	"portico/gateway/wire/rawjson"
)

// What is said to the model, and what it answers. The recipes say the first two.
const (
	hello    = "Hello"
	followUp = "What did I just say?"
	askCard  = "Which card?"
	askTool  = "Ask the peer."

	greeting   = "Good day to you."
	remembered = "You greeted me."
	forgotten  = "That escapes me."
	toolSaid   = "The peer said: "
)

// cardPieces cut a card number where no piece is one by itself.
var cardPieces = []string{"Pay with 4111 1", "111 1111 ", "1111 today."}

func answer(request modeltest.Request) modeltest.Reply {
	last := request.Last()
	switch text := last.Text(); {
	case last.Role == "tool":
		return modeltest.Say(toolSaid + text)
	case strings.Contains(text, askTool):
		return modeltest.Use(modeltest.Ask("peer", hello))
	case strings.Contains(text, askCard):
		return modeltest.Reply{Pieces: cardPieces}
	case strings.Contains(text, followUp):
		if slices.ContainsFunc(request.Texts("user"), func(said string) bool { return strings.Contains(said, hello) }) {
			return modeltest.Say(remembered)
		}
		return modeltest.Say(forgotten)
	case strings.Contains(text, hello):
		return modeltest.Say(greeting)
	default:
		return modeltest.Reply{Status: http.StatusBadRequest, Text: "the script has no answer to: " + text}
	}
}

// startModel returns the scripted model's base URL. Some frameworks ask for a whole
// answer, which modeltest does not give, so a front gathers the stream for them.
func startModel(t *testing.T) string {
	model := modeltest.New(t)
	model.Answer(answer)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		streamed := string(rawjson.Value(body).With(rawjson.Value("true"), "stream"))
		target := strings.TrimSuffix(model.URL, "/v1") + r.URL.Path
		reply, err := harness.HTTP.Post(target, "application/json", strings.NewReader(streamed))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer reply.Body.Close()
		events, _ := io.ReadAll(reply.Body)
		if reply.StatusCode == http.StatusOK && !gjson.GetBytes(body, "stream").Bool() {
			harness.WriteJSON(w, gather(string(events)))
			return
		}
		w.Header().Set("Content-Type", reply.Header.Get("Content-Type"))
		w.WriteHeader(reply.StatusCode)
		_, _ = w.Write(events)
	}))
	t.Cleanup(front.Close)
	return front.URL + "/v1"
}

func gather(stream string) string {
	var text strings.Builder
	for _, chunk := range dataLines(stream) {
		text.WriteString(gjson.Get(chunk, "choices.0.delta.content").String())
	}
	content, _ := json.Marshal(text.String())
	return `{"id":"whole","object":"chat.completion","created":1700000000,"model":"scripted","choices":[{"index":0,` +
		`"finish_reason":"stop","message":{"role":"assistant","content":` + string(content) + `}}],` +
		`"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`
}

func dataLines(stream string) (data []string) {
	for line := range strings.Lines(stream) {
		if value, ok := strings.CutPrefix(line, "data:"); ok {
			data = append(data, strings.TrimSpace(value))
		}
	}
	return data
}
