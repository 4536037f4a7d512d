package access

import (
	"crypto/sha256"
	"errors"
	"testing"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/access/idp/idptest"
	"portico/gateway/change"
	"portico/gateway/fault"
)

func TestAVerifiedJWTFallsWithItsKey(t *testing.T) {
	store, issuer, ctx := dbtest.SQLite(t), idptest.Start(t), t.Context()
	tenant := Tenant{ID: db.NewID(), Name: DefaultTenant}
	s, err := New(Options{}, Deps{DB: store, Hub: change.NewHub(store), GuardedClient: issuer.Client()})
	trusted := db.Issuer{ID: db.NewID(), TenantID: tenant.ID, URL: issuer.URL, Audience: "portico"}
	if err := errors.Join(err, store.Create(ctx, tenant), store.Create(ctx, trusted)); err != nil {
		t.Fatal(err)
	}
	identify := func(token string) error {
		hash := sha256.Sum256([]byte(token))
		if known, ok := s.verified.find(hash); ok {
			s.verified.tokens.Store(hash, verifiedJWT{known.identity, known.at.Add(-reverifyAfter)})
		}
		_, err := s.identityOf(ctx, tenant, hash, token)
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
