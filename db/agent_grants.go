package db

import (
	"context"
	"slices"
)

// HeldGrant is what a grant gives its holder. GroupName is set where it is a group's.
type HeldGrant struct {
	TenantID  string
	FolderID  string
	AgentID   string
	GroupName string
	ExpiresAt Time
}

// ListHeldGrants gives, across tenants, a principal's own grants and those of every
// group of its issuer, leaving out the expired ones.
func (d *DB) ListHeldGrants(ctx context.Context, principalID, issuer string) ([]HeldGrant, error) {
	rows, err := many[HeldGrant](ctx, d, `SELECT f.tenant_id, g.folder_id, g.agent_id, g.group_name, g.expires_at
		FROM agent_grants g JOIN folders f ON f.id = g.folder_id
		WHERE g.principal_id = $1 OR (g.issuer = $2 AND $2 <> '')`, principalID, issuer)
	now := Now()
	expired := func(g HeldGrant) bool { return !g.ExpiresAt.IsZero() && g.ExpiresAt.Before(now.Time) }
	return slices.DeleteFunc(rows, expired), err
}

// AgentLink ties a row to an agent of either kind, with which it is deleted.
type AgentLink struct {
	FolderID string
	AgentID  string
	RemoteID Ref
	HostedID Ref
}

// LinkToAgent refers to an agent.
func LinkToAgent(folderID, agentID string, hosted bool) AgentLink {
	if hosted {
		return AgentLink{FolderID: folderID, AgentID: agentID, HostedID: Ref(agentID)}
	}
	return AgentLink{FolderID: folderID, AgentID: agentID, RemoteID: Ref(agentID)}
}

// Grantee is a user or an app, or else an issuer's group.
type Grantee struct {
	PrincipalID Ref
	Issuer      string
	GroupName   string
}

// AgentGrant lets a grantee call one agent. A zero ExpiresAt never comes.
type AgentGrant struct {
	ID string
	AgentLink
	Grantee
	ExpiresAt Time
	// Requested says that approving a request made it.
	Requested bool
	GrantedBy string
	GrantedAt Time
}

// NamedGrant is a grant with the names of its grantee and its agent.
type NamedGrant struct {
	AgentGrant
	// Kind is user, app or group.
	Kind string
	Name string
	// Handle is a remote agent's slug, or a hosted agent's release id.
	Handle    string
	AgentName string
}

const namedGrants = `SELECT g.*, coalesce(p.kind, 'group') AS kind, coalesce(p.name, g.group_name) AS name,
		coalesce(a.slug, h.release_id) AS handle, coalesce(a.name, h.name) AS agent_name
	FROM agent_grants g LEFT JOIN principals p ON p.id = g.principal_id
	LEFT JOIN agents a ON a.id = g.remote_id LEFT JOIN hosted_agents h ON h.id = g.hosted_id`

// DeleteAgentGrant deletes a grant.
func (d *DB) DeleteAgentGrant(ctx context.Context, id string) error {
	return d.exec(ctx, `DELETE FROM agent_grants WHERE id = $1`, id)
}

// DeleteLapsedGrants removes the requested grants that expired before the given time.
func (d *DB) DeleteLapsedGrants(ctx context.Context, before Time) error {
	return d.prune(ctx, `DELETE FROM agent_grants WHERE requested AND expires_at > 0 AND expires_at < $1`, before)
}

// FindAgentGrant finds a grantee's grant to an agent.
func (d *DB) FindAgentGrant(ctx context.Context, agentID string, to Grantee) (NamedGrant, error) {
	return one[NamedGrant](ctx, d, namedGrants+` WHERE g.agent_id = $1 AND coalesce(g.principal_id, '') = $2
		AND g.issuer = $3 AND g.group_name = $4`, agentID, string(to.PrincipalID), to.Issuer, to.GroupName)
}

// FindAgentGrantByID finds one of an agent's grants.
func (d *DB) FindAgentGrantByID(ctx context.Context, agentID, id string) (NamedGrant, error) {
	return one[NamedGrant](ctx, d, namedGrants+` WHERE g.agent_id = $1 AND g.id = $2`, agentID, id)
}

// ListAgentGrants gives all grants to an agent, in no order.
func (d *DB) ListAgentGrants(ctx context.Context, agentID string) ([]NamedGrant, error) {
	return many[NamedGrant](ctx, d, namedGrants+` WHERE g.agent_id = $1`, agentID)
}

// ListFolderGrants gives all grants to a folder's agents, in no order.
func (d *DB) ListFolderGrants(ctx context.Context, folderID string) ([]NamedGrant, error) {
	return many[NamedGrant](ctx, d, namedGrants+` WHERE g.folder_id = $1`, folderID)
}
