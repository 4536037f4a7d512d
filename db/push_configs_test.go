package db_test

import (
	"errors"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
)

func TestPushConfigsArePrunedOnceEndedOrLongIdle(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		ctx, now := t.Context(), db.Now()
		ago := func(days time.Duration) db.Time { return db.At(now.Add(-days * 24 * time.Hour)) }
		must(t, d.Create(ctx, db.Principal{ID: "p", Kind: "user", Name: "p"}))
		cases := map[string]struct {
			changed, stirred, due db.Time
			pruned                bool
		}{
			"just ended": {changed: ago(6)},
			"ended":      {changed: ago(8), pruned: true},
			"followed":   {changed: ago(8), due: now},
			"stirred":    {changed: ago(31), stirred: ago(1), due: now},
			"idle":       {changed: ago(31), stirred: ago(31), due: now, pruned: true},
		}
		for id, c := range cases {
			must(t, d.Create(ctx, db.PushConfig{
				ID: id, PrincipalID: "p", Sealed: []byte{0}, StirredAt: c.stirred, DueAt: c.due,
				PushProgress: db.PushProgress{ChangedAt: c.changed},
			}))
		}
		must(t, d.DeleteOldPushConfigs(ctx, ago(7), ago(30), 1))
		for id, c := range cases {
			if _, err := d.FindPushConfig(ctx, id); errors.Is(err, db.ErrNotFound) != c.pruned {
				t.Errorf("%s: got %v, want it pruned: %t", id, err, c.pruned)
			}
		}
	})
}
