package grant

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/gateway/pipeline"
)

var errNoGrant = fault.New(fault.NotFound, "This agent has no such grant. It may have been removed already.")

// Grant lets one user, app or group call one agent.
type Grant struct {
	ID          string    `json:"id" doc:"Names it in a path. For a user or an app, it is the principalId."`
	PrincipalID string    `json:"principalId,omitempty"`
	Kind        string    `json:"kind" enum:"user,app,group"`
	Name        string    `json:"name"`
	Issuer      string    `json:"issuer,omitempty" doc:"A group's identity provider."`
	ExpiresAt   time.Time `json:"expiresAt,omitzero" required:"false" doc:"Absent if it never expires."`
	Requested   bool      `json:"requested" doc:"Approving a request made it, so apply's pruning keeps it."`
	GrantedBy   string    `json:"grantedBy"`
	GrantedAt   time.Time `json:"grantedAt"`
	// Agent is where the grant leads. Its FolderKey is empty.
	Agent     pipeline.Address `json:"-"`
	AgentName string           `json:"-"`
}

// Spec is a grant's settings.
type Spec struct {
	ExpiresAt time.Time `json:"expiresAt" required:"false" doc:"When the access ends. By default it does not."`
}

// NamedSpec is a grant to a holder that is known by name.
type NamedSpec struct {
	Holder
	Spec
}

func grantOf(row db.NamedGrant) Grant {
	return Grant{
		ID: cmp.Or(string(row.PrincipalID), row.ID), PrincipalID: string(row.PrincipalID), Kind: row.Kind, Name: row.Name,
		Issuer: row.Issuer, ExpiresAt: row.ExpiresAt.Time, GrantedBy: row.GrantedBy, GrantedAt: row.GrantedAt.Time,
		Requested: row.Requested,
		Agent:     pipeline.Address{Agent: row.Handle, Hosted: row.HostedID != ""}, AgentName: row.AgentName,
	}
}

func (g Grant) order() []string {
	return []string{g.Agent.Agent, input.Fold(g.Name), g.Kind, g.Name, g.Issuer}
}

// Expired reports whether the grant has run out. It then gives nothing.
func (g Grant) Expired() bool { return !g.ExpiresAt.IsZero() && time.Now().After(g.ExpiresAt) }

// SetGrant lets the holder with this id call an agent, or changes until when.
func (s *Service) SetGrant(
	ctx context.Context, p *access.Principal, at pipeline.Address, id string, spec Spec,
) (Grant, error) {
	return change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (plan change.Plan[Grant], _ error) {
		agent, to, err := s.findHolder(ctx, p, at, id)
		if err != nil {
			return plan, err
		}
		plan, err = s.plan(ctx, p, agent, to, spec, false)
		return plan, cmp.Or(agent.mayGive(p), err, checkExpiry(spec.ExpiresAt))
	})
}

// SetGrantNamed is SetGrant for a holder that is known by name.
func (s *Service) SetGrantNamed(
	ctx context.Context, p *access.Principal, at pipeline.Address, spec NamedSpec,
) (Grant, error) {
	return change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Grant], error) {
		plan, err := s.PlanGrant(ctx, p, at, spec)
		return plan, cmp.Or(err, checkExpiry(spec.ExpiresAt))
	})
}

// PlanGrant checks what SetGrantNamed would store. It takes an expiry that has passed, so
// that a file of configuration does not go bad with time.
func (s *Service) PlanGrant(
	ctx context.Context, p *access.Principal, at pipeline.Address, spec NamedSpec,
) (plan change.Plan[Grant], _ error) {
	agent, err := s.FindAgent(ctx, p, at)
	if err != nil {
		return plan, err
	}
	to, err := s.holderNamed(ctx, p, spec.Holder)
	if err != nil {
		return plan, err
	}
	plan, err = s.plan(ctx, p, agent, to, spec.Spec, false)
	return plan, cmp.Or(agent.mayGive(p), err)
}

