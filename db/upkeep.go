package db

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"time"
)

const upkeepEvery = time.Second

// Upkeep does SQLite's slow work away from the calls, until ctx ends. Only the
// process that serves runs it.
func (d *DB) Upkeep(ctx context.Context) error {
	if d.IsPostgres() {
		return nil
	}
	var chores sync.WaitGroup
	// A checkpoint waits for the disk. Left to the writer, it would hold up every
	// call that has a task to commit. It also bounds what a power cut can lose.
	chores.Go(func() {
		repeat(ctx, func() error {
			_, err := d.reader.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
			return err
		})
	})
	chores.Go(func() {
		repeat(ctx, func() error {
			if err := d.keepFilter(ctx); err != nil || !d.journal.due() {
				return err
			}
			return d.foldJournal(ctx)
		})
	})
	chores.Wait()
	return nil
}

func repeat(ctx context.Context, chore func() error) {
	for failing := false; ; {
		select {
		case <-time.After(upkeepEvery):
		case <-ctx.Done():
			return
		}
		err := chore()
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("The database's upkeep is failing, and will be tried again", "error", err)
		}
		failing = err != nil
	}
}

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

// emptyLog moves all of SQLite's write-ahead log into the database, and truncates it.
func (d *DB) emptyLog(ctx context.Context) error {
	var busy, logged, moved int
	err := d.writer.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &logged, &moved)
	if err == nil && busy != 0 {
		return errors.New("another process is reading the write-ahead log")
	}
	return err
}
