package hosted

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/wire/rawjson"
)

// Deployment is a definition that is, or once was, current.
type Deployment struct {
	Number int `json:"number"`
	// Restores is the deployment that this one rolled back to.
	Restores   int       `json:"restores,omitempty"`
	DeployedBy string    `json:"deployedBy"`
	DeployedAt time.Time `json:"deployedAt"`
	Definition
}

// FindDeployment returns one deployment of an agent.
func (s *Service) FindDeployment(ctx context.Context, p *access.Principal, folderKey, releaseID string, number int) (Deployment, error) {
	agent, err := s.find(ctx, p, folderKey, releaseID, access.AgentsView)
	if err != nil {
		return Deployment{}, err
	}
	return s.earlierDeployment(ctx, agent, number)
}

func (s *Service) earlierDeployment(ctx context.Context, agent *Deployed, number int) (Deployment, error) {
	if number < 1 || number > agent.Deployment {
		return Deployment{}, fault.New(fault.NotFound, "This agent's deployments are numbered 1 to %d.", agent.Deployment)
	}
	return s.deployment(ctx, agent.ID, number)
}

// ListDeployments lists an agent's deployments, newest first.
func (s *Service) ListDeployments(ctx context.Context, p *access.Principal, folderKey, releaseID string, page change.Page) (change.List[Deployment], error) {
	agent, err := s.find(ctx, p, folderKey, releaseID, access.AgentsView)
	if err != nil {
		return change.List[Deployment]{}, err
	}
	read := func(before int32, limit int) ([]db.Deployment, error) {
		return s.DB.ListDeployments(ctx, agent.ID, int(cmp.Or(before, math.MaxInt32)), limit)
	}
	return change.ReadList(page, read, deploymentOf, func(d Deployment) int32 { return int32(d.Number) })
}

// RollBack deploys an earlier definition again, as a new deployment. It is checked
// like any other, as what it uses may be gone. Who may find the agent stays as it is now.
func (s *Service) RollBack(ctx context.Context, p *access.Principal, folderKey, releaseID string, number int) (Agent, error) {
	return change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (plan change.Plan[Agent], _ error) {
		current, err := s.find(ctx, p, folderKey, releaseID, access.AgentsEdit)
		if err != nil {
			return plan, err
		}
		earlier, err := s.earlierDeployment(ctx, current, number)
		if err != nil {
			return plan, err
		}
		next := earlier.Definition
		next.Listing, next.PublicCard = current.Listing, current.PublicCard
		return s.planDeployment(ctx, p, current, next, &earlier)
	})
}

// planDeployment checks a definition that is to become current. restores is nil unless that is a rollback.
func (s *Service) planDeployment(
	ctx context.Context, p *access.Principal, current *Deployed, next Definition, restores *Deployment,
) (plan change.Plan[Agent], _ error) {
	from := cmp.Or(restores, &Deployment{Definition: current.Definition})
	review := review{Service: s, principal: p, current: current, next: tidy(next)}
	err := errors.Join(review.next.check(from.Definition), review.references(ctx))
	// A tool whose agent was deleted stops a new deployment, and is no reason to refuse the current one.
	if slices.ContainsFunc(fault.All(err), func(e *fault.Error) bool { return !strings.HasPrefix(e.Field, "tools[") }) {
		return plan, err
	}
	row := db.Deployment{
		AgentID: current.ID, Number: current.Deployment + 1, Definition: rawjson.Encode(review.next), Restores: from.Number,
		DeployedBy: p.Name, DeployedAt: db.Now(),
	}
	if row.Definition == rawjson.Encode(current.Definition) {
		return change.Plan[Agent]{Result: current.Agent, Unchanged: true}, nil
	} else if err != nil {
		return plan, err
	}
	agent, folder := Agent{Summary: current.Summary, Definition: review.next, Warnings: review.next.warnings()}, current.Folder
	agent.Deployment, agent.DeployedAt = row.Number, row.DeployedAt.Time
	switch {
	case row.Number == 1:
		if agent.CatalogID, err = s.DB.NextCatalogID(ctx, newRow(folder, agent).CatalogSubject()); err != nil {
			return plan, err
		}
		plan.Entry = entry("create", folder, agent.Name, nil, agent)
	case restores != nil:
		plan.Entry = entry("roll-back", folder, agent.Name, current.Agent, agent)
	default:
		plan.Entry = entry("update", folder, agent.Name, current.Agent, agent)
	}
	plan.Result = agent
	plan.Write = func(ctx context.Context) error { return s.store(ctx, folder, agent, row, review.uses) }
	return plan, nil
}

func newRow(folder *access.Folder, agent Agent) db.HostedAgent {
	return db.HostedAgent{
		ID: agent.ID, TenantID: folder.TenantID, FolderID: folder.ID, ReleaseID: agent.ReleaseID, Name: agent.Name,
		CreatedAt: db.At(agent.CreatedAt),
	}
}

func (s *Service) store(ctx context.Context, folder *access.Folder, agent Agent, row db.Deployment, uses []db.Used) error {
	if row.Number == 1 {
		if err := s.DB.CreateHostedAgent(ctx, newRow(folder, agent)); err != nil {
			return err
		}
	}
	if err := s.DB.Deploy(ctx, agent.Name, row); err != nil {
		return err
	}
	return s.DB.SetUses(ctx, db.Dependent{
		Kind: db.KindHostedAgent, ID: agent.ID, FolderID: folder.ID, Handle: agent.ReleaseID, Name: agent.Name,
	}, uses...)
}
