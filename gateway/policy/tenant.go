package policy

import (
	"context"
	"errors"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/guardrail"
)

// Settings are a tenant's policy, but for its guardrails.
type Settings struct {
	MaxTokenDays       int  `json:"maxTokenDays" doc:"The longest that a token lasts. 0 sets no cap. A cap also shortens existing tokens."`
	PersonalWorkspaces bool `json:"personalWorkspaces" doc:"Off, users get no workspace, and existing ones are closed."`
	PasswordSignIn     bool `json:"passwordSignIn" doc:"Off, the console takes only single sign-on. It is set in the default tenant."`
}

// Policy is what holds for everyone in a tenant.
type Policy struct {
	Guardrails []guardrail.Rule `json:"guardrails" nullable:"false" doc:"They run before a folder's and an agent's own."`
	Settings
}

// SettingsOf reads a tenant's row.
func SettingsOf(tenant access.Tenant) Settings {
	return Settings{tenant.MaxTokenDays, !tenant.WorkspacesOff, !tenant.PasswordsOff}
}

// Find gives the policy of the principal's tenant, to an administrator or to anyone who may view or edit an agent.
func (s *Service) Find(ctx context.Context, p *access.Principal) (Policy, error) {
	sees := func(id string) bool { return seesRules(p, &access.Folder{ID: id, TenantID: p.Tenant.ID}) }
	if !p.Admin && !slices.ContainsFunc(p.FoldersWith(access.FolderAccess), sees) {
		return Policy{}, fault.New(fault.PermissionDenied, "You need Agents.View in a folder to read the policy.")
	}
	tenant, layer, err := s.read(ctx, p)
	return Policy{layer.Rules, SettingsOf(tenant)}, err
}

func (s *Service) read(ctx context.Context, p *access.Principal) (access.Tenant, guardrail.Layer, error) {
	tenant, err := s.Access.TenantByID(ctx, p.Tenant.ID)
	if err != nil {
		return tenant, guardrail.Layer{}, err
	}
	layer, err := guardrail.TenantLayer(tenant)
	return tenant, layer, err
}

// Save changes the policy of an administrator's tenant.
func (s *Service) Save(ctx context.Context, p *access.Principal, edit change.Edit[Policy]) (Policy, error) {
	return change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Policy], error) {
		return s.Plan(ctx, p, edit)
	})
}

// Plan checks what Save would store, and warns of what that would end.
func (s *Service) Plan(
	ctx context.Context, p *access.Principal, edit change.Edit[Policy],
) (plan change.Plan[Policy], err error) {
	if err := p.RequireAdmin(); err != nil {
		return plan, err
	}
	was, layer, err := s.read(ctx, p)
	if err != nil {
		return plan, err
	}
	before := Policy{layer.Rules, SettingsOf(was)}
	next, row := before, was
	if err := edit(&next); err != nil {
		return plan, err
	}
	row.MaxTokenDays, row.WorkspacesOff = next.MaxTokenDays, !next.PersonalWorkspaces
	row.PasswordsOff = !next.PasswordSignIn
	next.Guardrails, row.Guardrails, err = s.checkRules(ctx, p, layer, next.Guardrails)
	capTokens, capErr := s.planCap(ctx, was, row)
	endPasswords, passwordsErr := s.SignIn.PlanPasswordSwitch(ctx, p, was, row)
	if err := errors.Join(err, capErr, passwordsErr, s.warnOfClosing(ctx, was, row)); err != nil {
		return plan, err
	}
	return change.Plan[Policy]{
		Result: next, Unchanged: row == was,
		Entry: change.Entry{TenantID: row.ID, Action: "policy.update", Object: row.Name, Before: before, After: next},
		Write: func(ctx context.Context) error { return s.store(ctx, row, guardrail.Uses(next.Guardrails)) },
	}.Then(capTokens).Then(endPasswords), nil
}

func (s *Service) store(ctx context.Context, tenant access.Tenant, uses []db.Used) error {
	if err := s.DB.Update(ctx, tenant); err != nil {
		return err
	}
	return s.DB.SetTenantUses(ctx, tenant, uses...)
}
