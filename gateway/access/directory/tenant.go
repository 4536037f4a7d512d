package directory

import (
	"context"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/dependents"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// TenantSpec is a tenant's settings.
type TenantSpec struct {
	Name string `json:"name" doc:"Lower-case letters, digits and hyphens. It is part of every URL of the tenant."`
}

var tenants = table[access.Tenant, access.Tenant]{
	view:  itself[access.Tenant],
	entry: func(t access.Tenant) change.Entry { return change.Entry{Action: "tenant", Object: t.Name} },
	taken: func(t access.Tenant) error { return input.Taken("name", "a tenant", t.Name) },
}

// SaveTenant adds an empty tenant or renames one, which moves every URL in it.
func (s *Service) SaveTenant(
	ctx context.Context, p *access.Principal, name string, edit change.Edit[TenantSpec],
) (access.Tenant, error) {
	return commit(ctx, s, p, name, edit, s.planTenant)
}

func (s *Service) planTenant(
	ctx context.Context, p *access.Principal, name string, edit change.Edit[TenantSpec],
) (plan change.Plan[access.Tenant], err error) {
	before, err := access.Tenant{ID: db.NewID(), CreatedAt: db.Now()}, p.RequireSpanningAdmin()
	if name != "" {
		before, err = s.findAddedTenant(ctx, p, name)
	}
	spec, err := edited(TenantSpec{Name: before.Name}, edit, err)
	if err != nil {
		return plan, err
	}
	row := before
	err = checkSlug("name", &spec.Name)
	if row.Name = spec.Name; err == nil && name != "" && row.Name != before.Name {
		err = s.warnOfTenantRename(ctx, p, before)
	}
	return planRow(s.DB, tenants, name == "", before, row), err
}

// FindTenant finds a tenant by name.
func (s *Service) FindTenant(ctx context.Context, p *access.Principal, name string) (access.Tenant, error) {
	if err := p.RequireSpanningAdmin(); err != nil {
		return access.Tenant{}, err
	}
	tenant, err := s.Access.TenantNamed(ctx, name)
	return tenant, missing(err, "tenant")
}

// ListTenants lists the installation's tenants.
func (s *Service) ListTenants(
	ctx context.Context, p *access.Principal, search Search,
) (change.List[access.Tenant], error) {
	if err := p.RequireSpanningAdmin(); err != nil {
		return change.List[access.Tenant]{}, err
	}
	return change.Paged(search.Page, func(t access.Tenant) string { return t.Name }, func(after string) ([]access.Tenant, error) {
		return s.DB.ListTenants(ctx, search.after(after))
	})
}

// TenantsOf lists the tenants that a signed-in user may switch to.
func (s *Service) TenantsOf(ctx context.Context, p *access.Principal) ([]access.Tenant, error) {
	all, err := s.DB.ListTenants(ctx, db.NameRange{Limit: change.MaxPageSize})
	return slices.DeleteFunc(all, func(t access.Tenant) bool { return !p.MayEnter(t) }), err
}

// DeleteTenant deletes a tenant that holds no folder and no relay, with its
// apps, roles, issuers and tokens.
func (s *Service) DeleteTenant(ctx context.Context, p *access.Principal, name string) error {
	return tenants.remove(ctx, s, p, name, s.findAddedTenant, func(ctx context.Context, tenant access.Tenant) error {
		holdings, err := s.DB.TenantHoldings(ctx, tenant.ID)
		if err := stillHolds("tenant", tenant.Name, holdings, err); err != nil {
			return err
		}
		if err := s.warnOfTenant(ctx, p, tenant, dependents.Step{Outcome: "It takes %s with it."}); err != nil {
			return err
		}
		return s.DB.DeleteTenant(ctx, tenant.ID)
	})
}

func (s *Service) findAddedTenant(ctx context.Context, p *access.Principal, name string) (access.Tenant, error) {
	tenant, err := s.FindTenant(ctx, p, name)
	if err == nil && tenant.Name == access.DefaultTenant {
		return access.Tenant{}, fault.New(fault.Conflict, "The default tenant cannot be renamed or deleted.")
	}
	return tenant, err
}
