package change

import (
	"context"
	"log/slog"
	"time"

	"portico/db"
)

// Every runs job once an interval on one of the replicas, until ctx ends. The
// schedule is in the database, so restarts neither repeat nor starve it. A
// failure is logged, and the job runs again at its next turn.
func (h *Hub) Every(ctx context.Context, name string, interval time.Duration, job func(context.Context) error) {
	ticker := time.NewTicker(min(interval/4, time.Minute))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		claimed, err := h.db.ClaimJob(ctx, name, interval)
		if claimed && err == nil {
			err = job(db.WithStatementTimeout(ctx, db.JobStatement))
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("A background job failed", "job", name, "error", err)
		}
	}
}
