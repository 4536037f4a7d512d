package db

import (
	"context"
	"encoding/json"
)

// Asset is a named value in a folder. The value is sealed, whatever its type.
type Asset struct {
	ID       string
	FolderID string
	Name     string
	// FoldedName is Name in lower case, which the engines fold differently.
	FoldedName     string
	Type           string
	Username       string
	AllowedOrigins JSON[[]string]
	Binding        JSON[json.RawMessage]
	Sealed         []byte
	CreatedAt      Time
	ExpiresAt      Time
	// Source is null unless the value is in a secret store. Such a value is never stored here.
	Source JSON[json.RawMessage]
}

// DeleteAsset removes an asset.
func (d *DB) DeleteAsset(ctx context.Context, folderID, id string) error {
	return d.execOne(ctx, `DELETE FROM assets WHERE folder_id = $1 AND id = $2`, folderID, id)
}

// FindAsset finds an asset of a folder.
func (d *DB) FindAsset(ctx context.Context, folderID, id string) (Asset, error) {
	return one[Asset](ctx, d, `SELECT * FROM assets WHERE folder_id = $1 AND id = $2`, folderID, id)
}

// FindAssetNamed finds an asset by its name in lower case.
func (d *DB) FindAssetNamed(ctx context.Context, folderID, foldedName string) (Asset, error) {
	return one[Asset](ctx, d, `SELECT * FROM assets WHERE folder_id = $1 AND folded_name = $2`, folderID, foldedName)
}

// ListAssets gives the assets whose folded names come after the given one.
func (d *DB) ListAssets(ctx context.Context, folderID, after string, limit int) ([]Asset, error) {
	return many[Asset](ctx, d, `SELECT * FROM assets WHERE folder_id = $1 AND folded_name > $2
		ORDER BY folded_name LIMIT $3`, folderID, after, limit)
}

// ListSourcedAssets gives every tenant's assets whose values are in a secret store.
func (d *DB) ListSourcedAssets(ctx context.Context) ([]Asset, error) {
	return many[Asset](ctx, d, `SELECT * FROM assets WHERE source <> 'null' ORDER BY folded_name, id`)
}

// AssetChoice says who pointed an agent's reference to an asset at a destination.
type AssetChoice struct {
	AgentID, FoldedName string
	Origin, RelayID     string
	PrincipalID         string
}

// SetAssetChoice stores a choice, in place of an earlier one of that destination.
func (d *DB) SetAssetChoice(ctx context.Context, choice AssetChoice) error {
	return d.execNamed(ctx, `INSERT INTO asset_choices (agent_id, folded_name, origin, relay_id, principal_id)
		VALUES (:agent_id, :folded_name, :origin, :relay_id, :principal_id)
		ON CONFLICT (agent_id, folded_name, origin, relay_id) DO UPDATE SET principal_id = excluded.principal_id`, choice)
}

// ListAssetChoices gives a principal's choices for assets of a name. An agent may have moved on since.
func (d *DB) ListAssetChoices(ctx context.Context, principalID, foldedName string) ([]AssetChoice, error) {
	return many[AssetChoice](ctx, d, `SELECT * FROM asset_choices WHERE principal_id = $1 AND folded_name = $2`,
		principalID, foldedName)
}

// ListAgentsUsing gives the ids and addresses of the agents that use something.
func (d *DB) ListAgentsUsing(ctx context.Context, used Used) ([]Agent, error) {
	return many[Agent](ctx, d, `SELECT a.id, a.relay_id, a.card_url, a.endpoints, a.settings
		FROM uses u JOIN agents a ON a.id = u.id WHERE u.used_kind = $1 AND u.used_id = $2 ORDER BY a.slug`, used.Kind, used.ID)
}

// ListUnboundAssets gives the assets that were stored before assets had bindings.
func (d *DB) ListUnboundAssets(ctx context.Context) ([]Asset, error) {
	return many[Asset](ctx, d, `SELECT * FROM assets WHERE binding = 'null'`)
}

// AssetAuthor is the one principal who has ever saved an asset.
type AssetAuthor struct{ AssetID, PrincipalID string }

// ListAssetAuthors reads the audit log. It leaves out an asset whose creation is no longer in it.
func (d *DB) ListAssetAuthors(ctx context.Context) ([]AssetAuthor, error) {
	id := d.jsonText("after", "id")
	return many[AssetAuthor](ctx, d, `SELECT `+id+` AS asset_id, min(actor_id) AS principal_id FROM audit
		WHERE action IN ('asset.create', 'asset.update')
		GROUP BY 1 HAVING min(actor_id) = max(actor_id) AND min(action) = 'asset.create'`)
}
