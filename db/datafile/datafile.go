// Package datafile writes the files of a data folder and of backups: whole or
// not at all, and for the account that runs Portico, also when root writes them.
package datafile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write replaces path with a file that has the owner and mode of like or, if
// that does not exist, is private to the folder's owner.
func Write(path string, content []byte, like string) error {
	scratch, err := NewScratch(filepath.Dir(path), KeyScratch)
	if err != nil {
		return err
	}
	defer scratch.Remove()
	file, err := os.CreateTemp(scratch.Dir, "")
	if err != nil {
		return err
	}
	if info, err := os.Stat(like); err == nil {
		_ = file.Chmod(info.Mode().Perm()) // Some file systems have no modes.
	}
	Adopt(file.Name(), like, filepath.Dir(path))
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return Rename(file.Name(), path)
}

// Rename returns once the new name would survive a power cut.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	// Windows cannot sync a folder, nor can anyone who may only write to it.
	if folder, err := os.Open(filepath.Dir(to)); err == nil {
		_ = folder.Sync()
		return folder.Close()
	}
	return nil
}

// Adopt gives path the owner and group of the first model that exists. A process
// that may not give files away keeps them.
func Adopt(path string, models ...string) {
	for _, model := range models {
		if info, err := os.Stat(model); err == nil {
			copyOwner(path, info)
			return
		}
	}
}
