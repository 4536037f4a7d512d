package db_test

import (
	"errors"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
)

func TestThreadsAreTakenOnceAndPrunedByAge(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		ctx := t.Context()
		must(t, d.Create(ctx, db.Principal{ID: "p", Kind: "user", Name: "p"}))
		for _, value := range []string{"earlier", "later"} {
			must(t, errors.Join(d.SaveThread(ctx, "taken", "p", time.Now(), value), d.SaveThread(ctx, "idle", "p", time.Now(), value)))
		}
		var value string
		if must(t, d.TakeThread(ctx, "taken", &value)); value != "later" {
			t.Errorf("took %q", value)
		}
		if err := d.TakeThread(ctx, "taken", &value); !errors.Is(err, db.ErrNotFound) {
			t.Errorf("taking it again gave %v", err)
		}
		for want, offset := range []time.Duration{-time.Hour, time.Hour} {
			deleted, err := d.DeleteIdleThreads(ctx, db.At(time.Now().Add(offset)), 10)
			if must(t, err); deleted != int64(want) {
				t.Errorf("deleted %d that were idle at %s from now, want %d", deleted, offset, want)
			}
		}
	})
}
