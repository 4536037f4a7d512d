package db

import (
	"context"
	"math"
)

// NoLimit asks a list for all its rows.
const NoLimit = math.MaxInt32

// Relay is a way into one private network. Its token is known by its hash.
type Relay struct {
	ID        string
	TenantID  string
	Name      string
	TokenHash []byte
	CreatedAt Time
}

// DeleteRelay removes a relay with its grants.
func (d *DB) DeleteRelay(ctx context.Context, tenantID, id string) error {
	return d.execOne(ctx, `DELETE FROM relays WHERE tenant_id = $1 AND id = $2`, tenantID, id)
}

// FindRelay finds a relay of a tenant.
func (d *DB) FindRelay(ctx context.Context, tenantID, id string) (Relay, error) {
	return one[Relay](ctx, d, `SELECT * FROM relays WHERE tenant_id = $1 AND id = $2`, tenantID, id)
}

// FindRelayByTokenHash finds the relay that a token belongs to.
func (d *DB) FindRelayByTokenHash(ctx context.Context, hash []byte) (Relay, error) {
	return one[Relay](ctx, d, `SELECT * FROM relays WHERE token_hash = $1`, hash)
}

// ListRelays gives a tenant's relays by name, from after the given name.
func (d *DB) ListRelays(ctx context.Context, tenantID, after string, limit int) ([]Relay, error) {
	return many[Relay](ctx, d, `SELECT * FROM relays WHERE tenant_id = $1 AND lower(name) > lower($2)
		ORDER BY lower(name) LIMIT $3`, tenantID, after, limit)
}

// ListRelaysOfFolder gives the relays that a folder is granted, by name.
func (d *DB) ListRelaysOfFolder(ctx context.Context, folderID string) ([]Relay, error) {
	relays, err := many[Relay](ctx, d, `SELECT r.* FROM relays r JOIN relay_folders g ON g.relay_id = r.id
		WHERE g.folder_id = $1 ORDER BY lower(r.name)`, folderID)
	if draft := draftOf(ctx); draft != nil {
		relays = draft.relays.over(relays, folderID, func(relay Relay) string { return relay.ID })
	}
	if err != nil || len(relays) > 0 {
		return relays, err
	}
	// A tenant's guardrails go out through a folder that has the tenant's id, and all its relays.
	relays, err = many[Relay](ctx, d, `SELECT * FROM relays WHERE tenant_id = $1 ORDER BY lower(name)`, folderID)
	if draft := draftOf(ctx); draft != nil {
		relays = draft.tenantRelays.over(relays, folderID, func(relay Relay) string { return relay.ID })
	}
	return relays, err
}

// ListFoldersOfRelay gives the folders that are granted a relay, by name.
func (d *DB) ListFoldersOfRelay(ctx context.Context, relayID string) ([]Folder, error) {
	folders, err := many[Folder](ctx, d, `SELECT f.* FROM folders f JOIN relay_folders g ON g.folder_id = f.id
		WHERE g.relay_id = $1 ORDER BY lower(f.name)`, relayID)
	return redrafted(ctx, folders), err
}

// SetRelayFolders replaces the folders that are granted a relay.
func (d *DB) SetRelayFolders(ctx context.Context, relayID string, folders []Folder) error {
	if draft := draftOf(ctx); draft != nil {
		var folderIDs []string
		for _, folder := range folders {
			folderIDs = append(folderIDs, folder.ID)
		}
		draft.relays.replace(relayID, Relay{ID: relayID}, folderIDs)
	}
	return d.Tx(ctx, func(ctx context.Context) error {
		if err := d.exec(ctx, `DELETE FROM relay_folders WHERE relay_id = $1`, relayID); err != nil {
			return err
		}
		return batch(ctx, d, `INSERT INTO relay_folders (relay_id, folder_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
			folders, func(folder Folder) []any { return []any{relayID, folder.ID} })
	})
}
