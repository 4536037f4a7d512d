package db

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// A migration named NNNNN_subject.sql serves both engines. Where they differ,
// there is a pair: NNNNN_subject.sqlite.sql and NNNNN_subject.postgres.sql.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (d *DB) migrate(ctx context.Context) error {
	provider, err := d.migrator()
	if err != nil {
		return err
	}
	unlock, err := d.Lock(ctx, "migrate")
	if err != nil {
		return fmt.Errorf("reach the database: %w", err)
	}
	defer unlock()
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the database's version: %w", err)
	}
	if stored > known {
		return fmt.Errorf("the database was written by a newer version of Portico (format %d; this one reads up to %d): "+
			"run that version, or restore a backup from before the upgrade", stored, known)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	d.format = known
	return d.loadSchema(ctx) // Under the lock, so that no newer version has added to it.
}

func (d *DB) migrator() (*goose.Provider, error) {
	dialect, otherEngine := goose.DialectSQLite3, "*.postgres.sql"
	if d.IsPostgres() {
		dialect, otherEngine = goose.DialectPostgres, "*.sqlite.sql"
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	excluded, err := fs.Glob(files, otherEngine)
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(dialect, d.writer.DB, files, goose.WithExcludeNames(excluded))
}
