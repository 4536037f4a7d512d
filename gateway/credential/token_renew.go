package credential

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"portico/db"
	"portico/gateway/fault"
)

const (
	// providerTimeout bounds a token request, and storeTimeout each use of the database around it.
	providerTimeout = 20 * time.Second
	storeTimeout    = 10 * time.Second
	saveRetryEvery  = time.Second
)

// renewal is one turn at a connection's token, under the lock that all replicas share.
type renewal struct {
	*Service
	link *link
	slot *slot
	// insist asks the provider even if a good token is at hand, and reports its failure.
	insist bool
	// unsaved is a rotated refresh token that could not be written.
	unsaved *db.ConnectionToken
}

// renew locks, reads the stored token again, and asks the provider only if that
// is still stale. It belongs to no caller, and shutdown waits for it.
func (s *Service) renew(l *link, insist bool) (*held, error) {
	r := &renewal{Service: s, link: l, slot: s.slotOf(l.row.ID), insist: insist}
	if h := r.slot.fresh(l.epoch); h != nil && !insist {
		return h, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), providerTimeout+storeTimeout)
	defer cancel()
	unlock, err := s.DB.Lock(ctx, "token "+l.row.ID)
	if errors.Is(err, db.ErrUnavailable) && ctx.Err() == nil {
		return r.fallBack(err)
	} else if err != nil {
		return r.fallBack(l.unusable("its token could not be renewed in time. The agent was not contacted. Try again shortly.").Because(err))
	}
	s.working.RLock()
	release := func() { unlock(); s.working.RUnlock() }
	h, err := r.run()
	if r.unsaved == nil {
		release()
		return h, err
	}
	// The lock stays held until the write succeeds. Whoever took it now would
	// send the spent refresh token, and providers answer that by revoking the grant.
	go func() {
		defer release()
		r.saveUntilStored()
	}()
	return h, err
}

func (r *renewal) run() (*held, error) {
	stored, problem, err := r.load()
	if err != nil {
		return r.fallBack(err)
	}
	granted := stored != token{}
	if r.slot.wasRejected(stored) {
		stored.Access = ""
	}
	renewable := r.link.Kind != AuthorizationCode || stored.Refresh != ""
	if stored.fresh(time.Now()) && (!r.insist || !renewable) {
		return r.slot.keep(stored, r.link.epoch), nil
	}
	if !renewable {
		if granted {
			return nil, r.endGrant("its token has ended, and the provider gave no refresh token.")
		}
		return nil, r.link.needsAuthorization()
	}
	issued, err := r.requestToken(context.Background(), r.link, stored.Refresh)
	if err != nil {
		return r.failed(stored, problem, err)
	}
	r.store(issued, issued.Refresh != stored.Refresh)
	r.slot.rejected.Store(nil) // some providers issue the same token again
	return r.slot.keep(issued, r.link.epoch), nil
}

func (r *renewal) load() (stored token, problem string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	row, err := r.DB.FindConnectionToken(ctx, r.link.row.ID)
	if errors.Is(err, db.ErrNotFound) || err == nil && row.Epoch != r.link.epoch {
		return token{}, "", r.link.unusable("it was changed during this call. Try again.").Because(errSuperseded)
	} else if err != nil {
		return token{}, "", err
	}
	err = r.DB.Unseal("connection_tokens", row.ID, row.Sealed, &stored)
	return stored, row.Problem, err
}

// fallBack serves the token in memory to its very end when it cannot be renewed.
func (r *renewal) fallBack(failure error) (*held, error) {
	h := r.slot.held.Load()
	if h != nil && h.epoch == r.link.epoch && h.unexpired(time.Now()) && !r.insist && !errors.Is(failure, errSuperseded) {
		return h, nil
	}
	return nil, failure
}

// failed tells a refused grant, which is over, from an outage, which costs nothing.
func (r *renewal) failed(stored token, lastProblem string, failure error) (*held, error) {
	if errors.Is(failure, errGrantRefused) {
		return nil, r.endGrant("the provider no longer accepts its grant.")
	}
	if problem := fault.From(failure).Message; problem != lastProblem && !fault.Is(failure, fault.Overloaded) {
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		defer cancel()
		r.warnOf(r.DB.SaveConnectionProblem(ctx, r.link.row.ID, r.link.epoch, problem))
	}
	if now := time.Now(); stored.unexpired(now) && !r.insist && !r.slot.wasRejected(stored) {
		return r.slot.keep(stored.postponed(now), r.link.epoch), nil
	}
	return nil, failure
}

func (r *renewal) endGrant(why string) error {
	r.slot.held.Store(nil)
	r.warnOf(r.save(db.ConnectionToken{ID: r.link.row.ID, Epoch: r.link.epoch, Problem: "It must be authorized again: " + why}))
	return r.link.needsAuthorization()
}

// store writes a token before anyone uses it. Only a rotated refresh token is
// worth retrying for: any other token can be asked for again.
func (r *renewal) store(issued token, rotated bool) {
	sealed, err := r.DB.Seal("connection_tokens", r.link.row.ID, issued)
	row := db.ConnectionToken{ID: r.link.row.ID, Epoch: r.link.epoch, Sealed: sealed}
	if err == nil {
		if err = r.save(row); err != nil && rotated {
			r.unsaved = &row
		}
	}
	r.warnOf(err)
}

func (r *renewal) save(row db.ConnectionToken) error {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	if err := r.DB.SaveConnectionToken(ctx, row); !errors.Is(err, db.ErrNotFound) {
		return err
	}
	return nil // its epoch has passed, so nobody wants it
}

func (r *renewal) saveUntilStored() {
	for {
		select {
		case <-time.After(saveRetryEvery):
			if r.save(*r.unsaved) == nil {
				return
			}
		case <-r.stopping:
			if err := r.save(*r.unsaved); err != nil {
				slog.Error("A rotated refresh token is lost; the connection will need authorizing again", "connection", r.link.row.ID, "error", err)
			}
			return
		}
	}
}

func (r *renewal) warnOf(err error) {
	if err != nil {
		slog.Warn("Could not store the state of a connection's token", "connection", r.link.row.ID, "error", err)
	}
}

func (l *link) needsAuthorization() error {
	return l.unusable("it must be authorized. Open it under Connections, and press Authorize.").Because(errNeedsAuthorization)
}
