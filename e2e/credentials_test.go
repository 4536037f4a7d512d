package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"portico/e2e/harness"
)

// credentialScene is a folder with an agent's server in it.
type credentialScene struct {
	*harness.Portico
	t        *testing.T
	folder   string
	upstream *harness.Upstream
}

func newCredentialScene(t *testing.T, config harness.Config, agent http.HandlerFunc) *credentialScene {
	t.Helper()
	p := harness.Start(t, config)
	return &credentialScene{Portico: p, t: t, folder: p.Admin.Folder(), upstream: harness.NewUpstream(t, agent)}
}

// connectionBody is a connection for the upstream, unless the fields say otherwise.
func (s *credentialScene) connectionBody(kind string, fields harness.JSON) harness.JSON {
	body := harness.JSON{"name": harness.Unique("connection"), "kind": kind, "serviceUrl": s.upstream.URL}
	maps.Copy(body, fields)
	return body
}

func (s *credentialScene) connection(kind string, fields harness.JSON) (id string) {
	s.t.Helper()
	return s.Admin.Create(s.folder+"/connections", s.connectionBody(kind, fields)).Text("id")
}

func (s *credentialScene) bearer(by *harness.Client, folder, token string) (id string) {
	s.t.Helper()
	return by.Create(folder+"/connections", s.connectionBody("bearer", harness.JSON{"token": token})).Text("id")
}

func (s *credentialScene) patchConnection(id string, fields harness.JSON) harness.Reply {
	s.t.Helper()
	return s.Admin.Do(http.MethodPatch, s.folder+"/connections/"+id, fields)
}

func (s *credentialScene) register(fields harness.JSON) harness.Agent {
	s.t.Helper()
	return s.Admin.Register(s.folder, s.upstream, fields)
}

// arrives calls the agent, and checks the headers that it got: names and values in turn.
func (s *credentialScene) arrives(caller *harness.Client, agent harness.Agent, headers ...string) {
	s.t.Helper()
	caller.Send(agent.URL, "hello").OK()
	for i := 0; i < len(headers); i += 2 {
		if got := strings.Join(s.upstream.Last().Header.Values(headers[i]), ", "); got != headers[i+1] {
			s.t.Errorf("the agent got %s: %q, want %q", headers[i], got, headers[i+1])
		}
	}
}

// fails calls the agent, and checks that Portico refuses without contacting it.
func (s *credentialScene) fails(caller *harness.Client, agent harness.Agent, status int, reason string) harness.Reply {
	s.t.Helper()
	before := len(s.upstream.Received())
	reply := caller.Send(agent.URL, "hello").Refused(status, reason).Lacks(s.upstream.URL)
	if len(s.upstream.Received()) != before {
		s.t.Error("the agent was contacted")
	}
	return reply
}

func (s *credentialScene) unavailable(caller *harness.Client, agent harness.Agent) harness.Reply {
	s.t.Helper()
	return s.fails(caller, agent, http.StatusBadGateway, "CREDENTIAL_UNAVAILABLE")
}

func (s *credentialScene) hasStatus(agent harness.Agent, principalID, status string) {
	s.t.Helper()
	s.Admin.Get(agent.Path+"/user-configs/"+principalID).OK().Is("status", status)
}

// page is the console path of something that has this path in the API.
func (*credentialScene) page(apiPath string) string { return "/default/default/console" + apiPath }

func credentialAttach(by *harness.Client, agent harness.Agent, principalID, connectionID string) harness.Reply {
	by.T.Helper()
	return by.Do(http.MethodPut, agent.Path+"/user-configs/"+principalID, harness.JSON{"connectionId": connectionID})
}

// credentialHeaders takes names and values in turn.
func credentialHeaders(pairs ...string) []harness.JSON {
	var headers []harness.JSON
	for i := 0; i < len(pairs); i += 2 {
		headers = append(headers, harness.JSON{"name": pairs[i], "value": pairs[i+1]})
	}
	return headers
}

