package agents

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestRegistryManagesAgents(t *testing.T) {
	t.Parallel()
	registryCases(t, harness.Start(t, harness.Config{}), map[string]func(*testing.T, registryFolder){
		"from creation to deletion":             registryLifecycle,
		"mistakes name their field":             registryMistakes,
		"a card is built from the short form":   registryBuilds,
		"the served card gives nothing away":    registryServedCard,
		"lists search, filter and page":         registryLists,
		"each role has its reach":               registryRoles,
		"a mask keeps the secret":               registryKeepsSecret,
		"a secret stays with its origin":        registryBindsSecret,
		"a connection stays with its origin":    registryBindsConnection,
		"a refresh shows what changed":          registryRefreshes,
		"a refresh that moves needs confirming": registryConfirmsMove,
	})
}

func registryLifecycle(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t).Agent()
	fields := harness.JSON{"cardJson": fixtures.RegistryCard(host.URL + "/rpc")}
	url := f.add(fields).Expect(http.StatusCreated).Is("active", "true").Text("url")
	f.add(fields).Expect(http.StatusConflict).Is("errors.0.location", "body.slug")
	registryInvalid(f.patch(harness.JSON{"slug": "other"}), "slug")
	registryInvalid(f.refresh(nil), "cardUrl").Has("pasted")

	f.patch(harness.JSON{"cardUrl": host.URL}).OK().Is("url", url).Is("cardSource", "url")
	f.refresh(nil).OK().Is("changed", "false")
	f.patch(harness.JSON{"active": false}).OK()
	f.Send(url, "hi").Refused(http.StatusBadRequest, "AGENT_INACTIVE")
	f.patch(harness.JSON{"active": true}).OK()
	f.Send(url, "hi").OK()
	f.Do(http.MethodDelete, f.agents+"/tides", nil).Expect(http.StatusNoContent)
	f.Send(url, "hi").Refused(http.StatusNotFound, "NOT_FOUND")
	f.Get("/audit?limit=500").OK().Has("agent.create", "agent.update", "agent.refresh", "agent.delete").Lacks(fixtures.RegistrySecret)
}

func registryMistakes(t *testing.T, f registryFolder) {
	card := fixtures.RegistryCard(fixtures.NewRegistryHost(t).URL)
	for _, slug := range []string{"", "Tides", "a b", "a_b", "a/b", "é", strings.Repeat("a", 101)} {
		registryInvalid(f.Post(f.agents, harness.JSON{"slug": slug, "cardJson": card}), "slug")
	}
	registryInvalid(f.add(harness.JSON{}), "cardUrl")
	f.add(harness.JSON{"cardJson": card}).Expect(http.StatusCreated)
	for _, tc := range []struct {
		field  string
		fields harness.JSON
	}{
		{"name", harness.JSON{"name": strings.Repeat("n", 201)}},
		{"cardJson", harness.JSON{"cardJson": "[]"}},
		{"headers[0].value", harness.JSON{"headers": []harness.JSON{{"name": "X-Key", "value": "****"}}}},
		{"forwardHeaders", harness.JSON{"forwardHeaders": []string{"authorization"}}},
		{"forwardHeaders", harness.JSON{"forwardHeaders": []string{"Cookie"}}},
		{"forwardHeaders", harness.JSON{"forwardHeaders": []string{"X_Portico_Hop"}}},
		{"conversationHeaders", harness.JSON{"conversationHeaders": []string{"X-Session"}}},
		{"pushOrigins", harness.JSON{"pushOrigins": []string{"https://hooks.test/path"}}},
		{"extraMethods", harness.JSON{"extraMethods": []string{"two words"}}},
		{"endpoint.dialect", harness.JSON{"endpoint": harness.JSON{"dialect": "grpc"}}},
		{"timeoutSeconds", harness.JSON{"timeoutSeconds": -1}},
		{"rateLimit.perMinute", harness.JSON{"rateLimit": harness.JSON{"burst": 5}}},
		{"caPem", harness.JSON{"caPem": "not a certificate"}},
		{"relayId", harness.JSON{"relayId": "missing"}},
		{"connectionId", harness.JSON{"connectionId": "missing"}},
		{"guardrails[0].pattern", harness.JSON{"guardrails": []harness.JSON{{"kind": "regex", "action": "block", "pattern": "("}}}},
	} {
		registryInvalid(f.patch(tc.fields), tc.field)
	}
}

