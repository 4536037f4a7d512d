package agents

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"portico/e2e/browser"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func (f registryFolder) awaitHealth(path, want string) (agent harness.Reply) {
	f.T.Helper()
	harness.Eventually(f.T, "health."+path+" to be "+want, func() bool {
		agent = f.Get(f.agents + "/tides").OK()
		return agent.Text("health."+path) == want
	})
	return agent
}

func TestRegistryChecksHealth(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--health-interval", "300ms"}})
	admin := p.Administrator()
	registryCases(t, p, map[string]func(*testing.T, registryFolder){
		"with the folder's assets, and active agents only":  registryHealthFollowsAgent,
		"a 401 is reachable where connections are personal": registryHealthPersonal,
		"drift is shown, and refreshed": func(t *testing.T, f registryFolder) {
			host := fixtures.NewRegistryHost(t).Agent()
			f.add(harness.JSON{"cardUrl": host.URL}).Expect(http.StatusCreated)
			b := browser.SignedIn(t, admin, f.agents).See("Healthy")
			host.On(fixtures.WellKnownCard, fixtures.ServeJSON(strings.Replace(fixtures.RegistryCard(host.URL+"/rpc"), "1.0.0", "2.0.0", 1)))
			f.awaitHealth("drifted", "true").Has("2.0.0")
			b.See("Card changed").Click("Tide tables").See("The published card has changed", "2.0.0").Shot("agent-drifted")
			b.Click("Refresh card").See("Card refreshed", "2.0.0").Shot("agent-refreshed")
			f.awaitHealth("status", "healthy").Is("health.drifted", "false")
		},
	})
}

func TestRegistryChecksAFetchedAgentOnceItsFormIsSaved(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--health-interval", "24h"}})
	folder, console := p.Admin.Folder(), p.Administrator().Console
	save := func(slug, field, value string) {
		console.Post("/default/default/console"+folder+"/agents/_new/edit", url.Values{"slug": {slug}, "active": {"true"}, field: {value}}).
			Expect(http.StatusSeeOther)
	}
	pasted := fixtures.NewRegistryHost(t)
	save("pasted", "cardJson", fixtures.RegistryCard(pasted.URL))
	save("tides", "cardUrl", fixtures.NewRegistryHost(t).Agent().URL)
	registryFolder{Client: p.Admin, path: folder, agents: folder + "/agents"}.awaitHealth("status", "healthy")
	pasted.WantUntouched(t) // Checks run in the order of saving.
}

func registryHealthFollowsAgent(t *testing.T, f registryFolder) {
	host, idle := fixtures.NewRegistryHost(t).Agent().On("/rpc", registryLocked(harness.Echo)), fixtures.NewRegistryHost(t)
	f.Create(f.agents, harness.JSON{"slug": "idle", "cardJson": fixtures.RegistryCard(idle.URL), "active": false})
	f.Create(f.path+"/assets", harness.JSON{"name": "Key", "type": "secret", "value": fixtures.RegistrySecret})
	f.add(harness.JSON{"cardUrl": host.URL, "headers": []harness.JSON{{"name": "X-Api-Key", "value": "%ASSETS/Key%"}}}).Expect(http.StatusCreated)
	f.awaitHealth("status", "healthy")

	host.On("/rpc", registryStatus(http.StatusServiceUnavailable))
	f.awaitHealth("status", "down").Has("503")
	f.Get(f.agents+"?status=down").OK().Is("items.#.slug", `["tides"]`)
	f.App(f.path, "automation-user").Get(f.agents+"/tides").OK().Is("health.status", "down").Lacks(host.URL)
	host.On("/rpc", harness.Echo)
	f.awaitHealth("status", "healthy")
	idle.WantUntouched(t)
}

func registryHealthPersonal(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t).Agent().On("/rpc", registryStatus(http.StatusUnauthorized))
	f.add(harness.JSON{"cardUrl": host.URL}).Expect(http.StatusCreated)
	f.awaitHealth("status", "down").Has("401")
	client := f.Create(f.path+"/connections", harness.JSON{
		"name": "Sign-in", "serviceUrl": host.URL, "kind": "oauth2-authorization-code",
		"authorizationUrl": host.URL + "/authorize", "tokenUrl": host.URL + "/token", "clientId": "portico", "clientSecret": fixtures.RegistrySecret,
	})
	f.patch(harness.JSON{"userConnectionTemplateId": client.Text("id")}).OK()
	f.awaitHealth("status", "healthy").Has("personal connections")
}
