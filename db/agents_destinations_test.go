package db_test

import (
	"os"
	"slices"
	"testing"

	"portico/db"
)

func TestEarlierMovesAreReadFromTheAuditLog(t *testing.T) {
	eachWithSQL(t, func(t *testing.T, store *db.DB, run func(string, ...any)) {
		const first = `{"description":"\u0000 \\u0000","endpoints":[{"url":"https://a.example"},{"url":"https://a.example"}]}`
		const second = `{"relayId":"relay","endpoints":[{"url":"https://b.example"}]}`
		for i, entry := range []db.AuditEntry{
			{Action: "agent.create", Object: "moved", After: first},
			{Action: "agent.update", Object: "moved", Before: first, After: second},
			{Action: "agent.create", Object: "still", After: first},
			{Action: "relay.update", Object: "still", After: second},
			{Action: "user.sign-in", Object: "still"},
		} {
			entry.ID, entry.At, entry.TenantID = int64(i), db.Now(), "tenant"
			must(t, store.CreateAuditEntry(t.Context(), entry))
		}
		engine := map[bool]string{true: "postgres", false: "sqlite"}[store.IsPostgres()]
		migration, err := os.ReadFile("migrations/00011_agent_destinations." + engine + ".sql")
		must(t, err)
		run(`DROP TABLE agent_destinations`)
		run(string(migration))
		rows, err := store.ListAgentDestinations(t.Context(), "tenant")
		must(t, err)
		var got []string
		for _, row := range rows {
			got = append(got, row.Slug+" "+row.RelayID+row.URL)
		}
		if want := []string{"moved https://a.example", "moved relayhttps://b.example"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
