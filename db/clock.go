package db

import (
	"context"
	"log/slog"
	"time"
)

// A clock that is set far ahead makes everything look old. That cannot be told
// from a long stop, so after either, nothing is deleted for its age for a while.
const (
	// CheckClockEvery is how often one replica must call CheckClock.
	CheckClockEvery = 10 * time.Minute
	// maxLeap is how far the clock may get ahead between two checks, and be trusted at once.
	maxLeap = 24 * time.Hour
	// doubtfulChecks make a day of running, which is the time there is to correct the clock.
	doubtfulChecks = int(24 * time.Hour / CheckClockEvery)
)

// clockIsTrusted takes the present, less maxLeap.
const clockIsTrusted = `(clock_trusted_at = 0 OR clock_trusted_at >= $1)`

// CheckClock notes the time, unless it has leapt ahead too recently.
func (d *DB) CheckClock(ctx context.Context) error {
	return d.Tx(WithoutSync(ctx), func(ctx context.Context) error {
		now := time.Now()
		noted, err := d.affect(ctx, `UPDATE installation SET clock_trusted_at = $2, clock_doubts = 0
			WHERE `+clockIsTrusted+` OR clock_doubts >= $3`, At(now.Add(-maxLeap)), At(now), doubtfulChecks)
		if noted > 0 || err != nil {
			return err
		}
		doubts, err := one[int](ctx, d, `UPDATE installation SET clock_doubts = clock_doubts + 1 RETURNING clock_doubts`)
		if doubts == 1 {
			slog.Warn("The clock is over a day ahead of when Portico last ran. If it is wrong, correct it: "+
				"deleting old data resumes after a day of running", "clock", now)
		}
		return err
	})
}

// trustsClock must be asked before data is deleted for its age.
func (d *DB) trustsClock(ctx context.Context) (bool, error) {
	return one[bool](ctx, d, `SELECT `+clockIsTrusted+` FROM installation`, At(time.Now().Add(-maxLeap)))
}

// prune runs a statement that deletes data for its age, unless the clock is in doubt.
func (d *DB) prune(ctx context.Context, query string, args ...any) error {
	_, err := d.pruneCounting(ctx, query, args...)
	return err
}

func (d *DB) pruneCounting(ctx context.Context, query string, args ...any) (int64, error) {
	if trusted, err := d.trustsClock(ctx); !trusted {
		return 0, err
	}
	return d.affect(ctx, query, args...)
}

// pruneInBatches is prune for a statement whose last parameter is its limit. It repeats it until all are gone.
func (d *DB) pruneInBatches(ctx context.Context, size int64, query string, args ...any) error {
	args = append(args, size)
	for {
		if deleted, err := d.pruneCounting(ctx, query, args...); err != nil || deleted < size {
			return err
		}
	}
}
