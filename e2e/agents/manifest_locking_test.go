package agents

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"portico/db"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func manyAgents(count int, origin string) string {
	var file strings.Builder
	file.WriteString("folders:\n- name: Big\n  agents:\n")
	for i := range count {
		fmt.Fprintf(&file, "  - {slug: a%d, buildCard: {url: %q, dialect: jsonrpc-1.0}}\n", i, origin)
	}
	return file.String()
}

// repeatDuring runs each again and again, from before work begins until it ends.
func repeatDuring(work func(), each ...func()) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for _, one := range each {
		one()
		running.Go(func() {
			for ctx.Err() == nil {
				one()
				time.Sleep(20 * time.Millisecond) // Leaves the CPU to work.
			}
		})
	}
	work()
}

func TestOnlyAnApplyThatChangesSomethingTakesTheWriteLock(t *testing.T) {
	t.Parallel()
	data, upstream := t.TempDir(), harness.NewUpstream(t, nil)
	s := &fixtures.ManifestSite{Portico: harness.Start(t, harness.Config{Data: data}), T: t}
	file := "folders:\n- name: A\n  assets: [{name: Key, value: k}]\n  agents: [{slug: a, cardUrl: '" + upstream.URL + "'}]\n"
	other := strings.ReplaceAll(file, "name: A", "name: B")
	s.Apply(file, nil)

	store, err := sql.Open("sqlite", filepath.Join(data, db.FileName)+"?_txlock=immediate&_busy_timeout=60000")
	harness.Check(t, err)
	defer store.Close()
	lock, err := store.BeginTx(t.Context(), nil)
	harness.Check(t, err)
	s.ChangesNothing(file, nil)
	s.ChangesNothing(s.Export(), nil, "--prune")
	fixtures.OutputHas(t, s.Apply(other, nil, "--dry-run", "--prune"), `create agent "a" in "B"`, `delete folder "A"`)
	s.Untouched(func() {
		if output, err := s.Try(other, nil); err == nil {
			t.Errorf("the test does not hold the lock:\n%s", output)
		}
	})
	harness.Check(t, lock.Rollback())
	fixtures.OutputHas(t, s.Apply(other, nil, "--prune"), `create agent "a" in "B"`, `delete folder "A"`)
}

func TestALargeApplyOnABusyInstallationFailsNoCall(t *testing.T) {
	t.Parallel()
	s, upstream := fixtures.NewManifestSite(t), harness.NewUpstream(t, nil)
	folder := s.Admin.Folder()
	live, caller := s.Admin.Register(folder, upstream, nil), s.Admin.App(folder, "automation-user")
	var replies []harness.Reply
	changes := 0
	repeatDuring(func() {
		// A loaded machine may need longer than the harness waits for a command.
		apply := harness.Command(t, nil, "apply", "-f", "-", "--url", s.URL, "--token", harness.BootstrapToken)
		apply.Stdin = strings.NewReader(manyAgents(5000, upstream.URL))
		output, _ := apply.CombinedOutput()
		fixtures.OutputHas(t, string(output), "5001 created")
	}, func() {
		replies = append(replies, caller.Send(live.URL, "hello"))
	}, func() {
		changes++
		s.Admin.Do(http.MethodPatch, folder, harness.JSON{"name": fmt.Sprint("Busy ", changes)}).OK()
	})
	for _, reply := range replies {
		s.Admin.Trace(reply.OK().Header)
	}
	s.Admin.Get(folder).Is("name", fmt.Sprint("Busy ", changes))
	s.Admin.Get(s.FolderNamed("Big") + "/agents/a4999").OK()
}

func TestApplyPlansAgainAfterAnotherChange(t *testing.T) {
	t.Parallel()
	s, card := fixtures.NewManifestSite(t), harness.NewUpstream(t, nil).Card()
	meanwhile := sync.OnceFunc(func() { s.Admin.Create("/folders", harness.JSON{"name": "Finance"}) })
	upstream := harness.NewUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
		meanwhile()
		harness.WriteJSON(w, card)
	})
	output := s.Apply("folders:\n- name: Finance\n  agents: [{slug: a, cardUrl: '"+upstream.URL+"/card.json'}]\n", nil)
	fixtures.OutputHas(t, output, `create agent "a" in "Finance"`, "1 created, 0 updated")
	s.Admin.Get(s.FolderNamed("Finance")+"/agents/a").Is("cardSource", "url")
}

func TestAnExportSeesOneMoment(t *testing.T) {
	t.Parallel()
	s, round := fixtures.NewManifestSite(t), 0
	repeatDuring(func() {
		for range 30 {
			values := s.Admin.Get("/configuration").OK().At("folders.#.assets.0.value").Array()
			if values[0].Str != values[len(values)-1].Str {
				t.Fatalf("the export has parts of two applies: %v", values)
			}
		}
	}, func() {
		round++
		var folders []harness.JSON
		for i := range 10 {
			assets := []harness.JSON{{"name": "Round", "type": "text", "value": fmt.Sprint(round)}}
			folders = append(folders, harness.JSON{"name": fmt.Sprint("F", i), "assets": assets})
		}
		s.Admin.Post("/configuration/apply", harness.JSON{"folders": folders}).OK()
	})
}
