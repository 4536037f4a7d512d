package idp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"portico/gateway/each"
	"portico/gateway/wire/rawjson"
)

// ErrExpired is returned for a token that was signed properly but is past its expiry.
var ErrExpired = errors.New("the token has expired")

// algorithms leaves out HMAC and "none": only the issuer may be able to sign.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512,
	jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// Identity is what a verified token says about its bearer.
type Identity struct {
	Issuer, Subject  string
	Audience         []string
	IssuedAt, Expiry time.Time
	// Username, Name and Email are for display. They never identify an account.
	Username, Name, Email string

	token, nonce string
	// sources hold the claims: the token's, then any from the UserInfo endpoint.
	sources []rawjson.Value
}

// Token is the JWT itself, and a secret.
func (id Identity) Token() string { return id.token }

func (id Identity) claim(path ...string) (value rawjson.Value) {
	for _, source := range id.sources {
		if value = source.Get(path...); value != nil {
			break
		}
	}
	return value
}

// withClaims adds a source of claims, for those that the earlier ones lack.
func (id Identity) withClaims(source interface{ Claims(any) error }) (Identity, error) {
	var raw json.RawMessage
	if err := source.Claims(&raw); err != nil {
		return Identity{}, fmt.Errorf("read claims: %w", err)
	}
	id.sources = append(id.sources, rawjson.Value(raw))
	id.Name, id.Email = id.claim("name").String(), id.claim("email").String()
	id.Username = cmp.Or(id.claim("preferred_username").String(), id.Email, id.Subject)
	return id, nil
}

// named finds a claim by its name, or by a path such as realm_access.roles.
func (id Identity) named(claim string) rawjson.Value {
	if value := id.claim(claim); value != nil {
		return value
	}
	return id.claim(strings.Split(claim, ".")...)
}

// Text reads a claim that holds one string.
func (id Identity) Text(claim string) string { return id.named(claim).String() }

// EmailVerified reports whether the issuer vouches for the e-mail address.
func (id Identity) EmailVerified() bool {
	return strings.Trim(string(id.claim("email_verified")), `"`) == "true"
}

// OmitsGroups reports whether the token only says that there are groups, as Entra's does above 200.
func (id Identity) OmitsGroups(claim string) bool {
	return id.named(claim) == nil && (id.claim("_claim_names", claim) != nil || id.claim("hasgroups") != nil)
}

// Groups reads a claim that holds one group or a list of them.
func (id Identity) Groups(claim string) []string {
	var groups []string
	for group := range id.named(claim).Items() {
		groups = append(groups, group.String())
	}
	return groups
}

// ClaimedIssuer reads who a JWT says it is from, without checking it, so that
// the caller can choose the provider to verify it with.
func ClaimedIssuer(raw string) (string, error) {
	token, err := jwt.ParseSigned(raw, algorithms)
	if err != nil {
		return "", err
	}
	var claims jwt.Claims
	err = token.UnsafeClaimsWithoutVerification(&claims)
	return claims.Issuer, err
}

// Verify checks a JWT's signature, issuer and period of validity. The caller
// must still check the audience.
func (p *Provider) Verify(ctx context.Context, raw string) (Identity, error) {
	discovered, err := p.discover(ctx)
	if err != nil {
		return Identity{}, err
	}
	names := each.Map(algorithms, func(algorithm jose.SignatureAlgorithm) string { return string(algorithm) })
	config := oidc.Config{SkipClientIDCheck: true, Now: p.now, SupportedSigningAlgs: names}
	token, err := discovered.Verifier(&config).Verify(ctx, raw)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return Identity{}, ErrExpired
	}
	if err != nil {
		return Identity{}, err
	}
	if token.Subject == "" {
		return Identity{}, errors.New("the token has no subject")
	}
	return Identity{
		Issuer: p.issuer, Subject: token.Subject, Audience: token.Audience,
		IssuedAt: token.IssuedAt, Expiry: token.Expiry, token: raw, nonce: token.Nonce,
	}.withClaims(token)
}
