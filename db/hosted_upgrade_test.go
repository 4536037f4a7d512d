package db_test

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/db"
	"portico/db/dbtest"
)

const (
	clearMarker = "psoriasis"
	clearReply  = `{"messageId":"r","role":"ROLE_AGENT","parts":[{"text":"psoriasis"}]}`
	clearFiles  = `[{"artifactId":"f","parts":[{"text":"psoriasis"}]}]`
	// clearTurns of a megabyte each take several transactions to seal.
	clearTurns = 20
)

// clearStore holds a conversation as format 10 wrote it, and has deleted another.
type clearStore struct {
	config             db.Config
	raw                *sql.DB
	agentID, principal string
}

func clearRequest(turn int) string { return fmt.Sprint(turn, clearMarker, strings.Repeat("x", 1<<20)) }

func newClearStore(t *testing.T, config db.Config, key string) clearStore {
	var err error
	config.Keys, err = db.NewKeyring(key)
	must(t, err)
	store, err := db.Open(t.Context(), config)
	must(t, err)
	tenant := tenantNamed("one")
	folder := db.Folder{ID: db.NewID(), TenantID: tenant.ID, Key: db.NewID(), Name: "folder"}
	s := clearStore{config: config, agentID: db.NewID(), principal: db.NewID()}
	must(t, store.Create(t.Context(), tenant))
	must(t, store.Create(t.Context(), folder))
	must(t, store.Create(t.Context(), db.Principal{ID: s.principal, Kind: "user", Name: "ada"}))
	must(t, store.CreateHostedAgent(t.Context(), db.HostedAgent{ID: s.agentID, TenantID: tenant.ID, FolderID: folder.ID}))
	must(t, store.Close())

	if config.URL != "" {
		s.raw, err = sql.Open("pgx", config.URL)
	} else {
		s.raw, err = sql.Open("sqlite", filepath.Join(config.Dir, db.FileName)+"?_foreign_keys=1")
	}
	must(t, err)
	t.Cleanup(func() { _ = s.raw.Close() })
	s.exec(t, `INSERT INTO pending_vacuum (id) VALUES ('upgraded')`)
	for _, id := range []string{"kept", "deleted"} {
		s.exec(t, `INSERT INTO conversations (id, agent_id, principal_id, context_id, superseded, state, reply, memory,
			turn, nested, replica_id, lease_until, updated_at) VALUES ($1, $2, $3, $1, FALSE, 'idle', $4, $5, $6, FALSE, '', 0, 1)`,
			id, s.agentID, s.principal, clearReply, clearMarker, clearTurns)
		s.exec(t, `INSERT INTO drafts (conversation_id, turn, text) VALUES ($1, $2, $3)`, id, clearTurns, []byte(clearMarker))
		for turn := 1; turn <= clearTurns; turn++ {
			s.exec(t, `INSERT INTO turns (conversation_id, number, message_id, digest, state, weight, size, updated_at,
				reply, files, transcript, request) VALUES ($1, $2, $3, $4, 'idle', 1, 1, 1, $5, $6, $4, $7)`,
				id, turn, fmt.Sprint("m", turn), clearMarker, clearReply, clearFiles, clearRequest(turn))
		}
	}
	s.exec(t, `DELETE FROM conversations WHERE id = 'deleted'`)
	return s
}

func (s clearStore) exec(t *testing.T, query string, args ...any) {
	t.Helper()
	_, err := s.raw.ExecContext(t.Context(), query, args...)
	must(t, err)
}

func (s clearStore) turnsInClear(t *testing.T) (count int) {
	must(t, s.raw.QueryRowContext(t.Context(),
		`SELECT count(*) FROM turns WHERE digest || reply || files || transcript || request <> ''`).Scan(&count))
	return count
}

func free(context.Context, int64) error { return nil }

func (s clearStore) expectWhole(t *testing.T, store *db.DB) {
	t.Helper()
	ctx := t.Context()
	c, err := store.ReadConversation(ctx, s.agentID, s.principal, "kept", free)
	must(t, err)
	turns, err := store.ListExchanges(ctx, c, db.History{Messages: math.MaxInt, Files: true, Bytes: 1 << 30}, free)
	must(t, err)
	earlier, err := store.ListTranscripts(ctx, c, 1000, free)
	must(t, err)
	draft, err := store.FindDraft(ctx, c, 0, free)
	must(t, err)
	repeated, err := store.FindTurnByMessage(ctx, c, "m1")
	must(t, err)
	if len(turns) != clearTurns || len(earlier) != clearTurns-1 {
		t.Fatalf("%d turns and %d transcripts", len(turns), len(earlier))
	}
	texts := []string{c.Memory, c.Reply.Parts[0].Text(), draft, repeated.Digest, earlier[0].Transcript}
	for i, turn := range turns {
		texts = append(texts, turn.Reply.Parts[0].Text(), turn.Files[0].Parts[0].Text())
		if turn.Request != clearRequest(i+1) {
			t.Errorf("request %d is %.20q", i+1, turn.Request)
		}
	}
	if strings.Join(texts, "") != strings.Repeat(clearMarker, len(texts)) {
		t.Errorf("read %q", texts)
	}
}

func onEachEngine(t *testing.T, test func(*testing.T, db.Config)) {
	t.Run("sqlite", func(t *testing.T) { test(t, db.Config{Dir: t.TempDir()}) })
	t.Run("postgres", func(t *testing.T) { test(t, db.Config{URL: dbtest.PostgresURL(t)}) })
}

