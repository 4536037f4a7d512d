package ui

import (
	"context"
	"net/url"
	"slices"
	"strings"
)

// formField is the hidden field that tells a page's forms apart.
const formField = "_form"

// Refusal is a form that came back. Its fields show what was typed and their
// own problems; the page shows, at its top, the problems that no field took.
type Refusal struct {
	Typed    url.Values
	Problems []Problem
	// Conflict is set if the form was stale.
	Conflict *Conflict
}

// Problem is one reason for a refusal. Field is empty if no input is at fault.
type Problem struct {
	Field   string
	Message string
	shown   bool
}

type refusalKey struct{}

// WithRefusal returns a context whose page shows the refusal.
func WithRefusal(ctx context.Context, refusal *Refusal) context.Context {
	return context.WithValue(ctx, refusalKey{}, refusal)
}

func refusalOf(ctx context.Context) *Refusal {
	if refusal, ok := ctx.Value(refusalKey{}).(*Refusal); ok {
		return refusal
	}
	return &Refusal{}
}

// withinForm keeps a refusal away from the page's other forms.
func withinForm(ctx context.Context, action string) context.Context {
	if refusalOf(ctx).Typed.Get(formField) == action {
		return ctx
	}
	return WithRefusal(ctx, &Refusal{})
}

// take returns the field's problems and marks them as shown. With items set, it
// also takes those of the field's list items, such as "scopes[1]".
func (r *Refusal) take(field string, items bool) string {
	var messages []string
	for i, problem := range r.Problems {
		if problem.Field == field || items && strings.HasPrefix(problem.Field, field+"[") {
			r.Problems[i].shown = true
			messages = append(messages, problem.Message)
		}
	}
	return strings.Join(slices.Compact(messages), " ")
}

// remaining returns the problems that no field has taken.
func (r *Refusal) remaining() []string {
	var messages []string
	for _, problem := range r.Problems {
		if !problem.shown {
			messages = append(messages, problem.Message)
		}
	}
	return messages
}