func registryBuilds(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t)
	draft := harness.JSON{"url": host.URL + "/v1/apps/7/message:send", "dialect": "rest-cx", "skills": []harness.JSON{{"name": "Book a table"}}}
	created := f.add(harness.JSON{"name": "Host", "buildCard": draft}).Expect(http.StatusCreated).
		Is("endpoints.0.url", host.URL+"/v1/apps/7").Is("dialects", `["rest-cx"]`).Has("/message:send was removed")
	f.Get(created.Text("url"), "A2A-Version", "1.0").OK().Is("name", "Host").Is("skills.0.id", "book-a-table")

	f.patch(harness.JSON{"buildCard": harness.JSON{"url": host.URL, "dialect": "jsonrpc-0.3"}}).OK().Is("dialects", `["jsonrpc-0.3"]`)
	registryInvalid(f.refresh(nil), "cardUrl").Has("built")
	host.WantUntouched(t)
}

func registryServedCard(_ *testing.T, f registryFolder) {
	url := f.add(harness.JSON{"cardJson": `{"url":"https://inner.invalid/a","documentationUrl":"https://inner.invalid/docs",
		"supportedInterfaces":[{"url":"https://inner.invalid/b","tenant":"tenant-7"}],"capabilities":{"pushNotifications":true},
		"authentication":{"schemes":["agent-key"]},"skills":[{"name":"Tides","security":[{"agent-key":[]}]}],"signatures":[{}]}`}).Expect(http.StatusCreated).Text("url")
	for version, endpoint := range map[string]string{"": "url", "1.0": "supportedInterfaces.0.url"} {
		f.Get(url+fixtures.WellKnownCard, "A2A-Version", version).OK().Is(endpoint, url).Is("name", "tides").Is("skills.0.name", "Tides").
			Is("capabilities.pushNotifications", "true").Lacks("inner.invalid", "tenant-7", "agent-key", "signatures")
	}
	f.patch(harness.JSON{"guardrails": []harness.JSON{{"kind": "pii", "action": "redact", "on": []string{"response"}}}}).OK()
	f.Get(url).OK().Is("capabilities.pushNotifications", "false")
}

func registryLists(t *testing.T, f registryFolder) {
	card := fixtures.RegistryCard(fixtures.NewRegistryHost(t).URL)
	for i, name := range []string{"Überweisung", "100% sure", "Plain"} {
		f.Create(f.agents, harness.JSON{"slug": fmt.Sprint("agent-", i), "name": name, "cardJson": card, "active": i < 2})
	}
	for query, want := range map[string]string{
		"search=%C3%BCBER": `["agent-0"]`, "search=%25": `["agent-1"]`, "search=_": `[]`, "search=%00plain": `["agent-2"]`,
		"status=inactive": `["agent-2"]`, "status=down": `[]`, "limit=2": `["agent-0","agent-1"]`,
	} {
		f.Get(f.agents+"?"+query).OK().Is("items.#.slug", want).Lacks("cardJson")
	}
	next := f.Get(f.agents + "?limit=2").Text("next")
	f.Get(f.agents+"?limit=2&cursor="+next).OK().Is("items.#.slug", `["agent-2"]`).Is("next", "")
}

func registryRoles(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t).Agent()
	fields := harness.JSON{"cardUrl": host.URL}
	as := func(role string) registryFolder { return registryFolder{f.App(f.path, role), f.path, f.agents} }
	outsider, member, user, developer := as(""), as("member"), as("automation-user"), as("automation-developer")

	outsider.add(fields).Expect(http.StatusNotFound)
	user.add(fields).Expect(http.StatusForbidden).Has("Agents.Create")
	user.Post(f.path+"/agent-tests", fields).Expect(http.StatusForbidden)
	host.WantUntouched(t)
	developer.add(fields).Expect(http.StatusCreated)
	member.Get(f.agents).Expect(http.StatusForbidden).Has("Agents.View")
	user.Get(f.agents + "/tides").OK().Lacks(host.URL)
	user.Get(f.agents).OK().Lacks(host.URL)
	user.patch(harness.JSON{"name": "x"}).Expect(http.StatusForbidden).Has("Agents.Edit")
	user.refresh(nil).Expect(http.StatusForbidden)
	user.Do(http.MethodDelete, f.agents+"/tides", nil).Expect(http.StatusForbidden).Has("Agents.Delete")

	developer.patch(harness.JSON{"captureContent": true}).Expect(http.StatusForbidden).Has("Traces.ViewContent")
	f.patch(harness.JSON{"captureContent": true}).OK()
	developer.patch(harness.JSON{"captureContent": true, "name": "Still captured"}).OK()
}
