package e2e

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/chromedp/chromedp"

	"portico/e2e/browser"
	"portico/e2e/harness"
	"portico/e2e/oidc"
)

func TestTwoUsersConnectInTheBrowser(t *testing.T) {
	t.Parallel()
	s := newConsentScene(t, harness.Config{})
	declared := url.Values{
		"kind": {"oauth2-authorization-code"}, "name": {"Calendar accounts"}, "serviceUrl": {s.upstream.URL},
		"authorizationUrl": {s.provider.AuthorizationURL}, "tokenUrl": {s.provider.TokenURL}, "scopes": {"openid offline_access"},
	}
	admin := browser.SignedIn(t, s.Administrator(), s.folder+"/connections/new?"+declared.Encode())
	admin.See(s.URL+credentialCallback).Fill("Client ID", "portico").Fill("clientSecret", "client-secret").Fill("extraParams", "prompt consent")
	admin.Click("Save connection").See("Line 1 has no =").Shot("connection-form").Fill("extraParams", "prompt = consent")
	admin.Click("Save connection").See("Saved.").Lacks("client-secret")
	agent := s.register(harness.JSON{"name": "Calendar", "userConnectionTemplateId": s.Admin.Get(s.folder + "/connections").Text("items.0.id")})

	// Each user follows the link that their first call is answered with.
	link := regexp.MustCompile(`http://\S+$`)
	connect := func(user *harness.User, account string) *browser.Page {
		refusal := user.Send(agent.URL, "hello").Refused(http.StatusForbidden, "CONNECTION_AUTH_REQUIRED")
		page := browser.SignedIn(t, user, "/my-connections").Go(link.FindString(refusal.Text("error.message")))
		page.See("Calendar", "Needs authentication").Click("Connect").Do(oidc.Consent(account))
		return page.See("Connected.", "Active")
	}
	first, second := s.User(s.folder, "automation-user"), s.User(s.folder, "automation-user")
	page := connect(first, "first-account")
	connect(second, "second-account")
	first.Send(agent.URL, "hello").OK().Has("for first-account")
	second.Send(agent.URL, "hello").OK().Has("for second-account")

	s.provider.Revoke("first-account")
	first.Send(agent.URL, "hello").Refused(http.StatusForbidden, "CONNECTION_AUTH_REQUIRED")
	second.Send(agent.URL, "hello").OK().Has("for second-account")
	s.hasStatus(agent, first.ID, "needs-authentication")
	s.hasStatus(agent, second.ID, "active")
	s.Admin.App(s.folder, "automation-user")
	admin.Go(s.URL+s.page(agent.Path+"/user-configs")).See("only personal connections", first.Username, "authorized again").Shot("user-configs")

	page.Go(s.URL + s.page("/my-connections")).See("Needs authentication").Shot("my-connections").Click("Reconnect").Do(oidc.Consent("first-account"))
	page.See("Connected.").Gone("Needs authentication")
	first.Send(agent.URL, "hello").OK().Has("for first-account")
	page.Click("Detach").See("Detached.", "Not connected yet")
}

func TestConnectionsAndAssetsInTheBrowser(t *testing.T) {
	t.Parallel()
	s := newCredentialScene(t, harness.Config{}, nil)
	admin := s.Administrator()
	b := browser.SignedIn(t, admin, s.folder+"/assets")
	b.Click("Add asset").Gone("can be sent anywhere").Fill("Allowed origins", "*").See("can be sent anywhere")
	b.Fill("Name", "Key").Fill("value", "asset-secret").Shot("asset-form")
	b.Fill("Allowed origins", "agent.example").Gone("can be sent anywhere").Click("Save asset").See("is not an origin").Lacks("asset-secret")
	b.Fill("Allowed origins", s.upstream.URL).Click("Save asset").See("%ASSETS/Key%")
	agent := s.register(harness.JSON{"name": "Billing", "headers": credentialHeaders("X-Api-Key", "%ASSETS/Key%")})
	b.Click("Key").See("Billing").Lacks("asset-secret").Click("Save asset").See("Saved.").Shot("assets")
	s.arrives(admin.Client, agent, "X-Api-Key", "asset-secret")
	b.Click("Actions for Key").Click("Delete").See("It is used by Billing").Click("Cancel")

	_, key := credentialGoogleKey(t, credentialIssuer(t).URL)
	file := filepath.Join(t.TempDir(), "key.json")
	harness.Check(t, os.WriteFile(file, []byte(key), 0o600))
	b.Go(s.URL + s.page(s.folder+"/connections")).Click("Add connection").Shot("connection-kinds")
	b.Click("css:[value=google-service-account]").Click("Continue").See("JSON key").Fill("Name", "Engine").Fill("Service URL", s.upstream.URL)
	b.Do(chromedp.SetUploadFiles("[data-upload=serviceAccountKey]", []string{file}))
	browser.Eval[bool](b, `document.querySelector('[name=serviceAccountKey]').value !== '' || null`)
	b.Click("Save connection").See(credentialAccount).Lacks("BEGIN PRIVATE KEY").Click("Save connection").Gone("Choose it on")
	b.Click("Test").See("The test passed").Shot("connection")

	b.Go(s.URL + s.page(agent.Path+"/user-configs")).Click("Use my own…").Click("New personal connection").Click("Continue")
	b.Fill("token", "my-own-token").Click("Save connection").See("Saved and attached.", "Billing (personal)")
	s.arrives(admin.Client, agent, "Authorization", "Bearer my-own-token")
	b.Go(s.URL + s.page(s.folder+"/connections")).Shot("connections").Click("Actions for Billing").Click("Disable").See("Inactive")
	s.unavailable(admin.Client, agent)
}
