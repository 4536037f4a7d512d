package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"

	"portico/gateway/fault"
	"portico/gateway/wire/rawjson"
)

// chunk is one event of a streamed reply.
type chunk struct {
	Choices []struct {
		Delta struct {
			Reasoning
			Content   content        `json:"content"`
			Refusal   string         `json:"refusal"`
			ToolCalls []callFragment `json:"tool_calls"`
		} `json:"delta"`
		FinishReason string `json:"finish_reason"`
		// Usage is here in Kimi's streams.
		Usage Usage `json:"usage"`
	} `json:"choices"`
	Usage Usage `json:"usage"`
}

// content is a delta's text, which comes as a string or, from Mistral, as a list of typed parts.
type content string

// UnmarshalJSON leaves out parts of other types, such as thinking.
func (c *content) UnmarshalJSON(data []byte) error {
	var text strings.Builder
	for part := range rawjson.Value(data).Items() { // A lone value is a list of one.
		text.WriteString(textOf(part))
	}
	*c = content(text.String())
	return nil
}

func textOf(part rawjson.Value) string {
	if part.Kind() != '{' {
		return part.Unquoted()
	}
	switch part.Get("type").Unquoted() {
	case "text", "output_text", "":
		return part.Get("text").Unquoted()
	case "refusal":
		return part.Get("refusal").Unquoted()
	}
	return ""
}

type callFragment struct {
	toolCall
	Index int64 `json:"index"`
}

// UnmarshalJSON passes over a field of another type, which is no reason to lose the rest.
func (c *chunk) UnmarshalJSON(data []byte) error {
	type plain chunk
	err := json.Unmarshal(data, (*plain)(c))
	if _, otherType := errors.AsType[*json.UnmarshalTypeError](err); otherType {
		return nil
	}
	return err
}

// assembler puts a reply together from its chunks. It cannot go by index alone:
// Gemini's parallel calls all have index 0.
type assembler struct {
	onText       func(string)
	text         strings.Builder
	calls        []*partialCall
	byIndex      map[int64]*partialCall
	reasoning    partialReasoning
	usage        Usage
	finishReason string
}

type partialCall struct {
	ToolCall
	arguments strings.Builder
}

func (a *assembler) add(next chunk) {
	a.usage = cmp.Or(next.Usage, a.usage)
	if len(next.Choices) == 0 { // usage, or Azure's filter results
		return
	}
	choice := next.Choices[0]
	a.usage = cmp.Or(choice.Usage, a.usage)
	a.reasoning.add(choice.Delta.Reasoning)
	if piece := string(choice.Delta.Content) + choice.Delta.Refusal; piece != "" {
		a.text.WriteString(piece)
		if a.onText != nil {
			a.onText(piece)
		}
	}
	for _, fragment := range choice.Delta.ToolCalls {
		a.addFragment(fragment)
	}
	a.finishReason = cmp.Or(choice.FinishReason, a.finishReason)
}

func (a *assembler) addFragment(fragment callFragment) {
	call := a.byIndex[fragment.Index]
	if call == nil || (fragment.Function.Name != "" && call.Name != "" && fragment.ID != call.ID && fragment.ID != "") {
		call = &partialCall{}
		a.calls = append(a.calls, call)
		if a.byIndex == nil {
			a.byIndex = map[int64]*partialCall{}
		}
		a.byIndex[fragment.Index] = call
	}
	call.ID = cmp.Or(call.ID, fragment.ID)
	call.Name = cmp.Or(call.Name, fragment.Function.Name)
	call.arguments.WriteString(fragment.Function.Arguments)
	if isSet(fragment.Extra) {
		call.Extra = fragment.Extra
	}
}

// begun reports whether the model has sent its first token.
func (a *assembler) begun() bool {
	return a.text.Len()+len(a.calls)+a.reasoning.content.Len()+a.reasoning.text.Len()+len(a.reasoning.details) > 0
}

func (a *assembler) whole() (Reply, error) {
	reply := Reply{Usage: a.usage}
	switch {
	case a.finishReason == "content_filter":
		return reply, &failure{told: errFiltered, filtered: true}
	case a.finishReason == "abort", a.finishReason == "error": // vLLM's words for a reply that it gave up
		return reply, &failure{told: errBrokeOff, transient: !a.begun()}
	case a.finishReason == "length" && (len(a.calls) > 0 || a.text.Len() == 0):
		return reply, fault.New(fault.AgentBadResponse,
			"The model reached its length limit before it had answered. Ask for less at once.")
	}
	reply.Text, reply.Reasoning = a.text.String(), a.reasoning.whole()
	for _, call := range a.calls {
		call.ID = cmp.Or(call.ID, "call_"+rand.Text())
		call.Arguments = cmp.Or(call.arguments.String(), "{}")
		reply.ToolCalls = append(reply.ToolCalls, call.ToolCall)
	}
	return reply, nil
}
