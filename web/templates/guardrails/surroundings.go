package guardrails

import (
	"context"
	"strconv"
	"strings"
	"sync"

	"github.com/a-h/templ"

	"portico/gateway/guardrail"
	"portico/gateway/relay"
	"portico/web/templates/ui"
)

// Surroundings are what a list of rules has around it, in the page's folder or tenant.
type Surroundings struct {
	// Inherited run first, and cannot be changed here.
	Inherited []guardrail.Layer
	Relays    []relay.Offer
}

type surroundingsKey struct{}

// WithSurroundings has read called at most once, by the first component that needs it.
func WithSurroundings(ctx context.Context, read func() (Surroundings, error)) context.Context {
	return context.WithValue(ctx, surroundingsKey{}, sync.OnceValues(read))
}

// Around renders a view of the page's surroundings, and fails if they cannot be read.
func Around(ctx context.Context, view func(Surroundings) templ.Component) templ.Component {
	around, err := surroundingsOf(ctx)
	if err != nil {
		return templ.Raw("", err)
	}
	return view(around)
}

func surroundingsOf(ctx context.Context) (Surroundings, error) {
	if read, ok := ctx.Value(surroundingsKey{}).(func() (Surroundings, error)); ok {
		return read()
	}
	return Surroundings{}, nil
}

// InheritedCount is for summaries. The list itself reports a failure.
func InheritedCount(ctx context.Context) (count int) {
	around, _ := surroundingsOf(ctx)
	for _, layer := range around.Inherited {
		count += len(layer.Rules)
	}
	return count
}

func summary(ctx context.Context) string {
	if count := InheritedCount(ctx); count > 0 {
		return strconv.Itoa(count) + " set by an administrator"
	}
	return "None"
}

func labelOf(options []ui.Option, value string) string {
	for _, option := range options {
		if option.Value == value {
			return option.Label
		}
	}
	return value
}

// sought says in a line what a rule looks for.
func sought(rule guardrail.Rule) string {
	const shownWords = 12
	switch rule.Kind {
	case guardrail.PII:
		return strings.Join(rule.Entities, ", ")
	case guardrail.Words:
		if len(rule.Words) > shownWords {
			return strings.Join(rule.Words[:shownWords], ", ") + "…"
		}
		return strings.Join(rule.Words, ", ")
	case guardrail.Judge:
		return strings.TrimSpace(rule.Preset + " " + rule.Policy)
	default:
		return rule.Pattern
	}
}
