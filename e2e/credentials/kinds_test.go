package credentials

import (
	"bytes"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"portico/db/dbtest"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/e2e/oidc"
)

func TestConnectionsWithAFixedSecret(t *testing.T) {
	t.Parallel()
	s := fixtures.NewCredentialScene(t, harness.Config{Data: t.TempDir()}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("fail") || r.Method == http.MethodGet {
			http.Error(w, fmt.Sprint(r.URL, r.Header), http.StatusForbidden)
			return
		}
		harness.Echo(w, r)
	})
	secrets := []string{"bearer-secret", "header-secret", "query&secret", "query%26secret", "basic-secret", "cm9ib3Q6YmFzaWMtc2VjcmV0"}
	for _, c := range []struct {
		kind               string
		fields             harness.JSON
		header, value, uri string
	}{
		{"bearer", harness.JSON{"token": " Bearer bearer-secret\n"}, "Authorization", "Bearer bearer-secret", "/rpc"},
		{"api-key", harness.JSON{"apiKey": "header-secret", "keyName": "x_api_key"}, "X_api_key", "header-secret", "/rpc"},
		{"api-key", harness.JSON{"apiKey": "query&secret", "keyIn": "query", "keyName": "key"}, "Authorization", "", "/rpc?key=query%26secret"},
		{"basic", harness.JSON{"username": "robot", "password": "basic-secret"}, "Authorization", "Basic cm9ib3Q6YmFzaWMtc2VjcmV0", "/rpc"},
	} {
		id := s.Connection(c.kind, c.fields)
		agent := s.Register(harness.JSON{"connectionId": id, "headers": fixtures.CredentialHeaders(c.header, "gives way")})
		s.Arrives(s.Admin, agent, c.header, c.value)
		if got := s.Upstream.Last().URI; got != c.uri {
			t.Errorf("%s: the agent got %s, want %s", c.kind, got, c.uri)
		}
		s.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"endpoint": harness.JSON{"url": s.Upstream.URL + "/rpc?fail"}}).OK()
		echoed := s.Admin.Send(agent.URL, "hello").Expect(http.StatusForbidden).Has("****").Lacks(secrets...)
		s.Admin.Trace(echoed.Header).Lacks(secrets...)
		s.Admin.Post(s.Folder+"/connections/"+id+"/test", nil).OK().Is("ok", "false").Is("serviceStatus", "403").Lacks(secrets...)
	}
	s.Admin.Get(s.Folder + "/connections").Has("****").Lacks(secrets...)
	s.Admin.Get("/audit").Has("connection.create").Lacks(secrets...)
	s.Stop()
	stored, err := os.ReadFile(filepath.Join(s.Data, "portico.db"))
	harness.Check(t, err)
	for _, secret := range secrets {
		if bytes.Contains(append(stored, s.Output()...), []byte(secret)) {
			t.Errorf("%s is in the database or the log", secret)
		}
	}
}

func TestConnectionIsBoundToItsDestination(t *testing.T) {
	t.Parallel()
	s := fixtures.NewCredentialScene(t, harness.Config{}, nil)
	issuer, elsewhere := fixtures.CredentialIssuer(t), harness.NewUpstream(t, nil)
	id := s.Connection("oauth2-client-credentials", harness.JSON{"tokenUrl": issuer.URL, "clientId": "c", "clientSecret": "client-secret"})
	relay := s.Admin.Create("/relays", harness.JSON{"name": "office", "folderKeys": []string{filepath.Base(s.Folder)}}).Text("id")
	for field, value := range map[string]string{"serviceUrl": elsewhere.URL, "tokenUrl": elsewhere.URL, "relayId": relay, "tokenRelayId": relay} {
		s.PatchConnection(id, harness.JSON{field: value}).Expect(http.StatusUnprocessableEntity).Has("clientSecret", "again")
		s.PatchConnection(id, harness.JSON{field: value, "clientSecret": "****"}).Expect(http.StatusUnprocessableEntity)
	}
	s.PatchConnection(id, harness.JSON{"serviceUrl": s.Upstream.URL + "/v2", "clientSecret": "****"}).OK()
	agent := s.Register(harness.JSON{"connectionId": id})
	s.Arrives(s.Admin, agent, "Authorization", "Bearer issued-token-1")

	for _, body := range []harness.JSON{{"cardUrl": elsewhere.URL}, {"cardJson": elsewhere.Card()}, {"cardJson": s.Upstream.Card(), "relayId": relay}} {
		body["slug"], body["connectionId"] = "elsewhere", id
		s.Admin.Post(s.Folder+"/agents", body).Expect(http.StatusUnprocessableEntity).Has("connectionId")
	}
	credentialAttach(s.Admin, s.Admin.Register(s.Folder, elsewhere, nil), "me", id).Expect(http.StatusUnprocessableEntity)
	if received := elsewhere.Received(); len(received) > 0 {
		t.Errorf("the other origin received %+v", received)
	}

	s.PatchConnection(id, harness.JSON{"name": "renamed"}).OK()
	s.Arrives(s.Admin, agent, "Authorization", "Bearer issued-token-1")
	s.PatchConnection(id, harness.JSON{"scopes": []string{"more"}}).OK()
	s.Arrives(s.Admin, agent, "Authorization", "Bearer issued-token-2")
}

