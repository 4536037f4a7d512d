package credentials

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"portico/db/dbtest"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

const boundValue = "bound-asset-value"

var boundHeaders = fixtures.CredentialHeaders("X-Key", "%ASSETS/Key%")

// bindingScene has a developer, who has not entered the asset, and a server of theirs.
type bindingScene struct {
	*fixtures.CredentialScene
	developer *harness.Client
	theirs    *harness.Upstream
}

func newBindingScene(t *testing.T, p *harness.Portico, folder string) bindingScene {
	own := *p
	own.Admin = p.Admin.With(t)
	s := &fixtures.CredentialScene{Portico: &own, T: t, Folder: folder, Upstream: harness.NewUpstream(t, nil)}
	return bindingScene{s, s.Admin.App(folder, "automation-developer"), harness.NewUpstream(t, nil)}
}

func (s bindingScene) asset(name string) (path string) {
	return s.Folder + "/assets/" + s.Admin.Create(s.Folder+"/assets", harness.JSON{"name": name, "value": boundValue}).Text("id")
}

func (s bindingScene) agentAt(by *harness.Client, at *harness.Upstream) harness.Agent {
	s.T.Helper()
	return by.Register(s.Folder, at, harness.JSON{"headers": boundHeaders})
}

func (s bindingScene) theirsGotNothing() {
	s.T.Helper()
	for _, got := range s.theirs.Received() {
		if strings.Contains(fmt.Sprint(got.Header), boundValue) {
			s.T.Errorf("the asset reached a server that its author did not choose: %v", got.Header)
		}
	}
}

// unavailable looks at what their server got. Counting requests would also count health checks.
func (s bindingScene) unavailable(caller *harness.Client, agent harness.Agent) harness.Reply {
	s.T.Helper()
	reply := caller.Send(agent.URL, "hello").Refused(http.StatusBadGateway, "CREDENTIAL_UNAVAILABLE")
	s.theirsGotNothing()
	return reply
}

func (s bindingScene) theirsGets(agent harness.Agent, want string) {
	s.T.Helper()
	s.developer.Send(agent.URL, "hello").OK()
	if got := s.theirs.Last().Header.Get("X-Key"); got != want {
		s.T.Errorf("the agent got %q, want %q", got, want)
	}
}

func patchAs(by *harness.Client, path string, fields harness.JSON) harness.Reply {
	by.T.Helper()
	return by.Do(http.MethodPatch, path, fields)
}

func TestAssetIsBoundToItsUses(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--health-interval", "200ms"}})
	for name, run := range map[string]func(bindingScene){
		"nobody else sends it somewhere new":     bindingRefusesOthers,
		"its author does":                        bindingFollowsItsAuthor,
		"a refreshed card":                       bindingOnRefresh,
		"an agent that was there first":          bindingIgnoresEarlierAgents,
		"entering it again":                      bindingAfterEnteringAgain,
		"a made-up value, and the real one back": bindingAfterDisplacement,
		"a made-up value, and a third person's":  bindingAfterThirdPerson,
		"a made-up value, and wider settings":    bindingAfterWidening,
		"under another asset's name":             bindingAfterRenaming,
		"any origin":                             bindingOptsOut,
	} {
		t.Run(name, func(t *testing.T) { run(newBindingScene(t, p, p.Admin.With(t).Folder())) })
	}
}

func bindingRefusesOthers(s bindingScene) {
	asset, agent := s.asset("Key"), s.agentAt(s.Admin, s.Upstream)
	s.Arrives(s.developer, s.agentAt(s.developer, s.Upstream), "X-Key", boundValue)
	for _, card := range []harness.JSON{
		{"cardJson": s.theirs.Card()},
		{"cardUrl": s.theirs.URL},
		{"cardJson": s.Upstream.Card(), "cardUrl": s.theirs.URL},
		{"cardJson": s.Upstream.Card(), "endpoint": harness.JSON{"url": s.theirs.URL}},
		{"buildCard": harness.JSON{"url": s.theirs.URL, "dialect": "jsonrpc-0.3"}},
	} {
		patchAs(s.developer, agent.Path, card).Expect(http.StatusUnprocessableEntity).Has("somewhere new")
		s.developer.Post(agent.Path+"/test", card).OK()
		card["slug"], card["headers"] = "mine", fixtures.CredentialHeaders("X-Key", "a %assets/ KEY % b")
		s.developer.Post(s.Folder+"/agents", card).Expect(http.StatusUnprocessableEntity).Has("somewhere new")
		s.developer.Post(s.Folder+"/agent-tests", card).OK()
	}
	for _, change := range []harness.JSON{
		{"allowedOrigins": []string{"*"}},
		{"allowedOrigins": []string{s.theirs.URL}},
		{"approve": []harness.JSON{{"origin": s.theirs.URL}}},
		{"type": "text"},
	} {
		patchAs(s.developer, asset, change).Expect(http.StatusUnprocessableEntity).Has("again")
	}
	s.theirsGotNothing()
	s.Arrives(s.developer, agent, "X-Key", boundValue)
	s.developer.Get(asset).Is("sentTo.#.origin", `["`+s.Upstream.URL+`"]`).Is("enteredByYou", "")
	s.Admin.App(s.Folder, "automation-user").Get(asset).OK().Lacks(s.Upstream.URL)
}

