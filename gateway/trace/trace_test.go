package trace

import (
	"context"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/access"
	"portico/gateway/change"
)

var admin = &access.Principal{ID: "admin", Admin: true, Tenant: access.Tenant{ID: "t"}}

func TestMain(m *testing.M) {
	defer dbtest.StopPostgres()
	m.Run()
}

func newService(t testing.TB) *Service { return newServiceOn(t, dbtest.SQLite(t)) }

func newServiceOn(t testing.TB, store *db.DB) *Service {
	check(t, store.Create(t.Context(), admin.Tenant))
	s, err := New(Options{TraceDays: 30, TraceMaxCount: 1000}, Deps{DB: store, Hub: change.NewHub(store)})
	check(t, err)
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func callTo(agent string, at time.Time) *Record {
	return &Record{ID: ID(db.SerialAt(at)), TenantID: "t", FolderID: "f", AgentID: agent, CallerID: "caller", Outcome: OK}
}

func TestSearchOutOfTimeMissesNothing(t *testing.T) {
	t.Parallel()
	s, start := newService(t), time.Now()
	var want, got []ID
	for i := range 2*db.TraceStretchRows + 10 {
		record := callTo("busy", start.Add(time.Duration(-i)*time.Second))
		// These lie on both sides of the ends of stretches.
		if i%db.TraceStretchRows < 4 {
			record.CallerID, want = "rare", append(want, record.ID)
		}
		s.Record(record)
	}
	check(t, s.writer.flush(t.Context()))

	searches := 0
	for page := (change.Page{Limit: 5}); searches == 0 || page.Cursor != ""; searches++ {
		found, err := s.SearchTraces(t.Context(), admin, Filter{CallerID: "rare"}, page, -time.Second)
		check(t, err)
		for _, trace := range found.Items {
			got = append(got, trace.ID)
		}
		page.Cursor = found.Next
	}
	if !slices.Equal(got, want) || searches != 3 {
		t.Errorf("%d searches found %v, want 3 to find %v", searches, got, want)
	}
}

func TestOldTracesArePruned(t *testing.T) {
	t.Parallel()
	s := newService(t)
	s.Record(callTo("old", time.Now().Add(-31*day)))
	s.Record(callTo("recent", time.Now().Add(-29*day)))
	check(t, s.writer.flush(t.Context()))
	check(t, s.prune(t.Context()))
	list, err := s.ListTraces(t.Context(), admin, Filter{}, change.Page{})
	if err != nil || len(list.Items) != 1 || list.Items[0].AgentID != "recent" {
		t.Errorf("left %v, %v", list.Items, err)
	}
}

func TestRollupsKeepABusyAgentThatComesLate(t *testing.T) {
	t.Parallel()
	s, now := newService(t), time.Now()
	for i := range 3 * rankedSubjects {
		s.count([]*Record{callTo(strconv.Itoa(i), now)})
	}
	s.count(slices.Repeat([]*Record{callTo("late", now)}, 50))
	check(t, s.rollups.save(t.Context(), now, 0))

	overview, err := s.Overview(t.Context(), admin, OverviewFilter{})
	check(t, err)
	if overview.Calls != 3*rankedSubjects+50 || overview.Agents[0].ID != "late" || overview.Agents[0].Calls != 50 {
		t.Errorf("%d calls, the busiest %+v", overview.Calls, overview.Agents[0])
	}
	var ids []string
	for i := range 3 * rankedSubjects {
		ids = append(ids, strconv.Itoa(i))
	}
	if last, err := s.LastDay(t.Context(), admin, ids); err != nil || len(last.Agents) != len(ids) {
		t.Errorf("%d agents have figures, %v", len(last.Agents), err)
	}
}

func TestLostTracesAreShownWhileAndAfterTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	s := newService(t)
	away, cancel := context.WithCancel(t.Context())
	cancel()
	s.Record(callTo("a", time.Now()))
	check(t, s.writer.flush(away))
	for _, ctx := range []context.Context{away, t.Context(), t.Context()} {
		if err := s.rollups.save(ctx, time.Now(), s.Lost()); (err != nil) != (ctx == away) {
			t.Fatalf("saving gave %v", err)
		}
		if lost, err := s.RecentlyLost(t.Context()); lost != 1 || err != nil {
			t.Errorf("%d lost, %v", lost, err)
		}
	}
}

func TestPercentilesAreWithinATenth(t *testing.T) {
	t.Parallel()
	h := histogram{}
	for i := 1; i <= 1000; i++ {
		h[binOf(time.Duration(i)*time.Millisecond)]++
	}
	for share := 0.01; share < 1; share += 0.01 {
		if got := float64(h.percentile(share)); math.Abs(got/(share*1e6)-1) > 0.1 {
			t.Errorf("the percentile at %.2f is %.0f µs", share, got)
		}
	}
}

func TestCellsCannotBecomeFormulas(t *testing.T) {
	t.Parallel()
	for _, cell := range []string{"=1", "+1", "-1", "@A1", "\t1", "\r1", "  =1", "\ufeff=1", "\u00a0+1", "＝1"} {
		if got := asText(cell); got != "'"+cell {
			t.Errorf("%q became %q", cell, got)
		}
	}
	for _, cell := range []string{"", "a=1", `{"a":"=1"}`, "é"} {
		if got := asText(cell); got != cell {
			t.Errorf("%q became %q", cell, got)
		}
	}
}
