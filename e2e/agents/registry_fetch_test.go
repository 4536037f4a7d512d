package agents

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestRegistryFetchesCards(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--max-card-size", "8KiB"}})
	registryCases(t, p, map[string]func(*testing.T, registryFolder){
		"the URL that worked is stored":       registryFindsCard,
		"both versions are asked for":         registryMergesVersions,
		"a version may be refused":            registryOneVersion,
		"the form's credentials go with it":   registryFetchesWithKey,
		"redirects stay within the origin":    registryRedirects,
		"gzip is decoded within the limit":    registryGzip,
		"a failure stores nothing":            registryFailedFetch,
		"a pasted card wins":                  registryPasteWins,
		"an endpoint is used as written":      registryExactEndpoint,
		"a foreign endpoint can be corrected": registryOverride,
		"loops are refused":                   registryLoops,
	})
}

func registryFindsCard(t *testing.T, f registryFolder) {
	for _, tc := range []struct{ typed, at string }{
		{"", fixtures.WellKnownCard},
		{"/", "/.well-known/agent.json"},
		{"/a2a/tides/", "/a2a/tides" + fixtures.WellKnownCard},
		{"/a2a/tides", "/a2a/tides/.well-known/agent.json"},
		{"/a2a/tides", fixtures.WellKnownCard},
		{fixtures.WellKnownCard, "/.well-known/agent.json"},
		{"/v1/card", "/v1/card"},
		{"/reasoningEngines/7/a2a", "/reasoningEngines/7/a2a/v1/card"},
		{"/protocols/a2a/?api-version=1", "/protocols/a2a/agentCard/v1.0?api-version=1"},
		{"/card?assistant_id=7&a=%2F", "/card?assistant_id=7&a=%2F"},
	} {
		host := fixtures.NewRegistryHost(t)
		host.On(tc.at, fixtures.ServeJSON(fixtures.RegistryCard(host.URL+"/rpc"))).On("/a2a/tides", registryStatus(http.StatusMethodNotAllowed))
		f.Create(f.agents, harness.JSON{"slug": harness.Unique("agent"), "cardUrl": " " + host.URL + tc.typed + "\n"}).
			Is("cardUrl", host.URL+tc.at).Is("name", "Tide tables").Is("description", "Knows when the water turns.")
	}
}

func registryMergesVersions(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t)
	host.On("/old", harness.Echo).On("/new", harness.Echo).On("/card", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("A2A-Version") == "1.0" {
			harness.WriteJSON(w, registryCardV1(host.URL+"/new", "JSONRPC"))
		} else {
			harness.WriteJSON(w, fixtures.RegistryCard(host.URL+"/old"))
		}
	})
	url := f.add(harness.JSON{"cardUrl": host.URL + "/card"}).Expect(http.StatusCreated).Is("dialects", `["jsonrpc-0.3","jsonrpc-1.0"]`).Text("url")
	f.Get(url + fixtures.WellKnownCard).OK()
	f.Send(url, "hi").OK()
	f.Post(url, `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"messageId":"m","parts":[{"text":"hi"}]}}}`, "A2A-Version", "1.0").OK()
	var seen []string
	for _, request := range host.Requests() {
		seen = append(seen, request.URI)
	}
	if got := strings.Join(seen, " "); got != "/card /card /old /new" {
		t.Errorf("the card should be fetched on saving only, and each version sent to its endpoint: %s", got)
	}
}

