package hosted

import (
	"bytes"
	"database/sql"
	"path/filepath"
	"testing"

	"portico/db"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

// A long text would otherwise keep SQLite's one writer from other calls every second.
func TestRenewingALeaseDoesNotRewriteAnUnchangedDraft(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Data: t.TempDir()})
	stream, _ := fixtures.NewHostedRig(t, p).Deploy(nil, fixtures.HeldReply("Never finished")).Begin("Go")
	stream.Next()
	file, err := sql.Open("sqlite", filepath.Join(p.Data, db.FileName)+"?_busy_timeout=30000")
	harness.Check(t, err)
	defer file.Close()
	draftAfter := func(earlier int64) (sealed []byte, lease int64) {
		harness.Eventually(t, "a draft under a newer lease", func() bool {
			return file.QueryRowContext(t.Context(), `SELECT sealed_text, lease_until FROM drafts
				JOIN conversations ON id = conversation_id WHERE length(sealed_text) > 0 AND lease_until > $1`,
				earlier).Scan(&sealed, &lease) == nil
		})
		return sealed, lease
	}
	first, lease := draftAfter(0)
	if second, _ := draftAfter(lease); !bytes.Equal(first, second) { // Each sealing has its own nonce.
		t.Error("the draft was written again")
	}
}
