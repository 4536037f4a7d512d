package db

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/jmoiron/sqlx/reflectx"
)

var wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})`)

// columns maps a field such as TenantID to tenant_id, unless a db tag names it.
var columns = reflectx.NewMapperFunc("db", func(field string) string {
	return strings.ToLower(wordBoundary.ReplaceAllString(field, "${1}${3}_${2}${4}"))
})

func (d *DB) reading(ctx context.Context) sqlx.QueryerContext {
	if tx := txOf(ctx); tx != nil {
		return tx
	}
	return d.reader
}

// one reads a single row into a struct or a scalar, or gives ErrNotFound. A
// statement that writes, with RETURNING, must run inside Tx.
func one[T any](ctx context.Context, d *DB, query string, args ...any) (T, error) {
	row, found := drafted[T](ctx, args...)
	if found {
		return row, nil
	} else if Drafting(ctx) && holdsNUL(args) {
		return row, ErrNotFound
	}
	ctx, end, err := d.beginRead(ctx)
	if err != nil {
		return row, err
	}
	defer end()
	err = sqlx.GetContext(ctx, d.reading(ctx), &row, d.schema.expand(query), args...)
	return row, classify(err)
}

// many reads every row. The result is empty, not nil, when there is none.
func many[T any](ctx context.Context, d *DB, query string, args ...any) ([]T, error) {
	draft := draftOf(ctx)
	if draft == nil {
		return selectAll[T](ctx, d, query, args)
	}
	// The checks of many changes ask for the same lists, and a snapshot's never change.
	key := rowKey([]T{}, args) + query
	rows, found := draft.lists[key].([]T)
	if !found && !holdsNUL(args) {
		var err error
		if rows, err = selectAll[T](ctx, d, query, args); err != nil {
			return nil, err
		}
		draft.lists[key] = rows
	}
	return append([]T{}, rows...), nil
}

func selectAll[T any](ctx context.Context, d *DB, query string, args []any) ([]T, error) {
	ctx, end, err := d.beginRead(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	rows := []T{}
	err = sqlx.SelectContext(ctx, d.reading(ctx), &rows, d.schema.expand(query), args...)
	return rows, classify(err)
}

// lookUp is many for a call's read by key. On SQLite it bounds only the wait for a
// connection, as the driver starts a goroutine for each statement that can be cancelled.
func lookUp[T any](ctx context.Context, d *DB, query string, args ...any) (rows []T, err error) {
	if d.IsPostgres() || InTx(ctx) {
		return many[T](ctx, d, query, args...)
	}
	ctx = context.WithoutCancel(ctx)
	conn, err := awaitConnection(ctx, d.reader)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	err = conn.SelectContext(ctx, &rows, d.schema.expand(query), args...)
	return rows, classify(err)
}

// affect runs a statement and counts the rows that it changed.
func (d *DB) affect(ctx context.Context, query string, args ...any) (changed int64, err error) {
	if draft := draftOf(ctx); draft != nil {
		draft.statements = append(draft.statements, statement{query, args})
		return 1, nil
	}
	err = d.Tx(ctx, func(ctx context.Context) error {
		ctx, cancel := d.withDeadline(ctx)
		defer cancel()
		result, err := txOf(ctx).ExecContext(ctx, query, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return classify(err)
	})
	return changed, err
}

func (d *DB) exec(ctx context.Context, query string, args ...any) error {
	_, err := d.affect(ctx, query, args...)
	return err
}

// execOne is exec for a statement that must find its row.
func (d *DB) execOne(ctx context.Context, query string, args ...any) error {
	changed, err := d.affect(ctx, query, args...)
	if err == nil && changed == 0 {
		return ErrNotFound
	}
	return err
}

// execNamed runs a statement whose :column parameters come from row's fields.
func (d *DB) execNamed(ctx context.Context, query string, row any) error {
	bound, args, err := d.writer.BindNamed(query, row)
	if err != nil {
		return err
	}
	noteRow(ctx, row)
	return d.exec(ctx, bound, args...)
}

// insert stores every field of row.
func (d *DB) insert(ctx context.Context, table string, row any) error {
	names := columnsOf(row)
	return d.execNamed(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES (:%s)",
		table, strings.Join(names, ", "), strings.Join(names, ", :")), row)
}

// update stores every field of row under its id.
func (d *DB) update(ctx context.Context, table string, row any) error {
	var assignments []string
	for _, name := range columnsOf(row) {
		if name != "id" {
			assignments = append(assignments, name+" = :"+name)
		}
	}
	return d.execNamed(ctx, fmt.Sprintf("UPDATE %s SET %s WHERE id = :id", table, strings.Join(assignments, ", ")), row)
}

func columnsOf(row any) []string {
	var names []string
	for _, field := range columns.TypeMap(reflectx.Deref(reflect.TypeOf(row))).Index {
		if !field.Embedded && (field.Parent.Parent == nil || isEmbeddedRow(field.Parent)) {
			names = append(names, field.Path)
		}
	}
	return names
}

// isEmbeddedRow tells a struct embedded in the row, whose fields are columns,
// from one embedded in a column's own type.
func isEmbeddedRow(field *reflectx.FieldInfo) bool {
	return field.Embedded && (field.Parent.Parent == nil || isEmbeddedRow(field.Parent))
}
