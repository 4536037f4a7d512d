package model

import (
	"encoding/json"
	"maps"
	"strings"

	"portico/gateway/wire/rawjson"
)

// Reasoning is what a model thought before a message, which it wants back beside
// its tool calls, under the name that it used. It is never for the caller.
type Reasoning struct {
	// Content is DeepSeek's, Kimi's and llama.cpp's field. An empty one must come back too.
	Content *string `json:"reasoning_content,omitempty"`
	// Text is vLLM's, Ollama's and OpenRouter's.
	Text string `json:"reasoning,omitempty"`
	// Details are OpenRouter's signed or encrypted blocks.
	Details []json.RawMessage `json:"reasoning_details,omitempty"`
	// Extra is Gemini's thought signature for a whole message.
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

// Size is how many bytes it adds to a request.
func (r Reasoning) Size() int {
	size := len(r.Text) + len(r.Extra)
	if r.Content != nil {
		size += len(*r.Content)
	}
	for _, detail := range r.Details {
		size += len(detail)
	}
	return size
}

// partialReasoning puts reasoning together from its fragments.
type partialReasoning struct {
	hasContent    bool
	content, text strings.Builder
	details       []*partialDetail
	extra         json.RawMessage
}

// partialDetail is a block whose text comes in pieces, and whose signature comes with the last.
type partialDetail struct {
	fields map[string]json.RawMessage
	text   strings.Builder
}

// detailTexts names the field that is streamed, for each type of block that has one.
var detailTexts = map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}

func (p *partialReasoning) add(fragment Reasoning) {
	if fragment.Content != nil {
		p.hasContent = true
		p.content.WriteString(*fragment.Content)
	}
	p.text.WriteString(fragment.Text)
	if isSet(fragment.Extra) {
		p.extra = fragment.Extra
	}
	for _, detail := range fragment.Details {
		var fields map[string]json.RawMessage
		if json.Unmarshal(detail, &fields) == nil && fields != nil {
			p.addDetail(fields)
		}
	}
}

func (p *partialReasoning) addDetail(fields map[string]json.RawMessage) {
	if len(p.details) == 0 || !p.details[len(p.details)-1].goesOnIn(fields) {
		p.details = append(p.details, &partialDetail{fields: maps.Clone(fields)})
	}
	detail := p.details[len(p.details)-1]
	detail.text.WriteString(rawjson.Value(fields[detail.textField()]).Unquoted())
	for name, value := range fields {
		if isSet(value) {
			detail.fields[name] = value
		}
	}
}

func (d *partialDetail) textField() string {
	return detailTexts[rawjson.Value(d.fields["type"]).Unquoted()]
}

func (d *partialDetail) goesOnIn(next map[string]json.RawMessage) bool {
	same := func(name string) bool { return string(d.fields[name]) == string(next[name]) }
	return d.textField() != "" && same("type") && same("index") && !isSet(d.fields["signature"])
}

func (p *partialReasoning) whole() Reasoning {
	reasoning := Reasoning{Text: p.text.String(), Extra: p.extra}
	if p.hasContent {
		reasoning.Content = new(p.content.String())
	}
	for _, detail := range p.details {
		if detail.text.Len() > 0 {
			detail.fields[detail.textField()] = json.RawMessage(rawjson.Quote(detail.text.String()))
		}
		encoded, _ := json.Marshal(detail.fields) // They were read from JSON.
		reasoning.Details = append(reasoning.Details, encoded)
	}
	return reasoning
}

func isSet(value json.RawMessage) bool {
	return len(value) > 0 && string(value) != "null" && string(value) != `""`
}
