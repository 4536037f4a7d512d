package access

import (
	"context"
	"crypto/sha256"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/fault"
)

var (
	errNoToken  = fault.New(fault.Unauthenticated, "Send a Portico token as \"Authorization: Bearer <token>\".")
	errBadToken = fault.New(fault.Unauthenticated,
		"The token is unknown, expired, revoked or of another tenant. Make a new one under Access tokens in the console.")
	// ErrDisabled refuses a user or an app that is disabled.
	ErrDisabled = fault.New(fault.Unauthenticated, "This account is disabled. Ask an administrator to enable it.")
)

type tokenHash = [sha256.Size]byte

// bearer is what a token or a sign-in proves.
type bearer struct {
	principal *Principal
	expiresAt time.Time
	// use is set for a stored token.
	use *tokenUse
	// resource is the one path at which a connected client's token works.
	resource string
}

func (b bearer) expired(now time.Time) bool { return !b.expiresAt.IsZero() && now.After(b.expiresAt) }

// Authenticate finds who an Authorization header stands for, in the named
// organization and tenant. It does not check the scope.
func (s *Service) Authenticate(ctx context.Context, org, tenant, authorization string) (*Principal, error) {
	token := bearerToken(authorization)
	if token == "" {
		return nil, errNoToken
	}
	found, err := s.findBearer(ctx, tenant, token)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	if found.expired(now) || !strings.EqualFold(org, s.Site.Org) || !strings.EqualFold(tenant, found.principal.Tenant.Name) {
		return nil, errBadToken
	}
	if found.use != nil {
		s.uses.note(found.use, now)
	}
	return found.principal, nil
}

