package authserver

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"log/slog"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/signin"
	"portico/gateway/fault"
	"portico/gateway/wait"
)

const (
	// A client with several calls under way refreshes once for each, all with one token. Portico
	// waits so long before it retires the token, so that they overlap and none looks like a theft.
	refreshOverlap = 500 * time.Millisecond
	// refreshesOfClient in one window bound the access tokens that it can pile up.
	refreshesOfClient = 200
)

var (
	errBadRefreshToken = signin.InvalidGrant.Refuse(
		"The refresh token is unknown, expired, revoked or another client's. Sign in again.")
	errReused = signin.InvalidGrant.Refuse(
		"The refresh token was used before, so it may have been copied, and the client is disconnected. Sign in again.")
)

// refreshToken is two secrets around a dot. The first names its family and stays, so
// that every retired token is recognised without being stored.
type refreshToken string

func newRefreshToken() refreshToken {
	return refreshToken(access.NewSecret(access.RefreshTokenPrefix) + access.NewSecret("."))
}

func (t refreshToken) family() string {
	family, _, _ := strings.Cut(string(t), ".")
	return family
}

func (t refreshToken) familyHash() []byte { return access.HashOf(t.family()) }

func (t refreshToken) hash() []byte { return access.HashOf(string(t)) }

// next is the same on every replica, so refreshes that overlap leave one token, never two.
func (t refreshToken) next(key []byte) refreshToken {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(t))
	return refreshToken(t.family() + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)))
}

// Refresh trades a refresh token for its successor and a new access token. One that was
// traded before disconnects the client (RFC 9700, section 4.14.2).
func (s *Service) Refresh(ctx context.Context, from Credentials, secret string, resources []string) (Tokens, error) {
	if err := s.authenticate(ctx, from); err != nil {
		return Tokens{}, err
	}
	token := refreshToken(secret)
	client, err := s.db.FindConnectedClientByFamily(ctx, token.familyHash())
	switch {
	case err != nil:
		return Tokens{}, db.WhenAbsent(err, errBadRefreshToken)
	case client.ClientID != from.ID || time.Now().After(client.ExpiresAt.Time):
		return Tokens{}, errBadRefreshToken
	case !hmac.Equal(client.RefreshHash, token.hash()):
		slog.Warn("A refresh token came twice, so its client is disconnected", "user", client.UserID, "client", client.ID)
		if err := s.disconnect(ctx, client, actionReuse); err != nil {
			return Tokens{}, err
		}
		return Tokens{}, errReused
	}
	if err := s.checkResource(resources, client.Resource); err != nil {
		return Tokens{}, err
	}
	if !wait.Sleep(ctx, refreshOverlap) {
		return Tokens{}, fault.New(fault.Overloaded, "The refresh was cut off, and its token is still good. Try again.")
	}
	tokens, err := s.rotate(ctx, client.ConnectedClient, token)
	return tokens, db.WhenAbsent(err, errBadRefreshToken)
}

// lifeLeft is how long a client that refreshes now may stay idle. One that is
// older than its tenant's cap on tokens keeps the term that setting the cap left it.
func lifeLeft(tenant access.Tenant, client db.ConnectedClient) time.Duration {
	age := time.Since(client.CreatedAt.Time)
	capped := max(access.WithinTokenCap(tenant, MaxLifetime)-age, time.Until(client.ExpiresAt.Time))
	return min(access.WithinTokenCap(tenant, IdleLifetime), MaxLifetime-age, capped)
}

func (s *Service) rotate(ctx context.Context, client db.ConnectedClient, token refreshToken) (Tokens, error) {
	next := token.next(s.db.DeriveKey("refresh token"))
	client.RefreshHash = next.hash()
	tenant, err := s.SignIn.Access.TenantByID(ctx, client.TenantID)
	if err != nil {
		return Tokens{}, err
	}
	client.ExpiresAt = db.At(time.Now().Add(lifeLeft(tenant, client)))
	var tokens Tokens
	err = s.db.Tx(ctx, func(ctx context.Context) (err error) {
		if err := s.SignIn.Throttle(ctx, "refresh "+client.ID, refreshesOfClient, "refreshes"); err != nil {
			return err
		}
		if err := s.db.RotateRefreshToken(ctx, token.hash(), client); err != nil {
			return err
		}
		tokens, err = s.issue(ctx, client, next)
		return err
	})
	return tokens, err
}