func TestConnectionInputIsChecked(t *testing.T) {
	t.Parallel()
	s := fixtures.NewCredentialScene(t, harness.Config{}, nil)
	const provider = "https://provider.example/token"
	for field, body := range map[string]harness.JSON{
		"kind":                  {"kind": "magic"},
		"token":                 {"kind": "bearer", "token": "top\nsecret"},
		"name":                  {"kind": "bearer", "token": "t", "name": " "},
		"serviceUrl":            {"kind": "bearer", "token": "t", "serviceUrl": "https://user:top-secret@agent.example"},
		"password":              {"kind": "bearer", "token": "t", "password": "top-secret"},
		"relayId":               {"kind": "bearer", "token": "t", "relayId": "none"},
		"keyName":               {"kind": "api-key", "apiKey": "k", "keyName": "Host"},
		"clientSecret":          {"kind": "oauth2-client-credentials", "tokenUrl": provider, "clientId": "c", "clientSecret": "****"},
		"authorizationUrl":      {"kind": "oauth2-authorization-code", "tokenUrl": provider, "clientId": "c", "authorizationUrl": "javascript:alert(1)"},
		"extraParams":           {"kind": "oauth2-authorization-code", "tokenUrl": provider, "clientId": "c", "authorizationUrl": provider, "extraParams": harness.JSON{"state": "x"}},
		"privateKey":            {"kind": "oauth2-jwt-bearer", "tokenUrl": provider, "issuer": "i", "privateKey": "top-secret"},
		"serviceAccountKey":     {"kind": "google-service-account", "serviceAccountKey": `{"type":"external_account","note":"top-secret"}`},
		"useDefaultCredentials": {"kind": "google-service-account", "useDefaultCredentials": true},
		"clientKeyPem":          {"kind": "client-certificate", "clientCertPem": "c"},
	} {
		s.Admin.Post(s.Folder+"/connections", s.ConnectionBody("", body)).Expect(http.StatusUnprocessableEntity).Has(field + `"`).Lacks("top")
	}
	s.Admin.Get(s.Folder+"/connections").Is("items.#", "0")
}

func TestClientCredentialsAtAnIndependentProvider(t *testing.T) {
	t.Parallel()
	provider := oidc.Start(t)
	provider.SetClient(oidc.Client{ID: "robot", Secret: "needs escaping: +/%&"})
	s := fixtures.NewCredentialScene(t, harness.Config{}, fixtures.CredentialGate(provider))
	id := s.Connection("oauth2-client-credentials", harness.JSON{
		"tokenUrl": provider.TokenURL, "clientId": "robot", "clientSecret": "needs escaping: +/%&", "scopes": []string{"agent"},
	})
	agent := s.Register(harness.JSON{"connectionId": id})
	s.Admin.Send(agent.URL, "hello").OK().Has("for robot")
	s.Restart()
	s.Admin.Send(agent.URL, "hello").OK().Has("for robot")
	if issued := provider.Issued("client_credentials"); issued != 1 {
		t.Errorf("%d tokens were issued", issued)
	}

	test := s.Folder + "/connections/" + id + "/test"
	s.Admin.Post(test, nil).Is("ok", "true")
	provider.SetClient(oidc.Client{ID: "robot", Secret: "changed at the provider"})
	s.Admin.Post(test, nil).Is("ok", "false").Has("invalid_client")
	s.Admin.Send(agent.URL, "hello").OK()
	s.PatchConnection(id, harness.JSON{"clientSecret": "still wrong"}).OK()
	s.Unavailable(s.Admin, agent).Lacks(provider.Issuer)
	s.HasStatus(agent, "me", "unavailable")
}

