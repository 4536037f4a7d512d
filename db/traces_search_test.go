package db_test

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
)

func stored(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectTraces(t *testing.T, store *db.DB, q db.TraceQuery, want ...int64) {
	t.Helper()
	q.Before = math.MaxInt64
	walk, err := store.WalkTraces(t.Context(), q, 100)
	stored(t, err)
	for !walk.Done() {
		stored(t, walk.Step(t.Context()))
	}
	var got []int64
	for _, row := range walk.Found {
		got = append(got, row.ID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%+v gives %v, want %v", q, got, want)
	}
}

func TestTraceSearchAndPruning(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		ctx, all := t.Context(), db.TraceScope{TenantID: "t", All: true}
		stored(t, store.Create(ctx, db.Tenant{ID: "t", Name: "kept"}))
		stored(t, store.CreateTraces(ctx, db.TraceBatch{Traces: []db.Trace{
			{ID: 1, TenantID: "t", FolderID: "a", CallerID: "ada", Outcome: "ok", Details: `{"agent":"billing","caller":"Ada"}`},
			{ID: 2, TenantID: "gone", FolderID: "a", CallerID: "ada", Details: `{}`},
			{ID: 3, TenantID: "t", FolderID: "b", CallerID: "ada", Outcome: "failed", TaskID: "task", AgentID: "x", Details: `{}`},
			{ID: 4, TenantID: "t", FolderID: "b", CallerID: "bo", ParentID: 3, Details: `{}`},
			{ID: 5, TenantID: "t", Details: `{}`},
		}, Contents: []db.TraceContent{{ID: "1", TraceID: 1, Sealed: []byte{}}, {ID: "4", TraceID: 4, Sealed: []byte{}}}}))

		expectTraces(t, store, db.TraceQuery{Scope: all, Agent: "BILLING", AgentIDs: []string{"x"}}, 3, 1)
		expectTraces(t, store, db.TraceQuery{Scope: all, CallerIDs: []string{"bo"}}, 4)
		expectTraces(t, store, db.TraceQuery{Scope: all, Outcomes: []string{"failed"}, TaskOrContextID: "task"}, 3)
		expectTraces(t, store, db.TraceQuery{Scope: db.TraceScope{TenantID: "t", CallerID: "bo", FolderIDs: []string{"a"}}}, 4, 1)
		expectTraces(t, store, db.TraceQuery{Scope: db.TraceScope{TenantID: "t", CallerID: "cy"}})
		if children, err := store.ListChildTraces(ctx, all, 3, 10); err != nil || len(children) != 1 {
			t.Errorf("children %v, %v", children, err)
		}

		stored(t, store.PruneTracesBefore(ctx, "t", 3))
		expectTraces(t, store, db.TraceQuery{Scope: db.TraceScope{TenantID: "gone", All: true}}, 2)
		stored(t, store.PruneStrayTraces(ctx, 10))
		expectTraces(t, store, db.TraceQuery{Scope: db.TraceScope{TenantID: "gone", All: true}})
		stored(t, store.KeepNewestTraces(ctx, "t", false, 1))
		expectTraces(t, store, db.TraceQuery{Scope: all}, 5, 4, 3)
		stored(t, store.KeepNewestTraces(ctx, "t", true, 0))
		expectTraces(t, store, db.TraceQuery{Scope: all}, 4, 3)
		if _, err := store.FindTraceContent(ctx, 1); !errors.Is(err, db.ErrNotFound) {
			t.Errorf("content outlived its trace: %v", err)
		}
		_, err := store.FindTraceContent(ctx, 4)
		stored(t, err)
		stored(t, store.PruneTracesBefore(ctx, "t", 4))
		expectTraces(t, store, db.TraceQuery{Scope: all}) // A tool call goes with its parent.
	})
}

func TestRollupsAreOverwrittenByTheirOwnProcess(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		ctx, now := t.Context(), db.Now()
		for _, row := range []struct {
			subject        string
			process, calls int64
		}{{"a", 1, 9}, {"a", 1, 3}, {"b", 1, 2}, {"b", 2, 2}} {
			stored(t, store.PutRollups(ctx, []db.Rollup{{
				RollupKey: db.RollupKey{Kind: "agent", SubjectID: row.subject}, Width: time.Hour, StartsAt: now, ProcessID: row.process, Calls: row.calls,
			}}))
		}
		q := db.RollupQuery{Kind: "agent", Width: time.Hour, Since: now}
		if busiest, err := store.ListBusiestSubjects(ctx, q, 5); err != nil || !slices.Equal(busiest, []string{"b", "a"}) {
			t.Errorf("the busiest are %v, %v", busiest, err)
		}
		stored(t, store.PruneRollups(ctx, time.Hour, now))
		if rows, err := store.ListRollups(ctx, q); err != nil || len(rows) != 3 {
			t.Errorf("rollups %v, %v", rows, err)
		}
	})
}

func TestAuditSearchTakesTextLiterally(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		stored(t, store.CreateAuditEntry(t.Context(), db.AuditEntry{ID: 1, ActorName: "Ada", Action: "app.create", Object: `100% A\B`}))
		stored(t, store.CreateAuditEntry(t.Context(), db.AuditEntry{ID: 2, Action: "apple.create", Object: "1000"}))
		q := db.AuditQuery{TenantIDs: []string{""}, Before: 10, Action: "app"}
		if rows, err := store.ListAuditEntries(t.Context(), q, 10); err != nil || len(rows) != 1 || rows[0].ID != 1 {
			t.Errorf("the action gives %v, %v", rows, err)
		}
		for _, text := range []string{"0%", `a\b`} {
			if objects, err := store.ListAuditObjectsAlike(t.Context(), q, text); err != nil || len(objects) != 1 {
				t.Errorf("%q gives %v, %v", text, objects, err)
			}
		}
	})
}
