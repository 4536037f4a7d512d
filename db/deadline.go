package db

import (
	"context"
	"time"
)

const (
	// statementTimeout bounds a statement on PostgreSQL, with its wait for a
	// connection. A call may wait for two: another group's commit, then its own.
	statementTimeout = 6 * time.Second
	// SlowStatement is for what a person waits for, such as a search or a cascading delete.
	SlowStatement = time.Minute
	// JobStatement is for work that reads or rewrites whole tables.
	JobStatement = 6 * time.Hour
)

type timeoutKey struct{}

// WithStatementTimeout gives each statement under ctx at least this long. The
// heartbeat still ends it within seconds if the server goes silent.
func WithStatementTimeout(ctx context.Context, timeout time.Duration) context.Context {
	return context.WithValue(ctx, timeoutKey{}, max(timeout, timeoutOf(ctx)))
}

func timeoutOf(ctx context.Context) time.Duration {
	if timeout, ok := ctx.Value(timeoutKey{}).(time.Duration); ok {
		return timeout
	}
	return statementTimeout
}

// withDeadline bounds one statement. SQLite waits only for locks, and has busyTimeout for that.
func (d *DB) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if !d.IsPostgres() {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, timeoutOf(ctx))
}
