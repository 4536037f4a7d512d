package model

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"strings"

	"portico/gateway/wire/rawjson"
)

// noText stands in a message that has none. Mistral and Anthropic refuse an empty
// one, and without it the roles would no longer take turns.
const noText = "[No text.]"

// MaxNameLength is the length of a function's name that OpenAI and Gemini take.
const MaxNameLength = 64

var (
	notInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	nameStart = regexp.MustCompile(`^[A-Za-z_]`)
)

// FunctionName is the name under which the model knows a tool. Gemini refuses one that begins with a digit.
func FunctionName(name string) string {
	if name = notInName.ReplaceAllString(name, "_"); !nameStart.MatchString(name) {
		name = "_" + name
	}
	return name[:min(len(name), MaxNameLength)]
}

// chatParams is the body of a chat completion request. The SDK's own types would
// bring in its whole API, which would be a third of the program.
type chatParams struct {
	Model         string         `json:"model"`
	Messages      []messageParam `json:"messages"`
	Tools         []toolParam    `json:"tools,omitempty"`
	Stream        bool           `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
}

type messageParam struct {
	Role Role `json:"role"`
	// Content is a string, or a list of parts.
	Content    any        `json:"content,omitempty"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	Reasoning
}

type partParam struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

type toolParam struct {
	Type     string `json:"type"`
	Function struct {
		Name        string `json:"name"`
		Description string `json:"description"`
		Parameters  schema `json:"parameters"`
	} `json:"function"`
}

type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitzero"`
}

// body is the request as it is sent.
func (c Client) body(request Request, form quirks) ([]byte, error) {
	body, err := json.Marshal(paramsOf(c.Name, request, form))
	more := Parameters{}
	maps.Copy(more, c.Parameters)
	maps.DeleteFunc(more, func(name string, _ json.RawMessage) bool { return isReserved(name) })
	if form.noEffort {
		more["reasoning_effort"] = json.RawMessage(`"none"`)
	}
	if err != nil || len(more) == 0 {
		return body, err
	}
	members, err := json.Marshal(more)
	if err != nil {
		return nil, err
	}
	body[len(body)-1] = ','
	return append(body, members[1:]...), nil
}

func paramsOf(name string, request Request, form quirks) chatParams {
	params := chatParams{Model: name, Stream: true}
	params.StreamOptions.IncludeUsage = request.CountTokens && !form.noUsage
	for _, message := range request.Messages {
		if message.Role != RoleSystem || !isBlank(message.Text) {
			params.Messages = append(params.Messages, message.param(form))
		}
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, tool.param())
	}
	return params
}

func (m Message) param(form quirks) messageParam {
	param := messageParam{Role: m.Role, ToolCallID: m.ToolCallID}
	switch {
	case len(m.Images) > 0:
		param.Content = m.parts()
	case !isBlank(m.Text):
		param.Content = m.Text
	case len(m.ToolCalls) == 0:
		param.Content = noText
	}
	if !form.noReasoning {
		param.Reasoning = m.Reasoning
	}
	for _, call := range m.ToolCalls {
		if form.noReasoning {
			call.Extra = nil
		}
		param.ToolCalls = append(param.ToolCalls, call.param())
	}
	return param
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func (m Message) parts() (parts []partParam) {
	if !isBlank(m.Text) {
		parts = append(parts, partParam{Type: "text", Text: m.Text})
	}
	for _, image := range m.Images {
		part := partParam{Type: "image_url"}
		part.Image.URL = "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, part)
	}
	return parts
}

func (c ToolCall) param() toolCall {
	// Servers that parse earlier calls would refuse every later request of the conversation.
	if arguments := rawjson.Value(c.Arguments); !json.Valid(arguments) || arguments.Kind() != '{' {
		c.Arguments = "{}"
	}
	param := toolCall{ID: c.ID, Type: "function", Extra: c.Extra}
	param.Function.Name, param.Function.Arguments = FunctionName(c.Name), c.Arguments
	return param
}

func (t Tool) param() toolParam {
	arguments := schema{Type: "object", Properties: map[string]schema{}, Required: []string{}}
	for _, argument := range t.Arguments {
		arguments.Properties[argument.Name] = schema{Type: "string", Description: argument.Description}
		arguments.Required = append(arguments.Required, argument.Name)
	}
	param := toolParam{Type: "function"}
	param.Function.Name = FunctionName(t.Name)
	param.Function.Description, param.Function.Parameters = t.Description, arguments
	return param
}
