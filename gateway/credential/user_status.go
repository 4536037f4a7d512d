package credential

import (
	"context"
	"errors"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/credential/connection"
	"portico/gateway/fault"
	"portico/gateway/status"
)

// survey works out the statuses of one agent's callers, for one viewer. It sends nothing.
type survey struct {
	*Service
	viewer *access.Principal
	agent  Agent
}

func (s *Service) newSurvey(viewer *access.Principal, agent Agent) *survey {
	return &survey{Service: s, viewer: viewer, agent: agent}
}

// asCaller gives a stored principal with what it may do now. One that cannot call at all holds nothing.
func (s *survey) asCaller(ctx context.Context, caller db.Principal) (*access.Principal, error) {
	if caller.ID == s.viewer.ID { // whose token may list groups that are not stored
		return s.viewer, nil
	}
	if caller.Disabled || caller.Kind == access.KindApp && !slices.Contains(caller.Scopes.V, access.ScopeA2A) {
		return &access.Principal{}, nil
	}
	p, err := s.Access.ActAs(ctx, s.agent.Folder.TenantID, caller.ID, access.GroupClaim{})
	if errors.Is(err, access.ErrDisabled) { // since it was listed
		return &access.Principal{}, nil
	}
	return p, err
}

// callers reads one stretch of those who can call the agent.
func (s *survey) callers(ctx context.Context, after string, limit int) (callers []db.Principal, _ error) {
	for {
		candidates, err := s.DB.ListCallers(ctx, *s.agent.Folder, s.agent.AgentID, after, limit)
		if err != nil {
			return nil, err
		}
		for _, candidate := range candidates {
			p, err := s.asCaller(ctx, candidate)
			if err != nil {
				return nil, err
			}
			if after = candidate.Name + " " + candidate.ID; p.MayCall(s.agent.Folder, s.agent.AgentID, false) {
				callers = append(callers, candidate)
			}
		}
		if len(candidates) < limit || len(callers) >= limit {
			return callers[:min(len(callers), limit)], nil
		}
	}
}

func (s *survey) describe(ctx context.Context, caller db.Principal) (UserConfig, error) {
	own, err := s.ownChoice(ctx, s.agent.AgentID, caller.ID)
	if err != nil {
		return UserConfig{}, err
	}
	c := UserConfig{PrincipalID: caller.ID, PrincipalName: caller.Name, PrincipalKind: caller.Kind, ConnectionID: own}
	creds, failure := s.pick(ctx, s.agent.Target, own, caller.ID)
	if errors.Is(failure, connection.ErrOtherOrigin) { // It may name another of the agent's targets.
		_, failure = s.Connections.Chosen(ctx, s.agent.Folder, creds.link.Row.ID, caller.ID, s.agent.destinationFor(creds.link))
	}
	if c.Source = creds.Source; creds.link != nil {
		c.ConnectionName, c.Personal = creds.link.Row.Name, creds.link.Personal()
		if !c.Personal && !s.viewer.Can(s.agent.Folder, access.FolderAccess) {
			c.ConnectionName = "A connection" // A grant shows none of the folder's.
		}
	}
	if c.Health, err = s.healthOf(ctx, caller, creds, failure); err != nil {
		return UserConfig{}, err
	}
	c.Status, c.Detail = connection.Summarize(c.Health), c.Health.Detail
	if c.Status == connection.NeedsAuthentication && c.Source == SourceDefaultConnection {
		c.Status = connection.Unavailable // The caller can do nothing about it.
	}
	if c.Status == connection.Active && c.Source == SourceNone {
		c.Status = connection.NeedsAuthentication // The short form says that none is set, needed or not.
	}
	return c, nil
}

// healthOf gives whatever would stop a caller's call before it is sent, or else the status of its credential.
func (s *survey) healthOf(ctx context.Context, caller db.Principal, creds Credentials, failure error) (status.Status, error) {
	p, err := s.asCaller(ctx, caller)
	own := creds.Source == SourceUserConnection
	switch {
	case err != nil:
		return status.Status{}, err
	case !p.MayCall(s.agent.Folder, s.agent.AgentID, false):
		return connection.Stated(status.Inactive, "This caller is disabled, or may not call the agent."), nil
	case !s.agent.Active:
		return connection.Stated(status.Inactive, "The agent is not active."), nil
	case creds.Source == SourceNone:
		return s.withoutCredential(ctx, caller), nil
	case own && creds.link != nil && !creds.link.Enabled:
		return s.Connections.StatusOf(ctx, creds.link)
	case own && fault.Is(failure, fault.CredentialUnavailable):
		return connection.Stated(status.NeedsAuthorization, fault.From(failure).Message), nil
	case failure != nil:
		return connection.Stated(status.Down, fault.From(failure).Message), nil
	case !p.CanOnAgent(s.agent.Folder, s.agent.AgentID, access.AssetsView) && s.sendsAssets(creds):
		return connection.Stated(status.Down,
			"A header of this agent refers to an asset, and this caller's role lacks Assets.View."), nil
	}
	return s.readiness(ctx, creds)
}

func (s *survey) sendsAssets(creds Credentials) bool {
	return slices.ContainsFunc(s.agent.planned().referring, func(h referringHeader) bool { return !creds.link.Replaces(h.name) })
}

// withoutCredential is the status of a caller who has none, which is trouble only if the agent asks for one.
func (s *survey) withoutCredential(ctx context.Context, caller db.Principal) status.Status {
	needed := func(detail string) status.Status { return connection.Stated(status.NeedsAuthorization, detail) }
	health := s.agentsEvidence()
	switch {
	case s.agent.TemplateID != "" && caller.Kind == access.KindApp:
		return needed("An app never uses a person's connection. Attach a shared one for it.")
	case s.agent.TemplateID != "":
		return needed("Not connected yet.")
	case health.Reason == fault.Unauthenticated:
		health.State, health.Detail = status.NeedsAuthorization, "No credential is set, and the agent answers 401."
		return health
	case s.agent.AsksForCredential:
		return needed("No credential is set, and the agent's card asks for one.")
	case s.CallersBringOwn(ctx, s.agent.Target): // Their successes say nothing of this caller.
		return needed("No credential is set, though other callers of this agent have one.")
	}
	health.Detail = "The agent asks for no credential."
	return health
}

func (s *survey) readiness(ctx context.Context, creds Credentials) (status.Status, error) {
	if err := s.addAssets(ctx, nil, s.agent.Target, &creds); err != nil {
		return connection.Stated(status.Down, fault.From(err).Message), nil
	}
	if creds.link != nil {
		return s.Connections.StatusOf(ctx, creds.link)
	}
	return s.agentsEvidence(), nil
}

// agentsEvidence is all that is known of calls without a connection. It leaves out the details, which may name
// the agent's address.
func (s *survey) agentsEvidence() status.Status {
	health := s.agent.Monitor.Status()
	if health.Reason != "" && health.Reason != fault.Unauthenticated {
		return connection.Stated(status.Unknown, "")
	}
	health.Kind, health.Detail = status.Connection, ""
	return health
}