// credentialIssuer is a token endpoint that issues issued-token-1, issued-token-2 and so on.
func credentialIssuer(t *testing.T) *harness.Upstream {
	var issued atomic.Int64
	return harness.NewUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
		harness.WriteJSON(w, fmt.Sprintf(`{"access_token":"issued-token-%d","token_type":"bearer","expires_in":3600}`, issued.Add(1)))
	})
}

func TestCredentialPrecedence(t *testing.T) {
	t.Parallel()
	s := newCredentialScene(t, harness.Config{}, nil)
	user, app := s.User(s.folder, "automation-user"), s.Admin.App(s.folder, "automation-user")
	agent := s.register(nil)
	s.arrives(user.Client, agent, "Authorization", "")
	s.hasStatus(agent, user.ID, "needs-authentication")

	s.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"headers": credentialHeaders("Authorization", "Bearer header", "X-Team", "blue")}).OK()
	s.arrives(user.Client, agent, "Authorization", "Bearer header")
	s.hasStatus(agent, user.ID, "active")

	// The asset does not exist, so the calls below show that it is not looked up.
	shared := s.bearer(s.Admin, s.folder, "shared")
	s.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{
		"connectionId": shared, "headers": credentialHeaders("authorization", "Bearer %ASSETS/Missing%", "X-Team", "****"),
	}).OK()
	s.arrives(user.Client, agent, "Authorization", "Bearer shared", "X-Team", "blue")

	own := s.bearer(user.Client, s.folder, "own")
	credentialAttach(user.Client, agent, user.ID, own).OK().Is("status", "active").Is("personal", "true")
	s.arrives(user.Client, agent, "Authorization", "Bearer own", "X-Team", "blue")
	s.arrives(app, agent, "Authorization", "Bearer shared")

	credentialAttach(s.Admin, agent, app.ID, s.bearer(s.Admin, s.folder, "for-the-app")).OK()
	s.arrives(app, agent, "Authorization", "Bearer for-the-app")

	user.Do(http.MethodDelete, agent.Path+"/user-configs/me", nil).Expect(http.StatusNoContent)
	s.arrives(user.Client, agent, "Authorization", "Bearer shared")
	s.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"active": false}).OK()
	s.hasStatus(agent, user.ID, "inactive")
}

func TestCredentialNeverFallsBack(t *testing.T) {
	t.Parallel()
	s := newCredentialScene(t, harness.Config{}, nil)
	user := s.User(s.folder, "automation-user")
	shared := s.bearer(s.Admin, s.folder, "shared")
	agent := s.register(harness.JSON{"connectionId": shared, "headers": credentialHeaders("Authorization", "Bearer header")})
	own := s.bearer(user.Client, s.folder, "own")
	credentialAttach(user.Client, agent, user.ID, own).OK()

	user.Do(http.MethodPatch, s.folder+"/connections/"+own, harness.JSON{"enabled": false}).OK()
	s.unavailable(user.Client, agent).Has("disabled")
	s.hasStatus(agent, user.ID, "inactive")
	user.Do(http.MethodDelete, s.folder+"/connections/"+own, nil).OK()
	s.fails(user.Client, agent, http.StatusForbidden, "CONNECTION_AUTH_REQUIRED").Has(s.URL + s.page("/my-connections"))
	s.hasStatus(agent, user.ID, "needs-authentication")
	credentialAttach(user.Client, agent, user.ID, "").OK().Is("status", "active")

	s.patchConnection(shared, harness.JSON{"enabled": false}).OK()
	s.unavailable(user.Client, agent)
	s.hasStatus(agent, user.ID, "unavailable")
	s.patchConnection(shared, harness.JSON{"enabled": true, "serviceUrl": harness.NewUpstream(t, nil).URL, "token": "elsewhere"}).OK()
	s.unavailable(user.Client, agent).Has("another origin")
	s.Admin.Get(s.folder+"/connections/"+shared).Is("usedBy.0.handle", agent.Slug)
	s.Admin.Do(http.MethodDelete, s.folder+"/connections/"+shared, nil).OK()
	s.unavailable(user.Client, agent)
	s.hasStatus(agent, user.ID, "unavailable")
}

