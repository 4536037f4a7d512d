package ownership

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestOwnershipFollowsTheAgent(t *testing.T) {
	fixtures.RunDialectScenes(t, map[string]func(*testing.T, fixtures.DialectScene){
		"there and back":            ownershipSurvivesEdits,
		"a refreshed card":          ownershipSurvivesARefresh,
		"another scheme":            ownershipSurvivesTLS,
		"the same slug elsewhere":   ownershipSurvivesDeleting,
		"another agent's territory": aMoveTakesNothingFromAnotherAgent,
	})
}

// expectPrivate checks that the task and context in each reply are the scene's caller's alone.
func expectPrivate(s fixtures.DialectScene, stranger *harness.Client, url string, made ...harness.Reply) {
	for _, reply := range made {
		join := fixtures.SendWith(`"contextId":"` + reply.Text("result.contextId") + `"`)
		for _, body := range []string{join, fixtures.GetTask(reply.Text("result.id"))} {
			stranger.Post(url, body).Is("error.code", "-32001")
			s.Caller.Post(url, body).Is("result.kind", "task")
		}
	}
}

func moveAgent(s fixtures.DialectScene, path string, to *harness.Upstream) {
	s.Admin.Do(http.MethodPatch, path, harness.JSON{"endpoint": harness.JSON{"url": to.URL + "/rpc"}}).OK()
}

func ownershipSurvivesEdits(t *testing.T, s fixtures.DialectScene) {
	a, b, c := harness.NewUpstream(t, nil), harness.NewUpstream(t, nil), harness.NewUpstream(t, nil)
	agent, stranger := s.Admin.Register(s.Folder, a, nil), s.Admin.App(s.Folder, "automation-user")
	var made []harness.Reply
	for _, next := range []*harness.Upstream{b, a, c} {
		made = append(made, s.Caller.Send(agent.URL, "secret").OK())
		moveAgent(s, agent.Path, next)
	}
	made = append(made, s.Caller.Send(agent.URL, "secret").OK())
	for _, up := range []*harness.Upstream{a, b, c} {
		expectPrivate(s, stranger, s.Admin.Register(s.Folder, up, nil).URL, made...)
	}
	expectPrivate(s, stranger, agent.URL, made...)
}

func ownershipSurvivesARefresh(t *testing.T, s fixtures.DialectScene) {
	a, b := harness.NewUpstream(t, nil), harness.NewUpstream(t, nil)
	agent := s.Admin.Register(s.Folder, a, harness.JSON{"cardJson": a.Card(), "cardUrl": b.URL})
	made := s.Caller.Send(agent.URL, "secret").OK()
	if moved := s.Admin.Post(agent.Path+"/refresh", harness.JSON{}).OK(); !strings.HasPrefix(moved.Text("endpoints.0.url"), b.URL) {
		t.Fatalf("the agent did not move: %s", moved.Body)
	}
	expectPrivate(s, s.Admin.App(s.Folder, "automation-user"), agent.URL, made)
}

func ownershipSurvivesTLS(t *testing.T, s fixtures.DialectScene) {
	secure, authority := fixtures.ServeTLS(t, http.HandlerFunc(harness.Echo))
	agent := s.Admin.Register(s.Folder, harness.NewUpstream(t, nil), nil)
	made := s.Caller.Send(agent.URL, "secret").OK()
	s.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"endpoint": harness.JSON{"url": secure.URL}, "caPem": authority}).OK()
	expectPrivate(s, s.Admin, agent.URL, made)
}

func TestOwnershipFollowsTheAgentThroughARelay(t *testing.T) {
	t.Parallel()
	r, up := fixtures.NewRelay(t, harness.Start(t, harness.Config{})), harness.NewUpstream(t, nil)
	s := fixtures.DialectScene{Admin: r.Admin, Folder: r.Folder, Caller: r.Admin.App(r.Folder, "automation-user")}
	agent := s.Admin.Register(s.Folder, up, nil)
	r.Connect(up.URL)
	var made []harness.Reply
	for _, relayID := range []string{r.ID, ""} {
		made = append(made, s.Caller.Send(agent.URL, "secret").OK())
		s.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"relayId": relayID}).OK().Is("relayId", relayID)
		expectPrivate(s, s.Admin, agent.URL, made...)
	}
}

func TestOwnershipFollowsTheAgentThroughApply(t *testing.T) {
	t.Parallel()
	site, a, b := fixtures.NewManifestSite(t), harness.NewUpstream(t, nil), harness.NewUpstream(t, nil)
	s := fixtures.NewDialectScene(t, site.Portico)
	agent := s.Admin.Register(s.Folder, a, nil)
	made := s.Caller.Send(agent.URL, "secret").OK()
	site.Apply(strings.ReplaceAll(site.Export(), a.URL, b.URL), nil)
	expectPrivate(s, s.Admin, agent.URL, made)
	if !strings.Contains(b.Last().Body, made.Text("result.id")) {
		t.Errorf("the agent did not move: its new address last got %s", b.Last().Body)
	}
}

func TestOwnershipFollowsTheAgentOnBothReplicas(t *testing.T) {
	t.Parallel()
	set, next := fixtures.StartReplicaSet(t), harness.NewUpstream(t, nil)
	s := fixtures.NewDialectScene(t, set.Replicas[0])
	agent := set.Register(t, s, nil)
	other := set.At(1, agent.URL)
	made := []harness.Reply{s.Caller.Send(other, "before").OK()}
	moveAgent(s, agent.Path, next)
	harness.Eventually(t, "the second replica to follow", func() bool {
		made = append(made[:1], s.Caller.Send(other, "after").OK())
		return slices.ContainsFunc(next.Received(), func(got harness.Received) bool { return got.URI == "/rpc" })
	})
	for replica := range set.Replicas {
		expectPrivate(s, s.Admin, set.At(replica, agent.URL), made...)
	}
}

func ownershipSurvivesDeleting(t *testing.T, s fixtures.DialectScene) {
	first := s.Admin.Register(s.Folder, harness.NewUpstream(t, nil), nil)
	made := s.Caller.Send(first.URL, "secret").OK()
	s.Admin.Do(http.MethodDelete, first.Path, nil).OK()
	again := s.Admin.Register(s.Folder, harness.NewUpstream(t, nil), harness.JSON{"slug": first.Slug})
	expectPrivate(s, s.Admin.App(s.Folder, "automation-user"), again.URL, made)
}

func aMoveTakesNothingFromAnotherAgent(t *testing.T, s fixtures.DialectScene) {
	a, b, newcomer := harness.NewUpstream(t, nil), harness.NewUpstream(t, nil), s.Admin.App(s.Folder, "automation-user")
	mover, resident := s.Admin.Register(s.Folder, a, nil), s.Admin.Register(s.Folder, b, nil)
	join := fixtures.SendWith(`"contextId":"main"`)
	newcomer.Post(mover.URL, join).Is("result.kind", "task")
	s.Caller.Post(resident.URL, join).Is("result.kind", "task")
	moveAgent(s, mover.Path, b)
	s.Caller.Post(resident.URL, join).Is("result.kind", "task")
	s.Caller.Post(mover.URL, join).Is("error.code", "-32001")
	newcomer.Post(mover.URL, join).Is("error.code", "-32001")
	newcomer.Post(resident.URL, join).Is("error.code", "-32001")
}
