package registry

import (
	"context"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/card"
	"portico/gateway/change"
	"portico/gateway/input"
)

// AgentFilter narrows a list of agents.
type AgentFilter struct {
	Search string `query:"search" maxLength:"200" doc:"Text in the name, slug or description."`
	Status string `query:"status" enum:"active,inactive,healthy,down"`
}

// FindAgent gives an agent with its cards and its health.
func (s *Service) FindAgent(ctx context.Context, p *access.Principal, folderKey, slug string) (Agent, error) {
	r, err := s.findFor(ctx, p, folderKey, slug, access.AgentsView)
	if err != nil {
		return Agent{}, err
	}
	health, err := s.DB.FindAgentHealth(ctx, r.row.ID, r.row.Revision)
	return s.viewFor(p, r, healthOf(health)), err
}

// ListAgents gives a folder's agents by slug, without their cards.
func (s *Service) ListAgents(ctx context.Context, p *access.Principal, folderKey string, filter AgentFilter, page change.Page) (change.List[Agent], error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.AgentsView)
	if err != nil {
		return change.List[Agent]{}, err
	}
	after, err := input.ReadCursor[string](page.Cursor)
	if err != nil {
		return change.List[Agent]{}, err
	}
	rows, err := s.DB.ListAgents(ctx, db.AgentFilter{
		FolderID: folder.ID, Search: strings.ToLower(oneLine(filter.Search)), Status: oneLine(filter.Status),
		AfterSlug: after, Limit: page.Size() + 1,
	})
	if err != nil {
		return change.List[Agent]{}, err
	}
	agents := make([]Agent, len(rows))
	for i, row := range rows {
		r, err := s.open(folder, row.Agent)
		if err != nil {
			return change.List[Agent]{}, err
		}
		health := healthOf(row.Health)
		health.Drift = ""
		agents[i] = s.viewFor(p, r, health)
	}
	return change.NewList(agents, page, func(a Agent) string { return input.Cursor(a.Slug) }), nil
}

func (s *Service) view(p *access.Principal, r record) Agent {
	row := r.row
	if len(r.headers) == 0 {
		row.Sealed = nil
	}
	return Agent{
		ID: row.ID, FolderKey: r.folder.Key, URL: s.Access.Site.RemoteAgentURL(p.Tenant.Name, r.folder.Key, row.Slug),
		Spec: r.spec(), Guardrails: r.settings.Guardrails, RateLimit: r.settings.RateLimit,
		CardSource: row.CardSource, Endpoints: r.endpoints, Dialects: r.dialects(), Notices: r.notices,
		CreatedAt: row.CreatedAt.Time, UpdatedAt: row.UpdatedAt.Time, key: agentKey{row.FolderID, row.Slug},
		Sealed: row.Sealed,
	}
}

// viewFor withholds where the agent is from those who only call it, as the
// served card and Portico's errors do.
func (s *Service) viewFor(p *access.Principal, r record, health *Health) Agent {
	agent := s.view(p, r)
	agent.Health = health
	if !seesAddresses(p, r.folder) {
		agent.CardURL, agent.CardJSON, agent.CardJSONV1, agent.CAPEM = "", "", "", ""
		agent.Endpoints, agent.Endpoint = nil, card.Override{}
		health.Detail, health.Drift = "", ""
	}
	return agent
}

func seesAddresses(p *access.Principal, folder *access.Folder) bool {
	return p.Can(folder, access.AgentsEdit) || p.Can(folder, access.AgentsCreate) || p.Can(folder, access.TracesView)
}
