package hosted

import (
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"portico/db/dbtest"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

func TestHostedConversationSurvivesACrashAndARestart(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--drain-timeout=100ms"}})
	peer := hostedPeer(t, func(serial int, _ gjson.Result) string { return hostedDone(serial, `{"text":"Paid once"}`, "") })
	agent := fixtures.NewHostedRig(t, p).WithTool(peer, nil, harness.JSON{"stateful": true})
	agent.Script(modeltest.Use(modeltest.Ask("peer", "Pay")), fixtures.HeldReply("Never finished"), fixtures.HeldReply("Nor this"))
	stream, id := agent.Begin("Pay it")
	stream.Next()
	p.Kill()
	p.Restart()
	agent.AwaitRest(id).Is("result.status.state", "TASK_STATE_INPUT_REQUIRED").Has("This turn failed", "interrupted", "Pay it")

	stream, _ = agent.Begin("Did it work?", "taskId", id)
	stream.Next()
	p.Restart()
	fixtures.RestOf(t, stream).Has("shutting down")
	harness.HTTP.CloseIdleConnections() // The stream has just given back one to the process that is gone.
	agent.Say("peer:Receipt", "taskId", id).Is(fixtures.HostedReply, "Paid once")
	fixtures.ExpectTexts(t, "the model's history", agent.LastRequest().Texts("user"), "Pay it", "Did it work?", "peer:Receipt")
	fixtures.ExpectTexts(t, "tool results", agent.LastRequest().Texts("tool"), "Paid once", "Paid once")
	fixtures.ExpectTexts(t, "the tool's context", hostedSent(peer, "params.message.contextId"), "", "context-1")
}

func TestHostedConversationsExpire(t *testing.T) {
	t.Parallel()
	agent := fixtures.NewHostedRig(t, harness.Start(t, harness.Config{Args: []string{"--conversation-ttl=1s"}})).
		Deploy(nil, fixtures.HeldReply("Still running"), modeltest.Say("Hello"))
	stream, running := agent.Begin("Take your time")
	stream.Next()
	idle := agent.Say("Hi").Is(fixtures.HostedReply, "Hello").Text("result.task.id")
	harness.Eventually(t, "expiry", func() bool { return agent.Task("GetTask", idle).Text("error.code") == "-32001" })
	agent.Task("GetTask", running).Is("result.status.state", "TASK_STATE_WORKING")
	agent.Task("CancelTask", running)
}

func TestHostedConversationOnAnyReplica(t *testing.T) {
	t.Parallel()
	config := harness.Config{Database: dbtest.PostgresURL(t), Args: []string{"--hosted-keep-alive=1s"}}
	first, second := harness.Start(t, config), harness.Start(t, config)
	rig := fixtures.NewHostedRig(t, first)
	deploy := func(script ...modeltest.Reply) (here, there *fixtures.HostedAgent) {
		here = rig.Deploy(nil, script...)
		there = here.On(second)
		harness.Eventually(t, "the other replica to know the agent", func() bool { return rig.Caller.Get(there.Endpoint).Status == 200 })
		return here, there
	}

	hold := make(chan struct{})
	here, there := deploy(modeltest.Reply{Text: "One two", Hold: hold}, modeltest.Say("Three"), fixtures.HeldReply("Never finished"))
	_, id := here.Begin("Count")
	there.Say("Hurry", "taskId", id).Is("error.code", "-32004")
	following := rig.Caller.Stream(there.Endpoint, fixtures.RPC("SubscribeToTask", harness.JSON{"id": id}))
	following.Next().Is(fixtures.HostedState, "TASK_STATE_WORKING")
	following.Next().Has(`"One "`)
	following.AwaitComment()
	there.Task("GetTask", id).Is("result.artifacts.0.parts.0.text", "One ")
	close(hold)
	fixtures.RestOf(t, following).Has(`"two"`, "One two", "TASK_STATE_INPUT_REQUIRED")
	there.Say("More", "taskId", id).Is(fixtures.HostedReply, "Three")
	fixtures.ExpectTexts(t, "the model's history", here.LastRequest().Texts("assistant"), "One two")

	stream, _ := here.Begin("Go on", "taskId", id)
	stream.Next()
	there.Task("CancelTask", id).Is("result.status.state", "TASK_STATE_CANCELED")
	fixtures.RestOf(t, stream).Has("TASK_STATE_CANCELED")
	here.AwaitAbandoned()

	hostedRace(t, deploy)
	// These have SQL that nothing above runs on PostgreSQL.
	hostedListing(t, rig)
	hostedRollback(t, fixtures.NewHostedRig(t, first))

	here, there = deploy(fixtures.HeldReply("Never finished"), modeltest.Say("Recovered"))
	stream, id = here.Begin("Go")
	stream.Next()
	following = rig.Caller.Stream(there.Endpoint, fixtures.RPC("SubscribeToTask", harness.JSON{"id": id}))
	first.Kill()
	fixtures.RestOf(t, following).Has("interrupted", "TASK_STATE_INPUT_REQUIRED")
	there.Say("Again", "taskId", id).Is(fixtures.HostedReply, "Recovered")
}

// hostedRace sends messages of one new conversation to both replicas at once.
func hostedRace(t *testing.T, deploy func(...modeltest.Reply) (here, there *fixtures.HostedAgent)) {
	here, there := deploy(fixtures.HeldReply("The winner"))
	replies := make([]harness.Reply, 8)
	var racing sync.WaitGroup
	for i := range replies {
		racing.Go(func() {
			params := fixtures.HostedMessage("Me first", "contextId", "raced")
			params["configuration"] = harness.JSON{"returnImmediately": true}
			replies[i] = []*fixtures.HostedAgent{here, there}[i%2].Call("SendMessage", params)
		})
	}
	racing.Wait()
	var started []string
	for _, reply := range replies {
		if !strings.Contains(reply.Body, "still working") {
			started = append(started, reply.Is(fixtures.HostedState, "TASK_STATE_WORKING").Text("result.task.id"))
		}
	}
	if len(started) != 1 {
		t.Fatalf("%d turns started", len(started))
	}
	there.Task("CancelTask", started[0]).Is("result.status.state", "TASK_STATE_CANCELED")
}