func registryOneVersion(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t)
	host.On("/card", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("A2A-Version") != "1.0" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		harness.WriteJSON(w, registryCardV1(host.URL, "HTTP+JSON"))
	})
	url := f.add(harness.JSON{"cardUrl": host.URL + "/card"}).Expect(http.StatusCreated).Text("url") + fixtures.WellKnownCard
	f.Get(url, "A2A-Version", "0.3").Expect(http.StatusBadRequest).Has("version 0.3", "A2A-Version: 1.0", "bridge")
	f.Get(url).OK().Is("supportedInterfaces.#.protocolVersion", `["1.0"]`).Lacks("preferredTransport")
	f.Get(url+"?A2A-Version=1.0").OK().Is("supportedInterfaces.#.protocolBinding", `["HTTP+JSON"]`)

	f.patch(harness.JSON{"bridge": true}).OK()
	f.Get(url).OK().Is("additionalInterfaces.#.transport", `["JSONRPC","HTTP+JSON"]`)
	f.Get(url, "A2A-Version", "1.0").OK().Is("supportedInterfaces.#.protocolBinding", `["HTTP+JSON","JSONRPC"]`)
	f.patch(harness.JSON{"endpoint": harness.JSON{"dialect": "rest-0.3"}}).OK()
	f.Get(url).OK().Is("preferredTransport", "JSONRPC")
}

func registryFetchesWithKey(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t)
	echoing := strings.Replace(fixtures.RegistryCard(host.URL), "Knows", fixtures.RegistrySecret+" knows", 1)
	host.On(fixtures.WellKnownCard, registryLocked(fixtures.ServeJSON(echoing)))
	registryInvalid(f.add(harness.JSON{"cardUrl": host.URL}), "cardUrl").Has("401", "add a header or a connection")
	f.add(harness.JSON{"cardUrl": host.URL, "headers": registryKey}).Expect(http.StatusCreated).Lacks(fixtures.RegistrySecret)

	const project = "project-in-the-path"
	host.On("/card", fixtures.ServeJSON(fixtures.RegistryCard(host.URL+"/"+project)))
	f.Create(f.agents, harness.JSON{"slug": "third", "cardUrl": host.URL + "/card", "headers": []harness.JSON{{"name": "X-Project", "value": project}}}).
		Is("endpoints.0.url", host.URL+"/"+project)

	connection := f.Create(f.path+"/connections", harness.JSON{"name": "Tides", "serviceUrl": host.URL, "kind": "bearer", "token": "from-the-connection"})
	f.Create(f.agents, harness.JSON{"slug": "second", "cardUrl": host.URL, "connectionId": connection.Text("id"),
		"headers": append([]harness.JSON{{"name": "Authorization", "value": "%ASSETS/Missing%"}}, registryKey...)})
	requests := host.Requests()
	if got := requests[len(requests)-1].Header.Get("Authorization"); got != "Bearer from-the-connection" {
		t.Errorf("Authorization = %q", got)
	}
}

func registryRedirects(t *testing.T, f registryFolder) {
	host, elsewhere := fixtures.NewRegistryHost(t), fixtures.NewRegistryHost(t).Agent()
	host.On("/away", http.RedirectHandler(elsewhere.URL+fixtures.WellKnownCard, http.StatusTemporaryRedirect).ServeHTTP)
	registryInvalid(f.add(harness.JSON{"cardUrl": host.URL + "/away", "headers": registryKey}), "cardUrl").Has("redirect")
	elsewhere.WantUntouched(t)

	host.On("/card", http.RedirectHandler("/card/", http.StatusPermanentRedirect).ServeHTTP).On("/card/", fixtures.ServeJSON(fixtures.RegistryCard(host.URL)))
	f.add(harness.JSON{"cardUrl": host.URL + "/card"}).Expect(http.StatusCreated)
}

func registryGzip(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t)
	zipped := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			writer := gzip.NewWriter(w)
			_, _ = io.WriteString(writer, body)
			_ = writer.Close()
		}
	}
	large := fixtures.RegistryCard(host.URL) + strings.Repeat(" ", 8<<10)
	host.On("/large", zipped(large)).On("/card", zipped("\uFEFF"+fixtures.RegistryCard(host.URL)))
	registryInvalid(f.add(harness.JSON{"cardUrl": host.URL + "/large"}), "cardUrl").Has("8.0 KiB", "--max-card-size")
	registryInvalid(f.add(harness.JSON{"cardJson": large}), "cardJson").Has("8.0 KiB")
	f.add(harness.JSON{"cardUrl": host.URL + "/card"}).Expect(http.StatusCreated)
}

