package connection

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/oauth2"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/credential/oauth"
	"portico/gateway/credential/secret"
	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/status"
)

// Link is a connection as calls use it: unsealed, and joined with its template. Never change one.
type Link struct {
	stored
	Row    db.Connection
	Folder *access.Folder
	// Enabled is false too if its template is disabled.
	Enabled bool
	Bound   secret.Destination
	// SetAside says that it reaches a secret store, and serves only assets.
	SetAside bool
	// source is the folder that the configuration comes from, whose rules of egress apply.
	source  *access.Folder
	kind    *kindSpec
	fixed   secret.Proof
	tokens  oauth.Source
	monitor *status.Monitor
	// providerOrigin is set for a kind that exchanges tokens.
	providerOrigin string
	usesTokens     bool
}

// stored is the JSON in a connection's row. Its secrets are sealed beside it.
type stored struct {
	Config
	// AccountEmail is read from a Google key, or from the default credentials.
	AccountEmail string `json:"accountEmail,omitempty"`
}

// Link gives any connection, or nil for one that is gone.
func (s *Service) Link(ctx context.Context, id string) (*Link, error) { return s.links.Get(ctx, id) }

// loadLink gives nil for a connection that is gone, so that its absence is cached too.
func (s *Service) loadLink(ctx context.Context, id string) (*Link, error) {
	l, err := s.readLink(ctx, id)
	if fault.Is(err, fault.NotFound) || errors.Is(err, db.ErrBadValue) {
		return nil, nil //nolint:nilnil // See above.
	}
	return l, err
}

// readLink reads again if the epoch moves meanwhile. Settings and a token from
// either side of a change must never meet: it could go to the wrong place.
func (s *Service) readLink(ctx context.Context, id string) (*Link, error) {
	var l *Link
	for {
		stored, err := s.DB.FindConnectionToken(ctx, id)
		if err != nil {
			return nil, err
		}
		if l != nil && l.tokens.Epoch == stored.Epoch {
			return l, nil
		}
		if l, err = s.assembleLink(ctx, id, stored.Epoch); err != nil {
			return nil, err
		}
	}
}

func (s *Service) assembleLink(ctx context.Context, id string, epoch int64) (*Link, error) {
	row, err := s.DB.FindConnection(ctx, id)
	if err != nil {
		return nil, err
	}
	source := row
	if row.TemplateID != "" {
		if source, err = s.DB.FindConnection(ctx, string(row.TemplateID)); err != nil {
			return nil, err
		}
	}
	l := &Link{Row: row, Enabled: row.Enabled && source.Enabled}
	if l.Folder, err = s.Access.FolderByID(ctx, row.FolderID); err != nil {
		return nil, err
	}
	if l.source, err = s.Access.FolderByID(ctx, source.FolderID); err != nil {
		return nil, err
	}
	if l.SetAside, err = s.isSetAside(ctx, id); err != nil {
		return nil, err
	}
	settingsErr := json.Unmarshal(source.Settings.V, &l.stored)
	if err := errors.Join(settingsErr, s.DB.Unseal("connections", source.ID, source.Sealed, &l.Secrets)); err != nil {
		return nil, fmt.Errorf("read connection %s: %w", source.ID, err)
	}
	s.prepare(l, epoch)
	return l, nil
}

// prepare works out all that does not change from call to call.
func (s *Service) prepare(l *Link, epoch int64) {
	l.kind, l.Bound, l.monitor = l.Kind.spec(), l.service(), s.watch(l, epoch)
	if l.kind.proof != nil {
		l.fixed = l.kind.proof(l.Config)
	}
	l.usesTokens = l.kind.token != nil && (l.kind.fixedIf == nil || !l.kind.fixedIf(l.Config))
	l.tokens = oauth.Source{
		ID: l.Row.ID, Name: l.Row.Name, Epoch: epoch, Consented: l.Kind == AuthorizationCode, Observe: l.noteToken,
		Client: func(ctx context.Context) (oauth.Client, error) { return s.tokenClient(ctx, l) },
		Renew: func(ctx context.Context, client oauth.Client, grant string) (*oauth2.Token, error) {
			return l.kind.token(ctx, l.Config, client, grant)
		},
		Present: secret.Bearer,
	}
	if l.kind.present != nil {
		l.tokens.Present = func(token string) secret.Proof { return l.kind.present(l.Config, token) }
	}
	if l.kind.perCaller {
		l.tokens.Version, l.providerOrigin = s.Status.Digest(l.Config), l.provider().Origin
	}
}

// UsesTokens reports whether the credential is a token that a provider issues.
func (l *Link) UsesTokens() bool { return l.usesTokens }

// Replaces reports whether a configured header gives way to the connection, of which there may be none.
func (l *Link) Replaces(name string) bool {
	return l != nil &&
		(secret.SameHeaderName(name, secret.Authorization) || secret.SameHeaderName(name, l.fixed.Header.Name))
}

// Personal reports whether it has an owner.
func (l *Link) Personal() bool { return l.Row.OwnerID != "" }

// OwnedBy reports whether it is this principal's own.
func (l *Link) OwnedBy(principalID string) bool { return l.Row.OwnerID == db.Ref(principalID) }

// visibleTo hides a personal connection from everyone else, administrators too.
func (l *Link) visibleTo(p *access.Principal) bool {
	return l.keptByGrant(p) || p.Can(l.Folder, access.FolderAccess) && (!l.Personal() || l.OwnedBy(p.ID))
}

// Secure adds the connection's certificate and authority to a route.
func (l *Link) Secure(route egress.Route) egress.Route {
	route.ClientCertPEM, route.ClientKeyPEM = l.ClientCertPEM, l.ClientKeyPEM
	if route.CAPEM == "" {
		route.CAPEM = l.CAPEM
	}
	return route
}

// checkFor refuses a connection that is disabled, or made for another destination.
func (l *Link) checkFor(to secret.Destination) error {
	switch {
	case l.kind.name == "":
		return l.tokens.Unusable("its kind is one that this version of Portico does not have.")
	case !l.Enabled:
		return l.tokens.Unusable("it is disabled. Enable it under Connections, or choose another.")
	case !l.GoesTo(to.Origin):
		return l.tokens.Unusable("it is for another origin, and is sent to no other. " +
			"Change its service URL or its further origins, or choose another connection.").
			Because(fmt.Errorf("%w: it is for %s, not %s", ErrOtherOrigin, l.Bound.Origin, to.Origin))
	case l.Bound.RelayID != to.RelayID:
		return l.tokens.Unusable("it is for a service that is reached another way. Give it the same relay, or choose another connection.")
	}
	return nil
}
