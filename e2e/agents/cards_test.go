package agents

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestCards(t *testing.T) {
	t.Parallel()
	registryCases(t, harness.Start(t, harness.Config{}), map[string]func(*testing.T, registryFolder){
		"the form follows what is offered":    cardFollowsTheOffer,
		"it is revalidated by its date":       cardIsDated,
		"a relative endpoint resolves":        cardIsRelative,
		"an override mends an unusable card":  cardIsMended,
		"an extended card is not found first": cardIsNotTheExtendedOne,
	})
}

func cardFollowsTheOffer(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t).Agent()
	url := f.add(harness.JSON{"cardUrl": host.URL}).Expect(http.StatusCreated).Text("url")
	for _, version := range []string{"", "0.3", "1.0"} {
		f.Get(url, "A2A-Version", version).OK().Is("url", url).Lacks("supportedInterfaces")
	}
	f.Get(url, "A2A-Version", "2.0").Expect(http.StatusBadRequest)
	f.Post(url, fixtures.DialectCall("SendMessage", fixtures.DialectHello), "A2A-Version", "1.0").
		Is("error.code", "-32009")

	f.patch(harness.JSON{"bridge": true}).OK()
	both := f.Get(url).OK().Is("url", url).Lacks(host.URL).
		Is("supportedInterfaces.#.protocolVersion", `["1.0","1.0","0.3","0.3"]`).
		Is("securitySchemes.portico", `{"type":"http","scheme":"bearer","httpAuthSecurityScheme":{"scheme":"bearer"}}`)
	if strings.Count(both.Body, `"securitySchemes"`) != 1 {
		t.Errorf("the schemes are there twice: %s", both.Body)
	}
	f.Get(url, "A2A-Version", "0.3").OK().Lacks("supportedInterfaces", "httpAuthSecurityScheme")
	f.Get(url, "A2A-Version", "1.0").OK().Is("supportedInterfaces.#.protocolVersion", `["1.0","1.0"]`).Is("url", "")
}

func cardIsDated(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t).Agent()
	url := f.add(harness.JSON{"cardUrl": host.URL}).Expect(http.StatusCreated).Text("url")
	// Some of these edits fall within one second.
	for _, bridge := range []bool{true, false, true} {
		date := f.Get(url).OK().Header.Get("Last-Modified")
		at, err := http.ParseTime(date)
		harness.Check(t, err)
		f.Get(url, "If-Modified-Since", date).Expect(http.StatusNotModified)
		f.Get(url, "If-Modified-Since", at.Add(-time.Second).Format(http.TimeFormat)).OK()
		f.Get(url, "If-Modified-Since", "yesterday").OK()
		f.Get(url, "If-Modified-Since", date, "If-None-Match", `"other"`).OK()
		f.patch(harness.JSON{"bridge": bridge}).OK()
		f.Get(url, "If-Modified-Since", date).OK()
	}
}

func cardIsRelative(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t)
	host.On("/a/card", fixtures.ServeJSON(fixtures.RegistryCard("rpc"))).On("/a/rpc", harness.Echo)
	added := f.add(harness.JSON{"cardUrl": host.URL + "/a/card"}).Expect(http.StatusCreated).
		Is("endpoints.0.url", host.URL+"/a/rpc")
	f.Send(added.Text("url"), "hi").OK().Has("result")
	f.Get(added.Text("url")).OK().Lacks(host.URL)

	host.On("/a/card", fixtures.ServeJSON(fixtures.RegistryCard("/b")))
	f.Post(f.agents+"/"+added.Text("slug")+"/refresh", harness.JSON{}).OK().Is("endpoints.0.url", host.URL+"/b")
	registryInvalid(f.patch(harness.JSON{"cardUrl": ""}), "endpoint.url").Has("absolute URL")
}

func TestAHealthCheckReadsARelativeCard(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--health-interval", "1s"}})
	host, agents := fixtures.NewRegistryHost(t), p.Admin.Folder()+"/agents"
	host.On("/card", fixtures.ServeJSON(fixtures.RegistryCard("/rpc"))).On("/rpc", harness.Echo)
	p.Admin.Create(agents, harness.JSON{"slug": "tides", "cardUrl": host.URL + "/card"})
	host.On("/card", fixtures.ServeJSON(fixtures.RegistryCard("/moved")))
	harness.Eventually(t, "the drift", func() bool {
		return strings.Contains(p.Admin.Get(agents+"/tides").Text("health.drift"), "/moved")
	})
}

