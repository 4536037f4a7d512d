package agents

import (
	"slices"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

// manifestScene is one of everything, made through the API.
type manifestScene struct {
	*fixtures.ManifestSite
	upstream         *harness.Upstream
	finance, vault   string
	billing          harness.Agent
	relayID, modelID string
	desk             harness.Reply
}

var manifestSecrets = []string{
	"CONNECTION_VAULT_CRM_TOKEN=s3cret-token", "CONNECTION_VAULT_MODEL_TOKEN=s3cret-model", "CONNECTION_FINANCE_INSIDE_CLIENT_SECRET=s3cret-client",
	"ASSET_FINANCE_KEY=s3cret-asset", "AGENT_FINANCE_BILLING_X_API_KEY=s3cret-header",
}

func newManifestScene(t *testing.T) *manifestScene {
	s := &manifestScene{ManifestSite: fixtures.NewManifestSite(t), upstream: harness.NewUpstream(t, nil)}
	admin, origin := s.Admin, s.upstream.URL
	financeKey, vaultKey := admin.Create("/folders", harness.JSON{"name": "Finance"}).Text("key"), admin.Create("/folders", harness.JSON{"name": "Vault"}).Text("key")
	s.finance, s.vault = "/folders/"+financeKey, "/folders/"+vaultKey
	admin.Create("/roles", harness.JSON{"name": "auditor", "permissions": []string{"Audit.View"}})
	admin.App(s.finance, "auditor")
	admin.Do("PUT", s.finance+"/members/"+admin.Create("/users", harness.JSON{"username": "ada"}).Text("id"), harness.JSON{"role": "automation-user"}).OK()
	s.relayID = admin.Create("/relays", harness.JSON{"name": "plant", "folderKeys": []string{financeKey}}).Text("id")

	crm := admin.Create(s.vault+"/connections", harness.JSON{"name": "crm", "kind": "bearer", "serviceUrl": origin, "token": "s3cret-token"}).Text("id")
	s.modelID = admin.Create(s.vault+"/connections", harness.JSON{"name": "model", "kind": "bearer", "serviceUrl": origin, "token": "s3cret-model"}).Text("id")
	admin.Create(s.finance+"/connections", harness.JSON{
		"name": "inside", "kind": "oauth2-client-credentials", "serviceUrl": origin, "relayId": s.relayID, "tokenRelayId": "", "enabled": false,
		"tokenUrl": origin + "/token", "clientId": "007", "clientSecret": "s3cret-client", "scopes": []string{"read"},
	})
	admin.Create(s.finance+"/assets", harness.JSON{"name": "Key", "value": "s3cret-asset", "allowedOrigins": []string{origin}})
	admin.Create(s.finance+"/assets", harness.JSON{"name": "Motto", "type": "text", "value": "${ASSET_FINANCE_KEY}"})

	s.billing = admin.Register(s.finance, s.upstream, harness.JSON{
		"slug": "billing", "description": "Costs ${HOME}: #1", "connectionId": crm, "rateLimit": harness.JSON{"perMinute": 600},
		"headers":    []harness.JSON{{"name": "X-Api-Key", "value": "s3cret-header"}, {"name": "X-Asset", "value": "%ASSETS/Key%"}},
		"guardrails": []harness.JSON{{"kind": "words", "action": "block", "on": []string{"request"}, "words": []string{"no", "forbidden"}}},
	})
	admin.Register(s.finance, s.upstream, harness.JSON{"slug": "plant", "relayId": s.relayID, "active": false})
	model := harness.JSON{"baseUrl": origin + "/v1", "name": "small", "connectionId": s.modelID}
	clerk := admin.Create(s.vault+"/hosted-agents", harness.JSON{"name": "Clerk", "model": model}).Text("releaseId")
	s.desk = admin.Create(s.finance+"/hosted-agents", harness.JSON{
		"name": "Desk", "version": "1.10", "instructions": "Help.\n  Ask {@TOOL: billing}.", "model": model,
		"variables":  harness.JSON{"limit": 5, "who": harness.JSON{"tier": "1"}},
		"tools":      []harness.JSON{{"agent": "billing"}, {"hostedAgent": clerk, "folderKey": vaultKey}},
		"guardrails": []harness.JSON{{"kind": "judge", "action": "log", "preset": "prompt-injection", "model": model}},
	})
	return s
}

// callsBilling checks that a call at the scene's path reaches the agent with these secrets.
func (s *manifestScene) callsBilling(at *fixtures.ManifestSite, want ...string) {
	s.T.Helper()
	at.Admin.Send(strings.Replace(s.billing.URL, s.URL, at.URL, 1), "hello").OK()
	header := s.upstream.Last().Header
	if got := []string{header.Get("Authorization"), header.Get("X-Api-Key"), header.Get("X-Asset")}; !slices.Equal(got, want) {
		s.T.Errorf("the agent received %q, want %q", got, want)
	}
}
