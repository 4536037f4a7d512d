package grant

import (
	"context"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/gateway/pipeline"
)

// The states of a request. Only a pending one changes.
const (
	Pending   = "pending"
	Approved  = "approved"
	Denied    = "denied"
	Withdrawn = "withdrawn"
)

const (
	maxReason = 1000
	// maxPerHour bounds one principal's requests, each of which is kept and empties every cache.
	maxPerHour = 60
)

// Request is a user's or an app's wish to call an agent.
type Request struct {
	ID            string    `json:"id"`
	State         string    `json:"state" enum:"pending,approved,denied,withdrawn"`
	Agent         string    `json:"agent" doc:"Its catalogue id."`
	AgentName     string    `json:"agentName"`
	PrincipalID   string    `json:"principalId"`
	PrincipalName string    `json:"principalName"`
	PrincipalKind string    `json:"principalKind"`
	Reason        string    `json:"reason"`
	CreatedAt     time.Time `json:"createdAt"`
	DecidedBy     string    `json:"decidedBy,omitempty"`
	DecidedAt     time.Time `json:"decidedAt,omitzero" required:"false"`
	Note          string    `json:"note,omitempty" doc:"What whoever decided told the requester."`
	ExpiresAt     time.Time `json:"expiresAt,omitzero" required:"false" doc:"The expiry that it was approved with."`

	AgentID string           `json:"-"`
	Address pipeline.Address `json:"-"`
}

// RequestSpec asks for access.
type RequestSpec struct {
	Reason string `json:"reason" doc:"What the agent is needed for. Whoever decides reads it."`
}

func requestOf(row db.NamedRequest) Request {
	return Request{
		ID: row.ID, State: row.State, Agent: row.CatalogID, AgentID: row.AgentID, AgentName: row.AgentName,
		Address:     pipeline.Address{FolderKey: row.FolderKey, Agent: row.Handle, Hosted: row.HostedID != ""},
		PrincipalID: row.PrincipalID, PrincipalName: row.PrincipalName, PrincipalKind: row.PrincipalKind,
		Reason: row.Reason, CreatedAt: row.CreatedAt.Time,
		DecidedBy: row.DecidedBy, DecidedAt: row.DecidedAt.Time, Note: row.Note, ExpiresAt: row.ExpiresAt.Time,
	}
}

// CreateRequest asks for access to a listed agent. While a request is pending, asking again gives that one.
func (s *Service) CreateRequest(
	ctx context.Context, p *access.Principal, at pipeline.Address, spec RequestSpec,
) (request Request, _ error) {
	agent, err := s.findRequestable(ctx, p, at)
	if err != nil {
		return request, err
	}
	if err := input.Text("reason", &spec.Reason, maxReason); err != nil {
		return request, err
	} else if spec.Reason == "" {
		return request, fault.Invalid("reason", "Say what you need the agent for.")
	}
	// Anyone may ask, and a change empties every cache, so a repeat makes none.
	if request, err = s.LatestRequest(ctx, p, agent.ID); err != nil || request.State == Pending {
		return request, err
	}
	err = s.Hub.Together(ctx, func(ctx context.Context) (err error) {
		request, err = s.storeRequest(ctx, p, agent, spec)
		return err
	})
	return request, err
}

func (s *Service) storeRequest(
	ctx context.Context, p *access.Principal, agent Agent, spec RequestSpec,
) (Request, error) {
	if request, err := s.LatestRequest(ctx, p, agent.ID); err != nil || request.State == Pending {
		return request, err
	}
	if err := s.checkPace(ctx, p); err != nil {
		return Request{}, err
	}
	row := db.AccessRequest{
		ID: db.NewID(), AgentLink: agent.ref(), PrincipalID: p.ID, Reason: spec.Reason, State: Pending, CreatedAt: db.Now(),
	}
	if err := s.DB.Create(ctx, row); err != nil {
		return Request{}, err
	}
	request, err := s.FindRequest(ctx, p, row.ID)
	if err != nil {
		return Request{}, err
	}
	return request, s.Hub.Audit(ctx, p.Actor(), agent.entry("access-request.create", p.Name, nil, request))
}

func (s *Service) checkPace(ctx context.Context, p *access.Principal) error {
	filter := db.RequestFilter{TenantID: p.Tenant.ID, PrincipalID: p.ID, Limit: maxPerHour}
	newest, err := s.DB.ListAccessRequests(ctx, filter)
	if len(newest) < maxPerHour {
		return err
	}
	refusal := fault.New(fault.RateLimited,
		"You have made %d requests within an hour. Wait, or ask an administrator for a role in the folder.", maxPerHour)
	if refusal.RetryAfter = time.Until(newest[maxPerHour-1].CreatedAt.Add(time.Hour)); refusal.RetryAfter > 0 {
		return refusal
	}
	return nil
}

// findRequestable tells nobody outside the folder of an agent that is not listed.
func (s *Service) findRequestable(ctx context.Context, p *access.Principal, at pipeline.Address) (Agent, error) {
	if p.Narrowed() {
		return Agent{}, fault.New(fault.PermissionDenied,
			"This token is limited to certain agents, and cannot ask for access. Ask in the console.")
	}
	folder, err := s.Access.FolderByKey(ctx, p.Tenant.ID, input.Fold(at.FolderKey))
	if err != nil {
		return Agent{}, err
	}
	found, err := s.Find(ctx, folder, at)
	switch {
	case fault.Is(err, fault.StorageUnavailable):
		return Agent{}, err
	case err != nil, !found.Policy.Listed && !p.CanOnAgent(folder, found.ID, access.FolderAccess):
		return Agent{}, access.ErrNotFound
	case p.MayCall(folder, found.ID, at.Hosted):
		return Agent{}, fault.New(fault.Conflict, "You can call this agent already, so there is nothing to ask for.")
	case !found.Policy.Listed:
		return Agent{}, fault.New(fault.Conflict,
			"This agent is not listed, so it takes no requests. Ask one of its folder's administrators.")
	}
	return Agent{Address: at, ID: found.ID, Name: found.Name, Folder: folder}, nil
}
