package faults

import (
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestAStartThatCannotWriteStillServes(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Data: t.TempDir()})
	g := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}
	agent, _ := g.Agent(nil, harness.JSON{"sharedTasks": true})
	p.Stop()

	defer lockDatabase(t, p)()
	p.Restart()
	p.Await("No link for the first administrator")
	g.Send(agent.URL, "hi").OK()
	if strings.Contains(p.Output(), "?code=") {
		t.Error("a link was printed that was never stored")
	}
}
