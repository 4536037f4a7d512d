package faults

import (
	"net/http"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestReadingOnesOwnTaskNeedsNoWrite(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Data: t.TempDir()})
	g := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}
	agent, _ := g.Agent(func(w http.ResponseWriter, _ *http.Request) {
		harness.WriteJSON(w, `{"jsonrpc":"2.0","id":1,"result":{"kind":"task","id":"t","contextId":"c","status":{"state":"completed"}}}`)
	}, nil)
	g.Send(agent.URL, "hi").OK()
	p.Restart() // Only the database now knows whose the context is.

	defer fillDisk(t, p)()
	g.Post(agent.URL, taskQuery("t")).OK().Is("result.contextId", "c")
}
