package pipeline

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/credential"
	"portico/gateway/guardrail"
	"portico/gateway/trace"
	"portico/gateway/wire"
)

// payload is a plain reply's body, or the data of one event, on its way to the caller.
type payload struct {
	data []byte
	// event is what data came in, on a stream.
	event   wire.Event
	summary wire.Summary
	isJSON  bool
	// released is what the guardrails let through: on a stream, any number of events.
	released [][]byte
}

func (c *call) passReply() (err error) {
	c.dropRequest()
	if c.reply.events == nil {
		err = c.pass(&payload{data: c.reply.body})
	} else if err = c.passStream(); err == nil {
		c.noteUnfinished()
	}
	return guardrail.NameTask(err, c.record.TaskID, c.record.ContextID)
}

func (c *call) inspect(p *payload) error {
	summary, err := wire.Inspect(c.request.Operation, p.data)
	p.summary, p.isJSON = summary, err == nil
	r := c.record
	r.TaskID, r.ContextID = cmp.Or(summary.TaskID, r.TaskID), cmp.Or(summary.ContextID, r.ContextID)
	r.TaskState, r.ErrorCode = cmp.Or(wire.StateName(summary.State), r.TaskState), cmp.Or(int(summary.ErrorCode), r.ErrorCode)
	if err != nil && len(p.data) > 0 && c.reply.status < http.StatusBadRequest {
		r.Cause = "the agent's reply is not A2A: " + err.Error()
	}
	if c.reportsFailure(p) {
		r.Outcome = trace.AgentError
	}
	return nil
}

func (c *call) reportsFailure(p *payload) bool {
	return c.reply.status >= http.StatusBadRequest || p.summary.ErrorCode != 0 || !p.isJSON && len(p.data) > 0 ||
		p.summary.State == a2a.TaskStateFailed || p.summary.State == a2a.TaskStateRejected
}

// hideSecrets keeps from the caller what only Portico and the agent should know.
func (c *call) hideSecrets(p *payload) (err error) {
	switch {
	case c.Hosted:
	case c.reportsFailure(p):
		p.data = credential.MaskSecrets(p.data, c.credentials.Secrets)
	case c.endpoint.Tenant != "":
		p.data, err = wire.HideTenant(c.endpoint.Dialect, c.request.Operation, p.data)
	}
	return err
}

func (c *call) isExtendedCard(p *payload) bool {
	return c.request.Operation == wire.GetExtendedCard && !c.Hosted && p.summary.ErrorCode == 0 && c.reply.status < http.StatusBadRequest
}

func (c *call) deliver(p *payload) error {
	if c.reply.events != nil {
		return c.deliverEvent(p)
	}
	answer, err := c.answerOf(p)
	if err != nil {
		return err
	}
	c.replyRewritten(p, answer.Body)
	c.markReply()
	c.captureReply(answer.Body)
	return c.out.respond(answer)
}

// answerOf is the agent's own bytes, unless they are a card or of another dialect.
func (c *call) answerOf(p *payload) (answer wire.Response, err error) {
	switch {
	case c.isExtendedCard(p):
		answer.Status, answer.ContentType = http.StatusOK, wire.JSONType
		answer.Body, err = c.request.SwapCard(c.endpoint.Dialect, p.data, func(card []byte) ([]byte, error) {
			return c.remote.ExtendedCard(c.request.Spoken.Version(), card)
		})
	case c.translator != nil:
		answer, err = c.translator.Reply(c.reply.status, p.data)
	default:
		answer.Status, answer.Body = c.reply.status, p.data
	}
	answer.ContentType = cmp.Or(answer.ContentType, c.reply.contentType)
	return answer, err
}

// markReply sets the headers that come from the agent's reply.
func (c *call) markReply() {
	c.copyReplyHeaders()
	if c.reply.status >= http.StatusBadRequest {
		c.record.Outcome = trace.AgentError
		c.out.Header().Set(upstreamStatusHeader, strconv.Itoa(c.reply.status))
	}
}
