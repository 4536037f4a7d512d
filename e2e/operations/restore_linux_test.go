package operations

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"portico/db"
	"portico/db/dbtest"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestRestoreRefusesWhatWouldLoseOrMixData(t *testing.T) {
	t.Parallel()
	rig := startSealedRig(t, harness.Config{Data: t.TempDir()})
	key, file, target := []string{"PORTICO_MASTER_KEY=" + harness.MasterKey}, filepath.Join(t.TempDir(), "backup.db"), t.TempDir()
	fails(t, nil, "a folder that exists", "backup", filepath.Join(target, "absent", "backup.db"), "--data", rig.Data)
	rig.Kill()
	fails(t, key, "is a folder", "restore", rig.Data, "--data", target)
	fails(t, key, "lacks its newest changes", "restore", filepath.Join(rig.Data, db.FileName), "--data", target)
	fixtures.Succeeds(t, nil, "Wrote", "backup", file, "--data", rig.Data)

	whole, err := os.ReadFile(file)
	harness.Check(t, err)
	for _, size := range []int{0, 50, len(whole) / 2} {
		harness.Check(t, os.WriteFile(file+".cut", whole[:size], 0o600))
		fails(t, key, "is damaged", "restore", file+".cut", "--data", target)
	}
	fixtures.Succeeds(t, key, "Restored", "restore", file, "--data", target)
	rig.call(t, harness.Start(t, harness.Config{Data: target}))

	address := dbtest.PostgresURL(t)
	other, err := sql.Open("pgx", address)
	harness.Check(t, err)
	defer other.Close()
	_, err = other.ExecContext(t.Context(), `CREATE TABLE invoices AS SELECT 1 AS number`)
	harness.Check(t, err)
	fails(t, key, "already holds data", "restore", file, "--database", address)
}
