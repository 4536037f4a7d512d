package db

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"
)

const endlessRead = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n`

// openSQLite gives a context that is cancelled, with no deadline of its own, if the test hangs.
func openSQLite(t *testing.T) (context.Context, *DB) {
	t.Parallel()
	keys, err := NewKeyring(NewKey())
	if err != nil {
		t.Fatal(err)
	}
	d, err := Open(t.Context(), Config{Dir: t.TempDir(), Keys: keys})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	hung := time.AfterFunc(time.Minute, cancel)
	t.Cleanup(func() { hung.Stop(); _ = d.Close() })
	return ctx, d
}

func TestAnEndlessReadOfSQLiteEnds(t *testing.T) {
	ctx, d := openSQLite(t)
	if _, err := one[int](ctx, d, endlessRead); !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestALookUpWaitsOnlySoLongForAReader(t *testing.T) {
	ctx, d := openSQLite(t)
	for range d.reader.Stats().MaxOpenConnections {
		conn, err := d.reader.Conn(ctx)
		if err != nil {
			t.Fatal(err)
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
	}
	if _, err := d.FindOwnerships(ctx, [][]byte{[]byte("task")}); !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestSlowReadsLeaveConnectionsForCalls(t *testing.T) {
	ctx, d := openSQLite(t)
	searching, stop := context.WithCancel(WithStatementTimeout(ctx, JobStatement))
	var searches sync.WaitGroup
	defer searches.Wait()
	defer stop()
	for range 2 * d.reader.Stats().MaxOpenConnections {
		searches.Go(func() { _, _ = many[int](searching, d, endlessRead) })
	}
	for d.reader.Stats().InUse < maxSlowReads && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(time.Second) // The others would take theirs now.
	if taken := d.reader.Stats().InUse; taken != maxSlowReads {
		t.Errorf("slow reads hold %d connections", taken)
	}
	if _, err := d.Revision(ctx); err != nil {
		t.Error(err)
	}
}
