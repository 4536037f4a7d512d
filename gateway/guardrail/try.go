package guardrail

import (
	"cmp"
	"context"
	"slices"

	"portico/gateway/access"
	"portico/gateway/fault"
	"portico/gateway/trace"
)

const maxSampleBytes = 64 << 10

// TrialInput is rules, saved or not, and a text to try them on.
type TrialInput struct {
	Guardrails []Rule    `json:"guardrails"`
	Text       string    `json:"text"`
	On         Direction `json:"on,omitempty" doc:"request (the default) or response."`
	Alone      bool      `json:"alone,omitempty" doc:"Leave out the tenant's and the folder's guardrails, which otherwise run first."`
}

// Outcome is what guardrails did with a text.
type Outcome string

// The outcomes of a trial.
const (
	Passed      Outcome = "passed"
	Redacted    Outcome = "redacted"
	Blocked     Outcome = "blocked"
	Unavailable Outcome = "unavailable"
)

// Trial is the result of trying rules on a text.
type Trial struct {
	Outcome Outcome              `json:"outcome" enum:"passed,redacted,blocked,unavailable"`
	Text    string               `json:"text,omitempty" doc:"What would go on."`
	Message string               `json:"message,omitempty" doc:"Why nothing would go on."`
	Hits    []trace.GuardrailHit `json:"hits"`
}

// Try screens a text and stores nothing. It is for those who could save the
// rules, since a judge or a webhook is really called.
func (s *Service) Try(ctx context.Context, p *access.Principal, folderKey string, in TrialInput) (Trial, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.FolderAccess)
	if err != nil {
		return Trial{}, err
	}
	if err := p.Require(folder, access.AgentsEdit); err != nil && !p.Can(folder, access.AgentsCreate) {
		return Trial{}, err
	}
	var inherited []Layer
	if !in.Alone {
		if inherited, err = s.Inherited(ctx, folder); err != nil {
			return Trial{}, err
		}
	}
	return s.tryAfter(ctx, p, inherited, folder, in)
}

// TryForTenant is Try for rules that an administrator would give the whole tenant.
func (s *Service) TryForTenant(ctx context.Context, p *access.Principal, in TrialInput) (Trial, error) {
	layer, err := TenantLayer(p.Tenant)
	if err := cmp.Or(p.RequireAdmin(), err); err != nil {
		return Trial{}, err
	}
	return s.tryAfter(ctx, p, nil, layer.From, in)
}

func (s *Service) tryAfter(
	ctx context.Context, p *access.Principal, inherited []Layer, folder *access.Folder, in TrialInput,
) (Trial, error) {
	switch in.On = cmp.Or(keyword(in.On), Request); {
	case len(in.Guardrails) == 0 && !slices.ContainsFunc(inherited, func(l Layer) bool { return len(l.Rules) > 0 }):
		return Trial{}, fault.Invalid("guardrails", "Add a guardrail to try.")
	case in.Text == "" || len(in.Text) > maxSampleBytes:
		return Trial{}, fault.Invalid("text", "Enter a sample text of at most %d KiB.", maxSampleBytes>>10)
	case in.On != Request && in.On != Response:
		return Trial{}, fault.Invalid("on", "Try the text as a request or as a response.")
	}
	rules, err := s.Check(ctx, p, folder, in.Guardrails, nil)
	if err != nil {
		return Trial{}, err
	}
	set, err := s.compileLayers(append(inherited, Layer{Rules: rules, From: folder})...)
	if err != nil {
		return Trial{}, err
	}
	return set.try(ctx, in)
}

func (s *Set) try(ctx context.Context, in TrialInput) (Trial, error) {
	report := Report{Hits: []trace.GuardrailHit{}}
	text, err := s.Text(ctx, in.On, []byte(in.Text), &report)
	trial := Trial{Outcome: Passed, Text: string(text), Hits: report.Hits}
	switch {
	case fault.Is(err, fault.GuardrailBlocked):
		trial.Outcome, trial.Message = Blocked, err.Error()
	case fault.Is(err, fault.GuardrailUnavailable):
		trial.Outcome, trial.Message = Unavailable, err.Error()
	case err != nil:
		return Trial{}, err
	case trial.Text != in.Text:
		trial.Outcome = Redacted
	}
	return trial, nil
}
