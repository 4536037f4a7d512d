package db

import "context"

// ConnectedClient is one user's approval of one MCP client for one endpoint.
type ConnectedClient struct {
	ID          string
	TenantID    string
	UserID      string
	ClientID    string
	Name        string
	RedirectURI string
	// Resource is the endpoint's path, in lower case.
	Resource string
	// RemoteID or HostedID is the agent that the user was shown, if any. Another may later take its path.
	RemoteID, HostedID Ref
	// CodeHash is of the code and the verifier that began it, FamilyHash of the
	// part that all its refresh tokens share, and RefreshHash of the newest one.
	CodeHash, FamilyHash, RefreshHash []byte

	CreatedAt  Time
	ExpiresAt  Time
	LastUsedAt Time
}

// OwnedClient is a connected client with the name of its user.
type OwnedClient struct {
	ConnectedClient
	UserName string
}

// ClientToken is an access token of a connected client, known by its hash.
type ClientToken struct {
	Hash              []byte
	ConnectedClientID string
	ExpiresAt         Time
}

// ApprovedClient is what an MCP client's code is good for.
type ApprovedClient struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	RedirectURI string `json:"redirectUri"`
	Resource    string `json:"resource"`
	AgentID     string `json:"agentId,omitempty"`
}

const ownedClients = `SELECT c.*, p.name AS user_name FROM connected_clients c JOIN principals p ON p.id = c.user_id`

// FindConnectedClient finds a connected client, of any tenant.
func (d *DB) FindConnectedClient(ctx context.Context, id string) (OwnedClient, error) {
	return one[OwnedClient](ctx, d, ownedClients+` WHERE c.id = $1`, id)
}

// FindConnectedClientByCode finds the connected client that a code began.
func (d *DB) FindConnectedClientByCode(ctx context.Context, codeHash []byte) (OwnedClient, error) {
	return one[OwnedClient](ctx, d, ownedClients+` WHERE c.code_hash = $1`, codeHash)
}

// FindConnectedClientByFamily finds the connected client of a refresh token, old or new.
func (d *DB) FindConnectedClientByFamily(ctx context.Context, familyHash []byte) (OwnedClient, error) {
	return one[OwnedClient](ctx, d, ownedClients+` WHERE c.family_hash = $1`, familyHash)
}

// ListConnectedClients lists those that have not expired, the newest first.
func (d *DB) ListConnectedClients(ctx context.Context, f OwnedRange) ([]OwnedClient, error) {
	return many[OwnedClient](ctx, d, ownedClients+` WHERE c.tenant_id = $1 AND ($2 = '' OR c.user_id = $2)
		AND c.expires_at > $3 AND ($5 = '' OR (c.created_at, c.id) < ($4, $5))
		ORDER BY c.created_at DESC, c.id DESC LIMIT $6`,
		f.TenantID, f.OwnerID, Now(), f.After.CreatedAt, f.After.ID, f.Limit)
}

// RotateRefreshToken stores next's RefreshHash and ExpiresAt, if the stored hash is the
// previous one or is next's already. It gives ErrNotFound otherwise.
func (d *DB) RotateRefreshToken(ctx context.Context, previousHash []byte, next ConnectedClient) error {
	return d.execOne(ctx, `UPDATE connected_clients SET refresh_hash = $3, expires_at = $4
		WHERE id = $1 AND refresh_hash IN ($2, $3)`, next.ID, previousHash, next.RefreshHash, next.ExpiresAt)
}

// NoteClientUses is NoteTokenUses for connected clients, whose ids the tokens carry.
func (d *DB) NoteClientUses(ctx context.Context, uses []Token) error {
	return batch(ctx, d, `UPDATE connected_clients SET last_used_at = $2 WHERE id = $1 AND last_used_at < $2`, uses,
		func(use Token) []any { return []any{use.ID, use.LastUsedAt} })
}

// DeleteConnectedClient deletes a connected client with its tokens.
func (d *DB) DeleteConnectedClient(ctx context.Context, id string) error {
	return d.execOne(ctx, `DELETE FROM connected_clients WHERE id = $1`, id)
}

// DeleteConnectedClientsOf deletes all of a user's, in every tenant.
func (d *DB) DeleteConnectedClientsOf(ctx context.Context, userID string) error {
	return d.exec(ctx, `DELETE FROM connected_clients WHERE user_id = $1`, userID)
}

// DeleteExpiredClients deletes the connected clients, and the access tokens, that expired before the given time.
func (d *DB) DeleteExpiredClients(ctx context.Context, before Time) error {
	if err := d.prune(ctx, `DELETE FROM client_tokens WHERE expires_at < $1`, before); err != nil {
		return err
	}
	return d.prune(ctx, `DELETE FROM connected_clients WHERE expires_at < $1`, before)
}

// FindClientToken finds an access token.
func (d *DB) FindClientToken(ctx context.Context, hash []byte) (ClientToken, error) {
	return one[ClientToken](ctx, d, `SELECT * FROM client_tokens WHERE hash = $1`, hash)
}
