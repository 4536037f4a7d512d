package db_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
)

func tenantNamed(name string) db.Tenant {
	return db.Tenant{ID: db.NewID(), Name: name, CreatedAt: db.Now()}
}

func TestErrorsAreTheSameOnEveryEngine(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		ctx := t.Context()
		must(t, store.Create(ctx, tenantNamed("one")))
		_, missing := store.FindTenant(ctx, "two")
		for want, got := range map[error]error{
			db.ErrNotFound:   missing,
			db.ErrConflict:   store.Create(ctx, tenantNamed("one")),
			db.ErrReferenced: store.Create(ctx, db.Folder{ID: db.NewID(), TenantID: "gone", Key: db.NewID(), Name: "lost"}),
		} {
			if !errors.Is(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	})
}

func TestTimesKeepTheirInstant(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		tenant := tenantNamed("kathmandu")
		tenant.CreatedAt = db.At(time.Date(2031, 3, 4, 5, 6, 7, 891_234_567, time.FixedZone("NPT", 20700)))
		must(t, store.Create(t.Context(), tenant))
		found, err := store.FindTenant(t.Context(), tenant.Name)
		must(t, err)
		if got := found.CreatedAt.Format(time.RFC3339Nano); got != "2031-03-03T23:21:07.891234Z" {
			t.Errorf("read back %s", got)
		}
	})
}

func TestAnInnerTransactionFallsWithTheOuter(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		refused, hooked := errors.New("refused"), false
		err := store.Tx(t.Context(), func(ctx context.Context) error {
			must(t, store.Tx(ctx, func(ctx context.Context) error {
				db.AfterCommit(ctx, func() { hooked = true })
				return store.Create(ctx, tenantNamed("inner"))
			}))
			return refused
		})
		if _, found := store.FindTenant(t.Context(), "inner"); !errors.Is(err, refused) || !errors.Is(found, db.ErrNotFound) || hooked {
			t.Errorf("error %v, lookup %v, hook ran: %t", err, found, hooked)
		}
	})
}

func TestCompetingWritersTakeTurns(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		var claims, inside atomic.Int32
		var last atomic.Int64
		var writers sync.WaitGroup
		for range 20 {
			writers.Go(func() {
				err := store.Tx(t.Context(), func(ctx context.Context) error {
					revision, err := store.NextRevision(ctx)
					if revision <= last.Swap(revision) {
						t.Error("a revision did not rise")
					}
					if inside.Add(1) > 1 {
						t.Error("two changes ran at once")
					}
					defer inside.Add(-1)
					_, readErr := store.Revision(ctx)
					return errors.Join(err, readErr)
				})
				claimed, claimErr := store.ClaimJob(t.Context(), "sweep", time.Hour)
				if err := errors.Join(err, claimErr); err != nil {
					t.Error(err)
				} else if claimed {
					claims.Add(1)
				}
			})
		}
		writers.Wait()
		if revision, _ := store.Revision(t.Context()); revision != last.Load() || claims.Load() != 1 {
			t.Errorf("revision %d, want %d; %d claims, want 1", revision, last.Load(), claims.Load())
		}
	})
}

func TestALockHoldsAcrossReplicas(t *testing.T) {
	config := db.Config{URL: dbtest.PostgresURL(t), Keys: keyring(t, db.NewKey())}
	first, second := dbtest.Open(t, config), dbtest.Open(t, config)
	unlock, err := first.Lock(t.Context(), "refresh")
	must(t, err)
	for _, store := range []*db.DB{first, second} {
		briefly, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if _, err := store.Lock(briefly, "refresh"); err == nil {
			t.Fatal("the lock was taken twice")
		}
		cancel()
	}
	unlock()
	unlock, err = second.Lock(t.Context(), "refresh")
	must(t, err)
	unlock()
}

func TestASealedValueOpensOnlyInItsRow(t *testing.T) {
	store := dbtest.SQLite(t)
	sealed, err := store.Seal("agents", "a", "hunter2-hunter2")
	must(t, err)
	var opened string
	must(t, store.Unseal("agents", "a", sealed, &opened))
	if opened != "hunter2-hunter2" || bytes.Contains(sealed, []byte("hunter2")) {
		t.Errorf("opened %q from %q", opened, sealed)
	}
	if store.Unseal("agents", "b", sealed, &opened) == nil || store.Unseal("assets", "a", sealed, &opened) == nil {
		t.Error("it opened in another row")
	}
}

func TestOpeningNeedsEveryKeyInUse(t *testing.T) {
	for name, config := range map[string]db.Config{"sqlite": {Dir: t.TempDir()}, "postgres": {URL: dbtest.PostgresURL(t)}} {
		original, next := db.NewKey(), db.NewKey()
		config.Keys = keyring(t, original)
		derived := dbtest.Open(t, config).DeriveKey("cookies")

		config.Keys = keyring(t, next)
		if _, err := db.Open(t.Context(), config); !errors.Is(err, db.ErrWrongKey) {
			t.Errorf("%s opened with another key: %v", name, err)
		}
		config.Keys = keyring(t, next, " "+original+"\r\n")
		if !bytes.Equal(dbtest.Open(t, config).DeriveKey("cookies"), derived) {
			t.Errorf("%s: a derived key changed with the master key", name)
		}
	}
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	config := db.Config{Dir: t.TempDir(), Keys: keyring(t, db.NewKey())}
	dbtest.Open(t, config)
	file, err := sql.Open("sqlite", filepath.Join(config.Dir, db.FileName))
	must(t, err)
	defer file.Close()
	_, err = file.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`)
	must(t, err)
	if _, err := db.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), "newer version of Portico") {
		t.Errorf("got %v", err)
	}
}

func keyring(t *testing.T, current string, previous ...string) *db.Keyring {
	t.Helper()
	keys, err := db.NewKeyring(current, previous...)
	must(t, err)
	return keys
}
