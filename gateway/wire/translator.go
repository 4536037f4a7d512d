package wire

import (
	"errors"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// Translator carries one call between a caller and an agent of another dialect.
type Translator struct {
	Caller *Request
	Agent  Dialect
	// Tenant is that of the agent's interface, if it has one.
	Tenant string
	// NoStreaming says that the agent cannot stream. A streamed message is then
	// sent plainly, and its reply served as a stream.
	NoStreaming bool

	historyLength *int
}

// Request gives the caller's request in the agent's dialect.
func (t *Translator) Request() (Outbound, error) {
	params, err := t.Caller.decode(decoder{dialect: t.Caller.Spoken, verbatim: true})
	if err != nil {
		return Outbound{}, err
	}
	operation := t.Caller.Operation
	if send, ok := params.(*a2a.SendMessageRequest); ok {
		if send.Config != nil {
			t.historyLength = send.Config.HistoryLength
		}
		if t.NoStreaming {
			operation = SendMessage
		}
	}
	return EncodeRequest(t.Agent, operation, t.agentID(), params, t.Tenant)
}

// agentID is the caller's JSON-RPC id, unless an agent would take that for a
// notification and not answer.
func (t *Translator) agentID() []byte {
	if string(t.Caller.ID) == "null" {
		return nil
	}
	return t.Caller.ID
}

// ShouldWait reports whether a plain reply is of a task that the caller wants
// finished first. Some agents answer "submitted" whatever they were asked.
func (t *Translator) ShouldWait(reply Summary) bool {
	return reply.InProgress() && (t.Caller.Wait || t.Caller.Operation == SendStreamingMessage)
}

// Poll asks after a task that is being waited for. [Translator.Reply] takes the
// answer in place of the first.
func (t *Translator) Poll(taskID string) (Outbound, error) {
	get := &a2a.GetTaskRequest{ID: a2a.TaskID(taskID), HistoryLength: t.historyLength}
	return EncodeRequest(t.Agent, GetTask, t.agentID(), get, t.Tenant)
}

// Reply gives the agent's plain reply in the caller's dialect, as a stream if
// that is what the caller asked for. A2A's errors are translated; any other HTTP
// error is returned as it came, with no content type.
func (t *Translator) Reply(status int, body []byte) (Response, error) {
	if status >= http.StatusMultipleChoices {
		if reported := DecodeError(body); reported != nil && reported.isA2A(status, t.Caller.Operation) {
			return t.Caller.Refuse(reported.relayed()), nil
		}
		return Response{Status: status, Body: body}, nil
	}
	result, err := decoder{dialect: t.Agent, verbatim: true}.decodeResult(t.Caller.Operation, body)
	if reported, ok := errors.AsType[*Error](err); ok {
		return t.Caller.Refuse(reported.relayed()), nil
	}
	if err != nil {
		return Response{}, err
	}
	event, isEvent := result.(a2a.Event)
	if isEvent && t.Caller.Operation.Streams() {
		return t.streamOf(event)
	}
	if _, isResult := result.(a2a.SendMessageResult); isEvent && !isResult {
		return Response{}, badReply(errors.New("it is an update, not a message or a task"))
	}
	return t.Caller.Answer(result)
}

// streamOf serves a whole reply as a stream. A task is followed by its status,
// since a 0.3 client looks for an update that is marked final.
func (t *Translator) streamOf(event a2a.Event) (Response, error) {
	stream, err := t.Caller.AnswerEvent(event)
	if task, ok := event.(*a2a.Task); ok && err == nil && isAtRest(task.Status.State) {
		var last []byte
		last, err = t.Caller.AnswerEvent(&a2a.TaskStatusUpdateEvent{TaskID: task.ID, ContextID: task.ContextID, Status: task.Status})
		stream = append(stream, last...)
	}
	return Response{Status: http.StatusOK, ContentType: EventStreamType, Body: stream}, err
}

// Event gives one piece of the agent's stream in the caller's dialect. Comments
// and event ids are kept. An event that says nothing gives nothing.
func (t *Translator) Event(piece Event) ([]byte, error) {
	if len(piece.Data) == 0 {
		return piece.Raw, nil
	}
	event, err := decoder{dialect: t.Agent, verbatim: true}.streamEvent(piece.Data)
	if reported, ok := errors.AsType[*Error](err); ok {
		return t.Caller.ErrorEvent(reported.relayed()), nil
	}
	if err != nil || event == nil {
		return nil, err
	}
	data, err := t.Caller.eventData(event)
	return piece.WithData(data), err
}

// isA2A tells an error of the protocol from one of HTTP, such as a refused
// credential, a busy server or a wrong address, whose status the caller needs.
func (e *Error) isA2A(status int, operation Operation) bool {
	switch {
	case e.refusal != "", status == http.StatusUnauthorized, status == http.StatusForbidden,
		status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		return false
	case e.guessed && e.Code == CodeTaskNotFound:
		return operation.NeedsTask()
	}
	return !e.guessed || e.Code != CodeServer
}

// relayed is an agent's error as Portico repeats it: never as its own refusal.
func (e *Error) relayed() *Error {
	return &Error{Code: e.Code, Message: e.Message, Details: e.Details}
}
