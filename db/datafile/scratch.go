package datafile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
)

// A scratch folder's name is one of these, then digits.
const (
	BackupScratch  = ".portico-backup"
	RestoreScratch = ".portico-restore"
	KeyScratch     = ".key"
)

const lockName = "in-use"

var scratchName = regexp.MustCompile(`^\.(portico-backup|portico-restore|key)\d+(-journal)?$`)

// Scratch is a private folder for unfinished files. It is locked while in use,
// so that Sweep can tell when its process has died.
type Scratch struct {
	Dir  string
	lock *flock.Flock
}

// NewScratch sweeps parent, and makes a scratch folder in it.
func NewScratch(parent, kind string) (*Scratch, error) {
	// A backup's folder is the user's, where a name such as .key1 is not Portico's to take.
	sweep(parent, kind == KeyScratch)
	for {
		dir, err := os.MkdirTemp(parent, kind)
		if err != nil {
			return nil, err
		}
		s := &Scratch{Dir: dir, lock: flock.New(filepath.Join(dir, lockName))}
		if err = s.lock.Lock(); err == nil {
			_, err = os.Stat(s.lock.Path())
		}
		if err == nil {
			return s, nil
		}
		s.Remove()
		if !errors.Is(err, fs.ErrNotExist) { // Otherwise another process swept it before it was locked.
			return nil, err
		}
	}
}

// Remove deletes the folder and what is left in it.
func (s *Scratch) Remove() {
	_ = s.lock.Unlock()
	_ = os.RemoveAll(s.Dir)
}

// Sweep removes from a data folder what killed commands left, as far as it may.
func Sweep(dir string) { sweep(dir, true) }

func sweep(dir string, keysToo bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !scratchName.MatchString(entry.Name()) || !keysToo && strings.HasPrefix(entry.Name(), KeyScratch) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		lock := flock.New(filepath.Join(path, lockName), flock.SetFlag(os.O_RDWR))
		if entry.IsDir() {
			if free, err := lock.TryLock(); !free && !errors.Is(err, fs.ErrNotExist) {
				continue
			}
		}
		_ = os.RemoveAll(path)
		_ = lock.Unlock()
		_ = os.RemoveAll(path) // Windows keeps the lock's file until now.
	}
}
