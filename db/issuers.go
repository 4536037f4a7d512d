package db

import (
	"context"
	"slices"
)

// Issuer is an identity provider whose JWTs, for one audience, a tenant accepts on A2A routes.
type Issuer struct {
	ID          string `json:"id"`
	TenantID    string `json:"-"`
	URL         string `json:"issuer"`
	Audience    string `json:"audience"`
	GroupsClaim string `json:"groupsClaim"`
	CreatedAt   Time   `json:"createdAt"`
}

// GroupRole gives everyone in an identity provider's group a role in one folder.
type GroupRole struct {
	ID       string `json:"id"`
	FolderID string `json:"-"`
	Issuer   string `json:"issuer"`
	Name     string `json:"name"`
	Role     string `json:"role"`
}

// DeleteIssuer deletes an issuer.
func (d *DB) DeleteIssuer(ctx context.Context, id string) error {
	return d.execOne(ctx, `DELETE FROM issuers WHERE id = $1`, id)
}

// FindIssuer finds an issuer of the tenant.
func (d *DB) FindIssuer(ctx context.Context, tenantID, id string) (Issuer, error) {
	return one[Issuer](ctx, d, `SELECT * FROM issuers WHERE tenant_id = $1 AND id = $2`, tenantID, id)
}

// ListIssuers lists all the issuers of a tenant.
func (d *DB) ListIssuers(ctx context.Context, tenantID string) ([]Issuer, error) {
	issuers, err := many[Issuer](ctx, d, `SELECT * FROM issuers WHERE tenant_id = $1 ORDER BY url, audience`, tenantID)
	if draft := draftOf(ctx); draft != nil {
		issuers = slices.Concat(issuers, draft.issuers)
	}
	return issuers, err
}

// FindIssuerOfAudience finds an issuer and audience, whichever tenant trusts them.
func (d *DB) FindIssuerOfAudience(ctx context.Context, url, audience string) (Issuer, error) {
	return one[Issuer](ctx, d, `SELECT * FROM issuers WHERE url = $1 AND audience = $2`, url, audience)
}

// DeleteGroupRole takes a group out of its folder.
func (d *DB) DeleteGroupRole(ctx context.Context, id string) error {
	return d.execOne(ctx, `DELETE FROM group_roles WHERE id = $1`, id)
}

// FindGroupRole finds a group of the folder.
func (d *DB) FindGroupRole(ctx context.Context, folderID, id string) (GroupRole, error) {
	return one[GroupRole](ctx, d, `SELECT * FROM group_roles WHERE folder_id = $1 AND id = $2`, folderID, id)
}

// FindGroupRoleByName finds a group of the folder, spelled exactly so.
func (d *DB) FindGroupRoleByName(ctx context.Context, folderID, issuer, name string) (GroupRole, error) {
	return one[GroupRole](ctx, d, `SELECT * FROM group_roles
		WHERE folder_id = $1 AND issuer = $2 AND name = $3`, folderID, issuer, name)
}

// ListGroupRoles lists a folder's groups that follow a name and an issuer.
func (d *DB) ListGroupRoles(ctx context.Context, folderID, name, issuer string) ([]GroupRole, error) {
	return many[GroupRole](ctx, d, `SELECT * FROM group_roles
		WHERE folder_id = $1 AND (name, issuer) > ($2, $3) ORDER BY name, issuer`, folderID, name, issuer)
}
