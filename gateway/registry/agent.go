package registry

import (
	"context"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/card"
	"portico/gateway/change"
	"portico/gateway/guardrail"
	"portico/gateway/limit"
	"portico/gateway/status"
	"portico/gateway/wire"
)

// Where an agent's stored card came from.
const (
	SourceURL    = "url"
	SourcePasted = "pasted"
	SourceBuilt  = "built"
)

// Health is an agent's status, and whether its card has drifted.
type Health struct {
	status.Status
	Drifted bool   `json:"drifted" doc:"The published card differs from the stored one."`
	Drift   string `json:"drift,omitempty" doc:"That difference, as a unified diff. Lists leave it out."`
}

// Agent is a remote agent as it is shown. It holds no secret.
type Agent struct {
	ID        string `json:"id"`
	CatalogID string `json:"catalogId" doc:"Names the agent in the catalogue, and to MCP and chat clients."`
	FolderKey string `json:"folderKey"`
	URL       string `json:"url" doc:"Where callers reach the agent through Portico."`
	Spec
	// These hide the spec's own: an answer leaves out what is empty, and never has a card to build.
	Guardrails []guardrail.Rule `json:"guardrails,omitempty"`
	RateLimit  limit.Rate       `json:"rateLimit,omitzero"`
	BuildCard  struct{}         `json:"-"`

	CardSource string          `json:"cardSource" enum:"url,pasted,built"`
	Endpoints  []card.Endpoint `json:"endpoints,omitempty" doc:"Where calls go, after any override."`
	Dialects   []wire.Dialect  `json:"dialects" doc:"What the agent itself speaks."`

	Health       *Health                 `json:"health,omitempty" etag:"-"`
	Judges       []guardrail.JudgeStatus `json:"judges,omitempty" etag:"-" doc:"How the model of each judge guardrail is doing."`
	TargetStatus []TargetStatus          `json:"targetStatus,omitempty" etag:"-" doc:"How each target is doing. Lists leave it out."`
	Notices      []string                `json:"notices,omitempty" etag:"-" doc:"What is worth knowing about the change just made."`
	CreatedAt    time.Time               `json:"createdAt"`
	UpdatedAt    time.Time               `json:"updatedAt" etag:"-"`
	Sealed       []byte                  `json:"-" etag:"secret"`

	key agentKey
}

// Listed is the agent without its cards, as a list gives it.
func (a Agent) Listed() Agent {
	a.CardJSON, a.CardJSONV1 = "", ""
	return a
}

// CardDraft is the short form from which a card is built.
type CardDraft struct {
	URL       string       `json:"url" doc:"The agent's endpoint."`
	Dialect   wire.Dialect `json:"dialect"`
	Streaming bool         `json:"streaming,omitempty"`
	Skills    []SkillDraft `json:"skills,omitempty"`
}

// SkillDraft is one skill of a built card.
type SkillDraft struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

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
	drift, err := s.DB.FindAgentDrift(ctx, r.row.ID, r.row.Revision)
	agent := s.viewFor(p, r, Health{Drifted: drift != "", Drift: drift})
	if err == nil {
		agent.TargetStatus, err = s.targetStatuses(ctx, p, r)
	}
	return agent, err
}

// ListAgents gives a folder's agents by slug, without their cards.
func (s *Service) ListAgents(ctx context.Context, p *access.Principal, folderKey string, filter AgentFilter, page change.Page) (change.List[Agent], error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.AgentsView)
	if err != nil {
		return change.List[Agent]{}, err
	}
	query := db.AgentFilter{FolderID: folder.ID, Search: strings.ToLower(oneLine(filter.Search)), Limit: page.Size() + 1}
	var state status.State
	switch wanted := oneLine(filter.Status); wanted {
	case "", "active", "inactive":
		query.Status = wanted
	default:
		query.Status, state = "active", status.State(wanted)
	}
	return change.Paged(page, func(a Agent) string { return a.Slug }, func(after string) ([]Agent, error) {
		query.AfterSlug = after
		return s.listInState(ctx, p, folder, query, state)
	})
}

// listInState reads on until it has as many agents as the query asks for that are in a state, if one is given.
func (s *Service) listInState(
	ctx context.Context, p *access.Principal, folder *access.Folder, query db.AgentFilter, state status.State,
) (agents []Agent, _ error) {
	for {
		rows, err := s.DB.ListAgents(ctx, query)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			r, err := s.open(folder, row.Agent)
			if err != nil {
				return nil, err
			}
			if query.AfterSlug = row.Slug; state == "" || s.monitor(r).Status().State == state {
				agents = append(agents, s.viewFor(p, r, Health{Drifted: row.Drifted}))
			}
		}
		if len(rows) < query.Limit || len(agents) >= query.Limit {
			return agents[:min(len(agents), query.Limit)], nil
		}
	}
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
		Sealed: row.Sealed, CatalogID: row.CatalogID,
	}
}

// viewFor withholds where the agent is from those who only call it, as the
// served card and Portico's errors do.
func (s *Service) viewFor(p *access.Principal, r record, found Health) Agent {
	agent := s.view(p, r)
	found.Status = s.monitor(r).Status()
	agent.Health, agent.Judges = &found, s.Guardrail.Judges(r.folder, r.settings.Guardrails)
	if !seesAddresses(p, r.folder) {
		agent.CardURL, agent.CardJSON, agent.CardJSONV1, agent.CAPEM = "", "", "", ""
		agent.Endpoints, agent.Endpoint, agent.Targets = nil, card.Override{}, nil
		found.Detail, found.Drift = "", ""
	}
	return agent
}

func seesAddresses(p *access.Principal, folder *access.Folder) bool {
	return p.Can(folder, access.AgentsEdit) || p.Can(folder, access.AgentsCreate) || p.Can(folder, access.TracesView)
}