func bindingFollowsItsAuthor(s bindingScene) {
	agent := s.agentAt(s.Admin, s.Upstream)
	asset := s.asset("Key")
	s.Arrives(s.developer, agent, "X-Key", boundValue)
	moved := harness.JSON{"cardJson": s.theirs.Card()}
	s.Admin.Post(agent.Path+"/test", moved).Is("steps.3.status", "passed")
	s.Admin.Get(asset).Is("sentTo.#", "1")
	patchAs(s.Admin, agent.Path, moved).OK()
	s.theirsGets(agent, boundValue)

	patchAs(s.developer, asset, harness.JSON{"value": "rotated"}).Is("sentTo.#.origin", `["`+s.theirs.URL+`"]`)
	s.theirsGets(agent, "rotated")
	patchAs(s.Admin, agent.Path, harness.JSON{"cardJson": s.Upstream.Card()}).Expect(http.StatusUnprocessableEntity)
}

func bindingOnRefresh(s bindingScene) {
	s.asset("Key")
	host := fixtures.NewRegistryHost(s.T).Agent()
	agent := s.Admin.Register(s.Folder, s.Upstream, harness.JSON{"cardJson": "", "cardUrl": host.URL, "headers": boundHeaders})
	host.On(fixtures.WellKnownCard, fixtures.ServeJSON(s.theirs.Card()))
	confirmed := harness.JSON{"confirmOrigin": true}
	s.developer.Post(agent.Path+"/refresh", confirmed).Expect(http.StatusUnprocessableEntity).Has("somewhere new")
	s.Admin.Post(agent.Path+"/refresh", harness.JSON{}).Expect(http.StatusConflict)
	s.theirsGotNothing()
	s.Admin.Post(agent.Path+"/refresh", confirmed).OK()
	s.theirsGets(agent, boundValue)
}

func bindingIgnoresEarlierAgents(s bindingScene) {
	planted, genuine := s.agentAt(s.developer, s.theirs), s.agentAt(s.Admin, s.Upstream)
	stillWaits := func() {
		s.T.Helper()
		s.unavailable(s.Admin, planted).Has("not approved").Lacks(s.theirs.URL)
	}
	remove := func(asset string) { s.Admin.Do(http.MethodDelete, asset, nil).OK() }

	asset := s.asset("Other")
	patchAs(s.developer, asset, harness.JSON{"name": "Key"}).OK()
	stillWaits()
	remove(asset)

	asset = s.Folder + "/assets/" + s.Admin.Create(s.Folder+"/assets", harness.JSON{"name": "Key", "type": "text", "value": "later"}).Text("id")
	patchAs(s.Admin, asset, harness.JSON{"type": "secret", "value": boundValue}).OK()
	stillWaits()
	remove(asset)

	asset = s.asset("Key")
	s.Arrives(s.Admin, genuine, "X-Key", boundValue)
	patchAs(s.Admin, planted.Path, harness.JSON{"name": "Renamed", "headers": boundHeaders}).OK()
	s.Admin.Post(planted.Path+"/test", harness.JSON{}).Is("steps.3.status", "failed")
	patchAs(s.Admin, asset, harness.JSON{"value": boundValue + "-2"}).Is("waiting.#.origin", `["`+s.theirs.URL+`"]`)
	harness.Eventually(s.T, "a health check", func() bool {
		return strings.Contains(s.Admin.Get(planted.Path).Text("health"), "not approved")
	})
	stillWaits()

	patchAs(s.Admin, asset, harness.JSON{"approve": []harness.JSON{{"origin": s.theirs.URL + "/a2a"}}}).OK().Lacks("waiting")
	s.theirsGets(planted, boundValue+"-2")
}

func bindingAfterEnteringAgain(s bindingScene) {
	asset := s.asset("Key")
	patchAs(s.developer, asset, harness.JSON{"value": boundValue}).Is("enteredByYou", "true")
	s.theirsGets(s.agentAt(s.developer, s.theirs), boundValue)
	s.Arrives(s.Admin, s.agentAt(s.Admin, s.Upstream), "X-Key", boundValue)
}

