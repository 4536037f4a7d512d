package pipeline

import (
	"bytes"
	"iter"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/access"
	"portico/gateway/egress"
	"portico/gateway/trace"
	"portico/gateway/wire"
)

var keepAlive = wire.Event{Raw: []byte(": keep-alive\n\n")}

// askHosted takes the place of sending, for an agent that Portico runs itself.
func (c *call) askHosted() error {
	if c.request.Operation == "" {
		return wire.Errorf(wire.CodeMethodNotFound, "%.60q is not a method of A2A.", c.request.Method)
	}
	// A turn keeps the decoded message for as long as it runs.
	if c.memory.Request.Grow(rewritingSize(c.request.Body, true, false)) != nil {
		return errNoRoomForRequest
	}
	params, err := c.request.Decode()
	if err != nil {
		return err
	}
	c.requestRewritten()
	asked := &LocalCall{
		Principal: c.Principal, Folder: c.folder, Dialect: c.request.Spoken, Operation: c.request.Operation, Params: params,
		Parent: Parent{ID: c.record.ID, Span: c.record.Span, Hops: c.in.Header[egress.HopHeader]},
		Fail:   func(err error) { c.noteError(err, trace.AgentError) },
		Memory: &c.memory,
	}
	if asked.Operation.Streams() {
		c.reply = reply{status: http.StatusOK, contentType: wire.EventStreamType, events: c.encoded(c.local.Stream(c.ctx, asked))}
		return nil
	}
	result, err := c.local.Answer(c.ctx, asked)
	if err == nil && asked.Operation.Sends() { // The caller may have lost access while the turn ran.
		err = c.checkAccess()
	}
	if err != nil {
		return err
	}
	answer, err := c.request.Answer(result)
	c.reply = reply{status: answer.Status, contentType: answer.ContentType, body: answer.Body}
	c.record.Contacted, c.record.Timings.FirstEvent = true, c.record.Elapsed()
	if err != nil {
		return err
	}
	c.dropRequest()
	defer c.memory.Loaded.Release()
	return c.countAnswer(answer.Body)
}

// countAnswer charges the budget for what a slow caller may leave unread.
func (c *call) countAnswer(answer []byte) error {
	if err := c.memory.Reply.Await(c.ctx, int64(len(answer))); err != nil {
		return c.explainRead(err)
	}
	return nil
}

func (c *call) checkAccess() error {
	principal, err := c.Access.Renew(c.ctx, c.Principal)
	if err != nil {
		return err
	}
	if err := principal.RequireScope(access.ScopeA2A); err != nil {
		return err
	}
	_, err = c.Access.Authorize(c.ctx, principal, c.FolderKey, access.FolderAccess)
	return err
}

func (c *call) encoded(events iter.Seq2[a2a.Event, error]) iter.Seq2[wire.Event, error] {
	return func(yield func(wire.Event, error) bool) {
		for event, err := range events {
			encoded := keepAlive
			if err == nil && event != nil {
				c.record.Contacted = true
				encoded.Raw, err = c.request.AnswerEvent(event)
				// Portico's own events have one line.
				encoded.Data = bytes.TrimSpace(bytes.TrimPrefix(encoded.Raw, []byte("data:")))
			}
			if err == nil {
				err = c.countAnswer(encoded.Raw)
			}
			if !yield(encoded, err) {
				return
			}
			c.memory.Reply.Release()
		}
	}
}
