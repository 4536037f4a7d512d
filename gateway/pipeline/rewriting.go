package pipeline

import (
	"portico/gateway/limit"
	"portico/gateway/wire"
)

// rewritingCopies is what screening or decoding a body takes of the memory budget, beside the body.
const rewritingCopies = 3

var errNoRoomForRequest = limit.Overloaded("The agent was not contacted: try again shortly.")

// roomForRequest charges the budget for the copies that the next steps make.
func (c *call) roomForRequest() error {
	decodes := c.translator != nil || c.Hosted || c.request.Operation == wire.ListTasks
	size := rewritingSize(c.request.Body, decodes, c.policy.guardrails.ScreensRequests())
	if c.memory.Rewriting.Grow(size, &c.memory.Request) != nil {
		c.dropRequest()
		return errNoRoomForRequest
	}
	return nil
}

func (c *call) roomForReply(p *payload) error {
	size := rewritingSize(p.data, c.translator != nil, c.policy.guardrails.ScreensReplies())
	if err := c.memory.Rewriting.Await(c.ctx, size); err != nil {
		return c.explainRead(err)
	}
	return nil
}

func rewritingSize(body []byte, decodes, screens bool) int64 {
	if len(body) <= limit.SmallBody || !decodes && !screens {
		return 0
	}
	size := rewritingCopies * int64(len(body))
	if !decodes {
		return size
	}
	if tokens := wire.CountTokens(body); tokens <= wire.MaxTokens { // More are refused, not decoded.
		size += limit.DecodedToken * int64(tokens)
	}
	return size
}

// requestRewritten lets go of the body as it came, as the agent may take minutes
// to answer. The request's share now stands for what was made of it.
func (c *call) requestRewritten() {
	c.request.Body = nil
	c.memory.Rewriting.Release()
}

// replyRewritten does the same for a whole reply.
func (c *call) replyRewritten(p *payload, answer []byte) {
	c.reply.body, p.data = nil, nil
	c.yieldRewriting(int64(len(answer)) - c.memory.Reply.Size())
}

// yieldRewriting counts what rewriting added as a body, if there is room for one,
// so that a slow caller does not keep the room that other replies wait for.
func (c *call) yieldRewriting(added int64) {
	c.memory.Rewriting.Shrink(added)
	if c.memory.Rewriting.Size() > 0 && c.memory.Reply.Grow(c.memory.Reply.Size()+c.memory.Rewriting.Size()) == nil {
		c.memory.Rewriting.Release()
	}
}
