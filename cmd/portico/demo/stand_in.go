package demo

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"portico/gateway/wire/rawjson"
)

const maxChatBytes = 32 << 20

var (
	farewell = regexp.MustCompile(`(?i)^(good\s*)?bye\b`)
	naming   = regexp.MustCompile(`(?i)\bmy name is\s+(\pL+)`)
	shouting = regexp.MustCompile(`(?is)^(?:please\s+)?shout\W*(.+)`)
)

type object = map[string]any

// standIn speaks OpenAI's streaming chat format, but is no model: it follows four fixed rules.
func standIn(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxChatBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	// The newest comes first, and two empty ones stand in for any that are missing.
	messages := slices.AppendSeq(make([]rawjson.Value, 2), rawjson.Value(body).Get("messages").Items())
	slices.Reverse(messages)
	content := messages[0].Get("content")
	if messages[0].Get("role").String() == "tool" {
		call := append(slices.Collect(messages[1].Get("tool_calls").Items()), nil)[0]
		say(w, report(call.Get("function", "name").String(), content.String()))
		return
	}
	if content.Kind() == '[' {
		say(w, "The rule-based stand-in cannot look at images. Switch this agent to a real model for that.")
		return
	}
	tool, arguments := decide(strings.TrimSpace(content.String()))
	encoded, _ := json.Marshal(arguments)
	sendChunk(w, object{"tool_calls": []object{{
		"index": 0, "id": "call_" + rand.Text(), "type": "function", "function": object{"name": tool, "arguments": string(encoded)},
	}}}, "tool_calls")
}

func decide(text string) (tool string, arguments object) {
	if farewell.MatchString(text) {
		return "end_conversation", object{}
	}
	if match := naming.FindStringSubmatch(text); match != nil {
		return "set_variable", object{"name": "guest", "value": match[1]}
	}
	if match := shouting.FindStringSubmatch(text); match != nil {
		return "shout", object{"message": match[1]}
	}
	return "echo", object{"message": text}
}

func report(tool, result string) string {
	switch tool {
	case "end_conversation":
		return "Goodbye."
	case "set_variable":
		return "I have kept your name in the variable guest."
	}
	return fmt.Sprintf("I asked the %s agent, and it answered: %s\n\n"+
		`(I run on a rule-based stand-in, not a language model. Try "shout good morning", "my name is Ada" or "bye".)`, tool, result)
}

func say(w http.ResponseWriter, text string) {
	for _, word := range strings.SplitAfterN(text, " ", 60) {
		sendChunk(w, object{"content": word}, nil)
		time.Sleep(wordPause / 2)
	}
	sendChunk(w, object{}, "stop")
}

func sendChunk(w http.ResponseWriter, delta object, finishReason any) {
	chunk, _ := json.Marshal(object{"object": "chat.completion.chunk", "choices": []object{{"index": 0, "delta": delta, "finish_reason": finishReason}}})
	_, _ = fmt.Fprintf(w, "data: %s\n\n", chunk)
	if finishReason != nil {
		_, _ = io.WriteString(w, "data: [DONE]\n\n")
	}
	_ = http.NewResponseController(w).Flush()
}
