package wire

import (
	"errors"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/wire/rawjson"
)

// Summary is what Portico needs to know about a reply or a stream event.
type Summary struct {
	// TaskID and ContextID are the ids that it gives the caller. Tasks that it
	// only refers to, lists and push configurations give none.
	TaskID, ContextID string
	// SessionID is what A2A's first draft had for a context.
	SessionID string
	// State is empty unless it reports a task's state.
	State a2a.TaskState
	// ErrorCode is zero unless it is an error.
	ErrorCode Code
}

// InProgress reports whether the summary is of a task that the agent is still
// working on.
func (s Summary) InProgress() bool { return s.TaskID != "" && IsUnderWay(s.State) }

// Failed reports whether the summary is of an error, or of a task that failed or was rejected.
func (s Summary) Failed() bool { return s.ErrorCode != 0 || IsFailed(s.State) }

// Inspect summarizes a reply's body or an event's data in any dialect, without
// decoding its content. It fails if the text is not JSON.
func Inspect(operation Operation, body []byte) (Summary, error) {
	i := inspector{Scanner: rawjson.NewScanner(rawjson.WithoutMark(body))}
	i.readObject(0)
	if err := i.Close(); err != nil {
		return Summary{}, errors.New("it is not valid JSON" + whereInvalid(err))
	}
	if i.mayBeError {
		if e := DecodeError(body); e != nil {
			return Summary{ErrorCode: e.Code}, nil //nolint:nilerr // The agent's error is the finding.
		}
	}
	if operation.IsPush() || operation == ListTasks || operation == GetExtendedCard {
		return Summary{}, nil
	}
	return i.Summary, nil
}

type inspector struct {
	*rawjson.Scanner
	Summary
	mayBeError bool
}

// maxWrappers is how deep the object of interest can lie: result, then task.
const maxWrappers = 2

func (i *inspector) readObject(depth int) {
	if i.Peek() != '{' || depth > maxWrappers {
		i.Value()
		return
	}
	var id string
	var seen keySet
	for name := range i.Members() {
		k := exactKeys[string(name)]
		seen |= setOf(k)
		switch k {
		case keyID:
			id = i.text()
		case keyTaskID:
			i.TaskID = i.text()
		case keyContextID:
			i.ContextID = i.text()
		case keySessionID:
			i.SessionID = i.text()
		case keyStatus:
			i.readStatus()
		case keyError, keyMessage:
			i.mayBeError = i.mayBeError || depth == 0 && (k == keyError || i.Peek() == '"')
			i.readObject(depth + 1)
		case keyResult, keyTask, keyStatusUpdate, keyArtifactUpdate:
			i.readObject(depth + 1)
		default:
			i.Value()
		}
	}
	if seen.has(keyStatus) && id != "" && !seen.has(keyJSONRPC) {
		i.TaskID = id
	}
}

func (i *inspector) readStatus() {
	if i.Peek() != '{' {
		i.Value()
		return
	}
	for name := range i.Members() {
		isState := exactKeys[string(name)] == keyState
		if value := i.Value(); isState {
			i.State = ParseState(string(value.Text()))
		}
	}
}

func (i *inspector) text() string {
	if value := i.Value(); value.Kind() == '"' {
		text, _ := unquote(value) // No caller can name an id that is not valid Unicode.
		return text
	}
	return ""
}
