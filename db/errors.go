package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// The outcomes that callers tell apart, whatever the engine.
var (
	ErrNotFound = errors.New("no such row")
	// ErrConflict is a value that must be unique and is taken.
	ErrConflict = errors.New("already exists")
	// ErrReferenced is a broken foreign key: the row is still used, or names one
	// that is gone.
	ErrReferenced = errors.New("referenced row")
	// ErrBadValue is a value that the engine cannot hold, such as text with a NUL.
	ErrBadValue = errors.New("value cannot be stored")
	// ErrUnavailable is a full disk, a locked file or a server out of reach.
	ErrUnavailable = errors.New("database unavailable")
	// ErrUnconfirmed comes with ErrUnavailable when a commit may have been stored all the same.
	ErrUnconfirmed = errors.New("commit not confirmed")
	// ErrOutdated means that a newer version has migrated the database past what this one may serve.
	ErrOutdated = errors.New("a newer version of Portico has upgraded the database")
)

// WhenAbsent turns a missing row into a refusal, and leaves other errors as they are.
func WhenAbsent(err, refusal error) error {
	if errors.Is(err, ErrNotFound) || errors.Is(err, ErrBadValue) {
		return refusal
	}
	return err
}

func classify(err error) error {
	switch {
	case err == nil, errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, sql.ErrNoRows):
		return ErrNotFound
	}
	return fmt.Errorf("%w: %w", kindOf(err), err)
}

func kindOf(err error) error {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		switch e.Code() {
		case sqlite3.SQLITE_CONSTRAINT_UNIQUE, sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY:
			return ErrConflict
		// ON DELETE RESTRICT reports itself as a trigger.
		case sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY, sqlite3.SQLITE_CONSTRAINT_TRIGGER:
			return ErrReferenced
		}
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch {
		case e.Code == "23505":
			return ErrConflict
		case e.Code == "23503", e.Code == "23001":
			return ErrReferenced
		case strings.HasPrefix(e.Code, "22"):
			return ErrBadValue
		}
	}
	return ErrUnavailable
}
