package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/agent"
	"portico/gateway/model"
)

type agentKey struct{ folderID, releaseID string }

// deployed is an agent with all that a call needs worked out. It is shared, and never changed.
type deployed struct {
	Agent
	folder   *access.Folder
	cards    cards
	callable *agent.Agent
}

// find checks a principal's permissions in a folder, and finds one of its agents.
func (s *Service) find(ctx context.Context, p *access.Principal, folderKey, releaseID string, needed access.Permissions) (*deployed, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, needed)
	if err != nil {
		return nil, err
	}
	return s.lookup(ctx, folder.ID, releaseID)
}

func (s *Service) lookup(ctx context.Context, folderID, releaseID string) (*deployed, error) {
	return s.agents.Get(ctx, agentKey{folderID, strings.ToLower(releaseID)})
}

func (s *Service) load(ctx context.Context, key agentKey) (*deployed, error) {
	row, err := s.DB.FindHostedAgent(ctx, key.folderID, key.releaseID)
	if errors.Is(err, db.ErrNotFound) || errors.Is(err, db.ErrBadValue) {
		return nil, access.ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	agent := &deployed{}
	if agent.folder, err = s.Access.FolderByID(ctx, row.FolderID); err != nil {
		return nil, err
	}
	if agent.Agent, err = s.describe(ctx, row, agent.folder); err != nil {
		return nil, err
	}
	if agent.cards, err = cardsOf(agent.Definition, agent.URL); err != nil {
		return nil, fmt.Errorf("write the card of %q: %w", agent.Name, err)
	}
	agent.callable, err = s.callableOf(agent)
	return agent, err
}

func (s *Service) describe(ctx context.Context, row db.HostedAgent, folder *access.Folder) (Agent, error) {
	tenant, err := s.Access.TenantByID(ctx, row.TenantID)
	if err != nil {
		return Agent{}, err
	}
	current, err := s.deployment(ctx, row.ID, row.Deployment)
	if err != nil {
		return Agent{}, err
	}
	url := s.Access.Site.HostedAgentURL(tenant.Name, folder.Key, row.ReleaseID)
	return Agent{
		Summary: Summary{
			ID: row.ID, ReleaseID: row.ReleaseID, FolderKey: folder.Key, URL: url, CardURL: url + "/.well-known/agent-card.json",
			Deployment: row.Deployment, DeployedAt: current.DeployedAt, CreatedAt: row.CreatedAt.Time,
		},
		Definition: current.Definition,
		Warnings:   current.warnings(),
	}, nil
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

// quirksOf gives what has been learned of a deployment's model.
func (s *Service) quirksOf(d *deployed) *model.Quirks {
	type key struct {
		agentID    string
		deployment int
	}
	quirks, _ := s.quirks.LoadOrStore(key{d.ID, d.Deployment}, new(model.Quirks))
	return quirks.(*model.Quirks)
}