func TestClearConversationsAreSealedResumablyAndSurviveRotation(t *testing.T) {
	onEachEngine(t, func(t *testing.T, config db.Config) {
		oldKey, newKey := db.NewKey(), db.NewKey()
		s := newClearStore(t, config, oldKey)
		// The last turn cannot be sealed while another has the size that sealing gives it.
		s.exec(t, fmt.Sprintf(`CREATE UNIQUE INDEX obstacle ON turns (size) WHERE size = 0 AND number IN (1, %d)`, clearTurns))
		if _, err := db.Open(t.Context(), s.config); err == nil {
			t.Fatal("the first start was not interrupted")
		}
		if left := s.turnsInClear(t); left == 0 || left == clearTurns {
			t.Fatalf("%d turns were left for the next start", left)
		}
		s.exec(t, `DROP INDEX obstacle`)
		s.expectWhole(t, dbtest.Open(t, s.config))
		if left := s.turnsInClear(t); left != 0 {
			t.Errorf("%d turns are in clear", left)
		}
		if config.Dir != "" {
			files, _ := filepath.Glob(filepath.Join(config.Dir, "*"))
			for _, file := range files {
				if content, err := os.ReadFile(file); err != nil || bytes.Contains(content, []byte(clearMarker)) {
					t.Errorf("%s holds clear text (%v)", file, err)
				}
			}
		}

		config.Keys, _ = db.NewKeyring(newKey, oldKey)
		_, err := dbtest.Open(t, config).Reseal(t.Context())
		must(t, err)
		config.Keys, _ = db.NewKeyring(newKey)
		s.expectWhole(t, dbtest.Open(t, config))
	})
}

func TestARestoredConversationIsSealed(t *testing.T) {
	s := newClearStore(t, db.Config{Dir: t.TempDir()}, db.NewKey())
	backup := filepath.Join(t.TempDir(), "backup.db")
	must(t, db.Backup(t.Context(), s.config.Dir, backup))
	onEachEngine(t, func(t *testing.T, target db.Config) {
		target.Keys = s.config.Keys
		must(t, db.Restore(t.Context(), backup, target))
		s.expectWhole(t, dbtest.Open(t, target))
	})
}

func TestAReadIsChargedForWhatWasAskedBeforeItLoads(t *testing.T) {
	onEachEngine(t, func(t *testing.T, config db.Config) {
		s := newClearStore(t, config, db.NewKey())
		store := dbtest.Open(t, s.config)
		c, err := store.FindConversation(t.Context(), s.agentID, s.principal, "kept")
		must(t, err)
		for _, test := range []struct {
			wanted           db.History
			turns, megabytes int
		}{
			{db.History{Files: true, Bytes: 1 << 20}, clearTurns, 0},
			{db.History{Messages: 1, Bytes: 1 << 30}, 1, 0},
			{db.History{Messages: 5, Bytes: 1 << 30}, 3, 2},
			{db.History{Messages: 100, Bytes: 4 << 20}, 3, 3},
			{db.History{Messages: 100, Bytes: 1}, 1, 1},
		} {
			var charged int64
			turns, err := store.ListExchanges(t.Context(), c, test.wanted, func(_ context.Context, bytes int64) error {
				charged += bytes
				return nil
			})
			if err != nil || len(turns) != test.turns || int(charged>>20) != test.megabytes {
				t.Errorf("%+v gave %d turns for %d bytes (%v)", test.wanted, len(turns), charged, err)
			}
		}
		refuse := func(context.Context, int64) error { return a2a.ErrServerError }
		if turns, err := store.ListExchanges(t.Context(), c, db.History{Messages: 2}, refuse); err == nil || len(turns) > 0 {
			t.Errorf("a refused read gave %d turns and %v", len(turns), err)
		}
	})
}

func TestTheUpgradeTakesAModelsWordsOffOldTraces(t *testing.T) {
	eachWithSQL(t, func(t *testing.T, store *db.DB, run func(string, ...any)) {
		const before, after = `{"message":"No \"cause\":\"x\", é",`, `"timings":{"endUs":1}}`
		tests := []struct {
			operation, cause string
			kept             bool
		}{
			{"ModelTurn", `HTTP 400: {\"error\":\"psoriasis\",\n\"path\":\"\u0000\\\"} \\`, false},
			{"ModelTurn", `received error while streaming: psoriasis`, false},
			{"ModelTurn", `dial tcp: connection refused`, true},
			{"SendMessage", `HTTP 502`, true},
		}
		engine := map[bool]string{true: "postgres", false: "sqlite"}[store.IsPostgres()]
		migration, err := os.ReadFile("migrations/00013_sealed_conversations." + engine + ".sql")
		must(t, err)
		var want []string
		for i, test := range tests {
			details := before + `"cause":"` + test.cause + `",` + after
			row := db.Trace{ID: int64(i + 1), TenantID: "tenant", Operation: test.operation, Details: details}
			must(t, store.CreateTraces(t.Context(), db.TraceBatch{Traces: []db.Trace{row}}))
			if !test.kept {
				details = before + after
			}
			want = append(want, details)
		}
		_, update, _ := strings.Cut(string(migration), "UPDATE traces")
		run("UPDATE traces" + update)
		for i := range tests {
			got, err := store.FindTrace(t.Context(), db.TraceScope{TenantID: "tenant", All: true}, int64(i+1))
			if err != nil || got.Details != want[i] {
				t.Errorf("got %s (%v), want %s", got.Details, err, want[i])
			}
		}
	})
}
