package db

import (
	"context"
	"database/sql"
)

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
	conn, err := awaitConnection(ctx, d.reader)
	if err != nil {
		return err
	}
	defer conn.Close()
	life, bound := d.transactionContext(ctx)
	defer bound(0)
	begun, err := conn.BeginTxx(life, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if life.Err() != nil {
		err = context.DeadlineExceeded
	}
	if err != nil {
		return classify(err)
	}
	defer func() { bound(statementTimeout); _ = begun.Rollback() }()
	bound(JobStatement)
	return fn(context.WithValue(ctx, txKey{}, &transaction{Tx: begun, conn: conn}))
}
