package hosted

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/wire/rawjson"
)

const (
	// agentContextKey is the metadata key under which CX Agent Studio passes variables.
	agentContextKey = "gecx_a2a_agent_context"
	// maxVariableBytes bounds all the variables of one conversation together.
	maxVariableBytes = 64 << 10
)

var variableName = regexp.MustCompile(`^[\pL_][\pL\pN_.-]*$`)

// Variables are named JSON values.
type Variables map[string]json.RawMessage

// Text is a variable as it reads in a sentence: a string without its quotes,
// and any other value as JSON.
func (v Variables) Text(name string) string { return rawjson.Value(v[name]).String() }

// with returns a copy in which changes have been made.
func (v Variables) with(changes Variables) Variables {
	merged := Variables{}
	maps.Copy(merged, v)
	maps.Copy(merged, changes)
	return merged
}

func (v Variables) fit() bool {
	size := 0
	for name, value := range v {
		size += len(name) + len(value)
	}
	return size <= maxVariableBytes
}

// agentContext is the state that travels beside a message.
type agentContext struct {
	Variables       Variables `json:"variables"`
	SessionMetadata struct {
		Closed bool `json:"closed"`
	} `json:"sessionMetadata"`
}

// contextMetadata writes the context as a JSON string, as CX integrations do.
func contextMetadata(variables Variables, closed bool) map[string]any {
	state := agentContext{Variables: variables.with(nil)}
	state.SessionMetadata.Closed = closed
	return map[string]any{agentContextKey: encode(state)}
}

// readAgentContext merges the contexts in the given metadata; later ones win.
// Each may be a string or an object, in camelCase or snake_case.
func readAgentContext(sources ...map[string]any) (agentContext, error) {
	var merged agentContext
	for _, metadata := range sources {
		value := metadata[agentContextKey]
		if value == nil || value == "" {
			continue
		}
		text, isText := value.(string)
		if !isText {
			text = encode(value)
		}
		var read struct {
			Variables Variables
			Camel     struct{ Closed bool } `json:"sessionMetadata"`
			Snake     struct{ Closed bool } `json:"session_metadata"`
		}
		if err := json.Unmarshal([]byte(text), &read); err != nil {
			return agentContext{}, a2a.NewError(a2a.ErrInvalidParams,
				agentContextKey+` must be a JSON object such as {"variables":{"name":"value"}}, or a string that holds one.`)
		}
		merged.Variables = merged.Variables.with(read.Variables)
		merged.SessionMetadata.Closed = merged.SessionMetadata.Closed || read.Camel.Closed || read.Snake.Closed
	}
	return merged, nil
}

// encode writes, without HTML escapes, a value that was read from JSON or is
// made of plain types, and so cannot fail.
func encode(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return string(bytes.TrimSpace(text.Bytes()))
}
