package gateway

import (
	"context"
	"slices"
	"strings"
	"sync"

	"portico/gateway/access"
	"portico/gateway/catalog"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/pipeline"
	"portico/gateway/registry"
)

// maxBatch is a page of the list. That many are tested at once, so a batch takes no longer than one test.
const maxBatch = change.DefaultPageSize

// AgentOutcome is what came of an action for one of several agents.
type AgentOutcome struct {
	// Name is the id that was given, and Path is empty, if there is no such agent.
	Name, Path string
	// Err says why the action was not taken.
	Err error
	// Unchanged says that the agent was as asked already.
	Unchanged bool
	// Passed is a test's result, and Findings what it has to say.
	Passed   bool
	Findings string

	entry    catalog.Entry
	warnings []string
}

// TestAgents tests each agent, by catalogue id: a remote one's connection, and a hosted one's model.
func (s *Services) TestAgents(ctx context.Context, p *access.Principal, ids []string) ([]AgentOutcome, error) {
	outcomes, err := s.batchOf(ctx, p, ids)
	var tests sync.WaitGroup
	for i := range outcomes {
		if o := &outcomes[i]; o.Err == nil {
			tests.Go(func() {
				defer fault.Recover(&o.Err)
				o.Passed, o.Findings, o.Err = s.testAgent(change.WithReview(ctx, &change.Review{}), p, o.entry.Address)
			})
		}
	}
	tests.Wait()
	return outcomes, err
}

func (s *Services) testAgent(
	ctx context.Context, p *access.Principal, at pipeline.Address,
) (passed bool, findings string, _ error) {
	if at.Hosted {
		failure, err := s.Conversation.TestModel(ctx, p, at.FolderKey, at.Agent)
		if failure != nil {
			return false, fault.From(failure).Message, err
		}
		return err == nil, "Its model answered.", err
	}
	trial, err := s.Registry.TestAgent(ctx, p, at.FolderKey, at.Agent, func(*registry.Spec) error { return nil })
	if err != nil {
		return false, "", err
	}
	telling := registry.Failed
	if trial.OK {
		telling = registry.Warned
	}
	steps := each.Where(trial.Steps, func(step registry.Step) bool { return step.Status == telling })
	return trial.OK, strings.Join(each.Map(steps, func(step registry.Step) string { return step.Detail }), " "), nil
}

// SwitchAgents activates or deactivates each agent, by catalogue id, as a change of its own: one that is refused
// stops no other. If the context's review holds the batch back, no agent is changed.
func (s *Services) SwitchAgents(
	ctx context.Context, p *access.Principal, ids []string, active bool,
) ([]AgentOutcome, error) {
	outcomes, err := s.batchOf(ctx, p, ids)
	if err != nil {
		return nil, err
	}
	asked := change.ReviewOf(ctx)
	asks := asked != nil && asked.Asks
	if asks && s.holdsBack(ctx, p, outcomes, active, asked) {
		return nil, nil
	}
	for i := range outcomes {
		if o := &outcomes[i]; o.Err == nil {
			review := &change.Review{Asks: asks, Confirmed: each.Map(o.warnings, change.WarningTag)}
			o.Err = s.switchAgent(change.WithReview(ctx, review), p, o.entry, active)
			o.Unchanged = review.Unchanged() || o.entry.Address.Hosted
		}
	}
	return outcomes, nil
}

// holdsBack rehearses each change, so that one question names all that the batch would break.
func (s *Services) holdsBack(
	ctx context.Context, p *access.Principal, outcomes []AgentOutcome, active bool, asked *change.Review,
) bool {
	for i := range outcomes {
		if o := &outcomes[i]; o.Err == nil && o.entry.Active != active {
			rehearsal := &change.Review{Rehearses: true}
			_ = s.switchAgent(change.WithReview(ctx, rehearsal), p, o.entry, active) // The real attempt reports it.
			o.warnings = rehearsal.Warnings
			for _, warning := range o.warnings {
				asked.Warnings = append(asked.Warnings, o.Name+": "+warning)
			}
		}
	}
	asked.Held = asked.Rehearses || slices.ContainsFunc(asked.Warnings, func(warning string) bool {
		return !slices.Contains(asked.Confirmed, change.WarningTag(warning))
	})
	return asked.Held
}

func (s *Services) switchAgent(ctx context.Context, p *access.Principal, entry catalog.Entry, active bool) error {
	if entry.Address.Hosted && active {
		return nil
	} else if entry.Address.Hosted {
		return fault.New(fault.InvalidInput,
			"A hosted agent cannot be deactivated. To stop its calls, take away its callers' access, or delete it.")
	}
	_, err := s.Registry.SaveAgent(ctx, p, entry.Address.FolderKey, entry.Address.Agent, func(spec *registry.Spec) error {
		spec.Active = active
		return nil
	})
	return err
}

// batchOf finds the agents, and sets Err for those that are gone.
func (s *Services) batchOf(ctx context.Context, p *access.Principal, ids []string) ([]AgentOutcome, error) {
	if len(ids) == 0 || len(ids) > maxBatch {
		return nil, fault.New(fault.InvalidInput, "Select from 1 to %d agents.", maxBatch)
	}
	return each.Map(each.Distinct(ids, func(id string) string { return id }), func(id string) AgentOutcome {
		entry, err := s.Catalog.Find(ctx, p, id)
		if err != nil {
			return AgentOutcome{Name: id, Err: err}
		}
		return AgentOutcome{Name: entry.Name, Path: pathOf(entry), entry: entry}
	}), nil
}
