package access

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access/idp"
	"portico/gateway/each"
	"portico/gateway/fault"
)

const maxJWTBytes = 16 << 10

var (
	errUntrustedIssuer = fault.New(fault.Unauthenticated,
		"This tenant does not trust the token's issuer. An administrator can add it under Issuers in the console.")
	errExpiredJWT = fault.New(fault.Unauthenticated, "The token has expired. Get a new one from its issuer.")
)

// jwtKey finds what a verified token may do in one tenant.
type jwtKey struct {
	identity *idp.Identity
	tenantID string
}

// PresentedJWT is a trusted issuer's token, as a caller sent it.
type PresentedJWT struct {
	Token, Issuer string
	Expiry        time.Time
}

// JWT is the token with which the principal called. It is nil for any token or sign-in of Portico's own.
func (p *Principal) JWT() *PresentedJWT { return p.jwt }

// IsJWT knows a JWT by its header, which is a JSON object in base64.
func IsJWT(token string) bool {
	return strings.HasPrefix(token, "ey") && strings.Count(token, ".") == 2
}

// jwtBearer checks a token's signature once a minute, and its standing after every change.
func (s *Service) jwtBearer(ctx context.Context, tenantName, token string) (bearer, error) {
	tenant, err := s.TenantNamed(ctx, tenantName)
	if err != nil {
		return bearer{}, db.WhenAbsent(err, errUntrustedIssuer)
	}
	identity, err := s.identityOf(ctx, tenant, sha256.Sum256([]byte(token)), token)
	if err != nil {
		return bearer{}, err
	}
	if time.Now().After(identity.Expiry) {
		return bearer{}, errExpiredJWT
	}
	return s.jwtBearers.Get(ctx, jwtKey{identity, tenant.ID})
}

// verifyJWT contacts only an issuer that the tenant trusts.
func (s *Service) verifyJWT(ctx context.Context, tenant Tenant, token string) (*idp.Identity, error) {
	if len(token) > maxJWTBytes {
		return nil, fault.New(fault.Unauthenticated, "The token is over %d KiB. Have its issuer put fewer claims in it.", maxJWTBytes>>10)
	}
	claimed, err := idp.ClaimedIssuer(token)
	if err != nil {
		return nil, fault.New(fault.Unauthenticated, "The token is not a JWT signed with an RSA, ECDSA or Ed25519 key.")
	}
	if err := s.refuseCallerToken(token, claimed); err != nil {
		return nil, err
	}
	trusted, err := s.trustedAs(ctx, tenant.ID, claimed)
	if err != nil {
		return nil, err
	}
	identity, err := s.Provider(trusted[0].URL).Verify(ctx, token)
	if err != nil {
		return nil, unverified(err)
	}
	return &identity, nil
}

func unverified(err error) error {
	if errors.Is(err, idp.ErrExpired) {
		return errExpiredJWT
	}
	return fault.New(fault.Unauthenticated, "The token could not be verified with its issuer's keys. "+
		"Get a new one, and check that Portico can reach the issuer.").Because(err)
}

// trustedAs lists the tenant's entries for one issuer. There is at least one, or an error.
func (s *Service) trustedAs(ctx context.Context, tenantID, issuer string) ([]db.Issuer, error) {
	all, err := s.issuers.Get(ctx, tenantID)
	if err != nil {
		return nil, err
	}
	trusted := each.Where(all, func(i db.Issuer) bool { return i.URL == issuer })
	if len(trusted) == 0 {
		return nil, untrusted(issuer)
	}
	return trusted, nil
}

func (s *Service) loadJWTBearer(ctx context.Context, key jwtKey) (bearer, error) {
	trusted, err := s.trustedAs(ctx, key.tenantID, key.identity.Issuer)
	if err != nil {
		return bearer{}, err
	}
	match := slices.IndexFunc(trusted, func(i db.Issuer) bool { return slices.Contains(key.identity.Audience, i.Audience) })
	if match < 0 {
		return bearer{}, fault.New(fault.Unauthenticated, "The token has the wrong audience: it is for %.200q. Ask its issuer for one with the audience %q.",
			strings.Join(key.identity.Audience, ", "), trusted[0].Audience)
	}
	tenant, err := s.TenantByID(ctx, key.tenantID)
	if err != nil {
		return bearer{}, db.WhenAbsent(err, errUntrustedIssuer)
	}
	row, err := s.linkedPrincipal(ctx, *key.identity, trusted[match])
	if err != nil {
		return bearer{}, err
	}
	p, err := s.principalOf(ctx, row, tenant)
	if err != nil {
		return bearer{}, err
	}
	p.Scopes, p.prove = withinScopesOf(row, []string{ScopeA2A}), provedBy(s.jwtBearers, key)
	p.jwt = &PresentedJWT{Token: key.identity.Token(), Issuer: key.identity.Issuer, Expiry: key.identity.Expiry}
	return bearer{principal: p, expiresAt: key.identity.Expiry}, nil
}

// linkedPrincipal finds whom a token stands for, in the groups that the token itself lists.
func (s *Service) linkedPrincipal(ctx context.Context, identity idp.Identity, issuer db.Issuer) (db.Principal, error) {
	row, err := s.FindLinked(ctx, identity)
	if errors.Is(err, db.ErrNotFound) {
		row, err = s.admitByGroup(ctx, identity, issuer)
	}
	if err != nil {
		return db.Principal{}, err
	} else if !BelongsIn(row, issuer.TenantID) {
		return db.Principal{}, errBadToken
	}
	return s.withGroupsOfJWT(ctx, row, identity, issuer.GroupsClaim)
}

// admitByGroup makes a user for a newcomer, but only for one whom a group gives a
// role or a grant: a public issuer vouches for anyone at all.
func (s *Service) admitByGroup(ctx context.Context, identity idp.Identity, issuer db.Issuer) (user db.Principal, err error) {
	if err := s.refuseDeparted(ctx, identity); err != nil {
		return db.Principal{}, err
	}
	newcomer, err := s.withGroupsOfJWT(ctx, db.Principal{Issuer: identity.Issuer}, identity, issuer.GroupsClaim)
	if err != nil {
		return db.Principal{}, err
	}
	if newcomer.GroupsOmitted {
		return db.Principal{}, fault.New(fault.Unauthenticated, "The token is valid, but is linked to no user. %s", GroupOverage)
	}
	p, err := s.principalOf(ctx, newcomer, Tenant{ID: issuer.TenantID})
	if err != nil {
		return db.Principal{}, err
	}
	if !p.tenantIDs[issuer.TenantID] {
		subject, _ := s.SubjectOf(identity) // refuseDeparted has read it.
		return db.Principal{}, fault.New(fault.Unauthenticated, "The token is valid, but its subject %.200q is linked to no user or app, "+
			"and none of its groups has a role. Ask an administrator for either.", subject)
	}
	err = s.Hub.Together(ctx, func(ctx context.Context) error {
		if user, err = s.FindLinked(ctx, identity); errors.Is(err, db.ErrNotFound) {
			user, err = s.ProvisionUser(ctx, identity)
		}
		return err
	})
	return user, err
}
