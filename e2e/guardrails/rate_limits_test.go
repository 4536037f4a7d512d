package guardrails

import (
	"net/http"
	"strconv"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestRateLimits(t *testing.T) {
	guardedTests(t, harness.Config{Args: []string{"--max-streams=2"}}, map[string]func(*testing.T, fixtures.FolderScene){
		"remote agent": rateLimitRemote,
		"refill":       rateLimitRefills,
		"open streams": rateLimitStreams,
	})
}

func expectRateLimited(t *testing.T, reply harness.Reply) {
	t.Helper()
	reply.Refused(429, "RATE_LIMITED")
	if seconds, err := strconv.Atoi(reply.Header.Get("Retry-After")); err != nil || seconds < 1 || seconds > 60 {
		t.Errorf("Retry-After is %q", reply.Header.Get("Retry-After"))
	}
}

func rateLimitRemote(t *testing.T, g fixtures.FolderScene) {
	limit := harness.JSON{"rateLimit": harness.JSON{"perMinute": 1, "burst": 2}}
	agent, upstream := g.Agent(nil, limit)
	other, _ := g.Agent(nil, limit)
	eager, calm := g.App(g.FolderPath, "automation-user"), g.App(g.FolderPath, "automation-user")
	eager.Send(agent.URL, "one").OK()
	eager.Send(agent.URL, "two").OK()
	refused := eager.Send(agent.URL, "three")
	expectRateLimited(t, refused)
	fixtures.ExpectMessages(t, upstream, 2)
	g.Trace(refused.Header).Is("reason", "RATE_LIMITED")

	calm.Send(agent.URL, "one").OK()
	eager.Send(other.URL, "one").OK()
	g.Do(http.MethodPatch, agent.Path, harness.JSON{"rateLimit": harness.JSON{"perMinute": 0}}).OK()
	eager.Send(agent.URL, "four").OK()
}

func rateLimitRefills(t *testing.T, g fixtures.FolderScene) {
	agent, _ := g.Agent(nil, harness.JSON{"rateLimit": harness.JSON{"perMinute": 60, "burst": 1}})
	for _, status := range []int{429, 200} {
		harness.Eventually(t, "status "+strconv.Itoa(status), func() bool { return g.Send(agent.URL, "Hi").Status == status })
	}
}

func rateLimitStreams(t *testing.T, g fixtures.FolderScene) {
	agent, upstream := g.Agent(harness.Hold, nil)
	plain, _ := g.Agent(nil, nil)
	eager, calm := g.App(g.FolderPath, "automation-user"), g.App(g.FolderPath, "automation-user")
	request := harness.Message("message/stream", "Hi")
	first := eager.Stream(agent.URL, request)
	eager.Stream(agent.URL, request)
	expectRateLimited(t, eager.Post(plain.URL, request))
	fixtures.ExpectMessages(t, upstream, 2)

	eager.Send(plain.URL, "not a stream").OK()
	calm.Stream(agent.URL, request).Next().Is("result.kind", "task")
	harness.Check(t, first.Body.Close())
	harness.Eventually(t, "a free place", func() bool { return eager.Post(plain.URL, request).Status == http.StatusOK })
}
