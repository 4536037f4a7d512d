package hosted

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/dependents"
	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/gateway/wire"
)

// FindAgent returns a hosted agent. Without Agents.View it holds only what the card tells.
func (s *Service) FindAgent(ctx context.Context, p *access.Principal, folderKey, releaseID string) (Agent, error) {
	agent, err := s.find(ctx, p, folderKey, releaseID, access.FolderAccess)
	if err != nil {
		return Agent{}, err
	}
	shown := s.withStatus(p, agent)
	shown.MissingTools = s.missingTools(ctx, agent.Folder.TenantID, shown.Tools)
	return shown, nil
}

// FindCard returns the card that a caller of the given A2A-Version gets.
func (s *Service) FindCard(ctx context.Context, p *access.Principal, folderKey, releaseID, version string) ([]byte, error) {
	agent, err := s.find(ctx, p, folderKey, releaseID, access.FolderAccess)
	if err != nil {
		return nil, err
	}
	return agent.Card(wire.Version(version)), nil
}

// ListAgents lists a folder's hosted agents by name, each as FindAgent gives it.
func (s *Service) ListAgents(ctx context.Context, p *access.Principal, folderKey string, page change.Page) (change.List[Agent], error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.FolderAccess)
	if err != nil {
		return change.List[Agent]{}, err
	}
	read := func(after [2]string, limit int) ([]db.HostedAgent, error) {
		return s.DB.ListHostedAgents(ctx, folder.ID, after[0], after[1], limit)
	}
	describe := func(row db.HostedAgent) (Agent, error) {
		agent, err := s.Lookup(ctx, folder.ID, row.ReleaseID)
		if err != nil {
			return Agent{}, err
		}
		return s.withStatus(p, agent), nil
	}
	return change.ReadList(page, read, describe, func(a Agent) [2]string { return [2]string{a.Name, a.ReleaseID} })
}

// SaveAgent deploys a changed definition or, with no release id, a new agent.
// An edit that changes nothing adds no deployment.
func (s *Service) SaveAgent(
	ctx context.Context, p *access.Principal, folderKey, releaseID string, edit change.Edit[Spec],
) (Agent, error) {
	return change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Agent], error) {
		return s.PlanAgent(ctx, p, folderKey, releaseID, edit)
	})
}

// PlanAgent checks an edit of a hosted agent or, with no release id, a new one.
func (s *Service) PlanAgent(
	ctx context.Context, p *access.Principal, folderKey, releaseID string, edit change.Edit[Spec],
) (plan change.Plan[Agent], err error) {
	current := &Deployed{}
	if releaseID == "" {
		current.Folder, err = s.Access.Authorize(ctx, p, folderKey, access.AgentsCreate)
	} else {
		current, err = s.find(ctx, p, folderKey, releaseID, access.AgentsEdit)
	}
	if err != nil {
		return plan, err
	}
	spec := Spec{ReleaseID: current.ReleaseID, Definition: current.Definition}
	if err := edit(&spec); err != nil {
		return plan, err
	}
	if releaseID == "" {
		current.Summary, err = s.newSummary(ctx, p, current.Folder, spec.ReleaseID)
	} else if spec.ReleaseID != "" && !input.SameName(spec.ReleaseID, current.ReleaseID) {
		err = fault.Invalid("releaseId", "A release id cannot change: it is in the agent's URL.")
	}
	if err != nil {
		return plan, err
	}
	return s.planDeployment(ctx, p, current, spec.Definition, nil)
}

// newSummary names an agent that has no deployment yet.
func (s *Service) newSummary(ctx context.Context, p *access.Principal, folder *access.Folder, releaseID string) (Summary, error) {
	parsed, err := uuid.Parse(cmp.Or(input.Trim(releaseID), db.NewID()))
	if err != nil {
		return Summary{}, fault.Invalid("releaseId", "A release id is a UUID. Leave it out to have one made.")
	}
	taken, err := s.DB.HasHostedAgent(ctx, folder.TenantID, parsed.String())
	if taken {
		err = fault.New(fault.Conflict, "Another hosted agent of this tenant has that release id.").At("releaseId")
	}
	row := db.HostedAgent{ID: db.NewID(), ReleaseID: parsed.String(), CreatedAt: db.Now()}
	return s.summaryOf(row, p.Tenant, folder), err
}

// DeleteAgent removes a hosted agent with its deployments and conversations, unless it is another's tool.
func (s *Service) DeleteAgent(ctx context.Context, p *access.Principal, folderKey, releaseID string) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		agent, err := s.find(ctx, p, folderKey, releaseID, access.AgentsDelete)
		if err != nil {
			return change.Entry{}, err
		}
		if err := s.checkUnused(ctx, p, agent); err != nil {
			return change.Entry{}, err
		}
		if err := s.DB.SetUses(ctx, db.Dependent{ID: agent.ID}); err != nil {
			return change.Entry{}, err
		}
		return entry("delete", agent.Folder, agent.Name, agent.Agent, nil), s.DB.DeleteHostedAgent(ctx, agent.ID)
	})
}

func (s *Service) checkUnused(ctx context.Context, p *access.Principal, agent *Deployed) error {
	used := db.Used{Kind: db.KindHostedAgent, ID: agent.ID}
	tools := dependents.Step{
		Used: used, Affects: dependents.Callers,
		Outcome: "It is a tool of %s. Remove that tool first, or ask an administrator to.",
	}
	if err := tools.Refuse(ctx, s.DB, p); err != nil {
		return err
	}
	return dependents.Step{Used: used, Outcome: "It takes %s with it."}.Warn(ctx, s.DB, p)
}

// missingTools names the tools whose agent has been deleted.
func (s *Service) missingTools(ctx context.Context, tenantID string, tools []Tool) (names []string) {
	for _, tool := range tools {
		if _, err := s.PeerOf(ctx, tenantID, tool); fault.Is(err, fault.NotFound) {
			names = append(names, tool.Name)
		}
	}
	return names
}

func entry(verb string, folder *access.Folder, name string, before, after any) change.Entry {
	return change.Entry{TenantID: folder.TenantID, FolderID: folder.ID, Action: "hosted-agent." + verb, Object: name, Before: before, After: after}
}
