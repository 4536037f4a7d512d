package credentials

import (
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestAssetsFillHeaders(t *testing.T) {
	t.Parallel()
	s := fixtures.NewCredentialScene(t, harness.Config{}, nil)
	for name, asset := range map[string]harness.JSON{
		"Key":     {"type": "secret", "value": "sealed-value\n"},
		"Nested":  {"type": "text", "value": "%ASSETS/Key%"},
		"Flag":    {"type": "bool", "value": true},
		"Number":  {"type": "integer", "value": 9007199254740993},
		"Login":   {"type": "credential", "username": "robot", "value": "first-password"},
		"Windows": {"type": "windows-credential", "username": `CORP\robot`, "value": "second-password"},
	} {
		asset["name"] = name
		s.Admin.Create(s.Folder+"/assets", asset)
	}
	agent := s.Register(harness.JSON{"forwardHeaders": []string{"X-Passed"}, "headers": fixtures.CredentialHeaders(
		"Authorization", "Bearer %ASSETS/key%", "X-Nested", "%ASSETS/Nested%", "X-All", "%ASSETS/Flag%;%ASSETS/Number%;%ASSETS/Login%;%ASSETS/Windows%",
	)})
	caller := s.Admin.App(s.Folder, "automation-user")
	s.Arrives(caller, agent, "Authorization", "Bearer sealed-value", "X-Nested", "%ASSETS/Key%", "X-All", "true;9007199254740993;first-password;second-password")

	caller.Send(agent.URL, "%ASSETS/Key%", "X-Passed", "%ASSETS/Key%").OK()
	if got := s.Upstream.Last(); got.Header.Get("X-Passed") != "%ASSETS/Key%" || strings.Contains(got.Body, "sealed-value") {
		t.Errorf("what the caller sent was expanded: %+v", got)
	}

	secrets := []string{"sealed-value", "first-password", "second-password"}
	list := caller.Get(s.Folder+"/assets").OK().Lacks(secrets...).Is(`items.#(name=="Key").usedBy.0.handle`, agent.Slug)
	s.Admin.Get("/audit").Has("asset.create").Lacks(secrets...)
	s.Admin.Get(agent.Path).Is("headers.0.value", "Bearer %ASSETS/key%").Is("headers.2.value", "****")

	key := s.Folder + "/assets/" + list.Text(`items.#(name=="Key").id`)
	caller.Do(http.MethodPatch, key, harness.JSON{"value": "theirs"}).Expect(http.StatusForbidden)
	s.Admin.Do(http.MethodPatch, key, harness.JSON{"value": "rotated"}).OK()
	s.Admin.Do(http.MethodPatch, key, harness.JSON{"value": "****"}).OK()
	s.Arrives(caller, agent, "Authorization", "Bearer rotated")
	s.Admin.Do(http.MethodDelete, key, nil).OK()
	s.Unavailable(caller, agent).Has("key")
	s.HasStatus(agent, caller.ID, "unavailable")
}

func TestAssetsThatCannotBeRead(t *testing.T) {
	t.Parallel()
	s := fixtures.NewCredentialScene(t, harness.Config{}, nil)
	referring := func(name string) harness.Agent {
		return s.Register(harness.JSON{"headers": fixtures.CredentialHeaders("X-Api-Key", "%ASSETS/"+name+"%")})
	}
	s.Admin.Create(s.Folder+"/assets", harness.JSON{"name": "List", "type": "key-value-list", "value": harness.JSON{"a": "b"}})
	s.Unavailable(s.Admin, referring("List")).Has("key-value list")
	s.Admin.Create(s.Admin.Folder()+"/assets", harness.JSON{"name": "Elsewhere", "value": "v"})
	s.Unavailable(s.Admin, referring("Elsewhere"))

	s.Admin.Create(s.Folder+"/assets", harness.JSON{"name": "Key", "value": "v"})
	s.Admin.Create("/roles", harness.JSON{"name": "caller", "permissions": []string{"Agents.View"}})
	barred, agent := s.User(s.Folder, "caller"), referring("Key")
	s.Fails(barred.Client, agent, http.StatusForbidden, "PERMISSION_DENIED").Has("Assets.View")
	barred.Get(agent.Path+"/user-configs/me").Is("status", "unavailable").Has("Assets.View")
	s.HasStatus(agent, barred.ID, "unavailable")
	s.HasStatus(agent, s.Admin.App(s.Folder, "automation-user").ID, "active")

	for field, asset := range map[string]harness.JSON{
		"value":             {"name": "Lines", "value": "a\r\nX-Injected: b"},
		"name":              {"name": "50%", "value": "v"},
		"type":              {"name": "Odd", "type": "file", "value": "v"},
		"allowedOrigins[0]": {"name": "Odd", "value": "v", "allowedOrigins": []string{"*.example.com"}},
	} {
		s.Admin.Post(s.Folder+"/assets", asset).Expect(http.StatusUnprocessableEntity).Has(field).Lacks("X-Injected")
	}
	s.Admin.Post(s.Folder+"/assets", harness.JSON{"name": " KEY ", "value": "v"}).Expect(http.StatusConflict)
}

func TestAssetStaysWithItsOrigins(t *testing.T) {
	t.Parallel()
	s := fixtures.NewCredentialScene(t, harness.Config{}, nil)
	const allowed = "https://agent.example"
	created := s.Admin.Create(s.Folder+"/assets", harness.JSON{"name": "Key", "value": "bound-value", "allowedOrigins": []string{"HTTPS://Agent.Example:443/a2a"}})
	asset := s.Folder + "/assets/" + created.Is("allowedOrigins.0", allowed).Text("id")
	headers := fixtures.CredentialHeaders("X-Api-Key", "%ASSETS/Key%")
	agent := s.Register(harness.JSON{"headers": headers})
	s.Unavailable(s.Admin, agent).Has("allowed origins")
	s.Admin.Post(s.Folder+"/agents", harness.JSON{"slug": "fetched", "cardUrl": s.Upstream.URL, "headers": headers}).Has("allowed origins")
	if received := s.Upstream.Received(); len(received) > 0 {
		t.Errorf("the origin received %+v", received)
	}

	both := []string{allowed, s.Upstream.URL}
	for _, change := range []harness.JSON{{"allowedOrigins": both}, {"allowedOrigins": both, "value": "****"}, {"allowedOrigins": []string{}}, {"type": "text"}} {
		s.Admin.Do(http.MethodPatch, asset, change).Expect(http.StatusUnprocessableEntity).Has("again").Lacks("bound-value")
	}
	s.Admin.Do(http.MethodPatch, asset, harness.JSON{"allowedOrigins": both, "value": "typed-again"}).OK()
	s.Admin.Do(http.MethodPatch, asset, harness.JSON{"allowedOrigins": both[1:]}).OK()
	s.Arrives(s.Admin, agent, "X-Api-Key", "typed-again")
}
