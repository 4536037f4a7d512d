package db

import (
	"context"
	"errors"
	"io/fs"
	"os"
)

type noSyncKey struct{}

// WithoutSync lets a transaction end before SQLite has it on disk. It is for
// records and for work that is repeated; Upkeep syncs them within a second.
func WithoutSync(ctx context.Context) context.Context {
	return context.WithValue(ctx, noSyncKey{}, true)
}

// syncLog puts every committed transaction on disk. PRAGMA synchronous=FULL would
// do so while holding the one writer, which calls are waiting for. SQLite takes no
// lock on its log, so closing this descriptor releases none.
func (d *DB) syncLog(ctx context.Context) error {
	if d.IsPostgres() || ctx.Value(noSyncKey{}) != nil {
		return nil
	}
	log, err := os.OpenFile(d.logPath, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // SQLite removes the log only after syncing all of it into the database.
	} else if err != nil {
		return err
	}
	return errors.Join(log.Sync(), log.Close())
}