func TestConnectionOfAnotherFolder(t *testing.T) {
	t.Parallel()
	s := newCredentialScene(t, harness.Config{}, nil)
	vault := s.Admin.Folder()
	id := s.bearer(s.Admin, vault, "from-the-vault")
	developer, caller := s.Admin.App(s.folder, "automation-developer"), s.Admin.App(s.folder, "automation-user")
	body := harness.JSON{"slug": "borrower", "cardJson": s.upstream.Card(), "connectionId": id}
	developer.Post(s.folder+"/agents", body).Expect(http.StatusUnprocessableEntity).Has("connectionId")
	s.Admin.Do(http.MethodPut, vault+"/members/"+developer.ID, harness.JSON{"role": "member"}).OK()
	developer.Post(s.folder+"/agents", body).Expect(http.StatusForbidden).Has("Connections.View")
	s.Admin.Do(http.MethodPut, vault+"/members/"+developer.ID, harness.JSON{"role": "automation-user"}).OK()
	agent := developer.Register(s.folder, s.upstream, body)
	s.arrives(caller, agent, "Authorization", "Bearer from-the-vault")

	s.Admin.App(vault, "automation-user").Get(vault+"/connections/"+id).Is("usedBy.#", "1").Lacks("borrower")
	s.Admin.Do(http.MethodDelete, vault, nil).OK()
	s.unavailable(caller, agent)
}

func TestPersonalConnectionIsPrivate(t *testing.T) {
	t.Parallel()
	s := newCredentialScene(t, harness.Config{}, nil)
	owner, other := s.User(s.folder, "automation-developer"), s.User(s.folder, "automation-user")
	app := s.Admin.App(s.folder, "automation-user")
	agent := s.register(nil)
	own := owner.Create(s.folder+"/connections", s.connectionBody("bearer", harness.JSON{"token": "own", "personal": true})).Text("id")
	path := s.folder + "/connections/" + own
	credentialAttach(owner.Client, agent, owner.ID, own).OK()

	for _, stranger := range []*harness.Client{s.Admin, other.Client} {
		stranger.Get(s.folder + "/connections").OK().Lacks(own)
		stranger.Get(path).Expect(http.StatusNotFound)
		stranger.Post(path+"/test", nil).Expect(http.StatusNotFound)
		stranger.Do(http.MethodPatch, path, harness.JSON{"name": "mine"}).Expect(http.StatusNotFound)
		credentialAttach(stranger, agent, "me", own).Expect(http.StatusUnprocessableEntity)
	}
	credentialAttach(owner.Client, agent, app.ID, own).Expect(http.StatusUnprocessableEntity)
	owner.Do(http.MethodPatch, agent.Path, harness.JSON{"connectionId": own}).Expect(http.StatusUnprocessableEntity)
	s.arrives(app, agent, "Authorization", "")
	owner.Console.Get(s.page(agent.Path + "/user-configs")).OK().Has("This agent has only personal connections")

	// Without Agents.Edit one sees only oneself, and has no say over shared connections.
	shared := s.bearer(s.Admin, s.folder, "shared")
	owner.Get(agent.Path+"/user-configs").Is("items.#", "3")
	other.Get(agent.Path+"/user-configs").Is("items.#.principalId", `["`+other.ID+`"]`)
	other.Get(agent.Path + "/user-configs/" + owner.ID).Expect(http.StatusForbidden)
	credentialAttach(other.Client, agent, owner.ID, "").Expect(http.StatusForbidden)
	credentialAttach(other.Client, agent, other.ID, shared).Expect(http.StatusForbidden).Has("Agents.Edit")
	other.Do(http.MethodPatch, s.folder+"/connections/"+shared, harness.JSON{"enabled": false}).Expect(http.StatusForbidden).Has("Agents.Edit")
	other.Post(s.folder+"/connections", s.connectionBody("bearer", harness.JSON{"token": "t", "personal": false})).Expect(http.StatusForbidden)
}

