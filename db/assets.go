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
}

// CreateAsset stores an asset.
func (d *DB) CreateAsset(ctx context.Context, asset Asset) error {
	return d.insert(ctx, "assets", asset)
}

// UpdateAsset replaces an asset.
func (d *DB) UpdateAsset(ctx context.Context, asset Asset) error {
	return d.update(ctx, "assets", asset)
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
