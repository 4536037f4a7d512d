package oauth

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
)

const (
	// maxMargin is how long before its expiry a long-lived token is renewed.
	maxMargin = time.Minute
	// assumedLifetime is for a renewable token whose provider states none.
	assumedLifetime = 10 * time.Minute
	// outagePause is how long a token that could not be renewed serves before the next try.
	outagePause = 15 * time.Second
)

// Token is what a provider issued, as it is sealed in the database.
type Token struct {
	Access  string `json:"access"`
	Refresh string `json:"refresh,omitempty"`
	// RenewAt and ExpiresAt are zero for a token that lasts until it is rejected.
	RenewAt   time.Time `json:"renewAt,omitzero"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// newToken decides how long to keep what a provider issued.
func newToken(issued *oauth2.Token, consented bool, now time.Time) (Token, error) {
	if issued.AccessToken == "" || !httpguts.ValidHeaderFieldValue(issued.AccessToken) {
		return Token{}, errors.New("the answer holds no token that fits in a header")
	}
	t := Token{Access: issued.AccessToken, ExpiresAt: issued.Expiry}
	if consented {
		t.Refresh = issued.RefreshToken
	}
	if claimed := claimedExpiry(t.Access); t.ExpiresAt.IsZero() && claimed.After(now) {
		t.ExpiresAt = claimed
	}
	switch {
	case consented && t.Refresh == "":
		t.RenewAt = t.ExpiresAt // only its user can renew it, so it serves to the end
	case t.ExpiresAt.IsZero():
		t.RenewAt = now.Add(assumedLifetime)
	default:
		t.RenewAt = t.ExpiresAt.Add(-min(maxMargin, t.ExpiresAt.Sub(now)/4))
	}
	return t, nil
}

// claimedExpiry reads the exp of a token that happens to be a JWT. Portico only
// carries the token, so the signature is not its concern.
func claimedExpiry(accessToken string) time.Time {
	parts := strings.Split(accessToken, ".")
	if len(parts) != 3 {
		return time.Time{}
	}
	claims, err := base64.RawURLEncoding.DecodeString(parts[1])
	var read struct {
		Exp json.Number `json:"exp"`
	}
	if err != nil || json.Unmarshal(claims, &read) != nil {
		return time.Time{}
	}
	seconds, _ := read.Exp.Float64()
	return time.Unix(int64(seconds), 0)
}

// fresh reports whether the token can be sent without first trying to renew it.
func (t Token) fresh(now time.Time) bool {
	return t.Access != "" && (t.RenewAt.IsZero() || now.Before(t.RenewAt))
}

// postponed puts the next renewal off, so that not every call waits for a provider that is down.
func (t Token) postponed(now time.Time) Token {
	if t.RenewAt = now.Add(outagePause); !t.Unexpired(t.RenewAt) {
		t.RenewAt = t.ExpiresAt
	}
	return t
}

// Unexpired reports whether the token can still be sent when renewing it fails.
func (t Token) Unexpired(now time.Time) bool {
	return t.Access != "" && (t.ExpiresAt.IsZero() || now.Before(t.ExpiresAt))
}
