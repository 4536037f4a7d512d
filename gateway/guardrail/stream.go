package guardrail

import (
	"bytes"
	"context"
)

// Stream screens the events of one reply, in any dialect. An event is the JSON
// of an SSE event's data. One that nothing touched comes out equal to what went in.
// After an error, end the stream with it: what was held is dropped.
type Stream struct {
	// Occasion is why the agent replies. Set it before the first event.
	Occasion Occasion
	// Unfinished says that the task was last seen submitted or working.
	Unfinished bool

	filters []filter
	// builtins are the rules that also read comments.
	builtins builtinPass
	report   *Report
}

// A filter applies one rule to a stream. It returns the events that may go on.
type filter interface {
	push(ctx context.Context, event []byte) ([][]byte, error)
	flush(ctx context.Context, finished bool) ([][]byte, error)
}

// Stream starts to screen one reply. It returns nil if no rule applies to replies.
func (s *Set) Stream(report *Report) *Stream {
	if !s.ScreensReplies() {
		return nil
	}
	stream := Stream{report: report}
	for _, p := range s.response {
		stream.filters = append(stream.filters, p.filters(&stream.Occasion, report)...)
		if rules, ok := p.(builtinPass); ok {
			stream.builtins = append(stream.builtins, rules...)
		}
	}
	return &stream
}

// Event takes the agent's next event, and returns those to send now: none, one or several.
func (s *Stream) Event(ctx context.Context, event []byte) ([][]byte, error) {
	return s.run(ctx, [][]byte{bytes.Clone(event)}, false)
}

// Comment screens a line of the stream that is no part of an event's data. Judges
// and webhooks are not asked: most such lines only keep the connection alive.
func (s *Stream) Comment(line []byte) (_ []byte, err error) {
	for _, rule := range s.builtins {
		if line, err = rule.screenText(nil, line, inOther, s.report); err != nil {
			return nil, err
		}
	}
	return line, nil
}

// End returns what was still held when the agent ended the stream. If its
// task is unfinished, text that may be the start of a match is left out.
func (s *Stream) End(ctx context.Context) ([][]byte, error) {
	return s.run(ctx, nil, true)
}

func (s *Stream) run(ctx context.Context, events [][]byte, end bool) ([][]byte, error) {
	for _, f := range s.filters {
		var passed [][]byte
		for _, event := range events {
			out, err := f.push(ctx, event)
			if err != nil {
				return nil, err
			}
			passed = append(passed, out...)
		}
		if end {
			out, err := f.flush(ctx, !s.Unfinished)
			if err != nil {
				return nil, err
			}
			passed = append(passed, out...)
		}
		events = passed
	}
	return events, nil
}
