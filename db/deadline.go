package db

import (
	"context"
	"time"
)

const (
	// statementTimeout bounds a statement, with its wait for a
	// connection. A call may wait for two: another group's commit, then its own.
	statementTimeout = 6 * time.Second
	// SlowStatement is for what a person waits for, such as a search or a cascading delete.
	SlowStatement = time.Minute
	// JobStatement is for work that reads or rewrites whole tables.
	JobStatement = 6 * time.Hour
	// maxSlowReads leaves most connections to calls, however many people search at once.
	maxSlowReads = 3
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

// beginRead bounds one read. Outside a transaction, which has its connection, a slow one waits its turn.
func (d *DB) beginRead(ctx context.Context) (_ context.Context, end func(), err error) {
	if InTx(ctx) {
		ctx, end = d.withDeadline(ctx)
		return ctx, end, nil
	}
	timeout := timeoutOf(ctx)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	if timeout == statementTimeout {
		return ctx, cancel, nil
	}
	if err := d.slowReads.Acquire(ctx, 1); err != nil {
		cancel()
		return nil, nil, classify(err)
	}
	return ctx, func() { cancel(); d.slowReads.Release(1) }, nil
}

// withDeadline bounds one statement on a connection that is already held. There SQLite waits only
// for locks, and has busyTimeout for that; an interrupt would end its transaction behind Tx's back.
func (d *DB) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if !d.IsPostgres() {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, timeoutOf(ctx))
}
