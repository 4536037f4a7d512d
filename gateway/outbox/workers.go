package outbox

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"portico/db"
	"portico/gateway/change"
)

// Workers do stored work as it falls due. They count what runs on this replica, by whom it waits on.
type Workers struct {
	// Bell rings when there may be more to do, or more room.
	Bell *change.Bell
	// IdleCheck bounds the delay when another replica's announcement is lost.
	IdleCheck time.Duration
	// Stalled is logged when dispatching begins to fail.
	Stalled string

	sync.WaitGroup
	mu    sync.Mutex
	busy  map[string]int
	total int
}

// Run has dispatch start what is due and say when more will be, if ever. Once ctx ends, it waits for what runs.
func (w *Workers) Run(ctx context.Context, dispatch func(context.Context) (next db.Time, _ error)) {
	defer w.Wait()
	w.busy = map[string]int{}
	for failing := false; ; {
		next, err := dispatch(ctx)
		wait := w.IdleCheck
		if err != nil {
			wait = time.Second
			if !failing && ctx.Err() == nil {
				slog.Warn(w.Stalled, "error", err)
			}
		} else if !next.IsZero() {
			wait = min(wait, time.Until(next.Time))
		}
		failing = err != nil
		select {
		case <-w.Bell.Rung():
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// Busy counts what runs for one peer, and for all.
func (w *Workers) Busy(peer string) (its, total int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.busy[peer], w.total
}

// Start does work for a peer in the background.
func (w *Workers) Start(peer string, work func()) {
	w.count(peer, 1)
	w.Go(func() {
		defer w.Bell.Ring()
		defer w.count(peer, -1)
		work()
	})
}

func (w *Workers) count(peer string, by int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.total += by
	if w.busy[peer] += by; w.busy[peer] == 0 {
		delete(w.busy, peer)
	}
}
