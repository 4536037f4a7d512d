package db

import "context"

// Tenant is a separate set of folders, apps and tokens.
type Tenant struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	CreatedAt Time   `json:"createdAt"`

	// Guardrails is a JSON list, or empty.
	Guardrails string `json:"-"`
	// MaxTokenDays is zero for no cap.
	MaxTokenDays int `json:"-"`
	// WorkspacesOff and PasswordsOff count in the default tenant, which has the workspaces and the sign-in page.
	WorkspacesOff bool `json:"-"`
	PasswordsOff  bool `json:"-"`
}

// DeleteTenant deletes a tenant with its apps, roles, issuers and tokens.
func (d *DB) DeleteTenant(ctx context.Context, id string) error {
	return d.execOne(ctx, `DELETE FROM tenants WHERE id = $1`, id)
}

// FindTenant finds a tenant by name.
func (d *DB) FindTenant(ctx context.Context, name string) (Tenant, error) {
	return one[Tenant](ctx, d, `SELECT * FROM tenants WHERE name = $1`, name)
}

// FindTenantByID finds a tenant.
func (d *DB) FindTenantByID(ctx context.Context, id string) (Tenant, error) {
	return one[Tenant](ctx, d, `SELECT * FROM tenants WHERE id = $1`, id)
}

// ListTenants lists tenants by name.
func (d *DB) ListTenants(ctx context.Context, r NameRange) ([]Tenant, error) {
	return many[Tenant](ctx, d, `SELECT * FROM tenants
		WHERE name LIKE lower($1) ESCAPE '\' AND name > $2 ORDER BY name LIMIT $3`, r.args()...)
}

// TenantHoldings counts what keeps a tenant from being deleted.
func (d *DB) TenantHoldings(ctx context.Context, id string) ([]Holding, error) {
	return d.holdings(ctx, "tenants", id)
}
