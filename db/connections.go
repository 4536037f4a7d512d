package db

import (
	"context"
	"encoding/json"
)

// Connection is a stored way of getting a credential.
type Connection struct {
	ID       string
	FolderID string
	// OwnerID is set on a personal connection.
	OwnerID Ref
	// TemplateID names the connection whose settings and secrets this one uses.
	TemplateID Ref
	Name       string
	Enabled    bool
	Settings   JSON[json.RawMessage]
	Sealed     []byte
	CreatedAt  Time
	ExpiresAt  Time
}

// ConnectionToken is what a provider last issued for a connection.
type ConnectionToken struct {
	ID    string
	Epoch int64
	// Problem says why a grant ended.
	Problem string
	Sealed  []byte
}

// Consent is an authorization that a user has begun.
type Consent struct {
	ID           string
	UserID       string
	ConnectionID string
	ExpiresAt    Time
	Sealed       []byte
}

// CreateConnection stores a connection, with no token yet.
func (d *DB) CreateConnection(ctx context.Context, connection Connection) error {
	return d.Tx(ctx, func(ctx context.Context) error {
		if err := d.insert(ctx, "connections", connection); err != nil {
			return err
		}
		return d.insert(ctx, "connection_tokens", ConnectionToken{ID: connection.ID})
	})
}

// UpdateConnection replaces a connection.
func (d *DB) UpdateConnection(ctx context.Context, connection Connection) error {
	return d.update(ctx, "connections", connection)
}

// DeleteConnection removes a connection, with those that have it as their template.
func (d *DB) DeleteConnection(ctx context.Context, id string) error {
	return d.execOne(ctx, `DELETE FROM connections WHERE id = $1`, id)
}

// FindConnection finds a connection of any folder.
func (d *DB) FindConnection(ctx context.Context, id string) (Connection, error) {
	return one[Connection](ctx, d, `SELECT * FROM connections WHERE id = $1`, id)
}

// FindGrant finds the connection that a user made in a folder from a template.
func (d *DB) FindGrant(ctx context.Context, templateID, ownerID, folderID string) (Connection, error) {
	return one[Connection](ctx, d, `SELECT * FROM connections WHERE template_id = $1 AND owner_id = $2 AND folder_id = $3`,
		templateID, ownerID, folderID)
}

// CountGrants counts the connections that users have made from a template.
func (d *DB) CountGrants(ctx context.Context, templateID string) (int, error) {
	return one[int](ctx, d, `SELECT count(*) FROM connections WHERE template_id = $1`, templateID)
}

// ListConnections gives a folder's shared connections and the viewer's own. They
// are in order of name, a space and id, and start after the given such text.
func (d *DB) ListConnections(ctx context.Context, folderID, viewerID, after string, limit int) ([]Connection, error) {
	return many[Connection](ctx, d, `SELECT * FROM connections
		WHERE folder_id = $1 AND (owner_id IS NULL OR owner_id = $2) AND lower(name || ' ' || id) > lower($3)
		ORDER BY lower(name || ' ' || id) LIMIT $4`, folderID, viewerID, after, limit)
}

// ListTenantConnections gives a tenant's shared connections and the viewer's own.
func (d *DB) ListTenantConnections(ctx context.Context, tenantID, viewerID string) ([]Connection, error) {
	return many[Connection](ctx, d, `SELECT c.* FROM connections c JOIN folders f ON f.id = c.folder_id
		WHERE f.tenant_id = $1 AND (c.owner_id IS NULL OR c.owner_id = $2) ORDER BY lower(c.name), c.id`, tenantID, viewerID)
}

// ListConnectionIDs gives those of all of a tenant's connections, personal ones too.
func (d *DB) ListConnectionIDs(ctx context.Context, tenantID string) ([]string, error) {
	return many[string](ctx, d,
		`SELECT c.id FROM connections c JOIN folders f ON f.id = c.folder_id WHERE f.tenant_id = $1`, tenantID)
}

// FindConnectionToken finds a connection's token.
func (d *DB) FindConnectionToken(ctx context.Context, id string) (ConnectionToken, error) {
	return one[ConnectionToken](ctx, d, `SELECT * FROM connection_tokens WHERE id = $1`, id)
}

// SaveConnectionToken stores a token, or gives ErrNotFound if its epoch has passed.
func (d *DB) SaveConnectionToken(ctx context.Context, token ConnectionToken) error {
	return d.execOne(ctx, `UPDATE connection_tokens SET problem = $3, sealed = $4 WHERE id = $1 AND epoch = $2`,
		token.ID, token.Epoch, token.Problem, token.Sealed)
}

// GrantConnectionToken stores a token that a user consented to, in a new epoch.
func (d *DB) GrantConnectionToken(ctx context.Context, id string, sealed []byte) error {
	return d.execOne(ctx, `UPDATE connection_tokens SET epoch = epoch + 1, problem = '', sealed = $2 WHERE id = $1`, id, sealed)
}

// EraseConnectionTokens forgets the token of a connection, and of those that
// have it as their template.
func (d *DB) EraseConnectionTokens(ctx context.Context, id string) error {
	return d.exec(ctx, `UPDATE connection_tokens SET epoch = epoch + 1, problem = '', sealed = NULL
		WHERE id = $1 OR id IN (SELECT id FROM connections WHERE template_id = $1)`, id)
}

// CreateConsent stores a consent, and drops those that have expired.
func (d *DB) CreateConsent(ctx context.Context, consent Consent) error {
	return d.Tx(ctx, func(ctx context.Context) error {
		if err := d.exec(ctx, `DELETE FROM consents WHERE expires_at <= $1`, Now()); err != nil {
			return err
		}
		return d.insert(ctx, "consents", consent)
	})
}

// TakeConsent gives a user's unexpired consent once.
func (d *DB) TakeConsent(ctx context.Context, id, userID string) (consent Consent, err error) {
	err = d.Tx(ctx, func(ctx context.Context) error {
		consent, err = one[Consent](ctx, d, `DELETE FROM consents WHERE id = $1 AND user_id = $2 AND expires_at > $3 RETURNING *`,
			id, userID, Now())
		return err
	})
	return consent, err
}
