package model

import (
	"regexp"
	"sync/atomic"
)

var (
	namesUsage       = regexp.MustCompile(`stream_options|include_usage`)
	asksForNoEffort  = regexp.MustCompile(`(?is)reasoning[_ .]effort.*\bnone\b`)
	namesReasoning   = regexp.MustCompile(`\breasoning(_content|_details)?\b|extra_content`)
	namesUnknownPart = regexp.MustCompile(`(?i)unsupported|unknown|unrecognized|not (permitted|allowed)|remove`)
)

// Quirks remembers the form of request that an endpoint last took, so that it
// need not refuse each one first. The zero value knows nothing.
type Quirks struct{ taken atomic.Pointer[quirks] }

// quirks are the ways in which a request departs from the usual one.
type quirks struct {
	noUsage, noEffort, noReasoning bool
	// proven says that the endpoint has answered a request of this form.
	proven bool
}

func (q *Quirks) load() quirks {
	if q == nil || q.taken.Load() == nil {
		return quirks{}
	}
	return *q.taken.Load()
}

func (q *Quirks) store(taken quirks) {
	if taken.proven = true; q != nil {
		q.taken.Store(&taken)
	}
}

// after is the form to try after a refusal. It is the same one if nothing would help.
func (q quirks) after(refusal *failure, request Request) quirks {
	switch {
	case !q.noEffort && asksForNoEffort.Match(refusal.body):
		q.noEffort = true
	case request.CountTokens && !q.noUsage && namesUsage.Match(refusal.body):
		q.noUsage = true
	case !q.noReasoning && namesReasoning.Match(refusal.body) && namesUnknownPart.Match(refusal.body):
		q.noReasoning = true
	case request.CountTokens && !q.proven && !refusal.tooLong: // Not every server says which field it does not know.
		q.noUsage = true
	}
	return q
}
