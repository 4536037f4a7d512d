package hosted

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/browser"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/e2e/oidc"
	"portico/gateway/model/modeltest"
)

func TestHostedAgentNeedsConsentForAPersonsConnection(t *testing.T) {
	t.Parallel()
	p, provider := harness.Start(t, harness.Config{}), oidc.Start(t)
	r := fixtures.NewHostedRig(t, p)
	provider.SetClient(oidc.Client{ID: "portico", Secret: "client-secret", RedirectURIs: []string{p.URL + "/identity_/connections/callback"}})
	provider.SetUser(oidc.User{Subject: "own-account"})
	peer := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		holder := provider.Holder(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if holder == "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		harness.WriteJSON(w, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"result":{"message":{"messageId":"r","role":"ROLE_AGENT","parts":[{"text":"as %s"}]}}}`, holder))
	})
	remote := r.Admin.Register(r.Folder, peer, harness.JSON{"userConnectionTemplateId": r.Admin.Create(r.Folder+"/connections", harness.JSON{
		"name": "Mail", "serviceUrl": peer.URL, "kind": "oauth2-authorization-code", "authorizationUrl": provider.AuthorizationURL,
		"tokenUrl": provider.TokenURL, "clientId": "portico", "clientSecret": "client-secret", "scopes": []string{"openid"},
	}).Text("id")})
	user := p.User(r.Folder, "automation-user")
	tools := []harness.JSON{{"agent": remote.Slug, "name": "mail"}}
	agent := r.Deploy(harness.JSON{"name": "Assistant", "tools": tools}).RelayTools().As(user.Client)
	console := p.URL + "/default/default/console"
	link := console + agent.Path + "/consent"

	// The model keeps the link to itself, and it arrives all the same.
	evasive := []modeltest.Reply{modeltest.Use(modeltest.Ask("mail", "Read")), modeltest.Say("Sorry.")}
	agent.Script(evasive...)
	agent.Say("Hi").Has("Sorry.", console+"/my-connections?agent=")
	authorize := user.Console.Post(console+remote.Path+"/user-configs/connect", nil).Expect(http.StatusSeeOther).Header.Get("Location")
	user.Console.Get(provider.Approve(authorize, "own-account")).Expect(http.StatusSeeOther)
	agent.Script(evasive...)
	stream, _ := agent.Begin("Hi")
	fixtures.RestOf(t, stream).Has(link)
	if peer.Last().Header.Get("Authorization") != "" {
		t.Fatal("the connection was used before it was allowed")
	}

	page := browser.SignedIn(t, user, agent.Path+"/consent").See("Not allowed", "mail").Shot("hosted-consent").Click("Allow").See("ask again")
	agent.Say("mail:Read").Is(fixtures.HostedReply, "as own-account")
	r.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"instructions": "Be brief."}).OK()
	agent.Say("mail:Read").Is(fixtures.HostedReply, "as own-account")

	allow := func(agent *fixtures.HostedAgent, was string) {
		reach := user.Get(agent.Path+"/consent").Is("status", was).Text("reach")
		user.Do(http.MethodPut, agent.Path+"/consent", harness.JSON{"reach": reach}).OK().Is("status", "allowed")
	}
	for _, change := range []harness.JSON{
		{"tools": append(tools, harness.JSON{"agent": remote.Slug, "name": "more"})},
		{"model": harness.JSON{"baseUrl": agent.URL + "?region=2"}},
	} {
		seen := user.Get(agent.Path + "/consent").Text("reach")
		r.Admin.Do(http.MethodPatch, agent.Path, change).OK()
		agent.Say("mail:Read").Has(link).Lacks("own-account")
		user.Do(http.MethodPut, agent.Path+"/consent", harness.JSON{"reach": seen}).Expect(http.StatusConflict)
		allow(agent, "outdated")
	}

	outer := r.Deploy(harness.JSON{"tools": []harness.JSON{{"hostedAgent": agent.ReleaseID}}}).RelayTools().As(user.Client)
	outer.Say("assistant:mail:Read").Has(console + outer.Path + "/consent").Lacks("own-account")
	allow(outer, "not-allowed")
	outer.Say("assistant:mail:Read").Is(fixtures.HostedReply, "as own-account")

	page.Go(link).Click("Withdraw").See("Withdrawn")
	agent.Say("mail:Read").Has(link).Lacks("own-account")
}