func bindingAfterDisplacement(s bindingScene) {
	asset, genuine := s.asset("Key"), s.agentAt(s.Admin, s.Upstream)
	patchAs(s.developer, asset, harness.JSON{"value": "made-up"}).OK()
	planted := s.agentAt(s.developer, s.theirs)
	s.theirsGets(planted, "made-up")
	patchAs(s.developer, asset, harness.JSON{"value": "made-up-again"}).OK()
	patchAs(s.Admin, asset, harness.JSON{"value": boundValue}).Is("waiting.0.origin", s.theirs.URL)
	s.unavailable(s.developer, planted)
	s.Arrives(s.Admin, genuine, "X-Key", boundValue)
}

func bindingAfterThirdPerson(s bindingScene) {
	asset, genuine := s.asset("Key"), s.agentAt(s.Admin, s.Upstream)
	third, fourth := s.Admin.App(s.Folder, "automation-developer"), s.Admin.App(s.Folder, "automation-developer")
	planted := s.developer.Register(s.Folder, s.theirs, harness.JSON{})
	for _, by := range []*harness.Client{third, fourth, third, s.Admin} {
		patchAs(s.developer, asset, harness.JSON{"value": "made-up", "approve": []harness.JSON{{"origin": s.theirs.URL}}}).OK()
		patchAs(s.developer, planted.Path, harness.JSON{"headers": boundHeaders}).OK()
		patchAs(s.developer, asset, harness.JSON{"value": "made-up-again"}).OK()
		s.theirsGets(planted, "made-up-again")
		patchAs(by, asset, harness.JSON{"value": boundValue}).Is("waiting.#.origin", `["`+s.theirs.URL+`"]`)
		s.unavailable(s.developer, planted)
		s.Arrives(s.Admin, genuine, "X-Key", boundValue)
	}
	s.theirsGotNothing()

	// One approval lasts, whoever rotates in between.
	patchAs(third, asset, harness.JSON{"value": "one", "approve": []harness.JSON{{"origin": s.theirs.URL}}}).OK()
	patchAs(s.developer, asset, harness.JSON{"value": "two"}).OK()
	patchAs(third, asset, harness.JSON{"value": "three"}).OK()
	s.theirsGets(planted, "three")
}

func bindingAfterWidening(s bindingScene) {
	third := s.Admin.App(s.Folder, "automation-developer")
	for i, wider := range []harness.JSON{
		{"allowedOrigins": []string{"*"}}, {"allowedOrigins": []string{s.theirs.URL}}, {"type": "text"},
	} {
		asset := s.asset(fmt.Sprint("Key", i))
		wider["value"] = "made-up"
		patchAs(s.developer, asset, wider).OK()
		for _, by := range []*harness.Client{s.Admin, third} {
			patchAs(by, asset, harness.JSON{"value": boundValue}).Expect(http.StatusUnprocessableEntity).Has("Someone else")
		}
		wider["value"] = "confirmed"
		patchAs(third, asset, wider).OK()
		patchAs(third, asset, harness.JSON{"value": "rotated"}).OK()
	}
	// What its first author allowed needs no confirming.
	for i, first := range []harness.JSON{
		{"allowedOrigins": []string{"*"}}, {"allowedOrigins": []string{s.theirs.URL}}, {"type": "text"},
	} {
		first["name"], first["value"] = fmt.Sprint("Plain", i), "first"
		asset := s.Folder + "/assets/" + s.Admin.Create(s.Folder+"/assets", first).Text("id")
		for turn, by := range []*harness.Client{s.developer, third, s.Admin} {
			patchAs(by, asset, harness.JSON{"value": fmt.Sprint("value", turn)}).OK()
		}
	}
}

func bindingAfterRenaming(s bindingScene) {
	precious := s.asset("Precious")
	trifle := s.Folder + "/assets/" + s.Admin.Create(s.Folder+"/assets", harness.JSON{"name": "Key", "value": "trifle"}).Text("id")
	agent := s.agentAt(s.Admin, s.theirs)
	patchAs(s.developer, trifle, harness.JSON{"name": "Trifle"}).OK()
	patchAs(s.developer, precious, harness.JSON{"name": "Key"}).OK()
	patchAs(s.Admin, precious, harness.JSON{"value": "****"}).OK()
	s.unavailable(s.developer, agent)
}

