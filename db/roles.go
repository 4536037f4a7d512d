package db

import "context"

// Role is a custom set of permissions.
type Role struct {
	ID          string
	TenantID    string
	Name        string
	Permissions JSON[[]string]
}

// DeleteRole deletes a role.
func (d *DB) DeleteRole(ctx context.Context, id string) error {
	return d.execOne(ctx, `DELETE FROM roles WHERE id = $1`, id)
}

// FindRole finds a role of the tenant.
func (d *DB) FindRole(ctx context.Context, tenantID, name string) (Role, error) {
	return one[Role](ctx, d, `SELECT * FROM roles WHERE tenant_id = $1 AND name = $2`, tenantID, name)
}

// ListRoles lists a tenant's custom roles that follow a name.
func (d *DB) ListRoles(ctx context.Context, tenantID, after string) ([]Role, error) {
	return many[Role](ctx, d, `SELECT * FROM roles WHERE tenant_id = $1 AND name > $2 ORDER BY name`, tenantID, after)
}

// ListFoldersUsingRole names the folders in which a member or a group has the role.
func (d *DB) ListFoldersUsingRole(ctx context.Context, tenantID, role string) ([]string, error) {
	return many[string](ctx, d, `SELECT name FROM folders WHERE tenant_id = $1 AND id IN (
		SELECT folder_id FROM members WHERE role = $2 UNION SELECT folder_id FROM group_roles WHERE role = $2)
		ORDER BY name`, tenantID, role)
}
