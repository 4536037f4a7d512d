package hosted

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/status"
)

type agentKey struct{ folderID, releaseID string }

// Deployed is an agent with all that a call needs worked out. It is shared, and never changed.
type Deployed struct {
	Agent
	Folder *access.Folder
	// Monitor has the status of its model.
	Monitor *status.Monitor
	cards   cards
}

// find checks a principal's permissions in a folder, and finds one of its agents.
func (s *Service) find(ctx context.Context, p *access.Principal, folderKey, releaseID string, needed access.Permissions) (*Deployed, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, needed)
	if err != nil {
		return nil, err
	}
	return s.Lookup(ctx, folder.ID, releaseID)
}

// Lookup finds an agent from memory. It checks no permission, and gives [access.ErrNotFound] if there is none.
func (s *Service) Lookup(ctx context.Context, folderID, releaseID string) (*Deployed, error) {
	return s.agents.Get(ctx, agentKey{folderID, strings.ToLower(releaseID)})
}

func (s *Service) load(ctx context.Context, key agentKey) (*Deployed, error) {
	row, err := s.DB.FindHostedAgent(ctx, key.folderID, key.releaseID)
	if err != nil {
		return nil, db.WhenAbsent(err, access.ErrNotFound)
	}
	folder, folderErr := s.Access.FolderByID(ctx, row.FolderID)
	tenant, tenantErr := s.Access.TenantByID(ctx, row.TenantID)
	current, currentErr := s.deployment(ctx, row.ID, row.Deployment)
	if err := cmp.Or(folderErr, tenantErr, currentErr); err != nil {
		return nil, err
	}
	summary := s.summaryOf(row, tenant, folder)
	summary.Deployment, summary.DeployedAt = row.Deployment, current.DeployedAt
	agent := Agent{Summary: summary, Definition: current.Definition, Warnings: current.warnings()}
	cards, err := cardsOf(agent.Definition, agent.URL, s.Access.Site.PublicGRPC)
	if err != nil {
		return nil, fmt.Errorf("write the card of %q: %w", agent.Name, err)
	}
	monitor := s.Status.Watch(s.Status.ModelSubject(folder.ID, agent.Model.RelayID, agent.Model))
	return &Deployed{Agent: agent, Folder: folder, Monitor: monitor, cards: cards}, nil
}

// summaryOf leaves out the deployment.
func (s *Service) summaryOf(row db.HostedAgent, tenant access.Tenant, folder *access.Folder) Summary {
	url := s.Access.Site.HostedAgentURL(tenant.Name, folder.Key, row.ReleaseID)
	return Summary{
		ID: row.ID, CatalogID: row.CatalogID, ReleaseID: row.ReleaseID, FolderKey: folder.Key,
		URL: url, CardURL: url + "/.well-known/agent-card.json", CreatedAt: row.CreatedAt.Time,
	}
}

func (s *Service) deployment(ctx context.Context, agentID string, number int) (Deployment, error) {
	row, err := s.DB.FindDeployment(ctx, agentID, number)
	if err != nil {
		return Deployment{}, err
	}
	return deploymentOf(row)
}

func deploymentOf(row db.Deployment) (Deployment, error) {
	deployment := Deployment{Number: row.Number, Restores: row.Restores, DeployedBy: row.DeployedBy, DeployedAt: row.DeployedAt.Time}
	if err := json.Unmarshal([]byte(row.Definition), &deployment.Definition); err != nil {
		return deployment, fmt.Errorf("read deployment %d of %s: %w", row.Number, row.AgentID, err)
	}
	return deployment, nil
}
