package db

import "context"

// PublicCard is the address of an agent whose card may need no token.
type PublicCard struct {
	Tenant, FolderID, FolderKey string
	// Agent is a remote agent's slug, or a hosted agent's release id.
	Agent  string
	Hosted bool
}

// ListPublicCards finds the agents of both kinds whose stored JSON has publicCard on, at any depth.
func (d *DB) ListPublicCards(ctx context.Context) ([]PublicCard, error) {
	return many[PublicCard](ctx, d, `SELECT t.name AS tenant, f.id AS folder_id, f.key AS folder_key, p.agent, p.hosted
		FROM (
			SELECT folder_id, slug AS agent, FALSE AS hosted FROM agents WHERE settings LIKE $1
			UNION ALL
			SELECT h.folder_id, h.release_id, TRUE FROM hosted_agents h
			JOIN deployments d ON d.agent_id = h.id AND d.number = h.deployment WHERE d.definition LIKE $1
		) p JOIN folders f ON f.id = p.folder_id JOIN tenants t ON t.id = f.tenant_id`, `%"publicCard":true%`)
}
