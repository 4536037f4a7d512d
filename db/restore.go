package db

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"portico/db/datafile"
)

// ErrNotEmpty refuses to restore over an installation.
var ErrNotEmpty = errors.New("the target already holds data: restore into an empty folder or database")

// Restore loads a backup into an empty target of either engine. It first checks
// that the backup is sound and that the keys open it; on any failure the target
// gets no data, and can be tried again.
func Restore(ctx context.Context, file string, target Config) error {
	ctx = WithStatementTimeout(ctx, JobStatement)
	if err := checkWhole(file); err != nil {
		return err
	}
	scratchParent := os.TempDir()
	if target.URL == "" {
		scratchParent = target.Dir // On the same disk, so that the last step is a rename.
		if info, err := os.Stat(filepath.Join(target.Dir, FileName)); err == nil && info.Size() > 0 {
			return ErrNotEmpty
		}
	}
	scratch, err := datafile.NewScratch(scratchParent, datafile.RestoreScratch)
	if err != nil {
		return err
	}
	defer scratch.Remove()
	backup, err := openBackup(ctx, file, Config{Dir: scratch.Dir, Keys: target.Keys})
	if err != nil {
		return err
	}
	if target.URL != "" {
		return errors.Join(backup.copyToPostgres(ctx, target), backup.Close())
	}
	restored := filepath.Join(target.Dir, FileName)
	// A log left by an earlier database would be replayed into this one.
	if err := errors.Join(backup.Close(), os.RemoveAll(restored+"-wal"), os.RemoveAll(restored+"-shm")); err != nil {
		return err
	}
	whole := filepath.Join(scratch.Dir, FileName)
	datafile.Adopt(whole, target.Dir)
	return datafile.Rename(whole, restored)
}

// checkWhole refuses what people take for a backup, and is not all in one file.
func checkWhole(file string) error {
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: name a file that `portico backup` wrote", file)
	}
	if log, err := os.Stat(file + "-wal"); err == nil && log.Size() > 0 {
		return fmt.Errorf("%s lacks its newest changes, which are in %[1]s-wal: run `portico backup` on its folder, and restore that", file)
	}
	return nil
}

// openBackup opens a copy, as opening migrates.
func openBackup(ctx context.Context, file string, scratch Config) (*DB, error) {
	if err := copyFile(file, filepath.Join(scratch.Dir, FileName)); err != nil {
		return nil, fmt.Errorf("copy the backup: %w", err)
	}
	d, err := connect(scratch)
	if err != nil {
		return nil, err
	}
	verdict, err := one[string](ctx, d, `SELECT integrity_check FROM installation, pragma_integrity_check`)
	switch err := errors.Join(err, d.Close()); {
	case err != nil && !blamesFile(err):
		return nil, fmt.Errorf("check a copy of the backup in %s, which needs room for it: %w", filepath.Dir(scratch.Dir), err)
	case verdict != "ok":
		return nil, fmt.Errorf("%s is damaged, or is not a backup of Portico: make one with `portico backup`", file)
	}
	return Open(ctx, scratch)
}

// blamesFile keeps a full disk or an interruption from condemning a good backup.
func blamesFile(err error) bool {
	const primaryCode = 0xff
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		code := e.Code() & primaryCode
		return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || code == sqlite3.SQLITE_ERROR // a missing table
	}
	return errors.Is(err, ErrNotFound)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Sync(), copied.Close())
}
