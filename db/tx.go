package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jmoiron/sqlx"
)

// connectionWait bounds the wait for a connection, so that writers queued
// behind a locked database fail instead of piling up.
const connectionWait = 2 * busyTimeout

type txKey struct{}

type transaction struct {
	*sqlx.Tx
	conn        *sqlx.Conn
	afterCommit []func()
	// draft, if set, takes the writes.
	draft *Draft
}

// Tx runs fn in a transaction, which every method of DB given fn's context
// uses. Inside another Tx it joins that one. On PostgreSQL a failed statement
// spoils the whole transaction, so fn must return its error. When Tx returns
// nil, the transaction is on disk.
func (d *DB) Tx(ctx context.Context, fn func(context.Context) error) error {
	if InTx(ctx) {
		return fn(ctx)
	}
	tx, err := d.transact(ctx, d.writer, sql.TxOptions{}, fn)
	if err != nil {
		d.health.observe(err)
		return err
	}
	for _, hook := range tx.afterCommit {
		hook()
	}
	if err := d.syncLog(ctx); err != nil {
		return unconfirmed(err)
	}
	return nil
}

// Snapshot runs fn with every read seeing the database as it was at one moment. It takes no
// lock, and fn must neither write nor wait on the network. Inside a transaction it joins that one.
func (d *DB) Snapshot(ctx context.Context, fn func(context.Context) error) error {
	if InTx(ctx) {
		return fn(ctx)
	}
	ctx = WithStatementTimeout(ctx, SlowStatement)
	_, endTurn, err := d.beginRead(ctx)
	if err != nil {
		return err
	}
	defer endTurn()
	_, err = d.transact(ctx, d.reader, sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, fn)
	return err
}

func (d *DB) transact(
	ctx context.Context, pool *sqlx.DB, options sql.TxOptions, fn func(context.Context) error,
) (*transaction, error) {
	conn, err := awaitConnection(ctx, pool)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	// A caller that leaves must not race the commit: the hooks would be skipped
	// for a change that was stored.
	life, bound := d.transactionContext(ctx)
	defer bound(0)
	begun, err := conn.BeginTxx(life, &options)
	if life.Err() != nil {
		err = context.DeadlineExceeded
	}
	if err != nil {
		return nil, classify(err)
	}
	defer func() { bound(statementTimeout); _ = begun.Rollback() }()
	bound(JobStatement) // Each statement has its own deadline.
	tx := &transaction{Tx: begun, conn: conn}
	if err := fn(context.WithValue(ctx, txKey{}, tx)); err != nil || options.ReadOnly {
		return nil, err
	}
	bound(timeoutOf(ctx))
	err = begun.Commit()
	if err != nil && d.IsPostgres() && !refusedByServer(err) {
		return nil, unconfirmed(err)
	}
	return tx, classify(err)
}

// transactionContext is the one context that BEGIN, COMMIT and ROLLBACK share.
// It ends after statementTimeout, or as long after a call of bound as that says.
func (d *DB) transactionContext(ctx context.Context) (life context.Context, bound func(time.Duration)) {
	if !d.IsPostgres() {
		return context.WithoutCancel(ctx), func(time.Duration) {}
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	timer := time.AfterFunc(statementTimeout, end)
	return life, func(timeout time.Duration) { timer.Reset(timeout) }
}

func refusedByServer(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.SeverityUnlocalized == "ERROR" || errors.Is(err, pgx.ErrTxCommitRollback)
}

// unconfirmed hides err's own kind: the context that ended was not the caller's.
func unconfirmed(err error) error {
	return fmt.Errorf("%w: %w: %s", ErrUnavailable, ErrUnconfirmed, err.Error())
}

// execAlone runs a statement as its own transaction, which spares a hot path the
// two statements around it and the wait for the disk. It must not be called inside Tx.
func (d *DB) execAlone(ctx context.Context, query string, args ...any) (err error) {
	defer func() { d.health.observe(err) }()
	conn, err := awaitConnection(ctx, d.writer)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := d.withDeadline(context.WithoutCancel(ctx))
	defer cancel()
	_, err = conn.ExecContext(ctx, query, args...)
	return classify(err)
}

func awaitConnection(ctx context.Context, pool *sqlx.DB) (*sqlx.Conn, error) {
	waiting, stop := context.WithTimeout(ctx, connectionWait)
	defer stop()
	conn, err := pool.Connx(waiting)
	return conn, classify(err)
}

// InTx reports whether ctx carries a transaction.
func InTx(ctx context.Context) bool { return txOf(ctx) != nil }

// AfterCommit runs hook once ctx's transaction has committed, and never if it
// rolls back. Outside a transaction it runs at once.
func AfterCommit(ctx context.Context, hook func()) {
	if tx := txOf(ctx); tx != nil {
		tx.afterCommit = append(tx.afterCommit, hook)
		return
	}
	hook()
}

func txOf(ctx context.Context) *transaction {
	tx, _ := ctx.Value(txKey{}).(*transaction)
	return tx
}
