package db

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"portico/db/datafile"
)

// Backup writes a consistent copy of the SQLite database in dir to a new file,
// also while a server runs. It needs no key, and migrates nothing.
func Backup(ctx context.Context, dir, file string) error {
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s already exists: choose another name", file)
	}
	d, err := connect(Config{Dir: dir})
	if err != nil {
		return err
	}
	defer d.Close()
	// Only a whole backup gets the name.
	scratch, err := datafile.NewScratch(filepath.Dir(file), datafile.BackupScratch)
	if err != nil {
		return fmt.Errorf("the backup needs a folder that exists and can be written to: %w", err)
	}
	defer scratch.Remove()
	partial, err := os.CreateTemp(scratch.Dir, "")
	if err != nil {
		return err
	}
	_, err = d.writer.ExecContext(ctx, `VACUUM INTO $1`, partial.Name())
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return fmt.Errorf("write the backup: %w", err)
	}
	if isWithin(dir, file) {
		datafile.Adopt(partial.Name(), filepath.Join(dir, FileName))
	}
	return datafile.Rename(partial.Name(), file)
}

func isWithin(dir, file string) bool {
	dir, _ = filepath.Abs(dir)
	file, _ = filepath.Abs(file)
	relative, err := filepath.Rel(dir, file)
	return err == nil && filepath.IsLocal(relative)
}
