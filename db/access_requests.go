package db

import (
	"context"
	"strings"
)

// AccessRequest is a principal's wish for a grant, and what became of it.
type AccessRequest struct {
	ID string
	AgentLink
	PrincipalID string
	Reason      string
	State       string
	CreatedAt   Time
	DecidedBy   string
	DecidedAt   Time
	Note        string
	// ExpiresAt is that of the grant which approving it made.
	ExpiresAt Time
}

// NamedRequest is a request with the names of what it refers to.
type NamedRequest struct {
	AccessRequest
	PrincipalName string
	PrincipalKind string
	FolderKey     string
	AgentName     string
	CatalogID     string
	// Handle is a remote agent's slug, or a hosted agent's release id.
	Handle string
}

// RequestFilter chooses among the requests of one tenant. An empty field matches all.
type RequestFilter struct {
	TenantID    string
	PrincipalID string
	AgentID     string
	State       string
	// FolderIDs counts unless it is nil.
	FolderIDs []string
	// AfterTime and AfterID are those of the last request of the page before.
	AfterTime Time
	AfterID   string
	Limit     int
}

const namedRequests = `SELECT r.*, p.name AS principal_name, p.kind AS principal_kind, f.key AS folder_key,
		coalesce(a.name, h.name) AS agent_name, coalesce(a.slug, h.release_id) AS handle,
		coalesce(a.catalog_id, h.catalog_id) AS catalog_id
	FROM access_requests r JOIN principals p ON p.id = r.principal_id JOIN folders f ON f.id = r.folder_id
	LEFT JOIN agents a ON a.id = r.remote_id LEFT JOIN hosted_agents h ON h.id = r.hosted_id
	WHERE f.tenant_id = $1`

// CloseAccessRequest stores the outcome of a principal's pending request for an agent, if there is one.
func (d *DB) CloseAccessRequest(ctx context.Context, outcome AccessRequest) error {
	return d.execNamed(ctx, `UPDATE access_requests
		SET state = :state, decided_by = :decided_by, decided_at = :decided_at, note = :note, expires_at = :expires_at
		WHERE agent_id = :agent_id AND principal_id = :principal_id AND state = 'pending'`, outcome)
}

// DeleteDecidedRequests removes those decided before the given time.
func (d *DB) DeleteDecidedRequests(ctx context.Context, before Time) error {
	return d.prune(ctx, `DELETE FROM access_requests WHERE state <> 'pending' AND decided_at < $1`, before)
}

// FindAccessRequest finds a request of the tenant.
func (d *DB) FindAccessRequest(ctx context.Context, tenantID, id string) (NamedRequest, error) {
	return one[NamedRequest](ctx, d, namedRequests+` AND r.id = $2`, tenantID, id)
}

// ListPendingRequests gives all of a tenant's pending requests, the oldest first.
func (d *DB) ListPendingRequests(ctx context.Context, tenantID string) ([]NamedRequest, error) {
	return many[NamedRequest](ctx, d, namedRequests+` AND r.state = 'pending' ORDER BY r.created_at, r.id`, tenantID)
}

// ListAccessRequests lists requests, the newest first.
func (d *DB) ListAccessRequests(ctx context.Context, f RequestFilter) ([]NamedRequest, error) {
	// Ids are all of one length and hold no space, so one is in the list only if its text is.
	return many[NamedRequest](ctx, d, namedRequests+` AND ($2 = '' OR r.principal_id = $2)
		AND ($3 = '' OR r.agent_id = $3) AND ($4 = '' OR r.state = $4) AND ($5 OR replace($6, r.folder_id, '') <> $6)
		AND ($8 = '' OR (r.created_at, r.id) < ($7, $8)) ORDER BY r.created_at DESC, r.id DESC LIMIT $9`,
		f.TenantID, f.PrincipalID, f.AgentID, f.State, f.FolderIDs == nil, strings.Join(f.FolderIDs, " "),
		f.AfterTime, f.AfterID, f.Limit)
}
