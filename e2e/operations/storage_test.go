package operations

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"portico/db"
	"portico/db/dbtest"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

// sealedRig is an installation whose one agent needs a sealed secret.
type sealedRig struct {
	*harness.Portico
	upstream *harness.Upstream
	path     string
}

func startSealedRig(t *testing.T, config harness.Config) sealedRig {
	t.Helper()
	p, upstream := harness.Start(t, config), harness.NewUpstream(t, nil)
	return sealedRig{p, upstream, strings.TrimPrefix(p.Admin.Register(p.Admin.Folder(), upstream, fixtures.CallWithKey).URL, p.URL)}
}

func (r sealedRig) call(t *testing.T, p *harness.Portico) harness.Reply {
	t.Helper()
	reply := p.Admin.Send(p.URL+r.path, "hi").OK()
	if got := r.upstream.Last().Header.Get("X-Api-Key"); got != fixtures.CallSecret {
		t.Errorf("the agent got the key %q", got)
	}
	return reply
}

func fails(t *testing.T, env []string, says string, args ...string) {
	t.Helper()
	if output, err := harness.Run(t, env, args...); err == nil || !strings.Contains(output, says) {
		t.Fatalf("portico %v: %v, want a failure with %q in: %s", args, err, says, output)
	}
}

func TestABackupRestoresOnEitherEngine(t *testing.T) {
	t.Parallel()
	rig := startSealedRig(t, harness.Config{Data: t.TempDir()})
	first := rig.call(t, rig.Portico)
	rig.Admin.Trace(first.Header)
	file := filepath.Join(t.TempDir(), "it's a backup.db")
	fixtures.Succeeds(t, nil, "does not hold the master key", "backup", file, "--data", rig.Data)
	fails(t, nil, "already exists", "backup", file, "--data", rig.Data)
	fails(t, nil, "pg_dump", "backup", file, "--database", "postgres://127.0.0.1/unused")

	key := []string{"PORTICO_MASTER_KEY=" + harness.MasterKey}
	for _, target := range []harness.Config{{Data: t.TempDir()}, {Data: t.TempDir(), Database: dbtest.PostgresURL(t)}} {
		into := []string{"--data", target.Data, "--database", target.Database}
		restore := append([]string{"restore", file}, into...)
		fails(t, nil, "master key is missing", restore...)
		fails(t, []string{"PORTICO_MASTER_KEY=" + db.NewKey()}, "wrong master key", restore...)
		fails(t, key, "not a backup", append([]string{"restore", filepath.Join(harness.Root(), "go.mod")}, into...)...)
		fixtures.Succeeds(t, key, "Restored", restore...)
		fails(t, key, "already holds data", restore...)

		restored := harness.Start(t, target)
		rig.call(t, restored)
		restored.Admin.Trace(first.Header).Is("outcome", "ok")
		get := harness.JSON{"jsonrpc": "2.0", "id": 1, "method": "tasks/get", "params": harness.JSON{"id": first.Text("result.id")}}
		restored.Admin.Post(restored.URL+rig.path, get).OK().Lacks("error")
	}
}

func TestRotatingAKeyFile(t *testing.T) {
	t.Parallel()
	rig := startSealedRig(t, harness.Config{Data: t.TempDir(), Env: []string{"PORTICO_MASTER_KEY="}})
	keyFile := filepath.Join(rig.Data, "master.key")
	if info, err := os.Stat(keyFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the key file: %v, %v", info, err)
	}
	fails(t, nil, "stop it first", "rotate-key", "--data", rig.Data)
	rig.Stop()
	fixtures.Succeeds(t, nil, "secrets with the new key", "rotate-key", "--data", rig.Data)
	retired, _ := filepath.Glob(keyFile + ".retired-*")
	if len(retired) != 1 {
		t.Fatalf("retired keys: %v", retired)
	}
	old, err := os.ReadFile(retired[0])
	harness.Check(t, err)
	fails(t, []string{"PORTICO_MASTER_KEY=" + string(old)}, "wrong master key", "serve", "--data", rig.Data, "--addr", "127.0.0.1:0")

	// This is what a rotation leaves when it is interrupted before it seals anything.
	harness.Check(t, os.Rename(keyFile, retired[0]))
	fails(t, nil, "master key is missing", "serve", "--data", rig.Data, "--addr", "127.0.0.1:0")
	harness.Check(t, os.WriteFile(keyFile, []byte(db.NewKey()+"\r\n"), 0o600))
	rig.Restart()
	rig.call(t, rig.Portico)
}

func TestRotatingAKeyOneReplicaAtATime(t *testing.T) {
	t.Parallel()
	rig := startSealedRig(t, harness.Config{Database: dbtest.PostgresURL(t)})
	next := db.NewKey()
	onlyNext := []string{"PORTICO_MASTER_KEY=" + next}
	both := []string{onlyNext[0], "PORTICO_PREVIOUS_MASTER_KEYS=" + harness.MasterKey}
	fails(t, slices.Concat(rig.Environment(), onlyNext), "wrong master key", "serve", "--addr", "127.0.0.1:0")
	fails(t, nil, "master key is missing", "serve", "--addr", "127.0.0.1:0", "--database", rig.Database)
	fails(t, rig.Environment(), "PORTICO_PREVIOUS_MASTER_KEYS", "rotate-key")

	rig.Env = both
	rig.Restart()
	fixtures.Succeeds(t, rig.Environment(), "secrets with the new key", "rotate-key")
	rig.call(t, rig.Portico)
	rig.call(t, harness.Start(t, harness.Config{Database: rig.Database, Env: onlyNext}))
}
