package access

import (
	"context"
	"crypto/sha256"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/fault"
)

// Prefixes of the tokens of an MCP client that a user has connected.
const (
	ClientTokenPrefix  = "portico_at_"
	RefreshTokenPrefix = "portico_rt_"
)

var (
	errBadClientToken = fault.New(fault.Unauthenticated,
		"This client's sign-in has expired or was revoked. Sign in again from the client.")
	errOtherResource = fault.New(fault.Unauthenticated,
		"This token works only at the MCP endpoint that it was issued for. Sign in for this address, or use a Portico token.")
)

// AuthenticateAt is Authenticate for the MCP endpoint at a path. It also takes
// the token of a client that a user has connected to that very endpoint.
func (s *Service) AuthenticateAt(ctx context.Context, org, tenant, authorization, path string) (*Principal, error) {
	token := bearerToken(authorization)
	if !isClientToken(token) {
		return s.Authenticate(ctx, org, tenant, authorization)
	}
	found, err := s.clientBearers.Get(ctx, sha256.Sum256([]byte(token)))
	now := time.Now()
	switch {
	case err != nil:
		return nil, err
	case found.expired(now):
		return nil, errBadClientToken
	case !strings.EqualFold(strings.TrimSuffix(path, "/"), found.resource):
		return nil, errOtherResource
	}
	s.clientUses.note(found.use, now)
	return found.principal, nil
}

func isClientToken(token string) bool { return strings.HasPrefix(token, ClientTokenPrefix) }

func (s *Service) loadClientBearer(ctx context.Context, hash tokenHash) (none bearer, _ error) {
	token, err := s.DB.FindClientToken(ctx, hash[:])
	if err != nil {
		return none, db.WhenAbsent(err, errBadClientToken)
	}
	client, err := s.DB.FindConnectedClient(ctx, token.ConnectedClientID)
	if err != nil {
		return none, db.WhenAbsent(err, errBadClientToken)
	}
	p, _, err := s.storedPrincipal(ctx, client.TenantID, client.UserID, GroupClaim{})
	if err != nil {
		return none, db.WhenAbsent(err, errBadClientToken)
	}
	p.Scopes, p.tokenExpiry, p.prove = []string{ScopeA2A}, token.ExpiresAt.Time, provedBy(s.clientBearers, hash)
	use := newTokenUse(client.ID, client.LastUsedAt)
	return bearer{principal: p, expiresAt: token.ExpiresAt.Time, use: use, resource: client.Resource}, nil
}
