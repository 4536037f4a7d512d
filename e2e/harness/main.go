package harness

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"portico/db/dbtest"
)

// scratch is this process's own folder in the cache.
var scratch string

// Main runs a package's tests and removes what they shared. Call it from TestMain.
func Main(m *testing.M) { run(m, (*flock.Flock).RLock) }

// MainAlone is Main for tests that would be starved by neighbours: no other
// end-to-end package of this checkout runs meanwhile.
func MainAlone(m *testing.M) { run(m, (*flock.Flock).Lock) }

func run(m *testing.M, takeTurn func(*flock.Flock) error) {
	cache, err := openCache()
	must(err)
	turn := flock.New(filepath.Join(cache, "turn.lock"))
	must(takeTurn(turn))
	defer turn.Close()

	scratch, err = os.MkdirTemp(cache, "run-")
	must(err)
	defer os.RemoveAll(scratch)
	defer dbtest.StopPostgres()
	m.Run()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
