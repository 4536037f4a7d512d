package registry

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"portico/gateway/access"
	"portico/gateway/card"
	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/egress"
	"portico/gateway/fault"
)

const (
	maxName        = 200
	maxDescription = 4000
	maxURL         = 4096
)

var slugPattern = regexp.MustCompile(`^[a-z0-9-]{1,100}$`)

// configure applies the parts of an input that need no card, and reports every
// mistake in them. Where the secrets may go is for bind to say.
func (s *Service) configure(ctx context.Context, p *access.Principal, stored record, in AgentInput) (record, error) {
	next := stored
	next.draftOf = new(stored.sending())
	change.Set(&next.row.Active, in.Active)
	setTrimmed(&next.row.ConnectionID, in.ConnectionID)
	setTrimmed(&next.row.TemplateID, in.UserConnectionTemplateID)
	setTrimmed(&next.row.RelayID, in.RelayID)
	mistakes := []error{in.CheckFolder(next.folder), next.setNames(in), next.settings.apply(in), next.setHeaders(stored, in, false)}

	if next.row.RelayID != stored.row.RelayID {
		mistakes = append(mistakes, s.Relay.Check(ctx, next.folder, next.row.RelayID))
	}
	if next.settings.CAPEM != "" && in.CAPEM != nil {
		mistakes = append(mistakes, egress.CheckCAPEM(next.settings.CAPEM))
	}
	if in.Guardrails != nil {
		var err error
		next.settings.Guardrails, err = s.Guardrail.Check(ctx, p, next.folder, *in.Guardrails, stored.settings.Guardrails)
		mistakes = append(mistakes, err)
	}
	if next.settings.CaptureContent && !stored.settings.CaptureContent {
		if err := p.Require(next.folder, access.TracesViewContent); err != nil {
			mistakes = append(mistakes, fault.From(err).At("captureContent"))
		}
	}
	return next, errors.Join(mistakes...)
}

func (r *record) setNames(in AgentInput) error {
	var mistakes []error
	if in.Name != nil {
		if r.row.Name = oneLine(*in.Name); utf8.RuneCountInString(r.row.Name) > maxName {
			mistakes = append(mistakes, fault.Invalid("name", "A name can be at most %d characters.", maxName))
		}
	}
	if in.Description != nil {
		if r.row.Description = plainText(*in.Description); utf8.RuneCountInString(r.row.Description) > maxDescription {
			mistakes = append(mistakes, fault.Invalid("description", "A description can be at most %d characters.", maxDescription))
		}
	}
	return errors.Join(mistakes...)
}

// setHeaders takes headers that the input leaves out as masks, so that they too
// are refused when moved.
func (r *record) setHeaders(stored record, in AgentInput, moved bool) (err error) {
	typed := credential.MaskHeaders(stored.headers)
	change.Set(&typed, in.Headers)
	r.headers, err = credential.CleanHeaders(typed, stored.headers, moved)
	return err
}

// checkURL validates an address that someone typed. subject begins the message.
func checkURL(field, subject, address string) error {
	if len(address) > maxURL {
		return fault.Invalid(field, "%s is longer than %d characters.", subject, maxURL)
	}
	if _, err := card.ParseURL(address); err != nil {
		return fault.Invalid(field, "%s %v.", subject, err)
	}
	return nil
}

func trimmed(text *string) string {
	if text == nil {
		return ""
	}
	return strings.TrimFunc(*text, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' })
}

func setTrimmed(field, value *string) {
	if value != nil {
		*field = trimmed(value)
	}
}

// plainText drops control characters, but for line feeds and tabs.
func plainText(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	return trimmed(&text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(plainText(text)), " ") }

// shorten cuts text down to at most limit characters.
func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