// bearerToken is empty for a header of any other scheme.
func bearerToken(authorization string) string {
	if scheme, token, _ := strings.Cut(authorization, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// Renew proves the principal's token or sign-in again, and returns it with its
// permissions of now. Expiry does not count: work that began in time may finish.
func (s *Service) Renew(ctx context.Context, p *Principal) (*Principal, error) { return p.prove(ctx) }

func (s *Service) findBearer(ctx context.Context, tenant, token string) (bearer, error) {
	if IsJWT(token) {
		return s.jwtBearer(ctx, tenant, token)
	}
	if isClientToken(token) {
		return bearer{}, errOtherResource
	}
	// The buffer keeps the copy of a token of ordinary length off the heap.
	var buffer [128]byte
	return s.bearers.Get(ctx, sha256.Sum256(append(buffer[:0], token...)))
}

func (s *Service) loadBearer(ctx context.Context, hash tokenHash) (bearer, error) {
	token, err := s.DB.FindTokenByHash(ctx, hash[:])
	if err != nil {
		return bearer{}, db.WhenAbsent(err, errBadToken)
	}
	p, row, err := s.storedPrincipal(ctx, token.TenantID, token.PrincipalID, GroupClaim{})
	if err != nil {
		return bearer{}, db.WhenAbsent(err, errBadToken)
	}
	p.Scopes, p.tokenExpiry = withinScopesOf(row, token.Scopes.V), token.ExpiresAt.Time
	p.prove = provedBy(s.bearers, hash)
	use := newTokenUse(token.ID, token.LastUsedAt)
	return bearer{principal: p.narrowedTo(token.AgentIDs.V), expiresAt: token.ExpiresAt.Time, use: use}, nil
}

// storedPrincipal is principalOf by ids, with the row that it read.
func (s *Service) storedPrincipal(
	ctx context.Context, tenantID, id string, claim GroupClaim,
) (*Principal, db.Principal, error) {
	row, err := s.DB.FindPrincipal(ctx, id)
	if err != nil {
		return nil, row, err
	}
	tenant, err := s.TenantByID(ctx, tenantID)
	if err != nil {
		return nil, row, err
	}
	p, err := s.principalOf(ctx, claim.over(row), tenant)
	return p, row, err
}

// principalOf gives a user or an app its permissions in one tenant, and no scope yet.
// It adds up its own roles and grants, and those of the groups that count now.
func (s *Service) principalOf(ctx context.Context, row db.Principal, tenant Tenant) (*Principal, error) {
	if row.Disabled {
		return nil, ErrDisabled
	}
	groups, err := s.GroupsOf(ctx, row)
	if err != nil {
		return nil, err
	}
	roles, err := s.DB.ListGrants(ctx, row.ID, row.Issuer)
	if err != nil {
		return nil, err
	}
	toAgents, err := s.DB.ListHeldGrants(ctx, row.ID, row.Issuer)
	p := &Principal{
		ID: row.ID, Name: row.Name, Kind: row.Kind, Admin: row.Admin, Tenant: tenant, Profile: profileOf(row, groups),
		grants: map[string]Permissions{}, agentGrants: agentGrants{}, groups: groups, tenantIDs: map[string]bool{},
	}
	for _, role := range each.Where(roles, func(r db.Grant) bool { return groups.admit(r.GroupName) }) {
		p.tenantIDs[role.TenantID] = true
		if role.TenantID == tenant.ID {
			p.grants[role.FolderID] |= BuiltInRoles[role.Role] | PermissionsNamed(role.Permissions.V)
		}
	}
	for _, grant := range each.Where(toAgents, func(g db.HeldGrant) bool { return groups.admit(g.GroupName) }) {
		p.tenantIDs[grant.TenantID] = true
		if grant.TenantID == tenant.ID {
			p.agentGrants.add(grant)
		}
	}
	return p, err
}

func provedBy[K comparable](cache *change.Cache[K, bearer], key K) func(context.Context) (*Principal, error) {
	return func(ctx context.Context) (*Principal, error) {
		found, err := cache.Get(ctx, key)
		return found.principal, err
	}
}

var (
	// ErrSignedOut refuses a sign-in that has ended.
	ErrSignedOut = fault.New(fault.Unauthenticated, "Your sign-in has ended. Sign in again.")
	errNoTenant  = fault.New(fault.NotFound, "There is no such tenant, or you are in none of its folders.")
)

type signInKey struct {
	hash   tokenHash
	tenant string
}

// SignedIn finds the user whom a cookie's secret stands for, in the named tenant.
func (s *Service) SignedIn(ctx context.Context, secret, tenant string) (*Principal, error) {
	found, err := s.signIns.Get(ctx, signInKey{sha256.Sum256([]byte(secret)), strings.ToLower(tenant)})
	if err != nil {
		return nil, err
	}
	if found.expired(time.Now()) {
		return nil, ErrSignedOut
	}
	return found.principal, nil
}

// InTenant gives a signed-in user's permissions in another tenant. A token never changes tenant.
func (s *Service) InTenant(ctx context.Context, p *Principal, tenant string) (*Principal, error) {
	found, err := s.signIns.Get(ctx, signInKey{p.signInHash, strings.ToLower(tenant)})
	return found.principal, err
}

func (s *Service) loadSignIn(ctx context.Context, key signInKey) (bearer, error) {
	signIn, err := s.DB.FindSignInByHash(ctx, key.hash[:])
	if err != nil {
		return bearer{}, db.WhenAbsent(err, ErrSignedOut)
	}
	user, err := s.DB.FindPrincipal(ctx, signIn.UserID)
	if err != nil {
		return bearer{}, db.WhenAbsent(err, ErrSignedOut)
	}
	tenant, err := s.TenantNamed(ctx, key.tenant)
	if err != nil {
		return bearer{}, db.WhenAbsent(err, errNoTenant)
	}
	p, err := s.principalOf(ctx, user, tenant)
	if err != nil {
		return bearer{}, err
	}
	p.Scopes, p.signInID, p.signInHash, p.prove = AllScopes, signIn.ID, key.hash, provedBy(s.signIns, key)
	if !p.MayEnter(tenant) {
		return bearer{}, errNoTenant
	}
	return bearer{principal: p, expiresAt: signIn.ExpiresAt.Time}, nil
}
