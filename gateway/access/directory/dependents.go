package directory

import (
	"context"
	"errors"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/dependents"
)

// warnOfLeaving is for a user or an app that is deleted or disabled.
func (s *Service) warnOfLeaving(ctx context.Context, p *access.Principal, id string) error {
	return dependents.Step{
		Used: db.Used{Kind: db.KindPrincipal, ID: id}, Outcome: "These depend on it, and stop working: %s.",
	}.Warn(ctx, s.DB, p)
}

func (s *Service) warnOfDisabling(ctx context.Context, p *access.Principal, before, after db.Principal) error {
	if before.Disabled || !after.Disabled {
		return nil
	}
	return s.warnOfLeaving(ctx, p, before.ID)
}

func (s *Service) warnOfFolderDeletion(ctx context.Context, p *access.Principal, folder access.Folder) error {
	used := db.Used{Kind: db.KindFolder, ID: folder.ID}
	return errors.Join(
		dependents.Step{
			Used: used, Affects: dependents.Callers,
			Outcome: "Its connections are used by %s. Calls that need them will fail.",
		}.Warn(ctx, s.DB, p),
		dependents.Step{Used: used, Affects: dependents.Personal, Outcome: "It takes %s with it."}.Warn(ctx, s.DB, p))
}

func (s *Service) warnOfLostPermissions(ctx context.Context, p *access.Principal, before, after db.Role) error {
	lost := func(permission string) bool { return !slices.Contains(after.Permissions.V, permission) }
	if !slices.ContainsFunc(before.Permissions.V, lost) {
		return nil
	}
	return dependents.Step{
		Used:    db.Used{Kind: db.KindRole, ID: before.ID},
		Outcome: "It is held in %s. Its holders lose what you took from it, from their next call.",
	}.Warn(ctx, s.DB, p)
}

// issuerDistrusted is for an issuer that is deleted, or gets another URL or audience.
func issuerDistrusted(issuer Issuer) dependents.Step {
	return dependents.Step{
		Used:    db.Used{Kind: db.KindIssuer, ID: issuer.ID},
		Outcome: "Its tokens stand for %s. Calls with the tokens that it is trusted for now will be refused.",
	}
}

func (s *Service) warnOfIssuerEdit(ctx context.Context, p *access.Principal, before, after Issuer) error {
	step := issuerDistrusted(before)
	switch {
	case before.URL != after.URL || before.Audience != after.Audience:
	case before.GroupsClaim != after.GroupsClaim:
		step.Affects = dependents.Where(func(d db.Dependent) bool { return d.Kind == db.KindGroup })
		step.Outcome = "Its tokens give access to %s. Callers lose that unless the new claim lists their group."
	default:
		return nil
	}
	return step.Warn(ctx, s.DB, p)
}

// warnOfTenant is for a tenant that is renamed or deleted. An administrator of all tenants sees all that is in it.
func (s *Service) warnOfTenant(ctx context.Context, p *access.Principal, in access.Tenant, step dependents.Step) error {
	step.Used = db.Used{Kind: db.KindTenant, ID: in.ID}
	return step.Warn(ctx, s.DB, &access.Principal{Admin: p.Admin, Tenant: in})
}

func (s *Service) warnOfTenantRename(ctx context.Context, p *access.Principal, tenant access.Tenant) error {
	return s.warnOfTenant(ctx, p, tenant, dependents.Step{
		Affects: dependents.Where(func(d db.Dependent) bool { return d.Kind != db.KindApp }),
		Outcome: "Its name is in the URL of %s. Calls to the present URLs will fail.",
	})
}

func (s *Service) warnOfLostNetwork(ctx context.Context, p *access.Principal, before, after access.Folder) error {
	if before.PublicOnly || !after.PublicOnly {
		return nil
	}
	return dependents.Step{
		Used:    db.Used{Kind: db.KindNetwork, ID: before.ID},
		Outcome: "This applies to %s. Calls that go straight to a private address will fail.",
	}.Warn(ctx, s.DB, p)
}
