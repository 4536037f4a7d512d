package datafile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSweepTakesOnlyWhatDeadCommandsLeft(t *testing.T) {
	dir := t.TempDir()
	live, err := NewScratch(dir, BackupScratch)
	if err != nil {
		t.Fatal(err)
	}
	defer live.Remove()
	stays := map[string]bool{
		filepath.Base(live.Dir) + "/partial": true, "master.key": true, ".keys": true, ".portico-backup-notes": true,
		".portico-backup1/" + lockName: false, ".portico-restore2/portico.db": false, ".key3": false,
	}
	for name := range stays {
		path := filepath.Join(dir, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	Sweep(dir)
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: want it kept: %t; got %v", name, want, err)
		}
	}
}

func TestABackupLeavesTheUsersKeysAlone(t *testing.T) {
	theirs := filepath.Join(t.TempDir(), ".key2027")
	if err := os.WriteFile(theirs, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	scratch, err := NewScratch(filepath.Dir(theirs), BackupScratch)
	if err != nil {
		t.Fatal(err)
	}
	scratch.Remove()
	if _, err := os.Stat(theirs); err != nil {
		t.Error(err)
	}
}
