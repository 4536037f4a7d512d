package oauth

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"portico/gateway/credential/secret"
	"portico/gateway/fault"
	"portico/gateway/wait"
)

const (
	maxExchanged = 10_000
	// maxReuse is how long access that was revoked at the provider can go unnoticed.
	maxReuse = 5 * time.Minute
)

// Exchanged has the tokens that were got for single callers. They are in this replica's memory alone.
type Exchanged struct {
	mu      sync.RWMutex
	entries map[exchangeKey]*exchangeEntry
}

// exchangeKey holds the subject's very token, so nobody who lacks it gets what it was traded for.
type exchangeKey struct{ id, version, subject string }

type exchangeEntry struct {
	// done is closed once the rest is set.
	done  chan struct{}
	proof secret.Proof
	until time.Time
	err   error
}

// spent is false while the provider is being asked.
func (e *exchangeEntry) spent(now time.Time) bool {
	select {
	case <-e.done:
		return !now.Before(e.until)
	default:
		return false
	}
}

// Proof gives the token for a subject. One request serves all who wait for it, and goes on if they leave.
func (x *Exchanged) Proof(ctx context.Context, source *Source, subject Subject) (*secret.Proof, error) {
	key, now := exchangeKey{source.ID, source.Version, subject.Token}, time.Now()
	x.mu.RLock()
	entry := x.entries[key]
	x.mu.RUnlock()
	if entry == nil || entry.spent(now) {
		entry = x.begin(ctx, key, source, subject, now)
	}
	if !wait.For(ctx, entry.done) {
		return nil, fault.New(fault.CredentialUnavailable,
			"The request ended while Portico was waiting for a token. Try again.").Because(ctx.Err())
	}
	if entry.err != nil {
		return nil, entry.err
	}
	return &entry.proof, nil
}

func (x *Exchanged) begin(
	ctx context.Context, key exchangeKey, source *Source, subject Subject, now time.Time,
) *exchangeEntry {
	x.mu.Lock()
	defer x.mu.Unlock()
	if begun := x.entries[key]; begun != nil && !begun.spent(now) {
		return begun
	}
	x.makeRoom(now)
	entry := &exchangeEntry{done: make(chan struct{})}
	x.entries[key] = entry
	go entry.fill(context.WithoutCancel(ctx), source, subject)
	return entry
}

func (e *exchangeEntry) fill(ctx context.Context, source *Source, subject Subject) {
	defer close(e.done)
	issued, err := source.Trade(ctx, subject.Token)
	if !errors.Is(err, ErrNoSubject) {
		source.Observe(err)
	}
	if e.err = err; err != nil {
		return
	}
	e.proof, e.until = secret.Bearer(issued.Access), time.Now().Add(maxReuse)
	for _, end := range []time.Time{issued.RenewAt, subject.ExpiresAt} {
		if !end.IsZero() && end.Before(e.until) {
			e.until = end
		}
	}
}

// makeRoom frees a tenth of a full cache, so that its cost is spread over many exchanges.
func (x *Exchanged) makeRoom(now time.Time) {
	if x.entries == nil {
		x.entries = map[exchangeKey]*exchangeEntry{}
	}
	if len(x.entries) < maxExchanged {
		return
	}
	x.forgetSpent(now)
	maps.DeleteFunc(x.entries, func(exchangeKey, *exchangeEntry) bool { return len(x.entries) > maxExchanged*9/10 })
}

func (x *Exchanged) forgetSpent(now time.Time) {
	maps.DeleteFunc(x.entries, func(_ exchangeKey, entry *exchangeEntry) bool { return entry.spent(now) })
}

// sweep forgets the tokens that are of no more use, and those that they were traded for.
func (x *Exchanged) sweep() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.forgetSpent(time.Now())
}

// Drop forgets a token that an agent refused. A late refusal of an older token leaves the newer one alone.
func (x *Exchanged) Drop(source *Source, subject Subject, refused *secret.Proof) {
	key := exchangeKey{source.ID, source.Version, subject.Token}
	x.mu.Lock()
	defer x.mu.Unlock()
	if entry := x.entries[key]; entry != nil && &entry.proof == refused {
		delete(x.entries, key)
	}
}
