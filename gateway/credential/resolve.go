package credential

import (
	"context"
	"errors"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/fault"
)

var (
	errNeedsAuthorization = errors.New("the connection has no valid grant")
	errDeleted            = errors.New("the connection was deleted")
)

// Resolve gives the credentials for a principal's request to a target: their own
// connection, or else the default one, and the configured headers. A connection
// that is chosen and cannot be used fails the call; nothing takes its place.
// Resolve waits for a token when none is at hand.
func (s *Service) Resolve(ctx context.Context, p *access.Principal, t *Target) (Credentials, error) {
	own, err := s.ownChoice(ctx, t.AgentID, p.ID)
	if err != nil {
		return Credentials{}, err
	}
	creds, err := s.resolve(ctx, p, t, own, p.ID)
	if err != nil && own != "" && p.IsUser() {
		return Credentials{}, s.askToReconnect(ctx, p, t, own, err)
	}
	return creds, err
}

// ResolveBackground is Resolve for work that nobody asked for, such as a health
// check. It uses the default connection and the folder's assets.
func (s *Service) ResolveBackground(ctx context.Context, t *Target) (Credentials, error) {
	return s.resolve(ctx, nil, t, "", "")
}

// ownChoice is the connection that is set for a principal, if any.
func (s *Service) ownChoice(ctx context.Context, agentID, principalID string) (string, error) {
	if agentID == "" {
		return "", nil
	}
	choices, err := s.choices.Get(ctx, agentID)
	return choices[principalID].ConnectionID, err
}

// isAssigned reports whether a shared connection was set for a principal, even one deleted since.
func (s *Service) isAssigned(ctx context.Context, agentID, principalID string) (bool, error) {
	choices, err := s.choices.Get(ctx, agentID)
	return choices[principalID].Assigned, err
}

func (s *Service) loadChoices(ctx context.Context, agentID string) (map[string]db.UserConfig, error) {
	configs, err := s.DB.ListUserConfigs(ctx, agentID)
	choices := make(map[string]db.UserConfig, len(configs))
	for _, c := range configs {
		choices[c.PrincipalID] = c
	}
	return choices, err
}

func (s *Service) resolve(ctx context.Context, p *access.Principal, t *Target, own, callerID string) (Credentials, error) {
	creds, err := s.pick(ctx, t, own, callerID)
	if err == nil && len(t.planned().referring) > 0 {
		err = s.addAssets(ctx, p, t, &creds)
	}
	if err == nil && creds.link != nil {
		err = s.addProof(ctx, &creds)
	}
	if err != nil {
		return Credentials{}, err
	}
	return creds, nil
}

// pick applies the order of precedence. Even beside an error, it says what was picked.
func (s *Service) pick(ctx context.Context, t *Target, own, callerID string) (creds Credentials, err error) {
	plan := t.planned()
	creds = Credentials{Source: SourceNone, Route: plan.route, Secrets: plan.secrets, headers: plan.literal}
	switch {
	case own != "":
		creds.Source = SourceUserConnection
		creds.link, err = s.chosen(ctx, t.Folder, own, callerID, plan.to)
	case t.ConnectionID != "":
		creds.Source = SourceDefaultConnection
		creds.link, err = s.chosen(ctx, t.Folder, t.ConnectionID, "", plan.to)
	case len(t.Headers) > 0:
		creds.Source = SourceHeaders
	}
	if err != nil {
		return creds, err
	}
	return creds, s.Relay.Authorize(ctx, t.Folder, t.RelayID)
}

// chosen finds a connection for use in a folder. It must be shared, or owned by
// the given principal.
func (s *Service) chosen(ctx context.Context, folder *access.Folder, id, principalID string, to Destination) (*link, error) {
	l, err := s.links.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if l == nil || l.folder.TenantID != folder.TenantID || l.personal() && !l.ownedBy(principalID) {
		return nil, fault.New(fault.CredentialUnavailable,
			"The connection for this call no longer exists: it or its folder was deleted. Attach another connection.").Because(errDeleted)
	}
	return l, l.checkFor(to)
}

func (s *Service) addProof(ctx context.Context, creds *Credentials) (err error) {
	l := creds.link
	creds.Personal, creds.Route, creds.proof = l.personal(), l.secure(creds.Route), &l.fixed
	if l.Kind.usesTokens() {
		if creds.proof, err = s.tokenProof(ctx, l); err != nil {
			return err
		}
	}
	if len(creds.Secrets) == 0 {
		creds.Secrets = creds.proof.secrets
	} else {
		creds.Secrets = slices.Concat(creds.proof.secrets, creds.Secrets)
	}
	return nil
}

// askToReconnect turns a failure that the user can mend into a link to do so.
func (s *Service) askToReconnect(ctx context.Context, p *access.Principal, t *Target, own string, failure error) error {
	if assigned, _ := s.isAssigned(ctx, t.AgentID, p.ID); assigned {
		return failure
	}
	if errors.Is(failure, errDeleted) {
		return s.authRequired(p, t, "Your connection for this agent was deleted. Connect again, or detach it, at")
	}
	if l, _ := s.links.Get(ctx, own); l != nil && l.personal() && errors.Is(failure, errNeedsAuthorization) {
		return s.authRequired(p, t, "Your connection for this agent must be authorized again. Reconnect it at")
	}
	return failure
}

// authRequired ends on the link, so that no full stop gets copied with it.
func (s *Service) authRequired(p *access.Principal, t *Target, sentence string) error {
	return fault.New(fault.ConnectionAuthRequired, "%s %s", sentence, s.Access.Site.ConsoleURL(p.Tenant.Name, "/my-connections?agent="+t.AgentID))
}

// Rejected takes note that the agent answered 401 to these credentials, and
// drops their token. It returns an error if the caller, who may be nil, should
// be told to connect their account in place of seeing that answer.
func (s *Service) Rejected(ctx context.Context, p *access.Principal, t *Target, creds Credentials) error {
	s.dropToken(ctx, creds)
	switch {
	case p == nil || !p.IsUser() || t.AgentID == "":
		return nil
	case creds.Source != SourceUserConnection && t.TemplateID != "":
		return s.authRequired(p, t, "This agent needs your own account. Connect it at")
	case creds.Personal && creds.link.Kind == AuthorizationCode:
		// Renewing now tells a stale token from a revoked grant.
		if _, err := s.tokenProof(ctx, creds.link); errors.Is(err, errNeedsAuthorization) {
			return s.askToReconnect(ctx, p, t, creds.link.row.ID, err)
		}
	}
	return nil
}
