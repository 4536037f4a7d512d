package db

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/jmoiron/sqlx"
	"modernc.org/sqlite"
)

// Parsing a short statement costs SQLite more than running it. So each connection keeps the
// statements that it has parsed, as pgx does by itself, and database/sql cannot inside a transaction.
const maxKeptStatements, maxKeptLength = 64, 4 << 10

func newSQLitePool(dsn string) (*sqlx.DB, error) {
	connector, err := sqlite.NewConnector(dsn)
	if err != nil {
		return nil, err
	}
	return sqlx.NewDb(sql.OpenDB(keepingConnector{connector}), "sqlite"), nil
}

type keepingConnector struct{ driver.Connector }

func (c keepingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &keepingConn{conn.(sqliteConn), map[string]sqliteStatement{}}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// keepingConn needs no lock: database/sql holds one around each use of a connection or its rows.
type keepingConn struct {
	sqliteConn
	// kept holds no statement that is in use.
	kept map[string]sqliteStatement
}

func (c *keepingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := statement.ExecContext(ctx, args)
	return result, c.keep(query, statement, err)
}

func (c *keepingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, args)
	if err != nil {
		return nil, c.keep(query, statement, err)
	}
	return keptRows{rows, c, query, statement}, nil
}

type keptRows struct {
	driver.Rows
	conn      *keepingConn
	query     string
	statement sqliteStatement
}

func (r keptRows) Close() error { return r.conn.keep(r.query, r.statement, r.Rows.Close()) }

func (c *keepingConn) take(ctx context.Context, query string) (sqliteStatement, error) {
	if statement, found := c.kept[query]; found {
		delete(c.kept, query)
		return statement, nil
	}
	statement, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.(sqliteStatement), nil
}

// keep takes a statement back, and returns the error of its use. One that failed is parsed anew.
func (c *keepingConn) keep(query string, statement sqliteStatement, failure error) error {
	if failure != nil || len(query) > maxKeptLength || c.kept[query] != nil {
		_ = statement.Close() // It could only repeat the failure.
		return failure
	}
	c.keepAtMost(maxKeptStatements - 1)
	c.kept[query] = statement
	return nil
}

// keepAtMost drops statements at random, which soon leaves those that run often.
func (c *keepingConn) keepAtMost(count int) {
	if len(c.kept) <= count {
		return
	}
	for query, statement := range c.kept {
		_ = statement.Close() // It has been reset, and so has no error to give.
		if delete(c.kept, query); len(c.kept) == count {
			return
		}
	}
}

// Close drops the statements first: SQLite keeps the file open for as long as there is one.
func (c *keepingConn) Close() error {
	c.keepAtMost(0)
	return c.sqliteConn.Close()
}