func TestAnAssignedConnectionIsNotItsUsersToChange(t *testing.T) {
	t.Parallel()
	s := newCredentialScene(t, harness.Config{}, nil)
	user := s.User(s.folder, "automation-user")
	template := s.connection("oauth2-authorization-code", harness.JSON{
		"authorizationUrl": s.upstream.URL + "/authorize", "tokenUrl": s.upstream.URL + "/token", "clientId": "portico", "clientSecret": "secret",
	})
	agent := s.register(harness.JSON{"connectionId": s.bearer(s.Admin, s.folder, "default"), "userConnectionTemplateId": template})
	own, configs := s.bearer(user.Client, s.folder, "own"), agent.Path+"/user-configs"
	assigned := s.bearer(s.Admin, s.folder, "assigned")
	credentialAttach(s.Admin, agent, user.ID, assigned).OK()

	user.Do(http.MethodDelete, configs+"/me", nil).Expect(http.StatusForbidden).Has("Agents.Edit")
	credentialAttach(user.Client, agent, "me", own).Expect(http.StatusForbidden)
	user.Console.Post(s.page(configs+"/connect"), url.Values{}).Expect(http.StatusForbidden)
	user.Console.Get(s.page(configs)).OK().Has("(shared)").Lacks("Detach")
	s.arrives(user.Client, agent, "Authorization", "Bearer assigned")

	s.Admin.Do(http.MethodDelete, s.folder+"/connections/"+assigned, nil).OK()
	user.Do(http.MethodDelete, configs+"/me", nil).Expect(http.StatusForbidden)
	credentialAttach(user.Client, agent, "me", own).Expect(http.StatusForbidden)
	s.unavailable(user.Client, agent)

	credentialAttach(s.Admin, agent, user.ID, "").OK()
	credentialAttach(user.Client, agent, "me", own).OK()
	user.Console.Get(s.page(configs)).OK().Has("Detach")
	user.Do(http.MethodDelete, s.folder+"/connections/"+own, nil).OK()
	user.Do(http.MethodDelete, configs+"/me", nil).OK()
}

func TestCardFetchesUseTheSameCredentials(t *testing.T) {
	t.Parallel()
	var s *credentialScene
	s = newCredentialScene(t, harness.Config{}, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer good" || r.Header.Get("X-Team") != "blue" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		harness.WriteJSON(w, s.upstream.Card())
	})
	s.Admin.Create(s.folder+"/assets", harness.JSON{"name": "Team", "type": "text", "value": "blue"})
	agent := s.register(harness.JSON{
		"cardJson": "", "cardUrl": s.upstream.URL + "/card.json", "connectionId": s.bearer(s.Admin, s.folder, "good"),
		"headers": credentialHeaders("Authorization", "Bearer dropped", "X-Team", "%ASSETS/Team%"),
	})
	user := s.User(s.folder, "automation-developer")
	user.Post(agent.Path+"/refresh", harness.JSON{}).OK()
	own := user.Create(s.folder+"/connections", s.connectionBody("bearer", harness.JSON{"token": "bad", "personal": true})).Text("id")
	credentialAttach(user.Client, agent, user.ID, own).OK()
	if refused := user.Post(agent.Path+"/refresh", harness.JSON{}).Has("401"); refused.Status < 400 {
		t.Errorf("a refresh with a bad connection answered %d", refused.Status)
	}
	s.Admin.Post(agent.Path+"/refresh", harness.JSON{}).OK()
}
