package db

import "context"

// Token is a bearer token, known by its hash. A zero ExpiresAt never comes.
type Token struct {
	ID          string
	TenantID    string
	PrincipalID string
	Name        string
	Hash        []byte
	Scopes      JSON[[]string]
	// AgentIDs, if there are any, are the only agents that it reaches.
	AgentIDs JSON[[]string] `db:"agent_ids"`
	// Temporary marks a one-hour token, which is cleaned up after it expires.
	Temporary  bool
	CreatedAt  Time
	ExpiresAt  Time
	LastUsedAt Time
}

// OwnedToken is a token with the name of its principal.
type OwnedToken struct {
	Token
	PrincipalName string
}

// OwnedRange asks for one stretch of a tenant's tokens or connected clients, the newest first.
type OwnedRange struct {
	TenantID string
	// OwnerID is empty for everyone's.
	OwnerID string
	After   Creation
	Limit   int
}

// Creation is a row's place in such a list.
type Creation struct {
	CreatedAt Time
	ID        string
}

const ownedTokens = `SELECT t.*, p.name AS principal_name FROM tokens t JOIN principals p ON p.id = t.principal_id`

// RenameToken changes a token's name.
func (d *DB) RenameToken(ctx context.Context, id, name string) error {
	return d.execOne(ctx, `UPDATE tokens SET name = $2 WHERE id = $1`, id, name)
}

// DeleteToken deletes a token.
func (d *DB) DeleteToken(ctx context.Context, id string) error {
	return d.execOne(ctx, `DELETE FROM tokens WHERE id = $1`, id)
}

// DeleteTokensOf deletes every token of a principal.
func (d *DB) DeleteTokensOf(ctx context.Context, principalID string) error {
	return d.exec(ctx, `DELETE FROM tokens WHERE principal_id = $1`, principalID)
}

// DeleteTemporaryTokens deletes those that expired before the given time.
func (d *DB) DeleteTemporaryTokens(ctx context.Context, expiredBefore Time) error {
	return d.exec(ctx, `DELETE FROM tokens WHERE temporary AND expires_at < $1`, expiredBefore)
}

// FindTokenByHash finds a token.
func (d *DB) FindTokenByHash(ctx context.Context, hash []byte) (Token, error) {
	return one[Token](ctx, d, `SELECT * FROM tokens WHERE hash = $1`, hash)
}

// FindToken finds a token of the tenant.
func (d *DB) FindToken(ctx context.Context, tenantID, id string) (OwnedToken, error) {
	return one[OwnedToken](ctx, d, ownedTokens+` WHERE t.tenant_id = $1 AND t.id = $2`, tenantID, id)
}

// ListTokens leaves out temporary tokens that have expired and, among everyone's, those of apps.
func (d *DB) ListTokens(ctx context.Context, f OwnedRange) ([]OwnedToken, error) {
	whose := `t.principal_id = $6`
	if f.OwnerID == "" {
		whose = `$6 = '' AND NOT (t.temporary AND p.kind = 'app')`
	}
	return many[OwnedToken](ctx, d, ownedTokens+` WHERE t.tenant_id = $1 AND `+whose+`
		AND (NOT t.temporary OR t.expires_at > $2) AND ($4 = '' OR (t.created_at, t.id) < ($3, $4))
		ORDER BY t.created_at DESC, t.id DESC LIMIT $5`,
		f.TenantID, Now(), f.After.CreatedAt, f.After.ID, f.Limit, f.OwnerID)
}

// NoteTokenUses stores the LastUsedAt of each token, unless a later one is there.
func (d *DB) NoteTokenUses(ctx context.Context, tokens []Token) error {
	return batch(ctx, d, `UPDATE tokens SET last_used_at = $2 WHERE id = $1 AND last_used_at < $2`, tokens,
		func(token Token) []any { return []any{token.ID, token.LastUsedAt} })
}
