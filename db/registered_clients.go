package db

import "context"

// RegisteredClient is an MCP client that registered itself.
type RegisteredClient struct {
	ID           string
	Name         string
	RedirectURIs JSON[[]string] `db:"redirect_uris"`
	// SecretHash is empty for a public client.
	SecretHash string
	CreatedAt  Time
	// ApprovedAt is when a user last let it in, or zero.
	ApprovedAt Time
}

// CreateRegisteredClient stores a client, and keeps only the newest so many of those never approved.
func (d *DB) CreateRegisteredClient(ctx context.Context, client RegisteredClient, mostUnapproved int) error {
	return d.Tx(ctx, func(ctx context.Context) error {
		if err := d.insert(ctx, "registered_clients", client); err != nil {
			return err
		}
		return d.exec(ctx, `DELETE FROM registered_clients WHERE approved_at = 0 AND created_at <= (
			SELECT created_at FROM registered_clients WHERE approved_at = 0 ORDER BY created_at DESC LIMIT 1 OFFSET $1)`,
			mostUnapproved)
	})
}

// FindRegisteredClient finds a client.
func (d *DB) FindRegisteredClient(ctx context.Context, id string) (RegisteredClient, error) {
	return one[RegisteredClient](ctx, d, `SELECT * FROM registered_clients WHERE id = $1`, id)
}

// NoteClientApproved keeps a client, if it is a registered one, from being pruned as unused.
func (d *DB) NoteClientApproved(ctx context.Context, id string) error {
	return d.exec(ctx, `UPDATE registered_clients SET approved_at = $2 WHERE id = $1`, id, Now())
}

// PruneRegisteredClients deletes the clients that nobody is connected to: those never approved
// and created before one time, and those last approved before another.
func (d *DB) PruneRegisteredClients(ctx context.Context, createdBefore, approvedBefore Time) error {
	return d.prune(ctx, `DELETE FROM registered_clients WHERE created_at < $1 AND approved_at < $2
		AND NOT EXISTS (SELECT 1 FROM connected_clients c WHERE c.client_id = registered_clients.id)`,
		createdBefore, approvedBefore)
}
