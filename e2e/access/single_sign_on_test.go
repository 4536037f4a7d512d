package access

import (
	"net/http"
	"net/url"
	"testing"

	"portico/e2e/browser"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/e2e/oidc"
)

var signOnClient = oidc.Client{ID: "portico", Secret: "the-secret-of-the-sign-on-client"}

func startWithSingleSignOn(t *testing.T) (*harness.Portico, *oidc.Provider) {
	provider := oidc.Start(t)
	p := harness.Start(t, harness.Config{
		Args: []string{"--oidc-issuer", provider.Issuer, "--oidc-client-id", signOnClient.ID, "--oidc-name", "Acme ID"},
		Env:  []string{"PORTICO_OIDC_CLIENT_SECRET=" + signOnClient.Secret},
	})
	client := signOnClient
	client.RedirectURIs = []string{p.URL + "/identity_/sso/callback"}
	provider.SetClient(client)
	return p, provider
}

func beginSingleSignOn(visitor *harness.Visitor) string {
	return visitor.Get("/identity_/sso").Expect(http.StatusSeeOther).Header.Get("Location")
}

func TestSingleSignOn(t *testing.T) {
	t.Parallel()
	p, provider := startWithSingleSignOn(t)
	folder := p.Admin.Folder()
	agent := p.Admin.Register(folder, harness.NewUpstream(t, nil), nil)
	p.Admin.Create(folder+"/groups", harness.JSON{"name": "finance", "role": "automation-user"})
	local := p.Admin.Create("/users", harness.JSON{"username": "ada", "email": "ada@example.com", "admin": true})
	ada := oidc.User{Subject: "subject-1", Username: "ada", Name: "Ada Lovelace", Email: "ada@example.com", Groups: []string{"finance"}}
	provider.SetUser(ada)

	b := browser.New(t).Go(p.URL + fixtures.TokensPage + "/new").Shot("sign-in").Click("Continue with Acme ID")
	b.Do(oidc.Consent(ada.Subject))
	token := b.See("Expires in").Fill("Name", "laptop").Click("Create token").Value("Token")
	b.Go(p.URL+accountPage).See("Ada Lovelace", "finance", "single sign-on").Lacks("Change password", "admin/users")
	p.Admin.Get("/users/"+local.Text("id")).Is("subject", "")
	p.As(token).Send(agent.URL, "hello").OK()

	ada.Groups, ada.Email = nil, "lovelace@example.com"
	provider.SetUser(ada)
	visitor := p.Visitor()
	expectRedirect(t, visitor.Get(provider.Approve(beginSingleSignOn(visitor), ada.Subject)), "/")
	linked := p.Admin.Get("/users").Is("items.#", "2").Is("items.1.email", ada.Email).Text("items.1.id")
	p.As(token).Send(agent.URL, "hello").Refused(http.StatusNotFound, "NOT_FOUND")
	visitor.Get(accountPage).OK().Has("workspace")
	visitor.Post(accountPage+"/password", url.Values{"password": {harness.Password}, "repeatPassword": {harness.Password}}).Expect(http.StatusForbidden)

	// The callback belongs to one attempt of one browser.
	starter, other := p.Visitor(), p.Visitor()
	beginSingleSignOn(other)
	callback := provider.Approve(beginSingleSignOn(starter), ada.Subject)
	other.Get(callback).Expect(http.StatusUnauthorized).Has("did not begin in this browser")
	replay := copyOfCookies(t, p, starter)
	starter.Get(callback).Expect(http.StatusSeeOther)
	replay.Get(callback).Expect(http.StatusBadGateway).Lacks(signOnClient.Secret)
	other.Get(provider.Refuse(beginSingleSignOn(other))).Expect(http.StatusUnauthorized).Has("access_denied")

	// The provider's JWT stands for a linked app.
	const audience = "https://portico.example/agents"
	p.Admin.Create("/issuers", harness.JSON{"issuer": provider.Issuer, "audience": audience})
	app := p.Admin.Create("/apps", harness.JSON{"name": "robot", "noSecret": true, "issuer": provider.Issuer, "subject": signOnClient.ID})
	p.Admin.Do(http.MethodPut, folder+"/members/"+app.Text("id"), harness.JSON{"role": "automation-user"}).OK()
	p.As(provider.JWT(signOnClient, audience)).Send(agent.URL, "hello").OK()
	p.As(provider.JWT(signOnClient, "https://other.example")).Send(agent.URL, "hello").Expect(http.StatusUnauthorized).Has("wrong audience")

	p.Admin.Do(http.MethodPatch, "/users/"+linked, harness.JSON{"disabled": true}).OK()
	visitor.Get(provider.Approve(beginSingleSignOn(visitor), ada.Subject)).Expect(http.StatusUnauthorized).Has("disabled")
}
