package oauth

import (
	"testing"
	"time"

	"golang.org/x/oauth2"
)

func TestAPostponedRenewalComesByTheTokensEnd(t *testing.T) {
	now := time.Now()
	for expiresAt, want := range map[time.Time]time.Duration{{}: outagePause, now.Add(time.Hour): outagePause, now.Add(time.Second): time.Second} {
		if got := (Token{Access: "a", ExpiresAt: expiresAt}).postponed(now).RenewAt.Sub(now); got != want {
			t.Errorf("a token that ends at %v is renewed in %v, want %v", expiresAt, got, want)
		}
	}
}

func TestWhenATokenIsRenewed(t *testing.T) {
	now := time.Unix(1000, 0)
	const endsAt1400 = "e30.eyJleHAiOjE0MDB9.c2ln"
	for name, c := range map[string]struct {
		consented bool
		issued    oauth2.Token
		want      time.Time
	}{
		"an hour":                  {false, oauth2.Token{AccessToken: "a", Expiry: now.Add(time.Hour)}, now.Add(59 * time.Minute)},
		"eight seconds":            {false, oauth2.Token{AccessToken: "a", Expiry: now.Add(8 * time.Second)}, now.Add(6 * time.Second)},
		"no lifetime":              {false, oauth2.Token{AccessToken: "a"}, now.Add(assumedLifetime)},
		"no lifetime, but a JWT":   {false, oauth2.Token{AccessToken: endsAt1400}, time.Unix(1340, 0)},
		"no refresh token":         {true, oauth2.Token{AccessToken: "a", Expiry: now.Add(time.Hour)}, now.Add(time.Hour)},
		"neither one nor lifetime": {true, oauth2.Token{AccessToken: "a"}, time.Time{}},
	} {
		if got, err := newToken(&c.issued, c.consented, now); err != nil || !got.RenewAt.Equal(c.want) {
			t.Errorf("%s: renewed at %v (%v), want %v", name, got.RenewAt, err, c.want)
		}
	}
}
