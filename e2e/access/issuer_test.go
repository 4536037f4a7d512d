package access

import (
	"net/http"
	"testing"
	"time"

	"portico/e2e/harness"
	"portico/gateway/access/idp/idptest"
)

func TestJWTsOfATrustedIssuer(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	issuer, stranger, upstream, folder := idptest.Start(t), idptest.Start(t), harness.NewUpstream(t, nil), p.Admin.Folder()
	agent := p.Admin.Register(folder, upstream, nil)
	trusted := p.Admin.Create("/issuers", harness.JSON{"issuer": issuer.URL + "/.well-known/openid-configuration", "audience": "portico"})
	p.Admin.Create(folder+"/groups", harness.JSON{"name": "callers", "role": "automation-user"}).Is("issuer", issuer.URL)
	claims := func(name string, value any) idptest.Claims {
		return idptest.Claims{"sub": "ada", "aud": []string{"other", "portico"}, "groups": []string{"callers"}, name: value}
	}

	caller := p.As(issuer.Sign(claims("preferred_username", "Ada")))
	p.Admin.Trace(caller.Send(agent.URL, "hello").OK().Header).Has(`"ada"`)
	if sent := upstream.Last().Header.Get("Authorization"); sent != "" {
		t.Errorf("the agent received %q", sent)
	}
	caller.Get("/folders").Expect(http.StatusForbidden).Is("reason", "SCOPE_MISSING")
	p.As(issuer.Sign(claims("groups", nil))).Send(agent.URL, "hello").Refused(http.StatusNotFound, "NOT_FOUND")
	for token, message := range map[string]string{
		issuer.Sign(claims("aud", "billing")):                           "wrong audience",
		issuer.Sign(claims("exp", time.Now().Add(-time.Minute).Unix())): "expired",
		issuer.Sign(idptest.Claims{"sub": "eve", "aud": "portico"}):     "linked to no user or app",
		stranger.Sign(claims("iss", issuer.URL)):                        "could not be verified",
		stranger.Sign(claims("iss", stranger.URL)):                      "does not trust",
		"eyJ.not.valid": "not a JWT",
	} {
		p.As(token).Send(agent.URL, "hello").Refused(http.StatusUnauthorized, "UNAUTHENTICATED").Has(message)
	}
	if stranger.Requests.Load() > 0 {
		t.Error("an issuer that nobody trusts was contacted")
	}
	p.Admin.Get("/users").Is("items.#.username", `["ada"]`)
	p.Admin.Create("/tenants", harness.JSON{"name": "staging"})
	caller.Get(p.URL + "/default/staging/api/v1/folders").Expect(http.StatusUnauthorized)

	brief := p.As(issuer.Sign(claims("exp", time.Now().Add(2*time.Second).Unix())))
	harness.Eventually(t, "the token to expire", func() bool { return brief.Send(agent.URL, "hello").Status == http.StatusUnauthorized })

	issuer.Close()
	_, _, left := openHeldStream(t, p, folder, caller)
	p.Admin.Do(http.MethodDelete, "/issuers/"+trusted.Text("id"), nil).OK()
	caller.Send(agent.URL, "hello").Refused(http.StatusUnauthorized, "UNAUTHENTICATED")
	harness.Eventually(t, "the stream to end", isClosed(left))
}

func TestTrustingAnIssuer(t *testing.T) {
	t.Parallel()
	own, added := idptest.Start(t), idptest.Start(t)
	p := harness.Start(t, harness.Config{Guarded: true, Args: []string{"--oidc-issuer", own.URL, "--oidc-client-id", "portico"}})
	p.Admin.Post("/issuers", harness.JSON{"issuer": added.URL, "audience": "portico"}).Expect(422).Has("--allow-network")
	if added.Requests.Load() > 0 {
		t.Error("an added issuer was reached on loopback")
	}
	p.Admin.Post("/issuers", harness.JSON{"issuer": own.URL}).Expect(422).Is("errors.0.location", "body.audience")
	trust := harness.JSON{"issuer": own.URL, "audience": "portico"}
	p.Admin.Create("/issuers", trust)
	p.Admin.Create("/tenants", harness.JSON{"name": "staging"})
	staging := p.As(p.Administrator().Console.Token("staging"))
	staging.Tenant = "staging"
	staging.Post("/issuers", trust).Expect(http.StatusConflict)

	open := harness.Start(t, harness.Config{})
	open.Admin.Post("/issuers", harness.JSON{"issuer": added.URL + "/", "audience": "portico"}).Expect(422).Has("calls itself")
	open.Admin.Post("/issuers", harness.JSON{"issuer": added.URL + "/wrong", "audience": "portico"}).Expect(422).Has("no OpenID Connect discovery")
}
