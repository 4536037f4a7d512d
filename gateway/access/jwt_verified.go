package access

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"portico/gateway/access/idp"
)

const (
	maxVerifiedJWTs = 10_000
	// reverifyAfter is how soon a token is checked again, in case its key was withdrawn.
	reverifyAfter = time.Minute
	// reverifyWait keeps an issuer that hangs from holding up tokens that were good before.
	reverifyWait = 2 * time.Second
)

// verifiedJWTs holds tokens whose signatures were checked. It outlives changes of
// configuration, and starts afresh when it is full, which also drops the expired.
type verifiedJWTs struct {
	tokens   sync.Map
	count    atomic.Int64
	rechecks singleflight.Group
}

type verifiedJWT struct {
	identity *idp.Identity
	at       time.Time
}

func (v *verifiedJWTs) find(hash tokenHash) (verifiedJWT, bool) {
	found, _ := v.tokens.Load(hash)
	known, ok := found.(verifiedJWT)
	return known, ok
}

func (v *verifiedJWTs) keep(hash tokenHash, identity *idp.Identity) {
	if v.count.Add(1)%maxVerifiedJWTs == 0 {
		v.tokens.Clear()
	}
	v.tokens.Store(hash, verifiedJWT{identity, time.Now()})
}

// identityOf verifies a token when it is new, and again each minute.
func (s *Service) identityOf(ctx context.Context, tenant Tenant, hash tokenHash, token string) (*idp.Identity, error) {
	known, ok := s.verified.find(hash)
	if !ok {
		identity, err := s.verifyJWT(ctx, tenant, token)
		if err == nil {
			s.verified.keep(hash, identity)
		}
		return identity, err
	}
	if time.Since(known.at) < reverifyAfter {
		return known.identity, nil
	}
	outcome := s.verified.rechecks.DoChan(string(hash[:]), func() (any, error) {
		if _, err := s.Provider(known.identity.Issuer).Verify(context.WithoutCancel(ctx), token); err != nil {
			s.verified.tokens.Delete(hash)
			return nil, unverified(err)
		}
		// The identity stays the same, as caches are keyed by it.
		s.verified.tokens.Store(hash, verifiedJWT{known.identity, time.Now()})
		return nil, nil
	})
	select {
	case result := <-outcome:
		return known.identity, result.Err
	case <-time.After(reverifyWait):
		return known.identity, nil
	}
}
