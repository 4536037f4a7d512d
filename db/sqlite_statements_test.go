package db

import (
	"context"
	"fmt"
	"os"
	"testing"
)

func TestAKeptStatementCanRunInsideItself(t *testing.T) {
	ctx, d := openSQLite(t)
	const query = `SELECT $1 UNION ALL SELECT $1 + 1`
	var seen []int
	err := d.Tx(ctx, func(ctx context.Context) error {
		for range 2 { // The second time, the statement has been kept.
			rows, err := txOf(ctx).QueryContext(ctx, query, 1)
			if err != nil {
				return err
			}
			defer rows.Close()
			for rows.Next() {
				var outer int
				if err := rows.Scan(&outer); err != nil {
					return err
				}
				inner, err := many[int](ctx, d, query, 10*outer)
				if seen = append(append(seen, outer), inner...); err != nil {
					return err
				}
			}
			if err := rows.Err(); err != nil {
				return err
			}
		}
		return nil
	})
	if got := fmt.Sprint(seen); err != nil || got != "[1 10 11 2 20 21 1 10 11 2 20 21]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAKeptStatementSeesLaterWritesAndANewSchema(t *testing.T) {
	ctx, d := openSQLite(t)
	for want, change := range []string{
		`CREATE TABLE notes (n INTEGER); INSERT INTO notes VALUES (0), (-1)`,
		`UPDATE notes SET n = n + 1`,
		`DROP TABLE notes; CREATE TABLE notes (other TEXT, n INTEGER); INSERT INTO notes VALUES ('', 2)`,
	} {
		if err := d.exec(ctx, change); err != nil {
			t.Fatal(err)
		}
		// It leaves a row unread, which must not hold the connection to that moment.
		if got, err := one[int](ctx, d, `SELECT n FROM notes ORDER BY n DESC`); err != nil || got != want {
			t.Errorf("after %s: got %d, %v", change, got, err)
		}
	}
}

func TestKeptStatementsAreFewAndLetTheFileClose(t *testing.T) {
	ctx, d := openSQLite(t)
	for i := range 3 * maxKeptStatements {
		if err := d.exec(ctx, fmt.Sprintf(`DELETE FROM traces WHERE id = %d`, i)); err != nil {
			t.Fatal(err)
		}
	}
	err := d.Tx(ctx, func(ctx context.Context) error {
		return txOf(ctx).conn.Raw(func(conn any) error {
			if kept := len(conn.(*keepingConn).kept); kept != maxKeptStatements {
				t.Errorf("%d statements are kept", kept)
			}
			return nil
		})
	})
	if err != nil || d.Close() != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(d.logPath); !os.IsNotExist(err) {
		t.Errorf("the log was not folded into the file: %v", err)
	}
}

// Erasing turns secure_delete on and off, and SQLite obeys such a statement as it parses it.
func TestAKeptPragmaTakesEffectEachTime(t *testing.T) {
	ctx, d := openSQLite(t)
	for _, want := range []int{1, 0, 1, 0} {
		var got int
		err := d.Tx(ctx, func(ctx context.Context) (err error) {
			if err = d.exec(ctx, fmt.Sprint(`PRAGMA secure_delete = `, want)); err == nil {
				got, err = one[int](ctx, d, `PRAGMA secure_delete`)
			}
			return err
		})
		if err != nil || got != want {
			t.Errorf("got %d, want %d: %v", got, want, err)
		}
	}
}
