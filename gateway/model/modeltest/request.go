package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"portico/gateway/wire/rawjson"
)

// Request is one request that the server received.
type Request struct {
	Header        http.Header `json:"-"`
	Query         string      `json:"-"`
	Body          string      `json:"-"`
	Model         string
	Stream        bool
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Messages []Message
	Tools    []struct{ Function Function }
}

// Message is one entry of a request's chat.
type Message struct {
	Role       string
	Content    json.RawMessage
	Reasoning  string                `json:"reasoning_content"`
	ToolCalls  []struct{ ID string } `json:"tool_calls"`
	ToolCallID string                `json:"tool_call_id"`
}

// Function is a tool on offer.
type Function struct {
	Name        string
	Description string
	Parameters  json.RawMessage
}

// Text is the message's text, whether it came as a string or as parts.
func (m Message) Text() string {
	content := rawjson.Value(m.Content)
	if content.Kind() != '[' {
		return content.String()
	}
	var text strings.Builder
	for part := range content.Items() {
		text.WriteString(part.Get("text").String())
	}
	return text.String()
}

// Last is the newest message of the chat.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// Texts returns the text of each message with the given role.
func (r Request) Texts(role string) []string {
	var texts []string
	for _, message := range r.Messages {
		if message.Role == role {
			texts = append(texts, message.Text())
		}
	}
	return texts
}

func (r *Request) parse() error {
	if err := json.Unmarshal([]byte(r.Body), r); err != nil {
		return err
	}
	if r.Model == "" || !r.Stream || len(r.Messages) == 0 {
		return errors.New("model, stream and messages are required")
	}
	return checkToolResults(r.Messages)
}

func checkToolResults(messages []Message) error {
	var open []string
	for _, message := range messages {
		if message.Role == "tool" {
			at := slices.Index(open, message.ToolCallID)
			if at < 0 {
				return fmt.Errorf("tool message %q answers no call", message.ToolCallID)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range message.ToolCalls {
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("tool calls %q have no result", open)
	}
	return nil
}
