package pipeline

import (
	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/agent"
	"portico/gateway/trace"
	"portico/gateway/wire"
)

// passPiece passes on one piece of a stream: an event, or what only keeps the line alive.
func (c *call) passPiece(f *agent.Frame) (err error) {
	if err := c.openStream(); err != nil { // An agent may stream unasked.
		return err
	}
	if c.screen == nil {
		c.screen = c.agent.Screen.Stream(&c.report)
	}
	if c.screen != nil {
		if f.Event, err = f.WithComments(c.screen.Comment); err != nil {
			return err
		}
	}
	if len(f.Data) == 0 {
		if err := c.exchange.Render(f); err != nil {
			return err
		}
		return c.emit(f, nil)
	}
	if c.Record.Events++; c.Record.Events == 1 {
		c.Record.Timings.FirstEvent = c.Record.Elapsed()
	}
	stillAtRest := c.settled && wire.IsEmptyEvent(f.Data)
	err = c.pass(f)
	atRest := stillAtRest || f.Summary.State != "" && !f.Summary.InProgress()
	// Only a caller in this process has no keep-alive, whose timer sets left.
	if c.settled = err == nil && atRest; c.caller.Writer == nil && c.left {
		// No write has failed: this caller took the event, and needs none after an error or a lone message.
		c.settled = atRest || f.Summary.ErrorCode != 0 || c.Record.TaskID == ""
	}
	return err
}

// takeReleased puts text that was held back first. The last event is the one that came in.
func (c *call) takeReleased(f *agent.Frame) []wire.Event {
	events := make([]wire.Event, len(c.released))
	for i, data := range c.released {
		if i < len(events)-1 {
			events[i] = eventOf(data)
		} else {
			f.SetData(data)
			events[i] = f.Event
		}
	}
	c.released = nil
	return events
}

func eventOf(data []byte) wire.Event { return wire.Event{Raw: wire.AppendEvent(nil, data), Data: data} }

// endStream sends what the guardrails still hold, and blames an agent that stopped short
// of its task's end. The caller's stream ends as the agent's did, so that it can subscribe again.
func (c *call) endStream(last *agent.Frame) error {
	if c.screen != nil {
		held, err := c.screen.End(c.ctx)
		if err != nil {
			return err
		}
		events := make([]wire.Event, len(held))
		for i, data := range held {
			events[i] = eventOf(data)
		}
		if err := c.deliverEvents(last, events); err != nil {
			return err
		}
	}
	if state := c.Record.TaskState; c.unfinished() && c.Record.Outcome == "" {
		c.NoteError(agent.BadResponse("The agent ended its stream while the task was still %s.", state), trace.Failed)
	}
	return nil
}

func (c *call) unfinished() bool {
	state := c.Record.TaskState
	return state == wire.StateName(a2a.TaskStateSubmitted) || state == wire.StateName(a2a.TaskStateWorking)
}
