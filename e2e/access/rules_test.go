package access

import (
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestAdministratorsAloneManageAccess(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	folder := p.Admin.Folder()
	owner := p.User(folder, "folder-administrator")
	app := "/apps/" + p.Admin.App(folder, "member").ID
	p.Admin.Create("/tenants", harness.JSON{"name": "staging"})
	p.Admin.Create("/roles", harness.JSON{"name": "reader"})
	requests := []string{"POST /folders", "PATCH " + folder, "DELETE " + folder, "POST " + app + "/rotate-secret", "POST /tenants/staging/apps"}
	for _, item := range []string{"/users/" + owner.ID, app, "/tenants/staging", "/roles/reader", "/issuers/any"} {
		list := item[:strings.LastIndex(item, "/")]
		requests = append(requests, "GET "+list, "POST "+list, "GET "+item, "PATCH "+item, "DELETE "+item)
	}
	for _, request := range requests {
		method, path, _ := strings.Cut(request, " ")
		if reply := owner.Do(method, path, harness.JSON{}); reply.Status != http.StatusForbidden {
			t.Errorf("%s: %d %s", request, reply.Status, reply.Body)
		}
	}
	for _, list := range []string{"users", "apps", "folders", "roles", "tenants", "issuers"} {
		owner.Console.Get("/default/default/console/admin/" + list).Expect(http.StatusForbidden)
		owner.Console.Get("/default/default/console/admin/" + list + "/new").Expect(http.StatusForbidden)
	}
	hidden := p.Admin.Folder()
	owner.Get("/folders").Is("items.#", "2").Lacks(strings.TrimPrefix(hidden, "/folders/"))
	owner.Get(hidden).Expect(http.StatusNotFound)
	owner.Get(hidden + "/members").Expect(http.StatusNotFound)
}

func TestTenantsAreApart(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	p.Admin.Create("/tenants", harness.JSON{"name": " Staging "}).Is("name", "staging")
	p.Admin.Post("/tenants", harness.JSON{"name": "staging"}).Expect(http.StatusConflict)
	p.Admin.Post("/tenants", harness.JSON{"name": "identity_"}).Expect(422).Is("errors.0.location", "body.name")
	app := p.Admin.Create("/tenants/staging/apps", harness.JSON{"name": "deployer", "admin": true, "scopes": []string{"admin"}})
	staging := p.As(fixtures.RequestToken(p, fixtures.CredentialsOf(app)).Text("access_token"))
	staging.Get("/folders").Expect(http.StatusUnauthorized)
	staging.Tenant = "staging"
	p.Admin.Get(p.URL + "/default/staging/api/v1/folders").Expect(http.StatusUnauthorized)
	for _, spanning := range []string{"/users", "/tenants"} {
		staging.Get(spanning).Expect(http.StatusForbidden).Has("default tenant")
	}
	staging.Do(http.MethodPatch, "/apps/"+app.Text("id"), harness.JSON{"issuer": "https://login.example", "subject": "ada"}).Expect(http.StatusForbidden)

	home, away := p.Admin.Folder(), staging.Folder()
	staging.Get(home).Expect(http.StatusNotFound)
	p.Admin.Get("/apps/" + app.Text("id")).Expect(http.StatusNotFound)
	p.Admin.Do(http.MethodPut, home+"/members/"+app.Text("id"), harness.JSON{"role": "member"}).Expect(http.StatusNotFound)

	user := p.User("", "")
	user.Console.Get("/default/staging/console/tokens").Expect(http.StatusNotFound)
	user.Console.Get("/default/default/console/tokens").OK().Lacks("staging")
	staging.Do(http.MethodPut, away+"/members/"+user.ID, harness.JSON{"role": "member"}).OK()
	user.Console.Get("/default/staging/console/tokens").OK()
	p.Administrator().Console.Get("/default/staging/console/admin/users").OK()

	p.Admin.Do(http.MethodDelete, "/tenants/default", nil).Expect(http.StatusConflict)
	p.Admin.Do(http.MethodDelete, "/tenants/staging", nil).Expect(http.StatusConflict).Has("1 folder")
	staging.Do(http.MethodDelete, away, nil).OK()
	p.Admin.Do(http.MethodDelete, "/tenants/staging", nil).OK()
	staging.Get("/folders").Expect(http.StatusUnauthorized)
}

func TestNobodyGivesARoleBeyondTheirOwn(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	folder := p.Admin.Folder()
	p.Admin.Post("/roles", harness.JSON{"name": "member"}).Expect(http.StatusConflict)
	p.Admin.Post("/roles", harness.JSON{"name": "typo", "permissions": []string{"Agents.Veiw"}}).Expect(422).Has("Agents.View")
	p.Admin.Create("/roles", harness.JSON{"name": "doorkeeper", "permissions": []string{"members.edit ", "Agents.View"}}).
		Is("permissions", `["Agents.View","Members.Edit"]`)
	keeper, chief, guest := p.Admin.App(folder, "doorkeeper"), p.Admin.App(folder, "folder-administrator"), p.Admin.App(folder, "")
	give := func(by, to *harness.Client, role string) harness.Reply {
		return by.Do(http.MethodPut, folder+"/members/"+to.ID, harness.JSON{"role": role})
	}
	give(keeper, guest, "member").OK()
	give(guest, guest, "member").Expect(http.StatusForbidden).Has("Members.Edit")
	give(keeper, guest, "automation-user").Expect(http.StatusForbidden).Has("Assets.View")
	give(keeper, keeper, "folder-administrator").Expect(http.StatusForbidden)
	give(keeper, chief, "member").Expect(http.StatusForbidden)
	give(keeper, guest, "nonesuch").Expect(422).Is("errors.0.location", "body.role")
	keeper.Do(http.MethodDelete, folder+"/members/"+chief.ID, nil).Expect(http.StatusForbidden)
	keeper.Get(folder+"/members").Is("items.#", "3")

	p.Admin.Do(http.MethodDelete, "/roles/doorkeeper", nil).Expect(http.StatusConflict).Has(p.Admin.Get(folder).Text("name"))
	p.Admin.Do(http.MethodPatch, "/roles/member", harness.JSON{}).Expect(http.StatusConflict)
	p.Admin.Do(http.MethodPatch, "/roles/doorkeeper", harness.JSON{"permissions": []string{}}).OK()
	keeper.Get(folder + "/members").Expect(http.StatusForbidden)
	give(chief, keeper, "member").OK()
	p.Admin.Do(http.MethodDelete, "/roles/doorkeeper", nil).OK()
}

func TestTheLastAdministratorStays(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	stays := func(path string, changes ...harness.JSON) {
		t.Helper()
		for _, change := range append(changes, harness.JSON{"admin": false}, harness.JSON{"disabled": true}) {
			p.Admin.Do(http.MethodPatch, path, change).Expect(http.StatusConflict).Has("last administrator")
		}
		p.Admin.Do(http.MethodDelete, path, nil).Expect(http.StatusConflict)
	}
	bootstrap := "/apps/" + p.Admin.Get("/apps").Text("items.0.id")
	stays(bootstrap, harness.JSON{"scopes": []string{"a2a"}})
	first := p.Administrator()
	stays("/users/" + first.ID)
	second := p.Administrator()
	second.Do(http.MethodDelete, "/users/"+first.ID, nil).OK()
	second.Do(http.MethodDelete, bootstrap, nil).OK()
	p.Restart()
	p.Admin.Get("/apps").Expect(http.StatusUnauthorized)
}

func TestFolders(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	const key = "0b6f1c0e-7a55-4c1b-9d53-5d2f0c7e8a11"
	folder := "/folders/" + key
	p.Admin.Create("/folders", harness.JSON{"name": " Billing ", "key": strings.ToUpper(key)}).Is("key", key).Is("name", "Billing")
	p.Admin.Post("/folders", harness.JSON{"name": "billing"}).Expect(http.StatusConflict).Is("errors.0.location", "body.name")
	p.Admin.Post("/folders", harness.JSON{"name": "Other", "key": key}).Expect(http.StatusConflict).Is("errors.0.location", "body.key")
	p.Admin.Post("/folders", harness.JSON{"key": "7"}).Expect(422).Is("errors.#.location", `["body.name","body.key"]`)
	p.Admin.Do(http.MethodPatch, folder, harness.JSON{"key": strings.Replace(key, "0", "1", 1)}).Expect(422)
	p.Admin.Do(http.MethodPatch, folder, harness.JSON{"name": "Invoices"}).Is("name", "Invoices").Is("key", key)

	agent := p.Admin.Register(folder, harness.NewUpstream(t, nil), nil)
	p.Admin.Do(http.MethodDelete, folder, nil).Expect(http.StatusConflict).Has("still holds 1 agent.")
	p.Admin.Do(http.MethodDelete, agent.Path, nil).OK()
	p.Admin.Do(http.MethodDelete, folder, nil).OK()
	p.Admin.Get("/audit").Has("folder.create", "folder.update", "folder.delete", "Billing")
}

func TestAWorkspaceReachesNoPrivateNetworkUnlessGranted(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	user, upstream := p.User("", ""), harness.NewUpstream(t, nil)
	workspace := "/folders/" + user.Get("/folders").Is("items.#", "1").Is("items.0.ownerId", user.ID).Text("items.0.key")
	agent := user.Register(workspace, upstream, nil)
	user.Send(agent.URL, "hello").Refused(http.StatusBadGateway, "ADDRESS_BLOCKED")
	if received := upstream.Received(); len(received) > 0 {
		t.Errorf("the agent received %v", received)
	}
	user.Do(http.MethodPatch, workspace, harness.JSON{"publicOnly": false}).Expect(http.StatusForbidden)
	p.Admin.Do(http.MethodPatch, workspace, harness.JSON{"publicOnly": false}).OK()
	user.Send(agent.URL, "hello").OK()

	p.Admin.Do(http.MethodDelete, workspace+"/members/"+user.ID, nil).Expect(http.StatusConflict)
	p.Admin.Do(http.MethodDelete, workspace, nil).Expect(http.StatusConflict)
	p.Admin.Do(http.MethodDelete, "/users/"+user.ID, nil).OK()
	p.Admin.Get(agent.Path).OK()
	namesake := p.Admin.Create("/users", harness.JSON{"username": user.Username})
	p.Admin.Get("/folders").Is("items.#", "2")
	p.Admin.Do(http.MethodDelete, "/users/"+namesake.Text("id"), nil).OK()
	p.Admin.Get("/folders").Is("items.#", "1")
}

func TestACardNeedsFolderAccessAndACallNeedsMore(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	folder, upstream := p.Admin.Folder(), harness.NewUpstream(t, nil)
	agent := p.Admin.Register(folder, upstream, nil)
	card := agent.URL + "/.well-known/agent-card.json"
	p.As("").Get(card).Refused(http.StatusUnauthorized, "UNAUTHENTICATED")
	p.Admin.App(folder, "").Get(card).Refused(http.StatusNotFound, "NOT_FOUND")
	member, caller := p.Admin.App(folder, "member"), p.Admin.App(folder, "automation-user")
	member.Get(card).OK()
	member.Send(agent.URL, "hello").Refused(http.StatusForbidden, "PERMISSION_DENIED").Has("Agents.View")
	caller.Send(agent.URL, "hello").OK()
	caller.Post(folder+"/agents", harness.JSON{"slug": "mine", "cardJson": upstream.Card()}).Expect(http.StatusForbidden).Has("Agents.Create")
	caller.Do(http.MethodPatch, agent.Path, harness.JSON{"name": "Mine"}).Expect(http.StatusForbidden).Has("Agents.Edit")
	caller.Post(agent.Path+"/refresh", harness.JSON{}).Expect(http.StatusForbidden).Has("Agents.Edit")
}
