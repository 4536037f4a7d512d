package change

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"

	"portico/db"
	"portico/gateway/fault"
	"portico/gateway/wait"
)

const (
	revisionTopic = "revision"
	// confirmEvery bounds how late a change arrives when its notification is lost.
	confirmEvery = 500 * time.Millisecond
	// staleAfter is how long a replica may serve from memory unconfirmed.
	staleAfter = 30 * time.Second
	// unreadyAfter is how long it asks for calls unconfirmed. Most calls need the database.
	unreadyAfter = 5 * time.Second
)

// ReplicaID names this process among the replicas.
func (h *Hub) ReplicaID() string { return h.replicaID }

// Publish tells the other replicas' subscribers, when ctx's transaction commits.
// The payload is text of under 7,900 bytes. A replica whose link is down misses it.
func (h *Hub) Publish(ctx context.Context, topic, payload string) error {
	return h.db.Notify(ctx, h.replicaID+" "+topic+" "+payload)
}

// Subscribe has receive called, in order, with what other replicas publish on
// topic. It must not block.
func (h *Hub) Subscribe(topic string, receive func(payload string)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.subscribers[topic] = append(h.subscribers[topic], receive)
}

// Current fails while this replica may have missed a revocation.
func (h *Hub) Current(now time.Time) error {
	if h.outdated.Load() {
		return fault.New(fault.StorageUnavailable,
			"A newer version of Portico has upgraded the database, and this replica must be upgraded too. The agent was not contacted.")
	}
	if h.unconfirmedFor(now) > staleAfter {
		return fault.New(fault.StorageUnavailable,
			"This replica has not reached its database for %s, so it cannot tell who has access. The agent was not contacted. Try again shortly.", staleAfter)
	}
	return nil
}

// Ready fails while calls should go to another replica.
func (h *Hub) Ready(now time.Time) error {
	if h.unconfirmedFor(now) > unreadyAfter && !h.outdated.Load() {
		return errors.New("the database is out of reach or read-only")
	}
	return h.Current(now)
}

func (h *Hub) unconfirmedFor(now time.Time) time.Duration {
	if !h.db.IsPostgres() {
		return 0
	}
	return now.Sub(*h.confirmedAt.Load())
}

// Run follows the changes that other processes make, until ctx ends.
func (h *Hub) Run(ctx context.Context) error {
	announced := h.NewBell(revisionTopic)
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { h.Every(ctx, "check the clock", db.CheckClockEvery, h.db.CheckClock) })
	if h.db.IsPostgres() {
		h.takePartInSettling(ctx, &background)
		background.Go(func() { h.listen(ctx) })
	}
	ticker := time.NewTicker(confirmEvery)
	defer ticker.Stop()
	for {
		h.confirm(ctx)
		select {
		case <-ticker.C:
		case <-announced.Rung():
		case <-ctx.Done():
			return nil
		}
	}
}

func (h *Hub) confirm(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	asked, known := time.Now(), h.revision.Load()
	switch revision, err := h.db.Revision(ctx); {
	case err == nil:
		if revision < known {
			h.rewind(known, revision)
		}
		h.advance(revision)
		h.confirmedAt.Store(&asked)
		h.outdated.Store(false)
	case errors.Is(err, db.ErrOutdated) && !h.outdated.Swap(true):
		slog.Error("This replica refuses calls until it is upgraded", "error", db.ErrOutdated)
	}
}

func (h *Hub) listen(ctx context.Context) {
	_, _ = backoff.Retry(ctx, func() (any, error) { return nil, h.db.Listen(ctx, h.deliver) },
		backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			slog.Warn("Lost the database's notifications; reconnecting", "error", err)
		}))
}

func (h *Hub) deliver(message string) {
	sender, rest, _ := strings.Cut(message, " ")
	topic, payload, _ := strings.Cut(rest, " ")
	if sender == h.replicaID {
		return
	}
	h.mu.Lock()
	subscribers := h.subscribers[topic]
	h.mu.Unlock()
	for _, receive := range subscribers {
		receive(payload)
	}
}

// Every runs job once an interval on one of the replicas, until ctx ends. The
// schedule is in the database, so restarts neither repeat nor starve it. A
// failure is logged, and the job runs again at its next turn.
func (h *Hub) Every(ctx context.Context, name string, interval time.Duration, job func(context.Context) error) {
	for ticks := time.Tick(min(interval/4, time.Minute)); wait.For(ctx, ticks); {
		claimed, err := h.db.ClaimJob(ctx, name, interval)
		if claimed && err == nil {
			err = job(db.WithStatementTimeout(ctx, db.JobStatement))
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("A background job failed", "job", name, "error", err)
		}
	}
}
