package agents

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/e2e/sdk"
)

// try tests an unsaved agent, and expects these statuses of the steps: name,
// address, TLS, credentials, card and protocol.
func (f registryFolder) try(fields harness.JSON, statuses string) harness.Reply {
	f.T.Helper()
	return f.Post(f.path+"/agent-tests", fields).OK().Lacks(fixtures.RegistrySecret).
		Is("steps.#.status", `["`+strings.ReplaceAll(statuses, " ", `","`)+`"]`)
}

func TestRegistryTestsConnections(t *testing.T) {
	t.Parallel()
	registryCases(t, harness.Start(t, harness.Config{}), map[string]func(*testing.T, registryFolder){
		"it stops at the first failure": registryTrialSteps,
		"it checks certificates":        registryTrialTLS,
		"it probes no unnamed origin":   registryTrialForeign,
		"it knows every SDK's dialects": registryTrialDialects,
	})
}

func TestRegistryObeysTheAddressPolicy(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Guarded: true})
	folder, host := p.Admin.Folder(), fixtures.NewRegistryHost(t).Agent()
	f := registryFolder{p.Admin, folder, folder + "/agents"}
	f.try(harness.JSON{"cardUrl": host.URL}, "passed failed skipped skipped skipped skipped").Has("--allow-network", "relay")
	registryInvalid(f.add(harness.JSON{"cardUrl": host.URL}), "cardUrl").Has("--allow-network", "relay")
	url := f.add(harness.JSON{"cardJson": fixtures.RegistryCard(host.URL)}).Expect(http.StatusCreated).Text("url")
	f.Send(url, "hi").Refused(http.StatusBadGateway, "ADDRESS_BLOCKED")
	host.WantUntouched(t)
}

func registryTrialSteps(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t)
	plain, keyed := harness.JSON{"cardUrl": host.URL}, harness.JSON{"cardUrl": host.URL, "headers": registryKey}
	f.try(harness.JSON{"cardUrl": host.URL, "headers": []harness.JSON{{"name": "X-Api-Key", "value": "%ASSETS/Missing%"}}},
		"passed passed skipped failed skipped skipped").Has("Missing")
	f.try(plain, "passed passed skipped passed failed skipped").Has("404", "paste the card")
	host.Agent().On("/rpc", registryStatus(http.StatusBadGateway))
	f.try(plain, "passed passed skipped passed passed failed").Has("502", "endpoint override")
	host.On("/rpc", registryLocked(harness.Echo))
	f.try(plain, "passed passed skipped failed passed skipped").Has("401").Is("security.0.parameter", "X-Api-Key")
	f.try(keyed, "passed passed skipped passed passed passed").Is("ok", "true")
	f.Get(f.agents).OK().Is("items.#", "0")

	f.add(keyed).Expect(http.StatusCreated)
	host.On(fixtures.WellKnownCard, fixtures.ServeJSON(fixtures.RegistryCard(host.URL+"/new")))
	host.On("/rpc", fixtures.ServeJSON(`{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"Only message/send"}}`))
	f.Post(f.agents+"/tides/test", nil).OK().Is("steps.4.status", "warning").Is("steps.5.status", "warning").Has("Refresh")
	host.WantLastKey(t, fixtures.RegistrySecret)

	relay := f.Create("/relays", harness.JSON{"name": harness.Unique("relay"), "folderKeys": []string{strings.TrimPrefix(f.path, "/folders/")}})
	f.try(harness.JSON{"cardUrl": host.URL, "relayId": relay.Text("id")}, "passed failed skipped skipped skipped skipped").Has("relay")
}

func registryTrialTLS(t *testing.T, f registryFolder) {
	host := fixtures.UnstartedRegistryHost(t)
	host.Config.ErrorLog = log.New(io.Discard, "", 0)
	host.StartTLS()
	f.try(harness.JSON{"cardUrl": host.Agent().URL}, "passed passed failed skipped skipped skipped").Has("--ca-file", "caPem")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: host.Certificate().Raw})
	f.try(harness.JSON{"cardUrl": host.URL, "caPem": string(authority)}, "passed passed passed passed passed passed")
}

func registryTrialForeign(t *testing.T, f registryFolder) {
	named := fixtures.NewRegistryHost(t).Agent()
	host := fixtures.NewRegistryHost(t).On("/card", fixtures.ServeJSON(fixtures.RegistryCard(named.URL+"/rpc")))
	f.try(harness.JSON{"cardUrl": host.URL + "/card", "headers": registryKey}, "passed passed skipped passed failed skipped").Has(host.URL, named.URL, "override")
	named.WantUntouched(t)
}

func registryTrialDialects(t *testing.T, f registryFolder) {
	otherVersion := strings.NewReplacer("0.3", "1.0", "1.0", "0.3")
	claiming := func(url, dialect string) harness.JSON {
		return harness.JSON{"buildCard": harness.JSON{"url": url, "dialect": dialect}, "headers": []harness.JSON{{"name": sdk.KeyHeader, "value": sdk.Key}}}
	}
	for _, agent := range sdk.Agents(t) {
		for dialect, url := range agent.Endpoints {
			if dialect == "rest-cx" {
				continue
			}
			f.try(claiming(url, dialect), "passed passed skipped passed passed passed")
			f.try(claiming(url, otherVersion.Replace(dialect)), "passed passed skipped passed passed failed").Has("dialect to " + dialect)
		}
	}
}
