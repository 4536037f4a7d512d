package pipeline

import (
	"cmp"
	"net/http"

	"portico/gateway/agent"
	"portico/gateway/guardrail"
	"portico/gateway/trace"
	"portico/gateway/wire"
)

// send passes on each frame of the agent's reply as soon as it is whole.
func (c *call) send() (err error) {
	defer func() { err = guardrail.NameTask(err, c.Record.TaskID, c.Record.ContextID) }()
	defer c.stopKeepAlive()
	c.joinBurst()
	var stream *agent.Frame
	for f, err := range c.exchange.Send(c.ctx) {
		if err != nil {
			return err
		}
		if c.DropRequest(); f.Streamed {
			if err = c.passPiece(f); err == nil && stream == nil {
				c.startKeepAlive(f)
			}
			stream = f
		} else {
			err = c.pass(f)
		}
		if f.Release(); err != nil {
			return err
		}
	}
	if stream != nil {
		return c.endStream(stream)
	}
	return nil
}

func (c *call) inspect(f *agent.Frame) error {
	summary, err := wire.Inspect(c.Request.Operation, f.Data)
	if err != nil && f.Streamed && wire.IsEmptyEvent(f.Data) {
		err = nil
	}
	f.Summary, f.Malformed = summary, err != nil
	r := c.Record
	r.TaskID, r.ContextID = cmp.Or(summary.TaskID, r.TaskID), cmp.Or(summary.ContextID, r.ContextID)
	r.TaskState = cmp.Or(wire.StateName(summary.State), r.TaskState)
	r.ErrorCode = cmp.Or(int(summary.ErrorCode), r.ErrorCode)
	if err != nil && len(f.Data) > 0 && f.Status < http.StatusBadRequest {
		r.Cause = "the agent's reply is not A2A: " + err.Error()
	}
	if f.Failed() {
		r.Outcome = trace.AgentError
	}
	return nil
}

func (c *call) reserveFrame(f *agent.Frame) error {
	return f.Reserve(c.ctx, c.agent.Screen.ScreensReplies())
}

func (c *call) commit(f *agent.Frame) error { return c.exchange.Commit(c.ctx, f) }

func (c *call) screenFrame(f *agent.Frame) (err error) {
	set, data := c.agent.Screen, f.Data
	switch {
	case !set.ScreensReplies(), f.IsCard():
	case f.Streamed && wire.IsFiller(data):
		// It is dropped: guardrails refuse what is not JSON, and text that they still hold must not follow a [DONE].
	case f.Streamed:
		c.screen.Occasion, c.screen.Unfinished = c.occasion(), c.unfinished()
		c.released, err = c.screen.Event(c.ctx, data)
	case f.Malformed && f.Status >= http.StatusBadRequest:
		data, err = set.Text(c.ctx, guardrail.Response, data, &c.report)
	default:
		data, err = set.Reply(c.ctx, data, c.occasion(), &c.report)
	}
	f.SetData(data)
	return err
}

func (c *call) occasion() guardrail.Occasion {
	switch operation := c.Request.Operation; {
	case operation != "" && !operation.Sends():
		return guardrail.Reading
	case len(c.Request.TaskIDs) > 0 || c.Request.ContextID != "":
		return guardrail.LaterTurn
	default:
		return guardrail.FirstTurn
	}
}

func (c *call) deliver(f *agent.Frame) error {
	if c.screen != nil {
		return c.deliverEvents(f, c.takeReleased(f))
	}
	return c.deliverEvents(f, []wire.Event{f.Event})
}

// deliverEvents sends each in the frame's place. It renders them all before it
// sends one, as the caller may be slow. Those before an untranslatable one are still sent.
func (c *call) deliverEvents(f *agent.Frame, events []wire.Event) (untranslatable error) {
	size := 0
	for i := range events {
		f.Event = events[i]
		if untranslatable = c.exchange.Render(f); untranslatable != nil {
			events = events[:i]
			break
		}
		events[i], size = f.Event, size+len(f.Raw)
	}
	f.Rewritten(size)
	for _, f.Event = range events {
		if c.Record.Content != nil {
			c.capture(&c.Record.Content.Response, f.Raw)
		}
		if err := c.emit(f, nil); err != nil {
			return err
		}
	}
	return untranslatable
}

func (c *call) capture(into *string, data []byte) {
	if room := trace.MaxContent - len(*into); len(data) > room {
		data, c.Record.Content.Truncated = data[:room], true
	}
	*into += string(data)
}