func cardIsMended(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t)
	unusable, override := fixtures.RegistryCard("0.0.0.0:8000"), harness.JSON{"url": host.URL + "/rpc"}
	host.On("/rpc", harness.Echo).On(fixtures.WellKnownCard, fixtures.ServeJSON(unusable))
	registryInvalid(f.add(harness.JSON{"cardUrl": host.URL}), "cardUrl").Has("absolute URL")
	registryInvalid(f.add(harness.JSON{"cardJson": unusable}), "cardJson").Has("absolute URL")
	f.Create(f.agents, harness.JSON{"slug": "pasted", "cardJson": unusable, "endpoint": override})

	// The override must not make a card of whatever the typed URL answers.
	host.On("/", fixtures.ServeJSON(`{"name":"server","status":"ok"}`))
	url := f.add(harness.JSON{"cardUrl": host.URL, "endpoint": override}).Expect(http.StatusCreated).
		Is("name", "Tide tables").Text("url")
	registryInvalid(f.patch(harness.JSON{"endpoint": harness.JSON{}}), "endpoint.url")
	f.Send(url, "hi").OK().Has("result")
}

func cardIsNotTheExtendedOne(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t).Agent()
	host.On("/rest/v1/card", fixtures.ServeJSON(fixtures.RegistryCard(host.URL+"/extended")))
	f.add(harness.JSON{"cardUrl": host.URL + "/rest"}).Expect(http.StatusCreated).
		Is("cardUrl", host.URL+fixtures.WellKnownCard)
}

func TestPublicCards(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	folder, upstream := p.Admin.Folder(), harness.NewUpstream(t, harness.Echo)
	remote := p.Admin.Register(folder, upstream, nil)
	hosted := p.Admin.Create(folder+"/hosted-agents", harness.JSON{
		"name": "Helper", "instructions": "Help.", "model": harness.JSON{"baseUrl": upstream.URL, "name": "m"},
	})
	stranger, outsider := &harness.Client{T: t}, p.Admin.App(p.Admin.Folder(), "automation-user")
	unknown := stranger.Get(remote.URL + "-unknown").Expect(http.StatusUnauthorized).Body
	hidden := func(url string) {
		t.Helper()
		if got := stranger.Get(url).Expect(http.StatusUnauthorized).Body; got != unknown {
			t.Errorf("%s answers %s, but an unknown agent %s", url, got, unknown)
		}
	}
	publish := func(path string, on bool) { p.Admin.Do(http.MethodPatch, path, harness.JSON{"publicCard": on}).OK() }

	for path, url := range map[string]string{
		remote.Path: remote.URL, folder + "/hosted-agents/" + hosted.Text("releaseId"): hosted.Text("url"),
	} {
		hidden(url)
		outsider.Get(url).Expect(http.StatusNotFound)
		publish(path, true)
		date := stranger.Get(url+fixtures.WellKnownCard).OK().Is("url", url).Header.Get("Last-Modified")
		stranger.Get(url, "If-Modified-Since", date).Expect(http.StatusNotModified)
		stranger.Get(url, "Authorization", "Bearer for-another-service").OK()
		outsider.Get(url).OK()

		stranger.Send(url, "hi").Expect(http.StatusUnauthorized)
		outsider.Send(url, "hi").Expect(http.StatusNotFound)
		stranger.Post(url, fixtures.DialectCall("GetExtendedAgentCard", "{}")).Expect(http.StatusUnauthorized)
		for _, below := range []string{"/v1/card", "/extendedAgentCard", "/tasks"} {
			stranger.Get(url + below).Expect(http.StatusUnauthorized)
		}
		hidden(strings.Replace(url, "/default/default/", "/other/default/", 1))
		hidden(strings.Replace(url, "/default/default/", "/default/other/", 1))
		publish(path, false)
		hidden(url)
	}

	p.Admin.Do(http.MethodPatch, remote.Path, harness.JSON{"publicCard": true, "active": false}).OK()
	hidden(remote.URL)
	if len(upstream.Received()) > 0 {
		t.Errorf("the agent was contacted: %+v", upstream.Last())
	}
}

func TestReadsOfAPublicCardAreOnlySampled(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	agent := p.Admin.Register(p.Admin.Folder(), harness.NewUpstream(t, harness.Echo), harness.JSON{"publicCard": true})
	const reads, burst = 150, 60
	stranger, began := &harness.Client{T: t}, time.Now()
	for range reads {
		stranger.Get(agent.URL).OK()
	}
	allowed := burst + int64(time.Since(began)/time.Second) + 1
	p.Admin.Trace(p.Admin.Send(agent.URL, "hi").OK().Header)
	if kept := p.Admin.Get("/traces?limit=200").OK().At("items.#").Int() - 1; kept < 1 || kept > allowed {
		t.Errorf("%d reads left %d traces, want 1 to %d", reads, kept, allowed)
	}
}

func TestRecipesSayWhenTheyNeedTheBridge(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	folder := p.Admin.Folder()
	agent := p.Admin.Register(folder, harness.NewUpstream(t, harness.Echo), harness.JSON{
		"endpoint": harness.JSON{"dialect": "jsonrpc-1.0"},
	})
	console, page := p.User(folder, "automation-user").Console, "/default/default/console"+agent.Path
	console.Get(page).OK().Has("Strands recipe", "It speaks JSON-RPC 0.3").Lacks("It speaks JSON-RPC 1.0")
	p.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"bridge": true}).OK()
	console.Get(page).OK().Has("Strands recipe", "No version").Lacks("It speaks JSON-RPC", "?A2A-Version")
}
