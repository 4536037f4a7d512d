package db_test

import (
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
)

// eachWithSQL also gives the test a way to run statements, as another process would.
func eachWithSQL(t *testing.T, test func(t *testing.T, store *db.DB, run func(string, ...any))) {
	with := func(t *testing.T, config db.Config, driver, source string) {
		store := dbtest.Open(t, config)
		direct, err := sql.Open(driver, source)
		must(t, err)
		defer direct.Close()
		test(t, store, func(statement string, args ...any) {
			t.Helper()
			_, err := direct.ExecContext(t.Context(), statement, args...)
			must(t, err)
		})
	}
	t.Run("sqlite", func(t *testing.T) {
		dir := t.TempDir()
		with(t, db.Config{Dir: dir}, "sqlite", filepath.Join(dir, db.FileName))
	})
	t.Run("postgres", func(t *testing.T) {
		address := dbtest.PostgresURL(t)
		with(t, db.Config{URL: address}, "pgx", address)
	})
}

func TestAnOlderVersionWorksUntilANewerOneStopsIt(t *testing.T) {
	eachWithSQL(t, func(t *testing.T, store *db.DB, run func(string, ...any)) {
		ctx := t.Context()
		use := func(name string) {
			t.Helper()
			must(t, store.Create(ctx, tenantNamed(name)))
			if found, err := store.FindTenant(ctx, name); err != nil || found.Name != name {
				t.Fatalf("found %v, %v", found, err)
			}
		}
		use("before")
		run(`ALTER TABLE tenants ADD COLUMN later TEXT NOT NULL DEFAULT ''`)
		use("after")
		must(t, change(ctx, store))

		run(`UPDATE installation SET oldest_format = 99999`)
		for _, err := range []error{read(ctx, store), change(ctx, store)} {
			if !errors.Is(err, db.ErrOutdated) {
				t.Errorf("an outdated version got %v", err)
			}
		}
	})
}

func TestAJobRunsOnceAfterTheClockJumped(t *testing.T) {
	eachWithSQL(t, func(t *testing.T, store *db.DB, run func(string, ...any)) {
		claim := func() bool {
			claimed, err := store.ClaimJob(t.Context(), "sweep", time.Hour)
			must(t, err)
			return claimed
		}
		claim()
		const year = 365 * 24 * time.Hour
		for began, want := range map[time.Duration]bool{year: true, 5 * time.Minute: true, -time.Minute: false, -year: true} {
			run(`UPDATE jobs SET began_at = $1`, time.Now().Add(began).UnixMicro())
			if first, second := claim(), claim(); first != want || second {
				t.Errorf("a job that began at %v from now was claimed: %t, then %t", began, first, second)
			}
		}
	})
}

func TestSerialsFollowAClockThatWasSetBack(t *testing.T) {
	db.NewSerial(time.Now().AddDate(1, 0, 0))
	now := time.Now()
	first, second := db.NewSerial(now), db.NewSerial(now)
	if db.SerialTime(first).Sub(now).Abs() > time.Second || second <= first {
		t.Errorf("serials of %v and %v", db.SerialTime(first), db.SerialTime(second))
	}
}
