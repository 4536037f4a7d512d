package harness

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Binary is the path of the program, which all packages of a checkout share.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	Check(t, err)
	return path
}

// build brings the cached program up to date. go build decides whether it is
// stale, so only the first package after a change pays for linking.
var build = sync.OnceValues(func() (string, error) {
	if err := watchSources(); err != nil {
		return "", err
	}
	shared := filepath.Join(filepath.Dir(scratch), "portico")
	args := []string{"build", "-ldflags=-w"}
	if raceEnabled {
		shared, args = shared+"-race", append(args, "-race")
	}
	lock := flock.New(shared + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	command := exec.CommandContext(context.Background(), "go", append(args, "-o", shared, "./cmd/portico")...)
	command.Dir = Root()
	// On the same file system the program is renamed into place, so a killed build leaves no half of one.
	command.Env = append(command.Environ(), "GOTMPDIR="+scratch)
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build portico: %w\n%s", err, output)
	}
	// A link keeps this run's program in place when a later build replaces the shared one.
	own := filepath.Join(scratch, "portico")
	return own, os.Link(shared, own)
})

// watchSources lists the folders of the program and its peers. The cache of go test cannot see
// what go build reads, but it drops a result when a file changes in a folder that the test listed.
func watchSources() error {
	for _, name := range []string{"go.mod", "go.sum", "cmd", "db", "gateway", "handlers", "web", "e2e/peers"} {
		err := filepath.WalkDir(filepath.Join(Root(), name), func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "node_modules" {
				return fs.SkipDir
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
