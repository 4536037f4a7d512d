package access

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"testing"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestAppsGetOneHourTokens(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	caller := p.Admin.Create("/apps", harness.JSON{"name": "caller"}).Is("scopes", `["a2a"]`)
	issued := fixtures.RequestToken(p, fixtures.CredentialsOf(caller)).OK().Is("token_type", "Bearer").Is("expires_in", "3600").Is("scope", "a2a")
	p.As(issued.Text("access_token")).Get("/folders").Expect(http.StatusForbidden).Is("reason", "SCOPE_MISSING")

	app := p.Admin.Create("/apps", harness.JSON{"name": "deployer", "scopes": []string{" Admin", "a2a"}})
	path := "/apps/" + app.Text("id")
	p.Admin.Get(path).Is("clientSecret", "****")
	token, err := (&clientcredentials.Config{
		ClientID: app.Text("clientId"), ClientSecret: app.Text("clientSecret"),
		TokenURL: p.URL + "/identity_/connect/token", AuthStyle: oauth2.AuthStyleInHeader,
	}).Token(t.Context())
	harness.Check(t, err)
	deployer := p.As(token.AccessToken)
	deployer.Get("/folders").OK()

	p.Admin.Do(http.MethodPatch, path, harness.JSON{"scopes": []string{"a2a"}}).OK()
	deployer.Get("/folders").Is("reason", "SCOPE_MISSING")
	p.Admin.Do(http.MethodPatch, path, harness.JSON{"scopes": []string{"admin"}, "disabled": true}).OK()
	deployer.Get("/folders").Expect(http.StatusUnauthorized)
	fixtures.RequestToken(p, fixtures.CredentialsOf(app)).Expect(http.StatusUnauthorized)
	p.Admin.Do(http.MethodPatch, path, harness.JSON{"disabled": false}).OK()
	deployer.Get("/folders").OK()

	rotated := p.Admin.Post(path+"/rotate-secret", nil).OK()
	deployer.Get("/folders").Expect(http.StatusUnauthorized)
	fixtures.RequestToken(p, fixtures.CredentialsOf(app)).Expect(http.StatusUnauthorized)
	fixtures.RequestToken(p, fixtures.CredentialsOf(rotated)).OK()
}

func TestTheTokenEndpointRefuses(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	app := p.Admin.Create("/apps", harness.JSON{"name": "caller"})
	bare := p.Admin.Create("/apps", harness.JSON{"name": "bare", "noSecret": true}).Is("clientSecret", "")
	user := p.User("", "")
	with := func(name, value string) url.Values {
		form := fixtures.CredentialsOf(app)
		form.Set(name, value)
		return form
	}
	for _, c := range []struct {
		form   url.Values
		status int
		error  string
	}{
		{with("client_secret", "wrong"), 401, "invalid_client"},
		{with("client_id", "unknown\x00"), 401, "invalid_client"},
		{fixtures.CredentialsOf(bare), 401, "invalid_client"},
		{url.Values{"grant_type": {"client_credentials"}, "client_id": {user.ID}, "client_secret": {harness.Password}}, 401, "invalid_client"},
		{with("scope", "a2a admin"), 400, "invalid_scope"},
		{with("grant_type", "password"), 400, "unsupported_grant_type"},
		{with("grant_type", ""), 400, "invalid_request"},
	} {
		fixtures.RequestToken(p, c.form).Expect(c.status).Is("error", c.error).Lacks(app.Text("clientSecret"))
	}
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte(app.Text("clientId")+":wrong"))
	if fixtures.RequestToken(p, fixtures.CredentialsOf(app), "Authorization", basic).Expect(401).Header.Get("WWW-Authenticate") == "" {
		t.Error("a refused Basic request got no challenge")
	}

	verifier := oauth2.GenerateVerifier()
	code := url.Values{"grant_type": {"authorization_code"}, "code": {user.Console.Approve("default", verifier)}}
	fixtures.RequestToken(p, code).Expect(400).Is("error", "invalid_grant")
	code.Set("code_verifier", verifier)
	fixtures.RequestToken(p, code).OK()
	fixtures.RequestToken(p, code).Expect(400).Is("error", "invalid_grant")
}

func TestPersonalTokens(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	user, other := p.User("", ""), p.User("", "")
	made := user.Create("/tokens", harness.JSON{"name": "laptop", "scopes": []string{"admin"}})
	path, laptop := "/tokens/"+made.Text("id"), p.As(made.Text("token"))
	if user.Get(path).Lacks(laptop.Token).At("lastUsedAt").Exists() {
		t.Error("an unused token has a last use")
	}
	laptop.Get("/tokens").OK().Lacks(laptop.Token).Is("items.#", "2").Is("items.0.name", "laptop")
	harness.Eventually(t, "the token's last use", func() bool { return user.Get(path).At("lastUsedAt").Exists() })
	first := user.Get("/tokens?limit=1").Is("items.0.name", "laptop")
	user.Get("/tokens?limit=1&cursor="+url.QueryEscape(first.Text("next"))).Is("items.0.name", "portico auth").Is("next", "")

	other.Get(path).Expect(http.StatusNotFound)
	other.Do(http.MethodDelete, path, nil).Expect(http.StatusNotFound)
	other.Get("/tokens?all=true").Expect(http.StatusForbidden)
	p.Admin.Get("/tokens?all=true").Has(made.Text("id")).Lacks(laptop.Token)

	user.Do(http.MethodPatch, path, harness.JSON{"name": "desktop"}).Is("name", "desktop")
	user.Do(http.MethodPatch, path, harness.JSON{"scopes": []string{"a2a"}}).Expect(422)
	user.Do(http.MethodDelete, path, nil).Expect(http.StatusNoContent)
	laptop.Get("/tokens").Expect(http.StatusUnauthorized)

	brief := p.As(p.Admin.Create("/tokens", harness.JSON{"name": "brief", "expiresAt": time.Now().Add(3 * time.Second)}).Text("token"))
	harness.Eventually(t, "the token to expire", func() bool { return brief.Get("/tokens").Status == http.StatusUnauthorized })
}

func TestATokenGrantsNoMoreThanItHas(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	admin := p.Administrator()
	admin.Post("/tokens", harness.JSON{"name": "longer", "expiresAt": time.Now().Add(2 * time.Hour)}).
		Expect(http.StatusForbidden).Is("errors.0.location", "body.expiresAt")
	admin.Post("/tokens", harness.JSON{"name": "past", "expiresAt": time.Now().Add(-time.Hour)}).Expect(422)
	made := admin.Create("/tokens", harness.JSON{"name": "narrow", "scopes": []string{"admin"}})
	if expiry := made.At("expiresAt").Time(); time.Until(expiry) > time.Hour {
		t.Errorf("a one-hour token made one that lasts until %s", expiry)
	}
	narrow := p.As(made.Text("token"))
	narrow.Post("/tokens", harness.JSON{"name": "wider", "scopes": []string{"a2a"}}).Expect(http.StatusForbidden)
	narrow.Post("/apps", harness.JSON{"name": "wider"}).Expect(http.StatusForbidden)
	narrow.Post("/apps/"+admin.Create("/apps", harness.JSON{"name": "caller"}).Text("id")+"/rotate-secret", nil).Expect(http.StatusForbidden)
}
