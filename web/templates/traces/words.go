// Package traces holds the pages that show the records of calls.
package traces

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"portico/gateway/trace"
	"portico/gateway/wire"
	"portico/web/templates/ui"
)

var outcomes = map[trace.Outcome]struct {
	tone  ui.Tone
	label string
}{
	trace.OK:         {ui.Success, "Succeeded"},
	trace.Refused:    {ui.Warning, "Refused by Portico"},
	trace.Failed:     {ui.Danger, "Failed"},
	trace.AgentError: {ui.Danger, "Agent error"},
	trace.Canceled:   {ui.Neutral, "Caller left"},
}

func outcomeOptions() []ui.Option {
	options := []ui.Option{{Value: trace.AnyFailure, Label: "Any failure"}}
	for _, outcome := range []trace.Outcome{trace.OK, trace.Refused, trace.Failed, trace.AgentError, trace.Canceled} {
		options = append(options, ui.Option{Value: string(outcome), Label: outcomes[outcome].label})
	}
	return options
}

func agentOf(t trace.Trace) string     { return cmp.Or(t.AgentName, t.Agent, "Unknown agent") }
func callerOf(t trace.Trace) string    { return cmp.Or(t.Caller, "Not authenticated") }
func operationOf(t trace.Trace) string { return cmp.Or(t.Operation, "Request") }

// failureCode is the shortest thing that tells one failure from another.
func failureCode(t trace.Trace) string {
	switch {
	case !t.Outcome.IsFailure():
		return ""
	case t.Reason != "":
		return t.Reason
	case t.ErrorCode != 0:
		return describeCode(wire.Code(t.ErrorCode))
	case t.Status >= 300:
		return fmt.Sprintf("HTTP %d", t.Status)
	case t.TaskState != "":
		return "task " + t.TaskState
	}
	return ""
}

// describeCode names a code that A2A defines. Any other is the agent's own.
func describeCode(code wire.Code) string {
	if code.Reason() == wire.CodeServer.Reason() {
		return fmt.Sprintf("A2A error %d", code)
	}
	return fmt.Sprintf("%s (%d)", code.Reason(), code)
}

// verdict says who ended a call that did not succeed.
func verdict(t trace.Trace) string {
	code := ""
	if failureCode(t) != "" {
		code = ": " + failureCode(t)
	}
	switch {
	case t.Outcome == trace.Canceled:
		return "The caller left before the call ended."
	case t.Operation == trace.ModelTurn:
		return "The model gave no usable answer" + code + "."
	case t.Outcome == trace.AgentError && t.Hosted && t.Reason != "":
		return "The agent's turn failed" + code + "."
	case t.Outcome == trace.AgentError:
		return "The agent answered with an error" + code + "."
	case t.Outcome == trace.Failed:
		return "Portico got no complete answer from the agent" + code + "."
	case t.Contacted:
		return "Portico stopped the call after contacting the agent" + code + "."
	}
	return "Portico refused the call before it reached the agent" + code + "."
}

// Duration is a length of time to three significant digits.
func Duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Microseconds())
	case d < 999500*time.Microsecond:
		return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
	case d < 2*time.Minute:
		return fmt.Sprintf("%.3g s", d.Seconds())
	}
	return humanize.FtoaWithDigits(d.Minutes(), 1) + " min"
}

func describeHit(hit trace.GuardrailHit) string {
	if hit.Count > 1 {
		return fmt.Sprintf("%s, %d times", hit.Found, hit.Count)
	}
	return hit.Found
}

func describeDialect(t trace.Trace) string {
	return strings.TrimSuffix(t.Dialect+" → "+t.AgentDialect, " → ")
}

func failedTools(t trace.Trace) string {
	return english.Plural(t.FailedToolCalls, "tool call", "") + " failed"
}

// describeTokens is empty if none were counted.
func describeTokens(input, output int) string {
	if input+output == 0 {
		return ""
	}
	return fmt.Sprintf("%d in, %d out", input, output)
}
