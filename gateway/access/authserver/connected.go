package authserver

import (
	"context"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

// The actions in the audit log.
const (
	actionCreate = "connected-client.create"
	actionRevoke = "connected-client.revoke"
	actionReuse  = "connected-client.revoke-reused"
)

var errNoSuchClient = fault.New(fault.NotFound, "There is no such connected client.")

// ConnectedClient is an MCP client that a user has let call agents as them.
type ConnectedClient struct {
	ID           string    `json:"id"`
	Name         string    `json:"name" doc:"As the client gave it."`
	ClientID     string    `json:"clientId" doc:"The URL of its metadata document, or the id of its registration."`
	RedirectHost string    `json:"redirectHost" doc:"Where the sign-in was sent."`
	Resource     string    `json:"resource" doc:"The one MCP endpoint at which its tokens work."`
	UserID       string    `json:"userId"`
	Username     string    `json:"username"`
	CreatedAt    time.Time `json:"createdAt"`
	ExpiresAt    time.Time `json:"expiresAt" etag:"-" doc:"Each refresh moves it on, up to 90 days after createdAt."`
	LastUsedAt   time.Time `json:"lastUsedAt,omitzero" etag:"-" required:"false" doc:"Up to a minute behind."`
	// Endpoint is Resource, taken apart.
	Endpoint Resource `json:"-"`
}

// Search chooses whose connected clients to list.
type Search struct {
	change.Page
	All bool `query:"all" doc:"For an administrator: everyone's in the tenant."`
}

func (s *Service) describe(row db.OwnedClient) ConnectedClient {
	client := ConnectedClient{
		ID: row.ID, Name: row.Name, ClientID: row.ClientID, Resource: s.site.PublicURL + row.Resource,
		UserID: row.UserID, Username: row.UserName,
		CreatedAt: row.CreatedAt.Time, ExpiresAt: row.ExpiresAt.Time, LastUsedAt: row.LastUsedAt.Time,
	}
	client.Endpoint, _ = ResourceAt(row.Resource)
	if redirect, err := parseRedirect(row.RedirectURI); err == nil {
		client.RedirectHost = redirect.Host()
	}
	return client
}

// ListClients lists connected clients, the newest first.
func (s *Service) ListClients(
	ctx context.Context, p *access.Principal, search Search,
) (change.List[ConnectedClient], error) {
	wanted, err := p.OwnOrAll(search.All)
	if err != nil {
		return change.List[ConnectedClient]{}, err
	}
	return change.ReadList(search.Page,
		func(after db.Creation, limit int) ([]db.OwnedClient, error) {
			wanted.After, wanted.Limit = after, limit
			return s.db.ListConnectedClients(ctx, wanted)
		},
		func(row db.OwnedClient) (ConnectedClient, error) {
			client := s.describe(row)
			client.Endpoint, _ = s.withAgent(ctx, p, client.Endpoint) // A client can be revoked without the name.
			return client, nil
		},
		func(c ConnectedClient) db.Creation { return db.Creation{CreatedAt: db.At(c.CreatedAt), ID: c.ID} })
}

// FindClient finds one of the principal's connected clients or, for an administrator, anyone's in the tenant.
func (s *Service) FindClient(ctx context.Context, p *access.Principal, id string) (ConnectedClient, error) {
	row, err := s.db.FindConnectedClient(ctx, id)
	if err != nil {
		return ConnectedClient{}, db.WhenAbsent(err, errNoSuchClient)
	}
	if row.TenantID != p.Tenant.ID || row.UserID != p.ID && !p.Admin {
		return ConnectedClient{}, errNoSuchClient
	}
	return s.describe(row), nil
}

// DeleteClient revokes all of a client's tokens, and ends its open calls on every replica.
func (s *Service) DeleteClient(ctx context.Context, p *access.Principal, id string) error {
	return s.hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		client, err := s.FindClient(ctx, p, id)
		if err != nil {
			return change.Entry{}, err
		}
		return change.Entry{TenantID: p.Tenant.ID, Action: actionRevoke, Object: client.Name, Before: client},
			s.db.DeleteConnectedClient(ctx, id)
	})
}

// Revoke disconnects the client that hands back a token of either kind. A token that
// is unknown, or another client's, changes nothing and is no error (RFC 7009, section 2.2).
func (s *Service) Revoke(ctx context.Context, from Credentials, secret string) error {
	if err := s.authenticate(ctx, from); err != nil {
		return err
	}
	client, err := s.holderOf(ctx, secret)
	if err != nil || client.ClientID != from.ID {
		return db.WhenAbsent(err, nil)
	}
	return s.disconnect(ctx, client, actionRevoke)
}

func (s *Service) holderOf(ctx context.Context, secret string) (db.OwnedClient, error) {
	if strings.HasPrefix(secret, access.RefreshTokenPrefix) {
		return s.db.FindConnectedClientByFamily(ctx, refreshToken(secret).familyHash())
	}
	token, err := s.db.FindClientToken(ctx, access.HashOf(secret))
	if err != nil {
		return db.OwnedClient{}, err
	}
	return s.db.FindConnectedClient(ctx, token.ConnectedClientID)
}

// disconnect deletes a client for what came from its side, in its user's name. It may be gone already.
func (s *Service) disconnect(ctx context.Context, client db.OwnedClient, action string) error {
	ctx = context.WithoutCancel(ctx) // Hanging up must not save a stolen token.
	user := change.Actor{ID: client.UserID, Name: client.UserName}
	return db.WhenAbsent(s.hub.Apply(ctx, user, func(ctx context.Context) (change.Entry, error) {
		return change.Entry{TenantID: client.TenantID, Action: action, Object: client.Name, Before: s.describe(client)},
			s.db.DeleteConnectedClient(ctx, client.ID)
	}), nil)
}