func bindingOptsOut(s bindingScene) {
	asset := s.asset("Key")
	patchAs(s.Admin, asset, harness.JSON{"allowedOrigins": []string{"*", s.Upstream.URL}}).Expect(http.StatusUnprocessableEntity)
	patchAs(s.Admin, asset, harness.JSON{"allowedOrigins": []string{" * "}}).Is("allowedOrigins", `["*"]`)
	agent := s.agentAt(s.developer, s.theirs)
	s.theirsGets(agent, boundValue)
	patchAs(s.Admin, asset, harness.JSON{"allowedOrigins": []string{}}).OK()
	s.theirsGets(agent, boundValue)
	patchAs(s.developer, agent.Path, harness.JSON{"cardJson": s.Upstream.Card()}).Expect(http.StatusUnprocessableEntity)
}

func TestAssetIsBoundWithItsRelay(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	relay := fixtures.NewRelay(t, p)
	s := newBindingScene(t, p, relay.Folder)
	relay.Connect(s.Upstream.URL)
	relayed, direct := harness.JSON{"relayId": relay.ID}, harness.JSON{"relayId": ""}
	for _, allowed := range [][]string{{}, {s.Upstream.URL}} {
		create := func() string {
			body := harness.JSON{"name": "Key", "value": boundValue, "allowedOrigins": allowed}
			return s.Folder + "/assets/" + s.Admin.Create(s.Folder+"/assets", body).Text("id")
		}
		asset, agent := create(), s.agentAt(s.Admin, s.Upstream)
		patchAs(s.developer, agent.Path, relayed).Expect(http.StatusUnprocessableEntity).Has("through this relay")
		s.developer.Post(agent.Path+"/test", relayed).Is("steps.3.status", "failed")
		patchAs(s.Admin, agent.Path, relayed).OK()
		s.Arrives(s.developer, agent, "X-Key", boundValue)

		// Made again, it knows the origin only as an address behind the relay.
		s.Admin.Do(http.MethodDelete, asset, nil).OK()
		asset = create()
		s.Arrives(s.developer, agent, "X-Key", boundValue)
		patchAs(s.developer, agent.Path, direct).Expect(http.StatusUnprocessableEntity)
		s.Admin.Do(http.MethodDelete, asset, nil).OK()
		s.Admin.Do(http.MethodDelete, agent.Path, nil).OK()
	}
}

func TestApplyBindsAssets(t *testing.T) {
	t.Parallel()
	site := fixtures.NewManifestSite(t)
	s := newBindingScene(t, site.Portico, site.Admin.Folder())
	s.developer.Create(s.Folder+"/assets", harness.JSON{"name": "Key", "value": boundValue})
	agent := s.agentAt(s.developer, s.Upstream)
	exported := site.Export()
	_, rest, _ := strings.Cut(exported, "${ASSET")
	variable, _, _ := strings.Cut("ASSET"+rest, "}")
	site.ChangesNothing(exported, nil)
	site.ChangesNothing(exported, []string{variable + "=" + boundValue})

	moved := strings.ReplaceAll(exported, s.Upstream.URL, s.theirs.URL)
	for value, refusal := range map[string]string{"": "somewhere new", "****typed": "cannot begin with"} {
		site.Untouched(func() {
			output, _ := site.Try(moved, []string{variable + "=" + value})
			fixtures.OutputHas(t, output, refusal)
		})
	}
	site.Apply(moved, []string{variable + "=" + boundValue})
	s.theirsGets(agent, boundValue)
	site.ChangesNothing(site.Export(), nil)
}

func TestEarlierAssetsAreBoundToTheirUses(t *testing.T) {
	t.Parallel()
	backup := filepath.Join(harness.Root(), "e2e", "testdata", "format-10.db")
	for engine, database := range map[string]string{"sqlite": "", "postgres": dbtest.PostgresURL(t)} {
		t.Run(engine, func(t *testing.T) {
			config := harness.Config{Data: t.TempDir(), Database: database, Args: []string{"--health-interval", "off"}}
			fixtures.Succeeds(t, []string{"PORTICO_MASTER_KEY=" + harness.MasterKey}, "Restored",
				"restore", backup, "--data", config.Data, "--database", database)
			p := harness.Start(t, config)
			folder := "/folders/" + p.Admin.Get("/audit?action=asset.create").Text("items.0.folderKey")
			s := newBindingScene(t, p, folder)
			assets := s.Admin.Get(folder+"/assets").Is("items.0.enteredByYou", "true").Lacks("waiting")
			origin := assets.Is("items.0.sentTo.#", "1").Text("items.0.sentTo.0.origin")
			s.Admin.Get(folder + "/agents/" + assets.Text("items.0.usedBy.0.handle")).Has(`"url":"` + origin)

			p.Restart()
			s.developer.Post(folder+"/agents", harness.JSON{"slug": "mine", "cardJson": s.theirs.Card(), "headers": boundHeaders}).
				Expect(http.StatusUnprocessableEntity).Has("somewhere new")
			s.theirsGets(s.agentAt(s.Admin, s.theirs), "asset-value")
		})
	}
}
