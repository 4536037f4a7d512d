package db

import "context"

// UserConfig is the connection that one principal's calls to an agent use.
type UserConfig struct {
	AgentID      string
	PrincipalID  string
	ConnectionID string
	// Assigned says that the connection is, or was, a shared one. Storing works it out.
	Assigned bool
}

// SetUserConfig stores or replaces a principal's choice.
func (d *DB) SetUserConfig(ctx context.Context, config UserConfig) error {
	return d.execNamed(ctx, `INSERT INTO user_configs (agent_id, principal_id, connection_id, assigned)
		VALUES (:agent_id, :principal_id, :connection_id,
			EXISTS (SELECT 1 FROM connections WHERE id = :connection_id AND owner_id IS NULL))
		ON CONFLICT (agent_id, principal_id)
		DO UPDATE SET connection_id = excluded.connection_id, assigned = excluded.assigned`, config)
}

// DeleteUserConfig removes a principal's choice, if there is one.
func (d *DB) DeleteUserConfig(ctx context.Context, agentID, principalID string) error {
	return d.exec(ctx, `DELETE FROM user_configs WHERE agent_id = $1 AND principal_id = $2`, agentID, principalID)
}

// ListUserConfigs gives every choice made for an agent.
func (d *DB) ListUserConfigs(ctx context.Context, agentID string) ([]UserConfig, error) {
	return many[UserConfig](ctx, d, `SELECT * FROM user_configs WHERE agent_id = $1`, agentID)
}

// isCaller holds for a principal p who has a role in the folder $1 or a grant to the
// agent $2, alone or through a group, or who has a configuration for that agent.
var isCaller = `(p.id IN (SELECT principal_id FROM members WHERE folder_id = $1
		UNION SELECT principal_id FROM user_configs WHERE agent_id = $2
		UNION SELECT principal_id FROM agent_grants WHERE agent_id = $2 AND principal_id IS NOT NULL)
	OR EXISTS (SELECT 1 FROM agent_grants g WHERE g.agent_id = $2 AND g.issuer <> '' AND g.issuer = p.issuer
		AND ` + inGroup("g.group_name") + `)
	OR EXISTS (SELECT 1 FROM group_roles g WHERE g.folder_id = $1 AND g.issuer = p.issuer
		AND ` + inGroup("g.name") + `))`

// inGroup holds if a sign-in or SCIM has put the principal p in the group that a column names.
func inGroup(name string) string {
	return `(` + claimsGroup(name) + ` OR EXISTS (SELECT 1 FROM scim_members sm JOIN scim_groups sg ON sg.id = sm.group_id
		WHERE sm.user_id = p.id AND ` + name + ` IN (sg.name, sg.external_id)))`
}

// claimsGroup holds if the last sign-in of the principal p listed a group. It spells the name as encoding/json did.
func claimsGroup(name string) string {
	for _, escape := range [][2]string{{`\`, `\\`}, {`"`, `\"`}, {"&", `\u0026`}, {"<", `\u003c`}, {">", `\u003e`}} {
		name = "replace(" + name + ", '" + escape[0] + "', '" + escape[1] + "')"
	}
	return `replace(p.group_names, '"' || ` + name + ` || '"', '') <> p.group_names`
}

// ListCallers gives all who might call an agent, administrators too, in the order and from the
// point that ListConnections uses.
func (d *DB) ListCallers(ctx context.Context, folder Folder, agentID, after string, limit int) ([]Principal, error) {
	return many[Principal](ctx, d, `SELECT p.* FROM principals p WHERE (`+isCaller+` OR p.admin)
		AND coalesce(p.tenant_id, $5) = $5
		AND lower(p.name || ' ' || p.id) > lower($3) ORDER BY lower(p.name || ' ' || p.id) LIMIT $4`,
		folder.ID, agentID, after, limit, folder.TenantID)
}

// FindCaller finds one of those whom ListCallers gives, or an
// identity provider's principal, whose groups may be known only to its tokens.
func (d *DB) FindCaller(ctx context.Context, folder Folder, agentID, id string) (Principal, error) {
	return one[Principal](ctx, d, `SELECT p.* FROM principals p WHERE (`+isCaller+` OR p.admin OR p.issuer <> '')
		AND p.id = $3 AND coalesce(p.tenant_id, $4) = $4`, folder.ID, agentID, id, folder.TenantID)
}

// DeleteUnusedGrant removes a connection if it was made from a template and no
// configuration names it any more.
func (d *DB) DeleteUnusedGrant(ctx context.Context, connectionID string) error {
	return d.exec(ctx, `DELETE FROM connections WHERE id = $1 AND template_id IS NOT NULL
		AND NOT EXISTS (SELECT 1 FROM user_configs WHERE connection_id = $1)`, connectionID)
}

// ListAgentsConfiguredWith gives the agents for which some principal's calls use a connection.
func (d *DB) ListAgentsConfiguredWith(ctx context.Context, connectionID string) ([]Dependent, error) {
	return many[Dependent](ctx, d, selectPlaced+`(`+indirectUses[KindConnection]+`)`+inTheirFolders, connectionID)
}

// AgentPlace is where an agent is.
type AgentPlace struct{ ID, FolderID, Slug string }

// ListPersonalAgents gives a tenant's agents that have a template, or a
// configuration for the principal, with the agent whose id is first at the top.
func (d *DB) ListPersonalAgents(ctx context.Context, tenantID, principalID, first string) ([]AgentPlace, error) {
	return many[AgentPlace](ctx, d, `SELECT a.id, a.folder_id, a.slug FROM agents a JOIN folders f ON f.id = a.folder_id
		WHERE f.tenant_id = $1 AND (a.template_id <> '' OR a.id = $3
			OR a.id IN (SELECT agent_id FROM user_configs WHERE principal_id = $2))
		ORDER BY a.id <> $3, lower(a.name), a.id`, tenantID, principalID, first)
}
