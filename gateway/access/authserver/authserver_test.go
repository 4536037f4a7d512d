package authserver

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/access"
)

func TestWhichRedirectURIsAreTaken(t *testing.T) {
	for uri, host := range map[string]string{
		"https://App.example/back?x=1":    "app.example",
		"http://localhost:8123/callback":  "localhost:8123",
		"http://[::1]:9/":                 "[::1]:9",
		"cursor://editor/oauth/callback":  "cursor://editor",
		"com.example.app:/oauth2redirect": "com.example.app://",
	} {
		if redirect, err := parseRedirect(uri); err != nil || redirect.Host() != host {
			t.Errorf("%s: %v, or another host than %s", uri, err, host)
		}
	}
	for _, uri := range []string{
		"", "/relative", "//app.example/", "https:///path", "http://app.example/", "http://localhost.app.example/",
		"http://127.0.0.1@app.example/", "https://good.example@app.example/", `https://good.example\.app.example/`,
		"https://app.example/#", "https://аpp.example/", "https://%D0%B0pp.example/", "https://app.example/\n",
		"javascript://a/%0Aalert(1)", "JavaScript:alert(1)", "data:text/html,a", "file:///etc/hosts",
		"microsoft-edge:https://app.example", "x-safari-https://app.example", "googlechromes://app.example",
		"https://app.example/" + strings.Repeat("a", maxURI),
	} {
		if _, err := parseRedirect(uri); err == nil {
			t.Errorf("%q was taken", uri)
		}
	}
}

func TestRedirectsMatchExactlyButForALoopbackPort(t *testing.T) {
	for _, c := range []struct {
		registered, asked string
		matches           bool
	}{
		{"http://localhost/callback", "http://localhost:50123/callback", true},
		{"http://127.0.0.1:33418", "http://127.0.0.1:7/", true},
		{"http://localhost/callback", "http://localhost:1/other", false},
		{"http://localhost/callback", "http://localhost:1/callback?next=x", false},
		{"http://127.0.0.1/callback", "http://localhost/callback", false},
		{"https://localhost/callback", "https://localhost:1/callback", false},
		{"https://app.example/back", "https://app.example:8443/back", false},
		{"https://app.example/back", "https://app.example/back/../open", false},
		{"editor://app.example/back", "https://app.example/back", false},
	} {
		if asked, err := parseRedirect(c.asked); err != nil || asked.matches(c.registered) != c.matches {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAnAnswerKeepsTheRedirectsQuery(t *testing.T) {
	redirect, _ := parseRedirect("https://app.example/back?team=a%20b")
	if got := redirect.with(url.Values{"code": {"c"}}); got != "https://app.example/back?team=a%20b&code=c" {
		t.Error(got)
	}
}

func TestAResourceIsOneMCPEndpointOfThisSite(t *testing.T) {
	site := access.Site{PublicURL: "https://portico.example", Org: "Acme"}
	const agent = "/acme/eu/agenthub_/a2a/remote/key/billing"
	for sent, path := range map[string]string{
		"": "/acme/default/mcp",
		"HTTPS://Portico.example:443/Acme/EU/mcp/": "/acme/eu/mcp",
		"https://portico.example" + agent + "/mcp": agent + "/mcp",
		"https://portico.example" + agent:          "",
		"https://portico.example":                  "",
		"https://portico.example/other/eu/mcp":     "",
		"https://portico.example/acme/eu/mcp#x":    "",
		"http://portico.example/acme/eu/mcp":       "",
		"https://other.example/acme/eu/mcp":        "",
	} {
		if resource, err := readResource(site, []string{sent}); resource.Path != path || (err != nil) != (path == "") {
			t.Errorf("%q gave %+v, %v", sent, resource, err)
		}
	}
}

func TestOnlyANamedOriginSkipsTheGuard(t *testing.T) {
	public, operator := new(http.Client), new(http.Client)
	s := &Service{
		Deps:         Deps{PublicClient: public, OperatorClient: operator},
		namedOrigins: map[string]bool{"https://tools.example": true},
	}
	for id, want := range map[string]*http.Client{
		"https://Tools.example:443/client.json":       operator,
		"https://tools.example:8443/client.json":      public,
		"https://tools.example.app.example/client":    public,
		"http://tools.example/client.json":            nil,
		"https://tools.example/":                      nil,
		"https://tools.example/a/%2e%2e/client.json":  nil,
		"https://tools.example@app.example/client":    nil,
		"https://tools.example/client.json#elsewhere": nil,
	} {
		if _, got, err := s.locate(id); got != want || (err != nil) != (want == nil) {
			t.Errorf("%s took the wrong way: %v", id, err)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPruning(t *testing.T) {
	ctx, store, now := t.Context(), dbtest.SQLite(t), time.Now()
	s := &Service{db: store}
	kept := func(want string) {
		t.Helper()
		var left []string
		for _, id := range []string{"crowded-out", "unused", "approved", "connected"} {
			if _, err := store.FindRegisteredClient(ctx, id); !errors.Is(err, db.ErrNotFound) {
				left = append(left, id)
			}
		}
		if got := strings.Join(left, " "); got != want {
			t.Errorf("kept %q, want %q", got, want)
		}
	}
	for i, id := range []string{"approved", "connected", "crowded-out", "unused"} {
		row := db.RegisteredClient{ID: id, CreatedAt: db.At(now.Add(time.Duration(i) * time.Second))}
		check(t, store.CreateRegisteredClient(ctx, row, 1))
		if i < 2 {
			check(t, store.NoteClientApproved(ctx, id))
		}
	}
	check(t, store.Create(ctx, db.Tenant{ID: "tenant", Name: "tenant"}))
	check(t, store.Create(ctx, db.Principal{ID: "user", Kind: access.KindUser, Name: "user"}))
	check(t, store.Create(ctx, db.ConnectedClient{
		ID: "one", TenantID: "tenant", UserID: "user", ClientID: "connected", CodeHash: []byte{1}, FamilyHash: []byte{2},
		RefreshHash: []byte{3}, ExpiresAt: db.At(now.Add(400 * day)),
	}))
	for _, step := range []struct {
		after time.Duration
		kept  string
	}{{0, "unused approved connected"}, {2 * day, "approved connected"}, {370 * day, "connected"}, {402 * day, ""}} {
		check(t, s.prune(ctx, now.Add(step.after)))
		kept(step.kept)
	}
}
