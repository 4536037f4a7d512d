package db

import (
	"context"
	"fmt"
	"strings"
)

// NameRange asks for one stretch of a list that is ordered by name.
type NameRange struct {
	// Search is any part of a name, in any letter case.
	Search string
	After  string
	Limit  int
}

// args gives $1 (a LIKE pattern), $2 (the name to start after), $3 (the limit) and then more.
func (r NameRange) args(more ...any) []any {
	return append([]any{containing(strings.TrimSpace(r.Search)), r.After, r.Limit}, more...)
}

// nameAlike selects every row whose name may fold to $2. The engines agree on letter
// case only in ASCII, so it includes all other names, for the caller to compare.
const nameAlike = `(lower(name) = lower($2) OR length(name) <> octet_length(name))`

// Holding counts the rows of one table that keep a folder or a tenant from being deleted.
type Holding struct {
	Table string
	Count int
}

// holdings reads the schema's foreign keys, so it covers every subject's tables.
func (d *DB) holdings(ctx context.Context, parent, id string) ([]Holding, error) {
	query := `SELECT t.name AS child, k."from" AS child_column FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
		WHERE t.type = 'table' AND k."table" = $1 AND k.on_delete IN ('NO ACTION', 'RESTRICT') ORDER BY 1`
	if d.IsPostgres() {
		query = `SELECT k.conrelid::regclass::text AS child, a.attname::text AS child_column FROM pg_constraint k
			JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = k.conkey[1]
			WHERE k.contype = 'f' AND k.confrelid = $1::text::regclass AND k.confdeltype IN ('a', 'r') ORDER BY 1`
	}
	keys, err := many[struct{ Child, ChildColumn string }](ctx, d, query, parent)
	if err != nil {
		return nil, err
	}
	var held []Holding
	for _, key := range keys {
		count, err := one[int](ctx, d, fmt.Sprintf(`SELECT count(*) FROM %s WHERE %s = $1`, key.Child, key.ChildColumn), id)
		if err != nil {
			return nil, err
		}
		if count > 0 {
			held = append(held, Holding{Table: key.Child, Count: count})
		}
	}
	return held, nil
}
