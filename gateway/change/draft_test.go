package change_test

import (
	"context"
	"errors"
	"testing"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/change"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func nothing(context.Context) error { return nil }

func addTenant(ctx context.Context, store *db.DB, hub *change.Hub, name string) error {
	return hub.Apply(ctx, change.Operator, func(ctx context.Context) (change.Entry, error) {
		return change.Entry{Action: "tenant.create"}, store.Create(ctx, db.Tenant{ID: name, Name: name, CreatedAt: db.Now()})
	})
}

func hasTenant(ctx context.Context, store *db.DB, name string) bool {
	_, err := store.FindTenant(ctx, name)
	return err == nil
}

func TestADraftIsWrittenOnlyWhileItIsCurrent(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		ctx, hub, hooks := t.Context(), change.NewHub(store), 0
		draftTenant := func(name string) *db.Draft {
			draft := new(db.Draft)
			check(t, store.Draft(ctx, draft, func(ctx context.Context) error {
				db.AfterCommit(ctx, func() { hooks++ })
				return addTenant(ctx, store, hub, name)
			}))
			return draft
		}
		first, second := draftTenant("first"), draftTenant("second")
		if hasTenant(ctx, store, "first") || hooks > 0 {
			t.Fatal("a draft took effect")
		}
		check(t, hub.WriteDraft(ctx, first, nothing))
		for _, err := range []error{hub.WriteDraft(ctx, second, nothing), store.Draft(ctx, second, nothing)} {
			if !errors.Is(err, db.ErrStaleDraft) {
				t.Errorf("a stale draft gave %v", err)
			}
		}
		refusal := errors.New("no")
		if err := hub.WriteDraft(ctx, draftTenant("third"), func(context.Context) error { return refusal }); !errors.Is(err, refusal) {
			t.Errorf("got %v", err)
		}
		if !hasTenant(ctx, store, "first") || hasTenant(ctx, store, "second") || hasTenant(ctx, store, "third") || hooks != 1 {
			t.Errorf("more or less than the first draft took effect, with %d hooks", hooks)
		}
	})
}

func TestASnapshotSeesOneMomentAndHoldsUpNoChange(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		hub := change.NewHub(store)
		check(t, store.Snapshot(t.Context(), func(ctx context.Context) error {
			before := hasTenant(ctx, store, "late")
			check(t, addTenant(t.Context(), store, hub, "late"))
			if before || hasTenant(ctx, store, "late") {
				t.Error("the snapshot moved on")
			}
			return nil
		}))
	})
}

func TestWorkingAloneHoldsUpChangesAndNoOtherWrite(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		hub, other := change.NewHub(store), make(chan error, 1)
		check(t, hub.Alone(t.Context(), func(ctx context.Context) error {
			draft := new(db.Draft)
			check(t, store.Draft(ctx, draft, func(ctx context.Context) error { return addTenant(ctx, store, hub, "mine") }))
			go func() { other <- addTenant(t.Context(), store, hub, "other") }()
			for range 10 {
				check(t, hub.Audit(t.Context(), change.Operator, change.Entry{Action: "sign-in"}))
			}
			return hub.WriteDraft(ctx, draft, nothing)
		}))
		check(t, <-other)
		if !hasTenant(t.Context(), store, "mine") || !hasTenant(t.Context(), store, "other") {
			t.Error("a change was lost")
		}
	})
}
