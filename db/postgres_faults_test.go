package db_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"portico/db"
	"portico/db/dbtest"
)

// patience only tells an end from a hang; it leaves room for a loaded machine.
const patience = 25 * time.Second

type faultyPostgres struct {
	*dbtest.Proxy
	// store goes through the proxy, and other is a replica that does not.
	store, other *db.DB
	admin        *pgx.Conn
	keys         *db.Keyring
}

func newFaultyPostgres(t *testing.T) faultyPostgres {
	t.Parallel()
	address, keys := dbtest.PostgresURL(t), keyring(t, db.NewKey())
	admin, err := pgx.Connect(t.Context(), address)
	must(t, err)
	t.Cleanup(func() { _ = admin.Close(context.Background()) })
	proxy := dbtest.NewProxy(t, address)
	return faultyPostgres{
		Proxy: proxy, admin: admin, keys: keys,
		store: dbtest.Open(t, db.Config{URL: proxy.URL, Keys: keys}), other: dbtest.Open(t, db.Config{URL: address, Keys: keys}),
	}
}

func (f faultyPostgres) run(t *testing.T, statements string) {
	t.Helper()
	_, err := f.admin.Exec(t.Context(), statements)
	must(t, err)
}

func start(work func() error) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- work() }()
	return outcome
}

func expect(t *testing.T, what string, outcome <-chan error, want error) {
	t.Helper()
	select {
	case err := <-outcome:
		if !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", what, err, want)
		}
	case <-time.After(patience):
		t.Fatalf("%s hangs", what)
	}
}

func eventually(t *testing.T, work func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := work(); err != nil; err = work() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func change(ctx context.Context, store *db.DB) error {
	return store.Tx(ctx, func(ctx context.Context) error { _, err := store.NextRevision(ctx); return err })
}

func read(ctx context.Context, store *db.DB) error { _, err := store.Revision(ctx); return err }

func tryLock(ctx context.Context, store *db.DB, name string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	unlock, err := store.Lock(ctx, name)
	if err == nil {
		unlock()
	}
	return err
}

func TestEveryCallEndsWhilePostgresIsPaused(t *testing.T) {
	f, ctx := newFaultyPostgres(t), t.Context()
	unlock := lock(t, f.store, "held")
	defer unlock()
	resume := f.Pause()
	defer resume()
	outcomes := map[string]<-chan error{
		"a read":     start(func() error { return read(ctx, f.store) }),
		"a change":   start(func() error { return change(ctx, f.store) }),
		"a long job": start(func() error { return read(db.WithStatementTimeout(ctx, db.JobStatement), f.store) }),
		"a batch":    start(func() error { return f.store.NoteOwnerships(ctx, []db.Ownership{{Key: []byte("k")}}) }),
		"a lock":     start(func() error { _, err := f.store.Lock(ctx, "wanted"); return err }),
		"listening":  start(func() error { return f.store.Listen(ctx, func(string) {}) }),
	}
	for what, outcome := range outcomes {
		expect(t, what, outcome, db.ErrUnavailable)
	}
	resume()
	eventually(t, func() error { return errors.Join(change(ctx, f.store), tryLock(ctx, f.store, "new")) })
	if tryLock(ctx, f.other, "held") == nil {
		t.Error("the pause cost a lock")
	}
}

func TestStrandedSessionsKeepNoLocks(t *testing.T) {
	f, ctx := newFaultyPostgres(t), t.Context()
	unlock := lock(t, f.store, "held")
	unlocked := make(chan error, 1)
	expect(t, "the commit", start(func() error {
		return f.store.Tx(ctx, func(ctx context.Context) error {
			_, err := f.store.NextRevision(ctx)
			f.Strand()
			go func() { unlock(); unlocked <- nil }()
			return err
		})
	}), db.ErrUnconfirmed)
	expect(t, "unlocking", unlocked, nil)
	eventually(t, func() error { return errors.Join(change(ctx, f.store), tryLock(ctx, f.other, "held")) })
}

func TestClosingAfterAnOutageIsNoError(t *testing.T) {
	f := newFaultyPostgres(t)
	defer f.Pause()()
	eventually(t, func() error { // Locks leave the pool's idle connections where they are.
		if err := tryLock(t.Context(), f.store, "any"); !strings.Contains(fmt.Sprint(err), "does not answer") {
			return errors.New("the silence is not noticed")
		}
		return nil
	})
	must(t, f.store.Close())
}

func TestASessionThatAPoolerKeepsIsNotEnded(t *testing.T) {
	f := newFaultyPostgres(t)
	f.Pool()
	pooled := dbtest.Open(t, db.Config{URL: f.URL, Keys: f.keys})
	listening, stop := context.WithCancel(t.Context())
	defer stop()
	heard := start(func() error { _ = pooled.Listen(listening, func(string) { stop() }); return nil })
	eventually(t, func() error {
		if err := f.other.Notify(t.Context(), "hello"); err != nil || listening.Err() != nil {
			return err
		}
		return errors.New("nobody listens")
	})
	expect(t, "listening", heard, nil)
	time.Sleep(2 * time.Second) // Some heartbeats, which end the sessions that were left behind.
	if kept, err := f.other.RunningReplicas(t.Context()); kept == 0 {
		t.Errorf("the session was ended under the pooler's next client: %v", err)
	}
}

func TestOnlyALongJobOutwaitsALockedTable(t *testing.T) {
	f, ctx := newFaultyPostgres(t), t.Context()
	f.run(t, `BEGIN; LOCK TABLE installation`)
	job := start(func() error { return change(db.WithStatementTimeout(ctx, db.JobStatement), f.store) })
	time.Sleep(500 * time.Millisecond) // So that the job has waited longer than the call.
	expect(t, "a call", start(func() error { return read(ctx, f.store) }), db.ErrUnavailable)
	f.run(t, `ROLLBACK`)
	expect(t, "the job", job, nil)
}

func TestADemotedPrimaryIsNotUsed(t *testing.T) {
	t.Parallel()
	address, ctx := dbtest.NewPostgres(t).NewDatabase(t), t.Context()
	store := dbtest.Open(t, db.Config{URL: address})
	admin, err := pgx.Connect(ctx, address)
	must(t, err)
	defer admin.Close(ctx)
	setReadOnly := func(value string) {
		for _, statement := range []string{`ALTER SYSTEM SET default_transaction_read_only = ` + value, `SELECT pg_reload_conf()`} {
			_, err := admin.Exec(ctx, statement)
			must(t, err)
		}
	}
	setReadOnly("on")
	eventually(t, func() error {
		if !errors.Is(read(ctx, store), db.ErrUnavailable) {
			return errors.New("a read-only server still vouches for the revision")
		}
		return nil
	})
	setReadOnly("off")
	eventually(t, func() error { return change(ctx, store) })
}

func TestASilentFirstHostIsPassedOver(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	address := dbtest.PostgresURL(t)
	parsed, err := url.Parse(address)
	must(t, err)
	both := strings.Replace(address, parsed.Host, silent.Addr().String()+","+parsed.Host, 1)
	must(t, change(t.Context(), dbtest.Open(t, db.Config{URL: both})))
}
