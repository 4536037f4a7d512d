package guardrail

import (
	"cmp"
	"strings"

	"portico/gateway/access"
	"portico/gateway/fault"
	"portico/gateway/guardrail/detect"
	"portico/gateway/model"
	"portico/gateway/status"
)

// activeRule is a compiled rule, for one direction.
type activeRule struct {
	Rule
	title     string
	direction Direction
	scanner   detect.Scanner
	// from is the folder through which a judge or a webhook is reached.
	from *access.Folder
	// monitor is that of a judge's model.
	monitor *status.Monitor
	// first is set for the first rule of its direction, which notes what was read.
	first bool
	// filesRuled is set if a files rule of the direction reports unread files.
	filesRuled bool
	// quirks are those of a judge's model.
	quirks model.Quirks
}

// act records matches, and returns the refusal if the rule blocks.
func (r *activeRule) act(found []detect.Span, where place, report *Report) error {
	for _, span := range found {
		r.count(span.Entity, where, report)
	}
	if len(found) == 0 {
		return nil
	}
	return r.refusal(found[0].Entity)
}

func (r *activeRule) count(entity string, where place, report *Report) {
	report.add(r, r.Action, cmp.Or(entity, "match")+" in "+where.String(), 1)
}

// refusal is nil unless the rule blocks.
func (r *activeRule) refusal(entity string) error {
	if r.Action != Block {
		return nil
	}
	return r.blocked(entity)
}

func (r *activeRule) blocked(entity string) error {
	cause := string(r.Kind)
	if entity != "" {
		cause += ": " + entity
	}
	if r.direction == Request {
		return fault.New(fault.GuardrailBlocked, "The guardrail '%s' (%s) blocked this request, and the agent was not contacted. Change the message and send it again.", r.title, cause)
	}
	return fault.New(fault.GuardrailBlocked, "The guardrail '%s' (%s) withheld the agent's reply. Ask in another way, or ask whoever manages the agent.", r.title, cause)
}

// open takes a body apart, and notes what was read.
func (r *activeRule) open(body []byte, read reader, visit visitor, report *Report) (*document, error) {
	doc, err := read(body, visit)
	if err != nil {
		return nil, r.unreadable(err)
	}
	report.note(r, doc)
	return doc, nil
}

func (r *activeRule) unreadable(cause error) error {
	if r.direction == Request {
		return fault.New(fault.GuardrailBlocked, "The guardrail '%s' cannot read this request, so the agent was not contacted: %v. Correct that and send it again.", r.title, cause)
	}
	return fault.New(fault.AgentBadResponse, "The guardrail '%s' cannot read the agent's reply, so it was withheld: %v. Tell whoever manages the agent.", r.title, cause)
}

// redacted returns the text with a placeholder for each match.
func redacted(text []byte, found []detect.Span) (out []byte) {
	from := 0
	for _, span := range found {
		out, from = append(append(out, text[from:span.Start]...), placeholder(span.Entity)...), span.End
	}
	return append(out, text[from:]...)
}

// placeholder turns "credit-card" into "[CREDIT_CARD]".
func placeholder(entity string) string {
	return "[" + strings.ToUpper(strings.ReplaceAll(cmp.Or(entity, "redacted"), "-", "_")) + "]"
}
