package db

import "context"

// Principal is a user or an app.
type Principal struct {
	ID       string
	Kind     string
	TenantID Ref
	Name     string
	Admin    bool
	Disabled bool
	// SecretHash is of a user's password or an app's client secret; empty for none.
	SecretHash string
	// Issuer and Subject link the principal to an account at an identity provider.
	Issuer, Subject string
	CreatedAt       Time

	// DisplayName, Email and GroupNames (as of the last single sign-on) are a user's.
	DisplayName, Email string
	GroupNames         JSON[[]string]
	// GroupsConfirmedAt is when that was. GroupsOmitted says that the provider left them out for their number.
	GroupsConfirmedAt Time
	GroupsOmitted     bool
	// Scopes are an app's.
	Scopes JSON[[]string]
}

// DeletePrincipal deletes a principal with its tokens, sign-ins and memberships.
func (d *DB) DeletePrincipal(ctx context.Context, id string) error {
	return d.execOne(ctx, `DELETE FROM principals WHERE id = $1`, id)
}

// FindPrincipal finds a user or an app.
func (d *DB) FindPrincipal(ctx context.Context, id string) (Principal, error) {
	return one[Principal](ctx, d, `SELECT * FROM principals WHERE id = $1`, id)
}

// FindPrincipalByName finds an app of the tenant or, given no tenant, a user.
func (d *DB) FindPrincipalByName(ctx context.Context, tenantID, name string) (Principal, error) {
	return one[Principal](ctx, d, `SELECT * FROM principals
		WHERE coalesce(tenant_id, '') = $1 AND lower(name) = lower($2)`, tenantID, name)
}

// ListPrincipalsAlike lists the apps or users that may have a folded name, and some that do not.
func (d *DB) ListPrincipalsAlike(ctx context.Context, tenantID, name string) ([]Principal, error) {
	rows, err := many[Principal](ctx, d, `SELECT * FROM principals
		WHERE coalesce(tenant_id, '') = $1 AND `+nameAlike, tenantID, name)
	return redrafted(ctx, rows, nameKey(tenantID, name)...), err
}

// FindLinkedPrincipal finds whom an identity provider's subject stands for.
func (d *DB) FindLinkedPrincipal(ctx context.Context, issuer, subject string) (Principal, error) {
	return one[Principal](ctx, d, `SELECT * FROM principals WHERE issuer = $1 AND subject = $2 AND issuer <> ''`, issuer, subject)
}

// FindLinkedPrincipalInAnyCase is FindLinkedPrincipal for a subject whose letter case does not matter.
func (d *DB) FindLinkedPrincipalInAnyCase(ctx context.Context, issuer, subject string) (Principal, error) {
	return one[Principal](ctx, d, `SELECT * FROM principals WHERE issuer = $1 AND lower(subject) = lower($2)
		ORDER BY created_at LIMIT 1`, issuer, subject)
}

// ListPrincipals lists the apps of the tenant or, given no tenant, the users.
func (d *DB) ListPrincipals(ctx context.Context, tenantID string, r NameRange) ([]Principal, error) {
	return many[Principal](ctx, d, `SELECT * FROM principals
		WHERE coalesce(tenant_id, '') = $4 AND lower(name) > lower($2)
		AND lower(name || ' ' || display_name || ' ' || email) LIKE lower($1) ESCAPE '\'
		ORDER BY lower(name) LIMIT $3`, r.args(tenantID)...)
}

// ListAdministrators lists the administrators that are not disabled.
func (d *DB) ListAdministrators(ctx context.Context) ([]Principal, error) {
	return many[Principal](ctx, d, `SELECT * FROM principals WHERE admin AND NOT disabled`)
}

// HoldPrincipal keeps a principal's row from changing until the transaction
// ends. It gives ErrNotFound if the principal was disabled, or its secret
// changed, since it was read.
func (d *DB) HoldPrincipal(ctx context.Context, read Principal) error {
	return d.execOne(ctx, `UPDATE principals SET disabled = disabled WHERE id = $1 AND secret_hash = $2 AND NOT disabled`,
		read.ID, read.SecretHash)
}
