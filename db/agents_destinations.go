package db

import "context"

// AgentDestination is somewhere that an agent's calls go or went. The folder and
// the slug, which make the agent's URL, stand for the agent.
type AgentDestination struct {
	TenantID, FolderID, Slug string
	// URL is the endpoint's origin, or more of it.
	RelayID, URL string
	// UsedAt is the latest change of the agent before or after which calls went there.
	UsedAt Time
}

// NoteAgentDestination stores a destination, or its later use.
func (d *DB) NoteAgentDestination(ctx context.Context, destination AgentDestination) error {
	return d.execNamed(ctx, `INSERT INTO agent_destinations (tenant_id, folder_id, slug, relay_id, url, used_at)
		VALUES (:tenant_id, :folder_id, :slug, :relay_id, :url, :used_at)
		ON CONFLICT (tenant_id, folder_id, slug, relay_id, url) DO UPDATE SET used_at = excluded.used_at`, destination)
}

// ListAgentDestinations gives those of a tenant's agents, deleted ones too, that
// have had more than one. The latest used come first.
func (d *DB) ListAgentDestinations(ctx context.Context, tenantID string) ([]AgentDestination, error) {
	return many[AgentDestination](ctx, d, `SELECT tenant_id, folder_id, slug, relay_id, url, used_at
		FROM agent_destinations WHERE tenant_id = $1 AND (folder_id, slug) IN (
			SELECT folder_id, slug FROM agent_destinations WHERE tenant_id = $1
			GROUP BY folder_id, slug HAVING count(*) > 1)
		ORDER BY used_at DESC, relay_id, url`, tenantID)
}