func TestRejectedTokenIsDroppedOnEveryReplica(t *testing.T) {
	t.Parallel()
	var refused atomic.Pointer[string]
	refused.Store(new(""))
	config := harness.Config{Database: dbtest.PostgresURL(t)}
	s := fixtures.NewCredentialScene(t, config, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == *refused.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		harness.Echo(w, r)
	})
	issuer := fixtures.CredentialIssuer(t)
	agent := s.Register(harness.JSON{"connectionId": s.Connection("oauth2-client-credentials", harness.JSON{
		"tokenUrl": issuer.URL, "clientId": "c", "clientSecret": "s", "scopes": []string{"a b", "c"},
		"audience": "https://api.example", "extraParams": harness.JSON{"resource": "r"},
	})})
	second := harness.Start(t, config)
	there := harness.Agent{URL: second.URL + agent.URL[len(s.URL):]}
	s.Arrives(s.Admin, agent, "Authorization", "Bearer issued-token-1")
	s.Arrives(second.Admin, there, "Authorization", "Bearer issued-token-1")
	want := url.Values{"grant_type": {"client_credentials"}, "scope": {"a b c"}, "audience": {"https://api.example"}, "resource": {"r"}}
	if diff := cmp.Diff(want, credentialForm(t, issuer)); diff != "" || issuer.Last().Header.Get("Authorization") != "Basic Yzpz" {
		t.Errorf("the token request had %v\n%s", issuer.Last().Header, diff)
	}

	refused.Store(new("Bearer issued-token-1"))
	if got := s.Admin.Send(agent.URL, "hello").Expect(http.StatusUnauthorized).Header.Get("X-Portico-Upstream-Status"); got != "401" {
		t.Errorf("the agent's refusal is marked %q", got)
	}
	refused.Store(new(""))
	s.Arrives(s.Admin, agent, "Authorization", "Bearer issued-token-2")
	harness.Eventually(t, "the other replica to drop the token", func() bool {
		second.Admin.Send(there.URL, "hello").OK()
		return s.Upstream.Last().Header.Get("Authorization") == "Bearer issued-token-2"
	})
	if requests := len(issuer.Received()); requests != 2 {
		t.Errorf("the provider had %d requests", requests)
	}
}

func TestTokenRequestsAreGuarded(t *testing.T) {
	t.Parallel()
	s := fixtures.NewCredentialScene(t, harness.Config{Guarded: true}, nil)
	issuer := fixtures.CredentialIssuer(t)
	client := harness.JSON{"tokenUrl": issuer.URL, "clientId": "c", "clientSecret": "s"}
	id := s.Connection("oauth2-client-credentials", client)
	s.Unavailable(s.Admin, s.Register(harness.JSON{"connectionId": id})).Has("--allow-network").Lacks(issuer.URL)

	// A workspace gains nothing from --allow-network.
	s = fixtures.NewCredentialScene(t, harness.Config{}, nil)
	user := s.User("", "")
	connections := "/folders/" + user.Get("/folders").Text("items.0.key") + "/connections"
	id = user.Create(connections, s.ConnectionBody("oauth2-client-credentials", client)).Text("id")
	user.Post(connections+"/"+id+"/test", nil).Is("ok", "false").Has("workspace")
	if received := issuer.Received(); len(received) > 0 {
		t.Errorf("the token endpoint received %+v", received)
	}
}

func TestACardsSecurityFillsInTheConnectionForm(t *testing.T) {
	t.Parallel()
	s := fixtures.NewCredentialScene(t, harness.Config{}, nil)
	agent := s.Register(harness.JSON{"cardJson": strings.Replace(s.Upstream.Card(), "{", `{"security":[{"sso":["calendar.read"]}],
		"securitySchemes":{"sso":{"type":"oauth2","flows":{"clientCredentials":{"tokenUrl":"https://login.example/token","scopes":{"calendar.read":""}}}}},`, 1)})
	console := s.Administrator().Console
	link := regexp.MustCompile(`href="([^"]*/connections/new\?[^"]*)"`).FindStringSubmatch(console.Get(s.Page(agent.Path + "/edit")).OK().Body)
	if link == nil {
		t.Fatal("the form of the agent offers no connection")
	}
	console.Get(html.UnescapeString(link[1])).OK().
		Has("client credentials", `value="https://login.example/token"`, `value="calendar.read"`, `value="`+s.Upstream.URL)
}

func credentialForm(t *testing.T, issuer *harness.Upstream) url.Values {
	t.Helper()
	form, err := url.ParseQuery(issuer.Last().Body)
	harness.Check(t, err)
	return form
}
