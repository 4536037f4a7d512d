package agents

import (
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

var registryMasked = []harness.JSON{{"name": "x-api-key", "value": "****"}}

func registryKeepsSecret(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t).Agent()
	url := f.add(harness.JSON{"cardUrl": host.URL, "headers": []harness.JSON{{"name": " X-Api-Key: " + fixtures.RegistrySecret}}}).
		Expect(http.StatusCreated).Is("headers.0.name", "X-Api-Key").Is("headers.0.value", "****").Text("url")
	for _, edit := range []harness.JSON{{"headers": registryMasked}, {"name": "Renamed"}, {"endpoint": harness.JSON{"url": host.URL + "/rpc"}}} {
		f.patch(edit).OK().Lacks(fixtures.RegistrySecret)
		f.Send(url, "hi").OK()
		host.WantLastKey(t, fixtures.RegistrySecret)
	}
	f.patch(harness.JSON{"headers": []harness.JSON{}}).OK()
	f.Send(url, "hi").OK()
	host.WantLastKey(t, "")
}

func registryBindsSecret(t *testing.T, f registryFolder) {
	host, other := fixtures.NewRegistryHost(t).Agent(), fixtures.NewRegistryHost(t).Agent()
	host.On("/pointing-away", fixtures.ServeJSON(fixtures.RegistryCard(other.URL+"/rpc")))
	url := f.add(harness.JSON{"cardUrl": host.URL, "headers": registryKey}).Expect(http.StatusCreated).Text("url")
	relay := f.Create("/relays", harness.JSON{"name": harness.Unique("relay"), "folderKeys": []string{strings.TrimPrefix(f.path, "/folders/")}})
	for _, move := range []harness.JSON{
		{"cardUrl": other.URL},
		{"cardUrl": other.URL, "cardJson": fixtures.RegistryCard(host.URL + "/rpc")},
		{"cardJson": fixtures.RegistryCard(other.URL), "headers": registryMasked},
		{"buildCard": harness.JSON{"url": other.URL, "dialect": "jsonrpc-0.3"}},
		{"endpoint": harness.JSON{"url": other.URL}},
		{"relayId": relay.Text("id")},
	} {
		registryInvalid(f.patch(move), "headers[0].value").Has("Enter it again")
		registryInvalid(f.Post(f.agents+"/tides/test", move), "headers[0].value")
	}
	registryInvalid(f.patch(harness.JSON{"cardUrl": host.URL + "/pointing-away"}), "headers[0].value")
	f.Post(f.agents+"/tides/test", harness.JSON{"cardUrl": host.URL + "/pointing-away"}).OK().Is("ok", "false")
	other.WantUntouched(t)

	f.patch(harness.JSON{"cardUrl": other.URL, "headers": registryKey}).OK()
	f.Send(url, "hi").OK()
	other.WantLastKey(t, fixtures.RegistrySecret)
}

func registryBindsConnection(t *testing.T, f registryFolder) {
	host, other := fixtures.NewRegistryHost(t).Agent(), fixtures.NewRegistryHost(t).Agent()
	elsewhere := f.Folder()
	id := f.Create(elsewhere+"/connections", harness.JSON{"name": "Tides", "serviceUrl": host.URL, "kind": "bearer", "token": fixtures.RegistrySecret}).Text("id")
	developer := registryFolder{f.App(f.path, "automation-developer"), f.path, f.agents}
	registryInvalid(developer.add(harness.JSON{"cardUrl": host.URL, "connectionId": id}), "connectionId")
	registryInvalid(f.add(harness.JSON{"cardUrl": other.URL, "connectionId": id}), "connectionId")
	host.WantUntouched(t)

	f.add(harness.JSON{"cardUrl": host.URL, "connectionId": id}).Expect(http.StatusCreated)
	f.Get(elsewhere + "/connections/" + id).OK().Has("Tide tables")
	developer.patch(harness.JSON{"name": "Renamed", "connectionId": id}).OK()
	registryInvalid(f.patch(harness.JSON{"endpoint": harness.JSON{"url": other.URL}}), "connectionId")
	other.WantUntouched(t)
	f.Do(http.MethodDelete, f.agents+"/tides", nil).OK()
	f.Get(elsewhere + "/connections/" + id).OK().Lacks("Renamed")
}

func registryRefreshes(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t).Agent()
	url := f.add(harness.JSON{"cardUrl": host.URL, "name": "Ours"}).Expect(http.StatusCreated).Text("url")
	host.On(fixtures.WellKnownCard, registryStatus(http.StatusInternalServerError))
	f.refresh(nil).Expect(http.StatusBadGateway).Has("500", "stored one stays")
	f.Get(url).OK().Is("version", "1.0.0")

	host.On(fixtures.WellKnownCard, fixtures.ServeJSON(strings.Replace(fixtures.RegistryCard(host.URL+"/rpc"), "1.0.0", "2.0.0", 1)))
	f.refresh(harness.JSON{}).OK().Is("changed", "true").Is("name", "Ours").Has(`-  \"version\": \"1.0.0\"`, `+  \"version\": \"2.0.0\"`)
	f.Get(url).OK().Is("version", "2.0.0")
}

func registryConfirmsMove(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t).Agent()
	url := f.add(harness.JSON{"cardUrl": host.URL, "headers": registryKey}).Expect(http.StatusCreated).Text("url")
	for _, byName := range []bool{true, false} {
		moved := fixtures.NewRegistryHost(t).Agent()
		host.On(fixtures.WellKnownCard, fixtures.ServeJSON(fixtures.RegistryCard(moved.URL+"/rpc")))
		for _, unconfirmed := range []any{nil, harness.JSON{"confirmOrigin": false}, harness.JSON{"confirmOrigin": "https://other.invalid"}} {
			f.refresh(unconfirmed).Expect(http.StatusConflict).Is("errors.0.location", "body.confirmOrigin").Has(moved.URL)
		}
		f.Send(url, "hi").OK()
		moved.WantUntouched(t)

		confirmation := harness.JSON{"confirmOrigin": true}
		if byName {
			confirmation["confirmOrigin"] = moved.URL + "/"
		}
		f.refresh(confirmation).OK()
		f.Send(url, "hi").OK()
		moved.WantLastKey(t, fixtures.RegistrySecret)
	}
}
