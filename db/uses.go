package db

import "context"

// Kinds of thing that use others, or are used.
const (
	KindAgent       = "agent"
	KindHostedAgent = "hosted-agent"
	KindConnection  = "connection"
	KindAsset       = "asset"
	KindRelay       = "relay"
)

// Used names something that is depended on. An asset's ID is made by AssetRef,
// as headers name assets that may not exist yet.
type Used struct{ Kind, ID string }

// AssetRef identifies an asset by its folder and its name in lower case.
func AssetRef(folderID, foldedName string) Used {
	return Used{Kind: KindAsset, ID: folderID + "/" + foldedName}
}

// Dependent is something that uses others.
type Dependent struct {
	Kind     string `json:"kind"`
	ID       string `json:"-"`
	FolderID string `json:"-"`
	// Handle is what its URL ends in: a slug, a release id or an id.
	Handle string `json:"handle"`
	Name   string `json:"name"`
	// FolderKey and FolderName are filled in by ListDependents, for what is stored.
	FolderKey  string `json:"folderKey"`
	FolderName string `json:"folderName"`
}

// SetUses replaces the list of what dependent uses. Call it with none on deleting.
func (d *DB) SetUses(ctx context.Context, dependent Dependent, uses ...Used) error {
	if draft := draftOf(ctx); draft != nil {
		draft.dependents.replace(dependent.ID, dependent, uses)
	}
	return d.Tx(ctx, func(ctx context.Context) error {
		if err := d.exec(ctx, `DELETE FROM uses WHERE id = $1`, dependent.ID); err != nil {
			return err
		}
		return batch(ctx, d, `INSERT INTO uses (id, used_kind, used_id, kind, folder_id, handle, name)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`, uses, func(used Used) []any {
			return []any{dependent.ID, used.Kind, used.ID, dependent.Kind, dependent.FolderID, dependent.Handle, dependent.Name}
		})
	})
}

// ListDependents answers "what uses this?".
func (d *DB) ListDependents(ctx context.Context, used Used) ([]Dependent, error) {
	users, err := many[Dependent](ctx, d, `SELECT u.kind, u.id, u.folder_id, u.handle, u.name, f.key AS folder_key, f.name AS folder_name
		FROM uses u JOIN folders f ON f.id = u.folder_id
		WHERE u.used_kind = $1 AND u.used_id = $2 ORDER BY f.name, u.name`, used.Kind, used.ID)
	if err != nil {
		return nil, err
	}
	tenants, err := d.listTenantsUsing(ctx, used)
	users = append(users, tenants...)
	if draft := draftOf(ctx); draft != nil {
		users = draft.dependents.over(users, used, func(user Dependent) string { return user.ID })
	}
	return users, err
}

// ListUsedIDs gives the ids of all that a folder's agents and connections use, in any folder.
func (d *DB) ListUsedIDs(ctx context.Context, folderID string) ([]string, error) {
	return many[string](ctx, d, `SELECT DISTINCT used_id FROM uses WHERE folder_id = $1`, folderID)
}
