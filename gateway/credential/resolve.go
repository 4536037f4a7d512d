package credential

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"portico/gateway/access"
	"portico/gateway/credential/connection"
	"portico/gateway/credential/oauth"
	"portico/gateway/credential/secret"
	"portico/gateway/credential/sigv4"
	"portico/gateway/fault"
	"portico/gateway/status"
)

// ResolveFor gives the credentials for a caller's request to a target: their own
// connection, or else the default one, and the configured headers. A connection
// that is chosen and cannot be used fails the call; nothing takes its place.
// It waits for a token when none is at hand.
func (s *Service) ResolveFor(ctx context.Context, caller Caller, t *Target) (Credentials, error) {
	p := caller.Principal
	own, err := s.ownChoice(ctx, t.AgentID, p.ID)
	if err != nil {
		return Credentials{}, err
	}
	creds, err := s.resolve(ctx, caller, t, own, p.ID)
	if err != nil && own != "" && p.IsUser() && !creds.PerCaller() {
		return Credentials{}, s.askToReconnect(ctx, p, t, own, err)
	}
	return creds, err
}

// ResolveBackground is ResolveFor for work that nobody asked for, such as a model's
// request. It uses the default connection and the folder's assets.
func (s *Service) ResolveBackground(ctx context.Context, t *Target) (Credentials, error) {
	creds, err := s.resolve(ctx, Caller{}, t, "", "")
	if errors.Is(err, oauth.ErrNoSubject) {
		return Credentials{}, fault.New(fault.CredentialUnavailable, forAgentsOnly, creds.link.Row.Name)
	}
	return creds, err
}

// Detach reads a target's default credentials without using the network, for a prefetch: the function
// that it returns may wait for a token, and works even if what was read is only a draft.
func (s *Service) Detach(
	ctx context.Context, p *access.Principal, t *Target,
) (func(context.Context) (Credentials, error), error) {
	creds, err := s.pick(ctx, t, "", "")
	if err == nil {
		err = s.addAssets(ctx, p, t, &creds)
	}
	if err != nil {
		return nil, err
	}
	creds.Route.RelayFolderID = "" // The folder's grant may only be planned.
	return func(ctx context.Context) (_ Credentials, err error) {
		if err := creds.readStores(ctx); err != nil {
			return Credentials{}, err
		}
		if creds.PerCaller() || creds.proof == nil {
			err = s.addProof(ctx, Caller{Principal: p}, &creds, s.Connections.PlannedProof)
		}
		return orAnonymous(creds, err)
	}, nil
}

// CallersBringOwn reports whether the agent has a template, or any caller a connection of their own.
func (s *Service) CallersBringOwn(ctx context.Context, t *Target) bool {
	choices, err := s.Connections.Choices.Of(ctx, t.AgentID)
	return t.TemplateID != "" || len(choices) > 0 || err != nil
}

// ownChoice is the connection that is set for a principal, if any.
func (s *Service) ownChoice(ctx context.Context, agentID, principalID string) (string, error) {
	choices, err := s.Connections.Choices.Of(ctx, agentID)
	return choices[principalID].ConnectionID, err
}

func (s *Service) resolve(ctx context.Context, caller Caller, t *Target, own, callerID string) (Credentials, error) {
	creds, err := s.pick(ctx, t, own, callerID)
	if err == nil && len(t.planned().referring) > 0 {
		if err = s.addAssets(ctx, caller.Principal, t, &creds); err == nil {
			err = creds.readStores(ctx)
		}
	}
	if err != nil {
		return Credentials{}, err
	}
	if err = s.addProof(ctx, caller, &creds, s.Connections.Proof); err != nil && !creds.PerCaller() {
		return Credentials{}, err
	}
	return creds, err
}

// addProof adds the connection's credential: the caller's own, or else the one that shared finds.
// Without the caller's own, the rest is still fit for an anonymous request.
func (s *Service) addProof(
	ctx context.Context, caller Caller, c *Credentials,
	shared func(context.Context, *connection.Link) (*secret.Proof, error),
) (err error) {
	if c.link == nil {
		return nil
	}
	c.Route = c.link.Secure(c.Route)
	if c.PerCaller() {
		c.proof, c.subject, err = s.Connections.Exchange(ctx, c.link, caller)
	} else {
		c.proof, err = shared(ctx, c.link)
	}
	if err != nil {
		return err
	}
	// An exchanged token opens the person's own account, as their own connection would.
	c.Personal = c.link.Personal() || c.PerCaller() && caller.IsUser()
	if len(c.Secrets) == 0 {
		c.Secrets = c.proof.Secrets
	} else {
		c.Secrets = slices.Concat(c.proof.Secrets, c.Secrets)
	}
	return nil
}

// pick applies the order of precedence. Even beside an error, it says what was picked.
func (s *Service) pick(ctx context.Context, t *Target, own, callerID string) (creds Credentials, err error) {
	plan := t.planned()
	creds = Credentials{Source: SourceNone, Route: plan.route, Secrets: plan.secrets, headers: plan.literal}
	switch {
	case own != "":
		creds.Source = SourceUserConnection
		creds.link, err = s.Connections.Chosen(ctx, t.Folder, own, callerID, plan.to)
	case t.ConnectionID != "":
		creds.Source = SourceDefaultConnection
		creds.link, err = s.Connections.Chosen(ctx, t.Folder, t.ConnectionID, "", plan.to)
	case len(t.Headers) > 0:
		creds.Source = SourceHeaders
	}
	if err != nil {
		return creds, err
	}
	if creds.link != nil && creds.link.SetAside && !t.ofStore {
		return creds, fault.New(fault.CredentialUnavailable,
			"The connection for this call reaches a secret store, and serves only assets. Attach another connection.")
	}
	return creds, s.Relay.Authorize(ctx, t.Folder, t.RelayID)
}

// askToReconnect turns a failure that the user can mend into a link to do so.
func (s *Service) askToReconnect(ctx context.Context, p *access.Principal, t *Target, own string, failure error) error {
	if choices, _ := s.Connections.Choices.Of(ctx, t.AgentID); choices[p.ID].Assigned {
		return failure
	}
	if errors.Is(failure, connection.ErrDeleted) {
		return s.authRequired(p, t, "Your connection for this agent was deleted. Connect again, or detach it, at")
	}
	if l, _ := s.Connections.Link(ctx, own); l != nil && l.Personal() && errors.Is(failure, oauth.ErrNeedsAuthorization) {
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
	case creds.Personal && creds.link.Kind == connection.AuthorizationCode:
		// Renewing now tells a stale token from a revoked grant.
		if _, err := s.Connections.Proof(ctx, creds.link); errors.Is(err, oauth.ErrNeedsAuthorization) {
			return s.askToReconnect(ctx, p, t, creds.link.Row.ID, err)
		}
	}
	return nil
}

// NoteSignature takes a 403 in which AWS refuses the keys for the 401 that any other service would answer.
func (s *Service) NoteSignature(ctx context.Context, creds Credentials, reply *http.Response) {
	if creds.proof != nil && creds.proof.Sign != nil && sigv4.Refused(reply) {
		creds.Answered(status.ByCall, http.StatusUnauthorized)
		s.dropToken(ctx, creds)
	}
}

func (s *Service) dropToken(ctx context.Context, creds Credentials) {
	if creds.PerCaller() {
		s.Connections.DropExchanged(creds.link, creds.subject, creds.proof)
	} else if creds.link != nil && creds.link.UsesTokens() {
		s.Connections.Tokens.Drop(ctx, creds.link.Row.ID, creds.proof)
	}
}
