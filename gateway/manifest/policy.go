package manifest

import (
	"context"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/guardrail"
	"portico/gateway/policy"
)

const (
	kindPolicy     = "policy"
	kindGuardrails = "guardrails"
)

// Policy is what holds for the whole tenant.
type Policy struct {
	MaxTokenDays       int         `json:"maxTokenDays,omitempty"`
	PersonalWorkspaces *bool       `json:"personalWorkspaces,omitempty"`
	PasswordSignIn     *bool       `json:"passwordSignIn,omitempty"`
	Guardrails         []Guardrail `json:"guardrails,omitempty" doc:"They name a connection as Folder/name."`
}

// guarded is the guardrails of a tenant or a folder, which are planned once what they refer to has been.
type guarded struct {
	Guardrails []Guardrail `json:"guardrails,omitempty"`
}

func describeSettings(stored policy.Policy) Policy {
	return Policy{
		MaxTokenDays:       stored.MaxTokenDays,
		PersonalWorkspaces: unlessOn(stored.PersonalWorkspaces), PasswordSignIn: unlessOn(stored.PasswordSignIn),
	}
}

// describePolicy is nil for a tenant that has set none.
func (c catalog) describePolicy(stored policy.Policy) *Policy {
	described := describeSettings(stored)
	described.Guardrails = c.describeGuardrails(access.Folder{}, stored.Guardrails)
	if len(differing(described, Policy{})) == 0 {
		return nil
	}
	return &described
}

func (c catalog) describeFolderGuardrails(folder access.Folder) ([]Guardrail, error) {
	layer, err := guardrail.FolderLayer(&folder)
	return c.describeGuardrails(folder, layer.Rules), err
}

// planPolicy comes first, as it says whether new users get a workspace.
func (r *planner) planPolicy(ctx context.Context) {
	if r.doc.Policy == nil {
		return
	}
	wanted := *r.doc.Policy
	wanted.Guardrails = nil
	settle(ctx, r, entry[policy.Policy, Policy]{
		path: "policy", step: Step{Kind: kindPolicy, Name: r.p.Tenant.Name},
		wanted: wanted, stored: &r.tenant.policy, describe: describeSettings,
		plan: func() (change.Plan[policy.Policy], error) {
			return r.Policy.Plan(ctx, r.p, func(next *policy.Policy) error {
				next.MaxTokenDays = wanted.MaxTokenDays
				next.PersonalWorkspaces, next.PasswordSignIn = isOn(wanted.PersonalWorkspaces), isOn(wanted.PasswordSignIn)
				return nil
			})
		},
	})
}

func (r *planner) planTenantGuardrails(ctx context.Context) {
	if r.doc.Policy == nil || !r.p.Admin {
		return
	}
	settleGuardrails(ctx, r.referencesAt(&place{}, "policy"), Step{Kind: kindGuardrails, Name: "of the tenant"},
		r.doc.Policy.Guardrails, r.tenant.policy, func(p policy.Policy) []guardrail.Rule { return p.Guardrails },
		func(rules []guardrail.Rule) (change.Plan[policy.Policy], error) {
			return r.Policy.Plan(ctx, r.p, func(next *policy.Policy) error {
				next.Guardrails = rules
				return nil
			})
		})
}

// planFolderGuardrails keeps them for a folder's administrator who leaves them out, as they cannot change them.
func (r *planner) planFolderGuardrails(ctx context.Context, in *place) {
	if len(in.wanted.Guardrails) == 0 && (in.Guardrails == "" || !r.p.Admin) {
		return
	}
	stored, err := r.Policy.FindFolder(ctx, r.p, in.Key)
	if r.ok(err); !r.p.Admin {
		r.referencesAt(in, in.path).requireSameGuardrails(stored.Guardrails)
		return
	}
	settleGuardrails(ctx, r.referencesAt(in, in.path), Step{Kind: kindGuardrails, Name: in.Name},
		in.wanted.Guardrails, stored, func(f policy.Folder) []guardrail.Rule { return f.Guardrails },
		func(rules []guardrail.Rule) (change.Plan[policy.Folder], error) {
			return r.Policy.PlanFolder(ctx, r.p, in.Key, func(next *policy.FolderSpec) error {
				next.Guardrails = rules
				return nil
			})
		})
}

// requireSameGuardrails lets a folder's administrator repeat the folder's guardrails, with or without their defaults.
func (f *references) requireSameGuardrails(stored []guardrail.Rule) {
	describe := func(rules []guardrail.Rule) guarded { return guarded{f.names.describeGuardrails(f.in.Folder, rules)} }
	wanted, err := guardrail.Validate(f.guardrails(f.in.wanted.Guardrails))
	if err != nil || len(differing(describe(stored), describe(wanted))) > 0 {
		f.mistake(f.path+".guardrails", "Only an administrator of the installation changes a folder's guardrails. "+
			"Leave them out to keep the stored ones.")
	}
}

func settleGuardrails[Stored any](
	ctx context.Context, f *references, step Step, wanted []Guardrail, stored Stored,
	rulesOf func(Stored) []guardrail.Rule, plan func([]guardrail.Rule) (change.Plan[Stored], error),
) {
	rules := f.guardrails(wanted)
	if f.unrouted {
		return
	}
	settle(ctx, f.planner, entry[Stored, guarded]{
		path: f.path, step: step, wanted: guarded{wanted}, stored: &stored,
		describe: func(stored Stored) guarded { return guarded{f.names.describeGuardrails(f.in.Folder, rulesOf(stored))} },
		plan:     func() (change.Plan[Stored], error) { return plan(rules) },
	})
}
