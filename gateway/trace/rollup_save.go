package trace

import (
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"portico/db"
)

const rollUpEvery = 2 * time.Second

type rowKey struct {
	db.RollupKey
	width     time.Duration
	start     time.Time
	processID int64
}

// run saves the totals until ctx ends, and once more then.
func (r *rollups) run(ctx context.Context, lost func() int64) {
	ticker := time.NewTicker(rollUpEvery)
	defer ticker.Stop()
	for last := false; !last; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			last = true
		}
		if err := r.save(context.WithoutCancel(ctx), time.Now(), lost()); err != nil {
			slog.Warn("The overview's totals were not saved", "error", err)
		}
	}
}

// save stores what has changed. After a failure the next save stores it.
func (r *rollups) save(ctx context.Context, now time.Time, lost int64) error {
	r.collect(now, lost)
	if len(r.unsaved) == 0 {
		return nil
	}
	if err := r.db.PutRollups(ctx, slices.Collect(maps.Values(r.unsaved))); err != nil {
		return err
	}
	clear(r.unsaved)
	r.lostSaved.Store(lost)
	return nil
}

// collect copies the changed totals out, and begins the intervals that are due.
func (r *rollups) collect(now time.Time, lost int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, v := range r.intervals {
		if lost > r.lostCounted {
			key := db.RollupKey{Kind: lostTraces}
			v.changed[key] = v.tally(key)
			v.changed[key].calls += lost - r.lostCounted
		}
		for key, t := range v.changed {
			r.unsaved[rowKey{key, v.width, v.start, r.processID}] = db.Rollup{
				RollupKey: key, Width: v.width, StartsAt: db.At(v.start), ProcessID: r.processID,
				Name: t.name, Calls: t.calls, Failures: t.failures, Latencies: db.JSON[map[int]int64]{V: maps.Clone(t.latencies)},
			}
		}
		clear(v.changed)
		if now.Truncate(v.width).After(v.start) {
			r.intervals[i] = newInterval(v.width, now)
		}
	}
	r.lostCounted = lost
	if slices.ContainsFunc(r.intervals, func(v *interval) bool { return v.start.After(now) }) {
		r.startOver(now)
	}
}

// startOver begins every interval, at first and after a clock that was set back. The new
// id keeps the totals that this process stored for the same intervals before.
func (r *rollups) startOver(now time.Time) {
	r.processID, r.intervals = rand.Int64(), nil //nolint:gosec // Not a secret.
	for _, each := range Ranges {
		r.intervals = append(r.intervals, newInterval(each.Width, now))
	}
}
