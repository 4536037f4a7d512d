package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"portico/db"
	"portico/db/datafile"
)

const lockFileName = "portico.lock"

// storageFlags say where an installation's data is.
type storageFlags struct {
	Data     string `default:"portico-data" placeholder:"DIR" help:"Folder of the SQLite database and the master key file."`
	Database string `placeholder:"URL" help:"PostgreSQL database to use instead of SQLite."`
}

// create opens the installation, making it if it is new.
func (f storageFlags) create(ctx context.Context) (*db.DB, error) {
	if f.hasKey() || f.Database == "" && f.hasSQLite() {
		return f.connect(ctx)
	}
	if err := f.writeKeyFile(f.keyPath(), db.NewKey()); err != nil {
		return nil, fmt.Errorf("make a master key: %w", err)
	}
	store, err := f.connect(ctx)
	if errors.Is(err, db.ErrWrongKey) { // The PostgreSQL database was not new after all.
		return nil, errors.Join(f.missingKey(), os.Remove(f.keyPath()))
	}
	return store, err
}

// open opens an installation that must already exist.
func (f storageFlags) open(ctx context.Context) (*db.DB, error) {
	if err := f.mustExist(); err != nil {
		return nil, err
	}
	return f.connect(ctx)
}

func (f storageFlags) connect(ctx context.Context) (*db.DB, error) {
	config, err := f.config()
	if err != nil {
		return nil, err
	}
	return db.Open(ctx, config)
}

func (f storageFlags) config() (db.Config, error) {
	keys, err := f.keyring()
	return db.Config{Dir: f.Data, URL: f.Database, Keys: keys}, err
}

func (f storageFlags) mustExist() error {
	if f.Database == "" && !f.hasSQLite() {
		return fmt.Errorf("there is no Portico database in %s: name its folder with --data", f.Data)
	}
	return nil
}

func (f storageFlags) hasSQLite() bool {
	info, err := os.Stat(filepath.Join(f.Data, db.FileName))
	return err == nil && info.Size() > 0
}

// claim keeps a second process from serving or rewriting one SQLite database,
// and removes what killed commands left in the folder.
func (f storageFlags) claim() (release func(), err error) {
	datafile.Sweep(f.Data)
	if f.Database != "" {
		return func() {}, nil
	}
	if err := os.MkdirAll(f.Data, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(f.Data, lockFileName))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("a Portico server is running on %s: stop it first", f.Data)
	}
	datafile.Adopt(lock.Path(), filepath.Join(f.Data, db.FileName), f.Data)
	return func() { _ = lock.Unlock() }, nil
}
