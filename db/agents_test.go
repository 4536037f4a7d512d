package db_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
)

// storeAgents fills the folder "f" with agents whose ids and slugs are a00000 and so on.
func storeAgents(t testing.TB, d *db.DB, count int, card string) {
	t.Helper()
	err := d.Tx(t.Context(), func(ctx context.Context) error {
		err := errors.Join(d.Create(ctx, db.Tenant{ID: "t", Name: "t"}), d.Create(ctx, db.Folder{ID: "f", TenantID: "t"}))
		for i := 0; i < count && err == nil; i++ {
			slug := fmt.Sprintf("a%05d", i)
			err = d.CreateAgent(ctx, db.Agent{
				ID: slug, FolderID: "f", Slug: slug, Name: slug, Active: i != 1, Revision: 1, Search: fmt.Sprintf("%s is %d%%", slug, i), Sealed: []byte{}, Card: card,
			})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAgents(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		ctx := t.Context()
		storeAgents(t, d, 4, "{}")
		first := db.Now()
		for _, drift := range []db.AgentDrift{
			{AgentID: "a00000", Revision: 1, Since: first, Drift: "-old"},
			{AgentID: "a00000", Revision: 1, Since: db.At(first.Add(time.Hour)), Drift: "-older"},
			{AgentID: "a00001", Revision: 1, Drift: "-old"},
			{AgentID: "a00001", Revision: 0}, // A slow check of an older revision.
			{AgentID: "a00002", Revision: 1},
			{AgentID: "a00003", Revision: 0, Since: first, Drift: "-old"},
			{AgentID: "deleted", Revision: 1, Drift: "-old"},
		} {
			must(t, d.SetAgentDrift(ctx, drift))
		}
		for filter, want := range map[db.AgentFilter]string{
			{}:                    "a00000 true,a00001 true,a00002 false",
			{AfterSlug: "a00002"}: "a00003 false",
			{Search: "2%"}:        "a00002 false",
			{Search: "_"}:         "",
			{Status: "inactive"}:  "a00001 true",
		} {
			filter.FolderID, filter.Limit = "f", 3
			rows, err := d.ListAgents(ctx, filter)
			must(t, err)
			var got []string
			for _, row := range rows {
				got = append(got, fmt.Sprint(row.Slug, " ", row.Drifted))
			}
			if strings.Join(got, ",") != want {
				t.Errorf("%+v gives %q, want %q", filter, got, want)
			}
		}
		watched, err := d.ListWatchedAgents(ctx, "t")
		must(t, err)
		if len(watched) != 3 || watched[0].DriftedAt != first || !watched[2].DriftedAt.IsZero() {
			t.Errorf("watched agents: %+v", watched)
		}
		active, err := d.ListActiveAgents(ctx, "a00000", 1)
		must(t, err)
		if len(active) != 1 || active[0].ID != "a00002" || active[0].Card != "{}" {
			t.Errorf("the next active agent: %+v", active)
		}
		if err := d.CreateAgent(ctx, db.Agent{ID: "twin", FolderID: "f", Slug: "a00000", Sealed: []byte{}}); !errors.Is(err, db.ErrConflict) {
			t.Errorf("a second agent with one slug: %v", err)
		}
	})
}

// A search or a status that matches nothing reads the whole folder.
func BenchmarkListAgents(b *testing.B) {
	d := dbtest.SQLite(b)
	storeAgents(b, d, 10_000, strings.Repeat("c", 2<<10))
	for name, filter := range map[string]db.AgentFilter{"page": {AfterSlug: "a09000"}, "search": {Search: "nothing"}, "status": {Status: "inactive"}} {
		filter.FolderID, filter.Limit = "f", 51
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := d.ListAgents(b.Context(), filter); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
