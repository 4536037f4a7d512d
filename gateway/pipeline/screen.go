package pipeline

import (
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/guardrail"
	"portico/gateway/trace"
	"portico/gateway/wire"
)

func (c *call) screenReply(p *payload) (err error) {
	set := c.policy.guardrails
	switch {
	case !set.ScreensReplies(), c.isExtendedCard(p):
	case c.screen != nil:
		c.screen.Occasion, c.screen.Unfinished = c.occasion(), c.unfinished()
		p.released, err = c.screen.Event(c.ctx, p.data)
	case !p.isJSON && c.reply.status >= http.StatusBadRequest:
		p.data, err = set.Text(c.ctx, guardrail.Response, p.data, &c.report)
	default:
		p.data, err = set.Reply(c.ctx, p.data, c.occasion(), &c.report)
	}
	return err
}

func (c *call) occasion() guardrail.Occasion {
	switch operation := c.request.Operation; {
	case operation != "" && !operation.Sends():
		return guardrail.Reading
	case len(c.request.TaskIDs) > 0 || c.request.ContextID != "":
		return guardrail.LaterTurn
	default:
		return guardrail.FirstTurn
	}
}

func (c *call) unfinished() bool {
	state := c.record.TaskState
	return state == wire.StateName(a2a.TaskStateSubmitted) || state == wire.StateName(a2a.TaskStateWorking)
}

// noteUnfinished blames an agent whose stream stopped short of its task's end. The
// caller's stream ends as the agent's did, so that it can subscribe again.
func (c *call) noteUnfinished() {
	if c.unfinished() && c.record.Outcome == "" {
		c.noteError(badResponse("The agent ended its stream while the task was still %s.", c.record.TaskState), trace.Failed)
	}
}
