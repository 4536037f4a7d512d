package operations

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/e2e/sdk"
)

func TestReplicas(t *testing.T) {
	t.Parallel()
	set := fixtures.StartReplicaSet(t)
	// The last two are in this order because the kill is for good.
	for _, test := range []struct {
		name string
		run  func(*testing.T, *fixtures.ReplicaSet, fixtures.DialectScene)
	}{
		{"the SDKs' journeys pass", replicasServeTheSDKs},
		{"changes and revocations reach the other", replicasShareChanges},
		{"a sign-in works on either", replicasShareSignIns},
		{"ownership holds on either", replicasShareOwnership},
		{"a rate limit holds across both", replicasShareRateLimits},
		{"both recover when PostgreSQL restarts", replicasOutliveARestart},
		{"a kill fails only that replica's running calls", replicasOutliveAKill},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, set, fixtures.NewDialectScene(t, set.Replicas[0])) })
	}
}

// A slow machine makes fewer checks, never more, so it cannot fail this.
func TestReplicasCheckHealthOnceBetweenThem(t *testing.T) {
	t.Parallel()
	const interval, checks = 200 * time.Millisecond, 16
	set := fixtures.StartReplicaSet(t, "--health-interval", interval.String())
	admin, upstream := set.Replicas[0].Admin, harness.NewUpstream(t, nil)
	folder, began := admin.Folder(), time.Now()
	admin.Register(folder, upstream, nil)
	harness.Eventually(t, "the checks", func() bool { return len(upstream.Received()) >= checks })
	// Each replica may have been in a round already when the clock started.
	if rounds := int(time.Since(began)/interval) + 1 + len(set.Replicas); checks > rounds {
		t.Errorf("the agent was checked %d times in at most %d rounds", checks, rounds)
	}
}

func replicasServeTheSDKs(t *testing.T, set *fixtures.ReplicaSet, s fixtures.DialectScene) {
	url := sdk.GoAgent10(t).Register(s.Admin, s.Folder, harness.JSON{"bridge": true}).URL
	set.AwaitCard(t, s.Caller, url)
	for _, client := range sdk.Clients(t) {
		journey := sdk.Journey{Client: client, URL: url, Token: s.Caller.Token, NoInlineFile: fixtures.EncodesFilesTwice(client.SDK, client.Dialect)}
		t.Run(client.Name(), journey.Run)
	}
}

func replicasShareChanges(t *testing.T, set *fixtures.ReplicaSet, s fixtures.DialectScene) {
	agent := set.Register(t, s, nil)
	other := set.At(1, agent.URL)
	for _, c := range []struct {
		active bool
		reason string
	}{{false, "AGENT_INACTIVE"}, {true, ""}} {
		s.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"active": c.active}).OK()
		harness.Eventually(t, "the change", func() bool { return s.Caller.Send(other, "hi").Header.Get("X-Portico-Error") == c.reason })
	}

	stream := s.Caller.Stream(other, harness.Message("message/stream", "hi"))
	stream.Next().Is("result.status.state", "working")
	s.Admin.Do(http.MethodDelete, "/apps/"+s.Caller.ID, nil).OK()
	stream.Next().Has("UNAUTHENTICATED")
	s.Caller.Send(other, "hi").Refused(http.StatusUnauthorized, "UNAUTHENTICATED")
}

func replicasShareSignIns(t *testing.T, set *fixtures.ReplicaSet, s fixtures.DialectScene) {
	username := harness.Unique("user")
	s.Admin.Create("/users", harness.JSON{"username": username, "password": harness.Password})
	// The form comes from one replica and goes to the other.
	visitor := set.Replicas[0].Visitor()
	visitor.T, visitor.Origin = t, set.URL
	visitor.SignIn(username, harness.Password).Expect(http.StatusSeeOther)
	for _, replica := range set.Replicas {
		harness.Eventually(t, "the sign-in to work at "+replica.URL, func() bool {
			page := visitor.Get(replica.URL + "/default/default/console/tokens")
			return page.Status == http.StatusOK && strings.Contains(page.Body, username)
		})
	}
}

