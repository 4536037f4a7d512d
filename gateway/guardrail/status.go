package guardrail

import (
	"errors"
	"slices"

	"portico/gateway/access"
	"portico/gateway/fault"
	"portico/gateway/status"
)

// JudgeStatus is the status of the model behind a judge guardrail.
type JudgeStatus struct {
	Guardrail string        `json:"guardrail"`
	Health    status.Status `json:"health"`
	// FailOpen says that calls go on, unscreened, while the model is down.
	FailOpen bool `json:"-"`
}

// watchJudge is nil for any other kind of rule.
func (s *Service) watchJudge(folder *access.Folder, rule Rule) *status.Monitor {
	if rule.Kind != Judge {
		return nil
	}
	return s.Status.Watch(s.Status.ModelSubject(folder.ID, rule.Model.RelayID, Judge, rule.Model))
}

// noteVerdict tells a judge's monitor whether its model gave a verdict. An answer that is none has failed too.
func (r *activeRule) noteVerdict(err error) {
	if _, known := errors.AsType[*fault.Error](err); known {
		r.monitor.Failed(err)
	} else if err != nil {
		r.monitor.Failed(fault.New(fault.GuardrailUnavailable, "It gave no verdict: %v", err))
	} else {
		r.monitor.Succeeded()
	}
}

// watchJudges completes a set that nothing uses yet.
func (s *Service) watchJudges(set *Set) {
	for _, p := range slices.Concat(set.request, set.response) {
		if outside, ok := p.(*outsidePass); ok {
			outside.rule.monitor = s.watchJudge(outside.rule.from, outside.rule.Rule)
		}
	}
}

// Judges gives the status of each judge among the stored rules of an agent in a folder.
func (s *Service) Judges(folder *access.Folder, rules []Rule) (judges []JudgeStatus) {
	for i, rule := range rules {
		if monitor := s.watchJudge(folder, rule); monitor != nil {
			judges = append(judges, JudgeStatus{rule.title(i), monitor.Status(), rule.FailOpen})
		}
	}
	return judges
}

// Troubles lists the judges whose model is down, among the rules of an agent, a folder or a tenant.
// owner has the key, name, page and audience of that, and from is the folder that its judges are reached through.
func (s *Service) Troubles(owner status.Trouble, from *access.Folder, rules []Rule) (troubles []status.Trouble) {
	for _, judge := range s.Judges(from, rules) {
		if !judge.Health.Failing() {
			continue
		}
		trouble, consequence := owner, "calls fail."
		if judge.FailOpen {
			consequence = "calls pass unscreened."
		}
		trouble.Key, trouble.Status, trouble.Urgent = owner.Key+"/judge/"+judge.Guardrail, judge.Health, !judge.FailOpen
		trouble.Problem = "The model of its guardrail '" + judge.Guardrail + "' is down, so " + consequence
		troubles = append(troubles, trouble)
	}
	return troubles
}
