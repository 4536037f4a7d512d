package db

import "context"

// HostedAgent is an agent that Portico runs. What it does is in its deployments.
type HostedAgent struct {
	ID, TenantID, FolderID string
	ReleaseID              string
	Name                   string
	// Deployment is the number of the current one.
	Deployment int
	CreatedAt  Time
	CatalogID  string
}

// Deployment is one definition of a hosted agent. It never changes.
type Deployment struct {
	AgentID string
	Number  int
	// Definition is JSON.
	Definition string
	// Restores is the deployment that this one rolled back to, or 0.
	Restores   int
	DeployedBy string
	DeployedAt Time
}

// CatalogSubject is what the agent's catalogue id is made from.
func (a HostedAgent) CatalogSubject() CatalogSubject {
	return CatalogSubject{FolderID: a.FolderID, Handle: a.ReleaseID, Name: a.Name, Hosted: true}
}

// CreateHostedAgent stores a new agent under its [DB.NextCatalogID]. Its first deployment must follow
// in the same transaction.
func (d *DB) CreateHostedAgent(ctx context.Context, agent HostedAgent) (err error) {
	if agent.CatalogID, err = d.reserveCatalogID(ctx, agent.CatalogSubject()); err != nil {
		return err
	}
	return d.insert(ctx, "hosted_agents", agent)
}

// Deploy stores a deployment and makes it the agent's current one.
func (d *DB) Deploy(ctx context.Context, name string, deployment Deployment) error {
	return d.Tx(ctx, func(ctx context.Context) error {
		agent, err := one[HostedAgent](ctx, d, `SELECT * FROM hosted_agents WHERE id = $1`, deployment.AgentID)
		if err != nil {
			return err
		}
		if err := d.insert(ctx, "deployments", deployment); err != nil {
			return err
		}
		agent.Name, agent.Deployment = name, deployment.Number
		return d.update(ctx, "hosted_agents", agent)
	})
}

// FindHostedAgent finds an agent of a folder.
func (d *DB) FindHostedAgent(ctx context.Context, folderID, releaseID string) (HostedAgent, error) {
	return one[HostedAgent](ctx, d, `SELECT * FROM hosted_agents WHERE folder_id = $1 AND release_id = $2`, folderID, releaseID)
}

// HasHostedAgent reports whether a release id is in use in a tenant.
func (d *DB) HasHostedAgent(ctx context.Context, tenantID, releaseID string) (bool, error) {
	_, err := one[HostedAgent](ctx, d, `SELECT * FROM hosted_agents WHERE tenant_id = $1 AND release_id = $2`, tenantID, releaseID)
	return err == nil, WhenAbsent(err, nil)
}

// ListHostedAgents lists a folder's agents by name, from after the given name and release id.
func (d *DB) ListHostedAgents(ctx context.Context, folderID, afterName, afterID string, limit int) ([]HostedAgent, error) {
	return many[HostedAgent](ctx, d, `SELECT * FROM hosted_agents WHERE folder_id = $1
		AND (lower(name), release_id) > (lower($2), $3)
		ORDER BY lower(name), release_id LIMIT $4`, folderID, afterName, afterID, limit)
}

// DeleteHostedAgent removes an agent with its deployments, consents and conversations.
func (d *DB) DeleteHostedAgent(ctx context.Context, id string) error {
	return d.execOne(ctx, `DELETE FROM hosted_agents WHERE id = $1`, id)
}

// FindDeployment finds one deployment of an agent.
func (d *DB) FindDeployment(ctx context.Context, agentID string, number int) (Deployment, error) {
	return one[Deployment](ctx, d, `SELECT * FROM deployments WHERE agent_id = $1 AND number = $2`, agentID, number)
}

// ListDeployments lists the deployments numbered below before, newest first.
func (d *DB) ListDeployments(ctx context.Context, agentID string, before, limit int) ([]Deployment, error) {
	return many[Deployment](ctx, d, `SELECT * FROM deployments WHERE agent_id = $1 AND number < $2
		ORDER BY number DESC LIMIT $3`, agentID, before, limit)
}
