package db

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// batch runs a statement for each item, in one transaction.
// Outside Tx it is bulk work, and does not wait for the disk.
func batch[T any](ctx context.Context, d *DB, query string, items []T, args func(T) []any) error {
	bind := func(item T) statement { return statement{query, args(item)} }
	if draft := draftOf(ctx); draft != nil {
		for _, item := range items {
			draft.statements = append(draft.statements, bind(item))
		}
		return nil
	}
	return d.Tx(WithoutSync(ctx), func(ctx context.Context) error { return classify(runAll(ctx, d, items, bind)) })
}

// runAll runs a statement for each item in ctx's transaction.
func runAll[T any](ctx context.Context, d *DB, items []T, bind func(T) statement) error {
	// The SQLite driver starts a goroutine for each statement that can be cancelled.
	ctx, cancel := d.withDeadline(context.WithoutCancel(ctx))
	defer cancel()
	if d.IsPostgres() {
		return pipeline(ctx, items, bind)
	}
	for _, item := range items {
		s := bind(item)
		if _, err := txOf(ctx).ExecContext(ctx, s.query, s.args...); err != nil {
			return err
		}
	}
	return nil
}

// pipeline sends a whole batch to PostgreSQL in one round trip.
func pipeline[T any](ctx context.Context, items []T, bind func(T) statement) error {
	var queued pgx.Batch
	for _, item := range items {
		s := bind(item)
		queued.Queue(s.query, s.args...)
	}
	return txOf(ctx).conn.Raw(func(conn any) error {
		return conn.(*stdlib.Conn).Conn().SendBatch(ctx, &queued).Close()
	})
}

// rowsPerInsert is where longer statements stop paying.
const rowsPerInsert = 16

// bulkInsert is an INSERT for SQLite, which spends a third of a row's time on starting its statement.
type bulkInsert struct {
	columns   int
	one, many string
}

func newBulkInsert(into string, columns int, onConflict string) bulkInsert {
	row := "(?" + strings.Repeat(", ?", columns-1) + ")"
	of := func(rows int) string {
		return into + " VALUES " + row + strings.Repeat(", "+row, rows-1) + " " + onConflict
	}
	return bulkInsert{columns, of(1), of(rowsPerInsert)}
}

// run is [batch] for the values of all the rows, one after another.
func (b bulkInsert) run(ctx context.Context, d *DB, values []any) error {
	full := b.columns * rowsPerInsert
	rest := len(values) - len(values)%full
	return d.Tx(WithoutSync(ctx), func(ctx context.Context) error {
		asIs := func(values []any) []any { return values }
		if err := batch(ctx, d, b.many, slices.Collect(slices.Chunk(values[:rest], full)), asIs); err != nil {
			return err
		}
		return batch(ctx, d, b.one, slices.Collect(slices.Chunk(values[rest:], b.columns)), asIs)
	})
}