// plan also answers the holder's pending request, unless that is the principal's own.
func (s *Service) plan(
	ctx context.Context, p *access.Principal, agent Agent, to holder, spec Spec, requested bool,
) (plan change.Plan[Grant], _ error) {
	before, err := s.DB.FindAgentGrant(ctx, agent.ID, to.Grantee)
	if err := db.WhenAbsent(err, nil); err != nil {
		return plan, err
	}
	row := db.AgentGrant{
		ID: cmp.Or(before.ID, db.NewID()), AgentLink: agent.ref(), Grantee: to.Grantee,
		ExpiresAt: db.At(spec.ExpiresAt), Requested: requested || before.Requested, GrantedBy: p.Name, GrantedAt: db.Now(),
	}
	plan.Result = grantOf(db.NamedGrant{
		AgentGrant: row, Kind: to.kind, Name: to.name, Handle: agent.Agent, AgentName: agent.Name,
	})
	write := s.DB.Create
	switch {
	case before.ID == "":
		plan.Entry = agent.entry("grant.create", to.name, nil, plan.Result)
	case before.ExpiresAt.Equal(row.ExpiresAt.Time):
		plan.Result, plan.Unchanged = grantOf(before), true
	default:
		plan.Entry, write = agent.entry("grant.update", to.name, grantOf(before), plan.Result), s.DB.Update
	}
	plan.Write = func(ctx context.Context) error {
		if err := write(ctx, row); err != nil || plan.Result.Expired() || plan.Result.PrincipalID == p.ID {
			return err
		}
		return s.DB.CloseAccessRequest(ctx, db.AccessRequest{
			AgentLink: row.AgentLink, PrincipalID: string(row.PrincipalID),
			State: Approved, DecidedBy: p.Name, DecidedAt: row.GrantedAt, ExpiresAt: row.ExpiresAt,
		})
	}
	return plan, nil
}

// FindGrant finds the grant of the holder with this id.
func (s *Service) FindGrant(ctx context.Context, p *access.Principal, at pipeline.Address, id string) (Grant, error) {
	_, row, err := s.findGrant(ctx, p, at, id)
	return grantOf(row), err
}

// ListGrants lists the grants to an agent by their holders' names, the expired ones too.
func (s *Service) ListGrants(
	ctx context.Context, p *access.Principal, at pipeline.Address, page change.Page,
) (change.List[Grant], error) {
	agent, err := s.FindAgent(ctx, p, at)
	if err != nil {
		return change.List[Grant]{}, err
	}
	rows, err := s.DB.ListAgentGrants(ctx, agent.ID)
	list, badCursor := change.ListWhole(page, Grant.order, each.Map(rows, grantOf))
	return list, errors.Join(err, badCursor)
}

// FolderGrants gives the grants to all of a folder's agents.
func (s *Service) FolderGrants(ctx context.Context, p *access.Principal, folderKey string) ([]Grant, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.MembersEdit)
	if err != nil {
		return nil, err
	}
	rows, err := s.DB.ListFolderGrants(ctx, folder.ID)
	grants := each.Map(rows, grantOf)
	slices.SortFunc(grants, func(a, b Grant) int { return slices.Compare(a.order(), b.order()) })
	return grants, err
}

// DeleteGrant takes a grant away, and ends the streams that depended on it.
func (s *Service) DeleteGrant(ctx context.Context, p *access.Principal, at pipeline.Address, id string) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		agent, row, err := s.findGrant(ctx, p, at, id)
		if err != nil {
			return change.Entry{}, err
		}
		return agent.entry("grant.delete", row.Name, grantOf(row), nil), s.DB.DeleteAgentGrant(ctx, row.ID)
	})
}

func (s *Service) findGrant(
	ctx context.Context, p *access.Principal, at pipeline.Address, id string,
) (Agent, db.NamedGrant, error) {
	agent, to, err := s.findHolder(ctx, p, at, id)
	if err != nil {
		return agent, db.NamedGrant{}, err
	}
	row, err := s.DB.FindAgentGrant(ctx, agent.ID, to.Grantee)
	return agent, row, db.WhenAbsent(err, errNoGrant)
}
