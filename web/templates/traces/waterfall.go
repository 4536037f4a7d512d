package traces

import (
	"fmt"
	"slices"
	"time"

	"portico/gateway/trace"
	"portico/web/templates/ui"
)

// maxIndent is the deepest nesting that the stylesheet sets apart.
const maxIndent = 3

// lane is one bar of the waterfall, timed from the start of the whole call.
type lane struct {
	label, callID string
	depth         int
	from, to      time.Duration
	tone          ui.Tone
	// operation tells a tool's message from the polls that follow it, or what a model turn cost.
	operation string
	// problem is set on a model turn or a tool call that did not succeed.
	problem string
}

type waterfall struct {
	lanes []lane
	total time.Duration
}

func waterfallOf(t trace.Trace) waterfall {
	var w waterfall
	steps, children := t.Timings.Steps(), t.Children
	for i, step := range steps {
		tone := ui.Info
		if i == len(steps)-1 && t.Outcome.IsFailure() {
			tone = outcomes[t.Outcome].tone
		}
		w.add(lane{label: step.Name, from: step.From, to: step.To, tone: tone})
		// A model turn or a tool call goes under the step in which it began.
		later := slices.IndexFunc(children, func(child trace.Trace) bool { return child.StartedAt.Sub(t.StartedAt) > step.To })
		if later < 0 || i == len(steps)-1 {
			later = len(children)
		}
		w.addChildren(children[:later], t.StartedAt, 1)
		children = children[later:]
	}
	return w
}

func (w *waterfall) addChildren(children []trace.Trace, start time.Time, depth int) {
	for _, child := range children {
		from := max(0, child.StartedAt.Sub(start))
		l := lane{
			label: childLabel(child), callID: child.ID.String(), depth: min(depth, maxIndent),
			from: from, to: from + child.Timings.Duration(), tone: outcomes[child.Outcome].tone,
		}
		if child.Operation != trace.ModelTurn {
			l.operation = child.Operation
		} else {
			l.operation = tokensOf(child)
		}
		if child.Outcome != trace.OK {
			l.problem = outcomes[child.Outcome].label
		}
		w.add(l)
		w.addChildren(child.Children, start, depth+1)
	}
}

// tokensOf is empty unless a model has counted tokens for the call or for any below it.
func tokensOf(t trace.Trace) string { return describeTokens(sumTokens(t)) }

func sumTokens(t trace.Trace) (input, output int) {
	input, output = t.InputTokens, t.OutputTokens
	for _, child := range t.Children {
		moreInput, moreOutput := sumTokens(child)
		input, output = input+moreInput, output+moreOutput
	}
	return input, output
}

func childLabel(child trace.Trace) string {
	if child.Operation == trace.ModelTurn {
		return "Model: " + agentOf(child)
	}
	return "Tool: " + agentOf(child)
}

func (w *waterfall) add(l lane) {
	w.lanes, w.total = append(w.lanes, l), max(w.total, l.to)
}

// extent places a bar in percentages, wide enough to be seen.
func (w waterfall) extent(l lane) (x, width string) {
	const thinnest = 0.4
	share := func(d time.Duration) float64 { return 100 * float64(d) / float64(max(w.total, 1)) }
	return fmt.Sprintf("%.2f%%", min(share(l.from), 100-thinnest)), fmt.Sprintf("%.2f%%", max(share(l.to-l.from), thinnest))
}