func registryFailedFetch(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t).On("/page", fixtures.ServeJSON("<html>")).On("/broken", fixtures.ServeJSON("{\"name\":\"x\",\n\"url\":}")).
		On("/unusable", fixtures.ServeJSON(`{"name":"x","url":"localhost:8080"}`))
	for path, cause := range map[string]string{"/none": "404", "/page": "other than a JSON object", "/broken": "line 2, column 7", "/unusable": "absolute URL"} {
		registryInvalid(f.add(harness.JSON{"cardUrl": host.URL + path}), "cardUrl").Has(cause)
	}
	registryInvalid(f.add(harness.JSON{"cardUrl": "agent.example.com"}), "cardUrl").Has("https://")
	f.Get(f.agents).OK().Is("items.#", "0")
}

func registryPasteWins(t *testing.T, f registryFolder) {
	host := fixtures.NewRegistryHost(t).Agent()
	pasted := "\uFEFF" + strings.ReplaceAll(strings.Replace(fixtures.RegistryCard(host.URL+"/rpc"), "Tide tables", "Pasted", 1), "\n", "\r\n")
	f.add(harness.JSON{"cardUrl": host.URL, "cardJson": pasted}).Expect(http.StatusCreated).Is("name", "Pasted").Is("cardSource", "pasted")
	f.patch(harness.JSON{"cardUrl": host.URL, "name": "Renamed"}).OK()
	host.WantUntouched(t)
	f.refresh(nil).OK().Is("cardSource", "url").Is("cardUrl", host.URL+fixtures.WellKnownCard)
}

func registryExactEndpoint(t *testing.T, f registryFolder) {
	for _, uri := range []string{"/rpc/", "/rpc?b=2&a=1", "/runtimes/arn%3Aaws%2Fagent/invocations"} {
		host := fixtures.NewRegistryHost(t).On(uri, harness.Echo)
		url := f.Create(f.agents, harness.JSON{"slug": harness.Unique("agent"), "cardJson": fixtures.RegistryCard(host.URL + uri)}).Text("url")
		f.Send(url, "hi").OK().Has("echo: hi")
	}
}

func registryOverride(t *testing.T, f registryFolder) {
	host, named := fixtures.NewRegistryHost(t), fixtures.NewRegistryHost(t)
	host.On("/card", fixtures.ServeJSON(registryCardV1(named.URL+"/rpc", "JSONRPC"))).On("/rpc", harness.Echo)
	created := f.add(harness.JSON{"cardUrl": host.URL + "/card"}).Expect(http.StatusCreated)
	if notice := created.Text("notices.0"); !strings.Contains(notice, host.URL) || !strings.Contains(notice, named.URL) {
		t.Errorf("the notice should name both origins: %q", notice)
	}
	f.patch(harness.JSON{"endpoint": harness.JSON{"url": host.URL + "/rpc", "dialect": "jsonrpc-0.3"}}).OK().Is("dialects", `["jsonrpc-0.3"]`)
	f.Send(created.Text("url"), "hi").OK().Has("echo: hi")
	named.WantUntouched(t)
	f.patch(harness.JSON{"endpoint": harness.JSON{}}).OK().Is("endpoints.0.url", named.URL+"/rpc")
}

func registryLoops(t *testing.T, f registryFolder) {
	self := strings.Replace(f.Origin, "127.0.0.1", "localhost", 1)
	host := fixtures.NewRegistryHost(t).On("/card", fixtures.ServeJSON(fixtures.RegistryCard(f.Origin+"/x")))
	registryInvalid(f.add(harness.JSON{"cardUrl": self + "/x"}), "cardUrl").Has("loop")
	registryInvalid(f.add(harness.JSON{"cardUrl": host.URL + "/card"}), "cardUrl").Has("loop")
	registryInvalid(f.add(harness.JSON{"cardJson": fixtures.RegistryCard(self)}), "cardJson").Has("loop")
	registryInvalid(f.add(harness.JSON{"cardJson": fixtures.RegistryCard(host.URL), "endpoint": harness.JSON{"url": self}}), "endpoint.url").Has("loop")
}
