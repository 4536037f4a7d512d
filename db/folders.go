package db

import "context"

// Folder holds agents, connections and assets.
type Folder struct {
	// ID is unique in the installation, and what other tables refer to.
	ID       string `json:"-"`
	TenantID string `json:"-"`
	// Key is unique in the tenant, and what URLs hold.
	Key  string `json:"key"`
	Name string `json:"name"`
	// OwnerID is set on a personal workspace.
	OwnerID Ref `json:"ownerId,omitempty"`
	// PublicOnly keeps --allow-network from applying to this folder.
	PublicOnly bool `json:"publicOnly"`
	CreatedAt  Time `json:"createdAt"`
	// Guardrails is a JSON list, or empty.
	Guardrails string `json:"-"`
}

// DeleteFolder deletes a folder with its memberships, connections and assets.
func (d *DB) DeleteFolder(ctx context.Context, id string) error {
	return d.execOne(ctx, `DELETE FROM folders WHERE id = $1`, id)
}

// FindFolder finds a folder by its key.
func (d *DB) FindFolder(ctx context.Context, tenantID, key string) (Folder, error) {
	return one[Folder](ctx, d, `SELECT * FROM folders WHERE tenant_id = $1 AND key = $2`, tenantID, key)
}

// FindFolderByID finds a folder.
func (d *DB) FindFolderByID(ctx context.Context, id string) (Folder, error) {
	return one[Folder](ctx, d, `SELECT * FROM folders WHERE id = $1`, id)
}

// ListFoldersAlike lists the folders that may have a folded name, and some that do not.
func (d *DB) ListFoldersAlike(ctx context.Context, tenantID, name string) ([]Folder, error) {
	folders, err := many[Folder](ctx, d, `SELECT * FROM folders WHERE tenant_id = $1 AND `+nameAlike, tenantID, name)
	return redrafted(ctx, folders, nameKey(tenantID, name)...), err
}

// FindWorkspace finds a user's personal workspace.
func (d *DB) FindWorkspace(ctx context.Context, userID string) (Folder, error) {
	return one[Folder](ctx, d, `SELECT * FROM folders WHERE owner_id = $1`, userID)
}

// ListFolders lists a tenant's shared folders, its personal workspaces, or both.
func (d *DB) ListFolders(ctx context.Context, tenantID string, shared, personal bool, r NameRange) ([]Folder, error) {
	return many[Folder](ctx, d, `SELECT * FROM folders
		WHERE tenant_id = $4 AND (($5 AND owner_id IS NULL) OR ($6 AND owner_id IS NOT NULL))
		AND lower(name) LIKE lower($1) ESCAPE '\' AND lower(name) > lower($2)
		ORDER BY lower(name) LIMIT $3`, r.args(tenantID, shared, personal)...)
}

// FolderHoldings counts what keeps a folder from being deleted.
func (d *DB) FolderHoldings(ctx context.Context, id string) ([]Holding, error) {
	return d.holdings(ctx, "folders", id)
}