func replicasShareOwnership(t *testing.T, set *fixtures.ReplicaSet, s fixtures.DialectScene) {
	url := set.Register(t, s, nil).URL
	for replica := range set.Replicas {
		made, other := s.Caller.Send(set.At(replica, url), "hi").OK(), set.At(1-replica, url)
		s.Admin.Post(other, fixtures.SendWith(`"contextId":"`+made.Text("result.contextId")+`"`)).Is("error.code", "-32001")
		s.Admin.Post(other, fixtures.GetTask(made.Text("result.id"))).Is("error.code", "-32001")
		s.Caller.Post(other, fixtures.GetTask(made.Text("result.id"))).Is("result.kind", "task")
	}
	for range 10 {
		invented := fixtures.SendWith(`"contextId":"` + harness.Unique("context") + `"`)
		var won [2]bool
		var racers sync.WaitGroup
		for replica, caller := range []*harness.Client{s.Caller, s.Admin} {
			racers.Go(func() { won[replica] = caller.Post(set.At(replica, url), invented).At("result").Exists() })
		}
		if racers.Wait(); won[0] == won[1] {
			t.Fatalf("a race across replicas ended %v", won)
		}
	}
}

func replicasShareRateLimits(t *testing.T, set *fixtures.ReplicaSet, s fixtures.DialectScene) {
	const burst = 20
	agent := set.Register(t, s, harness.JSON{"rateLimit": harness.JSON{"perMinute": 1, "burst": burst}})
	for range burst {
		s.Caller.Send(set.At(0, agent.URL), "hi").OK()
	}
	// Each try takes time, so that the other replica hears long before it has used a burst of its own.
	admitted := 0
	harness.Eventually(t, "the other replica to refuse", func() bool {
		reply := s.Caller.Send(set.At(1, agent.URL), "hi")
		if reply.Status == http.StatusOK {
			admitted++
			s.Admin.Trace(reply.Header)
		}
		return reply.Status == http.StatusTooManyRequests
	})
	if admitted >= burst {
		t.Errorf("the other replica admitted a whole burst of its own: %d calls", admitted)
	}
}

func replicasOutliveARestart(t *testing.T, set *fixtures.ReplicaSet, s fixtures.DialectScene) {
	agent := set.Register(t, s, nil)
	task := s.Caller.Send(agent.URL, "hi").OK().Text("result.id")
	harness.Check(t, set.Postgres.Stop())
	for replica := range set.Replicas {
		s.Caller.Post(set.At(replica, agent.URL), fixtures.GetTask(task)).Refused(http.StatusServiceUnavailable, "STORAGE_UNAVAILABLE")
	}
	harness.Check(t, set.Postgres.Start())
	for replica, p := range set.Replicas {
		harness.Eventually(t, "the replica to recover", func() bool {
			return s.Caller.Get(p.URL+"/readyz").Status == http.StatusOK && s.Caller.Post(set.At(replica, agent.URL), fixtures.GetTask(task)).At("result").Exists()
		})
	}
	s.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"active": false}).OK()
	harness.Eventually(t, "changes to arrive again", func() bool {
		return s.Caller.Send(set.At(1, agent.URL), "hi").Header.Get("X-Portico-Error") == "AGENT_INACTIVE"
	})
}

func replicasOutliveAKill(t *testing.T, set *fixtures.ReplicaSet, s fixtures.DialectScene) {
	url, victim := set.Register(t, s, nil).URL, set.Replicas[1]
	var streams [2]*harness.Stream
	for replica := range streams {
		streams[replica] = s.Caller.Stream(set.At(replica, url), harness.Message("message/stream", "hi"))
		streams[replica].Next()
	}

	const workers, calls = 4, 200
	replies := make(chan harness.Reply, calls)
	var started atomic.Int32
	var load sync.WaitGroup
	for range workers {
		load.Go(func() {
			for call := started.Add(1); call <= calls; call = started.Add(1) {
				if call == calls/2 {
					victim.Kill()
				}
				replies <- s.Caller.Send(url, "hi")
			}
		})
	}
	load.Wait()
	close(replies)

	servedByVictim := 0
	for reply := range replies {
		switch onVictim := reply.Header.Get(fixtures.ReplicaHeader) == victim.URL; {
		case !onVictim:
			reply.OK().Is("result.kind", "task")
		case reply.Status == http.StatusOK:
			servedByVictim++
			s.Caller.Post(url, fixtures.GetTask(reply.Text("result.id"))).Is("result.kind", "task")
		}
	}
	if _, err := streams[1].Rest(); err == nil || servedByVictim == 0 {
		t.Errorf("the victim served %d calls, and its stream ended with %v", servedByVictim, err)
	}
	// The survivor's stream is still open: it hears of this.
	s.Admin.Do(http.MethodDelete, "/apps/"+s.Caller.ID, nil).OK()
	streams[0].Next().Has("UNAUTHENTICATED")
}
