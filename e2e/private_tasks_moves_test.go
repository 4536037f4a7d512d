package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"portico/e2e/harness"
)

func TestOwnershipFollowsTheAgent(t *testing.T) {
	runDialectScenes(t, map[string]func(*testing.T, dialectScene){
		"there and back":            ownershipSurvivesEdits,
		"a refreshed card":          ownershipSurvivesARefresh,
		"another scheme":            ownershipSurvivesTLS,
		"the same slug elsewhere":   ownershipSurvivesDeleting,
		"another agent's territory": aMoveTakesNothingFromAnotherAgent,
	})
}

// expectPrivate checks that the task and context in each reply are the scene's caller's alone.
func expectPrivate(s dialectScene, stranger *harness.Client, url string, made ...harness.Reply) {
	for _, reply := range made {
		join := privateSend(`"contextId":"` + reply.Text("result.contextId") + `"`)
		for _, body := range []string{join, privateGet(reply.Text("result.id"))} {
			stranger.Post(url, body).Is("error.code", "-32001")
			s.caller.Post(url, body).Is("result.kind", "task")
		}
	}
}

func moveAgent(s dialectScene, path string, to *harness.Upstream) {
	s.admin.Do(http.MethodPatch, path, harness.JSON{"endpoint": harness.JSON{"url": to.URL + "/rpc"}}).OK()
}

func ownershipSurvivesEdits(t *testing.T, s dialectScene) {
	a, b, c := harness.NewUpstream(t, nil), harness.NewUpstream(t, nil), harness.NewUpstream(t, nil)
	agent, stranger := s.admin.Register(s.folder, a, nil), s.admin.App(s.folder, "automation-user")
	var made []harness.Reply
	for _, next := range []*harness.Upstream{b, a, c} {
		made = append(made, s.caller.Send(agent.URL, "secret").OK())
		moveAgent(s, agent.Path, next)
	}
	made = append(made, s.caller.Send(agent.URL, "secret").OK())
	for _, up := range []*harness.Upstream{a, b, c} {
		expectPrivate(s, stranger, s.admin.Register(s.folder, up, nil).URL, made...)
	}
	expectPrivate(s, stranger, agent.URL, made...)
}

func ownershipSurvivesARefresh(t *testing.T, s dialectScene) {
	a, b := harness.NewUpstream(t, nil), harness.NewUpstream(t, nil)
	agent := s.admin.Register(s.folder, a, harness.JSON{"cardJson": a.Card(), "cardUrl": b.URL})
	made := s.caller.Send(agent.URL, "secret").OK()
	if moved := s.admin.Post(agent.Path+"/refresh", harness.JSON{}).OK(); !strings.HasPrefix(moved.Text("endpoints.0.url"), b.URL) {
		t.Fatalf("the agent did not move: %s", moved.Body)
	}
	expectPrivate(s, s.admin.App(s.folder, "automation-user"), agent.URL, made)
}

func ownershipSurvivesTLS(t *testing.T, s dialectScene) {
	secure, authority := networkServeTLS(t, http.HandlerFunc(harness.Echo))
	agent := s.admin.Register(s.folder, harness.NewUpstream(t, nil), nil)
	made := s.caller.Send(agent.URL, "secret").OK()
	s.admin.Do(http.MethodPatch, agent.Path, harness.JSON{"endpoint": harness.JSON{"url": secure.URL}, "caPem": authority}).OK()
	expectPrivate(s, s.admin, agent.URL, made)
}

func TestOwnershipFollowsTheAgentThroughARelay(t *testing.T) {
	t.Parallel()
	r, up := newRelay(t, harness.Start(t, harness.Config{})), harness.NewUpstream(t, nil)
	s := dialectScene{admin: r.admin, folder: r.folder, caller: r.admin.App(r.folder, "automation-user")}
	agent := s.admin.Register(s.folder, up, nil)
	r.connect(up.URL)
	var made []harness.Reply
	for _, relayID := range []string{r.id, ""} {
		made = append(made, s.caller.Send(agent.URL, "secret").OK())
		s.admin.Do(http.MethodPatch, agent.Path, harness.JSON{"relayId": relayID}).OK().Is("relayId", relayID)
		expectPrivate(s, s.admin, agent.URL, made...)
	}
}

func TestOwnershipFollowsTheAgentThroughApply(t *testing.T) {
	t.Parallel()
	site, a, b := newManifestSite(t), harness.NewUpstream(t, nil), harness.NewUpstream(t, nil)
	s := newDialectScene(t, site.Portico)
	agent := s.admin.Register(s.folder, a, nil)
	made := s.caller.Send(agent.URL, "secret").OK()
	site.apply(strings.ReplaceAll(site.export(), a.URL, b.URL), nil)
	expectPrivate(s, s.admin, agent.URL, made)
	if !strings.Contains(b.Last().Body, made.Text("result.id")) {
		t.Errorf("the agent did not move: its new address last got %s", b.Last().Body)
	}
}

func TestOwnershipFollowsTheAgentOnBothReplicas(t *testing.T) {
	t.Parallel()
	set, next := startReplicaSet(t), harness.NewUpstream(t, nil)
	s := newDialectScene(t, set.replicas[0])
	agent := set.register(t, s, nil)
	other := set.at(1, agent.URL)
	made := []harness.Reply{s.caller.Send(other, "before").OK()}
	moveAgent(s, agent.Path, next)
	harness.Eventually(t, "the second replica to follow", func() bool {
		made = append(made[:1], s.caller.Send(other, "after").OK())
		return slices.ContainsFunc(next.Received(), func(got harness.Received) bool { return got.URI == "/rpc" })
	})
	for replica := range set.replicas {
		expectPrivate(s, s.admin, set.at(replica, agent.URL), made...)
	}
}

func ownershipSurvivesDeleting(t *testing.T, s dialectScene) {
	first := s.admin.Register(s.folder, harness.NewUpstream(t, nil), nil)
	made := s.caller.Send(first.URL, "secret").OK()
	s.admin.Do(http.MethodDelete, first.Path, nil).OK()
	again := s.admin.Register(s.folder, harness.NewUpstream(t, nil), harness.JSON{"slug": first.Slug})
	expectPrivate(s, s.admin.App(s.folder, "automation-user"), again.URL, made)
}

func aMoveTakesNothingFromAnotherAgent(t *testing.T, s dialectScene) {
	a, b, newcomer := harness.NewUpstream(t, nil), harness.NewUpstream(t, nil), s.admin.App(s.folder, "automation-user")
	mover, resident := s.admin.Register(s.folder, a, nil), s.admin.Register(s.folder, b, nil)
	join := privateSend(`"contextId":"main"`)
	newcomer.Post(mover.URL, join).Is("result.kind", "task")
	s.caller.Post(resident.URL, join).Is("result.kind", "task")
	moveAgent(s, mover.Path, b)
	s.caller.Post(resident.URL, join).Is("result.kind", "task")
	s.caller.Post(mover.URL, join).Is("error.code", "-32001")
	newcomer.Post(mover.URL, join).Is("error.code", "-32001")
	newcomer.Post(resident.URL, join).Is("error.code", "-32001")
}
