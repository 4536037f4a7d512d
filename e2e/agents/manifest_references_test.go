package agents

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestApplyChecksWhatDependsOnAnUnfetchedCardBeforeFetching(t *testing.T) {
	t.Parallel()
	s, upstream := fixtures.NewManifestSite(t), harness.NewUpstream(t, nil)
	file := strings.ReplaceAll(`folders:
- name: Finance
  agents:
  - {slug: billing, cardUrl: "ORIGIN"}
  hostedAgents:
  - name: Desk
    instructions: "Ask {@TOOL: nobody}." # wrong: refer to the tool
    model: {baseUrl: "ORIGIN", name: small}
    tools: [{hostedAgent: Clerk}]
  - name: Clerk
    model: {baseUrl: "ORIGIN", name: small}
    tools: [{agent: billing}]
`, "ORIGIN", upstream.URL)
	if s.Refuses(file, nil); len(upstream.Received()) > 0 {
		t.Fatal("a file with a mistake reached the agent")
	}
	file = strings.Replace(file, "nobody", "clerk", 1)
	fixtures.OutputHas(t, s.Apply(file, nil), "4 created")
	s.ChangesNothing(file, nil)
}

func TestApplyBlamesNothingForReferringToAMistake(t *testing.T) {
	t.Parallel()
	s := fixtures.NewManifestSite(t)
	s.Refuses(strings.ReplaceAll(`users: [ada, ADA]
folders:
- name: Finance
  members:
  - {user: Ada, role: member}
  - {user: "a\0b", role: member} # wrong: no user named
  assets:
  - {name: Key, type: integer, value: many} # wrong: whole number
  agents:
  - slug: billing
    cardUrl: ORIGIN
    headers: [{name: X-Key, value: "%ASSETS/Key%"}]
  hostedAgents:
  - {name: Desk, model: {baseUrl: "ORIGIN", name: small}, tools: [{hostedAgent: Clerk}]}
  - {name: Clerk, model: {baseUrl: nowhere, name: small}} # wrong: URL
- name: ada's workspace # wrong: already a folder
`, "ORIGIN", harness.NewUpstream(t, nil).URL), nil)
}

func TestPruneGoesByWhatTheFileLeavesInUse(t *testing.T) {
	t.Parallel()
	s := fixtures.NewManifestSite(t)
	file := func(declared, used string) string {
		return strings.NewReplacer("DECLARED", declared, "USED", used, "ORIGIN", "https://agent.example.com").Replace(`
users: [ada]
roles: [{name: DECLARED}]
relays: [{name: DECLARED, folders: [Finance]}]
folders:
- name: Finance
  members: [{user: ada, role: USED}]
  connections: [{name: DECLARED, kind: bearer, serviceUrl: "ORIGIN", relay: DECLARED, token: t}]
  assets: [{name: DECLARED, value: v}]
  agents:
  - slug: billing
    buildCard: {url: "ORIGIN", dialect: jsonrpc-1.0}
    connection: USED
    relay: USED
    headers: [{name: X-Key, value: "%ASSETS/USED%"}]
`)
	}
	prunes := func(text, action, name string) {
		t.Helper()
		var planned string
		s.Untouched(func() { planned, _, _ = strings.Cut(s.Apply(text, nil, "--prune", "--dry-run"), "Dry run") })
		for _, kind := range []string{"role", "relay", "connection", "asset"} {
			fixtures.OutputHas(t, planned, fmt.Sprintf("%-6s %s %q", action, kind, name))
		}
		fixtures.OutputHas(t, s.Apply(text, nil, "--prune"), planned)
	}
	s.Apply(file("old", "old"), nil)
	s.Apply(file("spare", "old"), nil)
	prunes(file("new", "spare"), "keep", "spare")
	prunes(file("new", "new"), "delete", "spare")
	s.Admin.Get("/configuration").Lacks(`"old"`, `"spare"`)
}

func TestApplyLeavesAloneAHostedAgentWhoseToolWasDeleted(t *testing.T) {
	t.Parallel()
	s := fixtures.NewManifestSite(t)
	file := `folders:
- name: Finance
  key: 11111111-1111-4111-8111-111111111111
  hostedAgents:
  - name: Desk
    model: {baseUrl: "https://model.example.com", name: small}
    tools: [{agent: billing}] # wrong: no agent
`
	s.Apply(file+`  agents: [{slug: billing, buildCard: {url: "https://agent.example.com", dialect: jsonrpc-1.0}}]`, nil)
	s.Admin.Do(http.MethodDelete, "/folders/11111111-1111-4111-8111-111111111111/agents/billing", nil).OK()
	s.ChangesNothing(s.Export(), nil, "--prune")
	s.ChangesNothing(file, nil)
	s.Refuses(strings.Replace(file, "small", "large", 1), nil)
}
