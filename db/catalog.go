package db

import (
	"context"
	"slices"
)

// catalogBatch is how many agents one statement reads, with their cards.
const catalogBatch = 100

// AgentRef holds every name of an agent of either kind.
type AgentRef struct {
	CatalogID, AgentID, Name      string
	TenantID, FolderID, FolderKey string
	// Handle is a remote agent's slug, or a hosted agent's release id.
	Handle string
	Hosted bool
}

const (
	remoteRef = `a.catalog_id, a.id AS agent_id, a.name, f.tenant_id, a.folder_id, f.key AS folder_key,
		a.slug AS handle, FALSE AS hosted`
	hostedRef = `a.catalog_id, a.id AS agent_id, a.name, f.tenant_id, a.folder_id, f.key AS folder_key,
		a.release_id AS handle, TRUE AS hosted`
	inItsFolder = ` a JOIN folders f ON f.id = a.folder_id `
	// isClosed is for an agent of a personal workspace, while those are turned off.
	isClosed = `(f.owner_id IS NOT NULL AND (SELECT workspaces_off FROM tenants WHERE id = f.tenant_id)) AS closed`
)

func agentRefs(condition string) string {
	return `SELECT ` + remoteRef + ` FROM agents` + inItsFolder + condition +
		` UNION ALL SELECT ` + hostedRef + ` FROM hosted_agents` + inItsFolder + condition
}

// FindAgentRef finds an agent of either kind by its internal id.
func (d *DB) FindAgentRef(ctx context.Context, agentID string) (AgentRef, error) {
	return one[AgentRef](ctx, d, agentRefs(`WHERE a.id = $1`), agentID)
}

// FindAgentRefByCatalogID finds an agent of either kind by its catalogue id.
func (d *DB) FindAgentRefByCatalogID(ctx context.Context, tenantID, id string) (AgentRef, error) {
	return one[AgentRef](ctx, d, agentRefs(`WHERE f.tenant_id = $1 AND a.catalog_id = $2`), tenantID, id)
}

// ListAgentRefs gives all of a tenant's agents.
func (d *DB) ListAgentRefs(ctx context.Context, tenantID string) ([]AgentRef, error) {
	return many[AgentRef](ctx, d, agentRefs(`WHERE f.tenant_id = $1`), tenantID)
}

// ListCallables is ListAgentRefs by name, remote agents first.
func (d *DB) ListCallables(ctx context.Context, tenantID string) ([]AgentRef, error) {
	query := `SELECT * FROM (` + agentRefs(`WHERE f.tenant_id = $1`) + `) refs ORDER BY hosted, name`
	return many[AgentRef](ctx, d, query, tenantID)
}

// AgentVersion changes whenever its agent does.
type AgentVersion struct {
	AgentID string
	Version int64
	Closed  bool
}

// ListAgentVersions gives those of all of a tenant's agents.
func (d *DB) ListAgentVersions(ctx context.Context, tenantID string) ([]AgentVersion, error) {
	return many[AgentVersion](ctx, d, `SELECT a.id AS agent_id, a.updated_at AS version, `+isClosed+`
			FROM agents`+inItsFolder+`WHERE f.tenant_id = $1
		UNION ALL SELECT a.id, a.deployment, `+isClosed+` FROM hosted_agents`+inItsFolder+`WHERE a.tenant_id = $1`,
		tenantID)
}

// CatalogAgent is what the catalogue reads of an agent of either kind.
type CatalogAgent struct {
	AgentRef
	Version int64
	Active  bool
	Closed  bool
	// Settings is JSON: a remote agent's settings, or a hosted agent's definition.
	Settings string
	// These are a remote agent's.
	Description, CardURL, Endpoints, Card, CardV1 string
}

// EachCatalogAgent reads the given agents a few at a time, and skips those that are gone.
func (d *DB) EachCatalogAgent(ctx context.Context, agentIDs []string, visit func(CatalogAgent) error) error {
	for some := range slices.Chunk(agentIDs, catalogBatch) {
		var c conditions
		c.require(c.among("a.id", some))
		rows, err := many[CatalogAgent](ctx, d, `SELECT `+remoteRef+`, a.updated_at AS version, a.active, a.settings,
				a.description, a.card_url, a.endpoints, a.card, a.card_v1, `+isClosed+`
			FROM agents`+inItsFolder+c.String()+`
			UNION ALL SELECT `+hostedRef+`, a.deployment, TRUE, d.definition, '', '', '', '', '', `+isClosed+`
			FROM hosted_agents`+inItsFolder+`
			JOIN deployments d ON d.agent_id = a.id AND d.number = a.deployment`+c.String(), c.args...)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if err := visit(row); err != nil {
				return err
			}
		}
	}
	return nil
}

// FindAgentRefAt finds the agent at an address.
func (d *DB) FindAgentRefAt(ctx context.Context, tenantID, folderKey, handle string, hosted bool) (AgentRef, error) {
	const inFolder = `WHERE f.tenant_id = $1 AND f.key = $2 AND `
	if hosted {
		return one[AgentRef](ctx, d, `SELECT `+hostedRef+` FROM hosted_agents`+inItsFolder+inFolder+`a.release_id = $3`,
			tenantID, folderKey, handle)
	}
	return one[AgentRef](ctx, d, `SELECT `+remoteRef+` FROM agents`+inItsFolder+inFolder+`a.slug = $3`,
		tenantID, folderKey, handle)
}
