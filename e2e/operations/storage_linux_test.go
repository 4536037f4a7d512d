package operations

import (
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"portico/db/dbtest"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestChangesAreSyncedBeforeTheAnswerAndCallsAreNot(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("strace"); err != nil {
		harness.Missing(t, "install strace")
	}
	log := filepath.Join(t.TempDir(), "syscalls")
	p := harness.Start(t, harness.Config{Data: t.TempDir(), Wrap: []string{
		"strace", "-D", "-f", "-y", "--seccomp-bpf", "-o", log, "-e", "trace=fsync,fdatasync,write,writev,sendto,sendmsg",
	}})
	g, issuer := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}, fixtures.CredentialIssuer(t)
	private, _ := g.Agent(nil, nil)
	logSync := regexp.MustCompile(`sync\(\d+<[^>]*-wal>`)
	synced := func(request func() harness.Reply) bool {
		before, err := os.ReadFile(log)
		harness.Check(t, err)
		request()
		var untilAnswer string
		harness.Eventually(t, "the answer to be logged", func() (answered bool) {
			all, err := os.ReadFile(log)
			harness.Check(t, err)
			untilAnswer, _, answered = strings.Cut(string(all[len(before):]), `"HTTP/1.1 2`)
			return answered
		})
		return logSync.MatchString(untilAnswer)
	}
	// Upkeep syncs once a second, so a single round could be right by chance.
	callsSynced := 0
	const rounds = 8
	for range rounds {
		renewing, service := g.Agent(nil, harness.JSON{"sharedTasks": true})
		g.Do(http.MethodPatch, renewing.Path, harness.JSON{"connectionId": g.Create(g.FolderPath+"/connections", harness.JSON{
			"name": harness.Unique("oauth"), "kind": "oauth2-client-credentials", "serviceUrl": service.URL,
			"tokenUrl": issuer.URL + "/token", "clientId": "c", "clientSecret": "client-secret",
		}).Text("id")}).OK()
		app := g.App(g.FolderPath, "automation-user")
		for what, request := range map[string]func() harness.Reply{
			"a change":        func() harness.Reply { return g.Create("/folders", harness.JSON{"name": harness.Unique("f")}) },
			"a revocation":    func() harness.Reply { return g.Do(http.MethodDelete, "/apps/"+app.ID, nil) },
			"a renewed token": func() harness.Reply { return g.Send(renewing.URL, "hi").OK() },
		} {
			if !synced(request) {
				t.Errorf("%s was answered before it was on disk", what)
			}
		}
		if synced(func() harness.Reply { return g.Send(private.URL, "hi").OK() }) {
			callsSynced++
		}
	}
	if callsSynced == rounds {
		t.Error("every call waited for the disk")
	}
}

func TestRootLeavesOnlyTheServicesFilesInTheDataFolder(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	const service = 4321
	data, restored := t.TempDir(), t.TempDir()
	for _, dir := range []string{data, restored} {
		harness.Check(t, os.Chown(dir, service, service))
		harness.Check(t, os.WriteFile(filepath.Join(dir, ".key123"), []byte("left by a killed command"), 0o600))
	}
	expectOwned := func(dir string) {
		t.Helper()
		harness.Check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil && (info.Sys().(*syscall.Stat_t).Uid != service || info.Sys().(*syscall.Stat_t).Gid != service) {
				t.Errorf("%s is not the service's", path)
			}
			return err
		}))
	}
	harness.Start(t, harness.Config{Data: data, Env: []string{"PORTICO_MASTER_KEY="}}).Kill()
	expectOwned(data)

	keyFile, backup := filepath.Join(data, "master.key"), filepath.Join(data, "backup.db")
	harness.Check(t, os.Chmod(keyFile, 0o440))
	fixtures.Succeeds(t, nil, "secrets with the new key", "rotate-key", "--data", data)
	fixtures.Succeeds(t, nil, "Wrote", "backup", backup, "--data", data)
	expectOwned(data)
	if info, err := os.Stat(keyFile); err != nil || info.Mode().Perm() != 0o440 {
		t.Errorf("the key file: %v, %v", info, err)
	}
	key, err := os.ReadFile(keyFile)
	harness.Check(t, err)
	fixtures.Succeeds(t, []string{"PORTICO_MASTER_KEY=" + string(key)}, "Restored", "restore", backup, "--data", restored)
	expectOwned(restored)
}

func TestAReplicaIsNotReadyWhilePostgresIsPaused(t *testing.T) {
	t.Parallel()
	proxy := dbtest.NewProxy(t, dbtest.PostgresURL(t))
	p := harness.Start(t, harness.Config{Database: proxy.URL})
	g := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}
	private, _ := g.Agent(nil, nil)
	g.Send(private.URL, "before").OK()
	readyz := func(status int) func() bool { return func() bool { return g.Get(p.URL+"/readyz").Status == status } }

	resume := proxy.Pause()
	defer resume()
	during := g.Send(private.URL, "during")
	during.Refused(http.StatusServiceUnavailable, "STORAGE_UNAVAILABLE")
	harness.Eventually(t, "/readyz to fail", readyz(http.StatusServiceUnavailable))
	resume()
	harness.Eventually(t, "/readyz to pass", readyz(http.StatusOK))
	g.Send(private.URL, "after").OK()
	g.Trace(during.Header).Has("STORAGE_UNAVAILABLE")
}
