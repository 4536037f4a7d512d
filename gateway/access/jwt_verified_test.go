package access

import (
	"crypto/sha256"
	"testing"

	"portico/db/dbtest"
	"portico/gateway/access/idp/idptest"
	"portico/gateway/fault"
)

func TestAVerifiedJWTFallsWithItsKey(t *testing.T) {
	s, admin := start(t, dbtest.SQLite(t))
	issuer, ctx := idptest.Start(t), t.Context()
	s.GuardedClient = issuer.Client()
	must(s.CreateIssuer(ctx, admin, IssuerInput{Issuer: &issuer.URL, Audience: new("portico")}))
	identify := func(token string) error {
		hash := sha256.Sum256([]byte(token))
		if known, ok := s.verified.find(hash); ok {
			s.verified.tokens.Store(hash, verifiedJWT{known.identity, known.at.Add(-reverifyAfter)})
		}
		_, err := s.identityOf(ctx, admin.Tenant, hash, token)
		return err
	}
	old := issuer.Sign(idptest.Claims{"sub": "s"})
	if err := identify(old); err != nil {
		t.Fatal(err)
	}
	issuer.RotateKey()
	current := issuer.Sign(idptest.Claims{"sub": "s"})
	if err := identify(current); err != nil { // Its unknown key has the keys fetched again.
		t.Fatal(err)
	}
	if err := identify(old); !fault.Is(err, fault.Unauthenticated) {
		t.Errorf("a token of a withdrawn key gave %v", err)
	}
	issuer.Close()
	if err := identify(current); err != nil {
		t.Errorf("an outage of the issuer cost a good token: %v", err)
	}
}
