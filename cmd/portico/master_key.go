package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"portico/db"
	"portico/db/datafile"
)

// Keys come from variables or files, never from flags, which other users can list.
const (
	keyVariable          = "PORTICO_MASTER_KEY"
	previousKeysVariable = "PORTICO_PREVIOUS_MASTER_KEYS"
	keyFileName          = "master.key"
	// Retired key files only unseal, like the previous keys of the variable.
	retiredKeyPrefix = keyFileName + ".retired-"
)

func (f storageFlags) keyPath() string { return filepath.Join(f.Data, keyFileName) }

func (f storageFlags) hasKey() bool {
	_, err := os.Stat(f.keyPath())
	return os.Getenv(keyVariable) != "" || !errors.Is(err, fs.ErrNotExist)
}

func (f storageFlags) missingKey() error {
	return fmt.Errorf("the master key is missing: set %s, or put the installation's key file at %s", keyVariable, f.keyPath())
}

func (f storageFlags) keyring() (*db.Keyring, error) {
	if !f.hasKey() {
		return nil, f.missingKey()
	}
	previous := strings.Fields(strings.ReplaceAll(os.Getenv(previousKeysVariable), ",", " "))
	if key := os.Getenv(keyVariable); key != "" {
		return db.NewKeyring(key, previous...)
	}
	folder := os.DirFS(f.Data)
	retired, err := fs.Glob(folder, retiredKeyPrefix+"*")
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, name := range append([]string{keyFileName}, retired...) {
		key, err := fs.ReadFile(folder, name)
		if err != nil {
			return nil, fmt.Errorf("read a master key in %s: %w", f.Data, err)
		}
		keys = append(keys, string(key))
	}
	return db.NewKeyring(keys[0], append(previous, keys[1:]...)...)
}

// writeKeyFile leaves the whole key on disk, or nothing: data will depend on it.
func (f storageFlags) writeKeyFile(path, key string) error {
	if err := os.MkdirAll(f.Data, 0o700); err != nil {
		return err
	}
	return datafile.Write(path, []byte(strings.TrimSpace(key)+"\n"), f.keyPath())
}
