package hosted

import (
	"net/http"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

const taskID = "result.task.id"

var goodbye = modeltest.Reply{Text: "Bye", Calls: []modeltest.Call{{Name: "end_conversation"}}}

func TestHostedTasks(t *testing.T) {
	runHosted(t, harness.Config{}, map[string]func(*testing.T, *fixtures.HostedRig){
		"the newest reply is an artifact":   hostedReplyArtifact,
		"a context outlives its task":       hostedAfterTheEnd,
		"each turn can be a task":           hostedTaskPerTurn,
		"a turn's task can fail or be gone": hostedTaskPerTurnEnds,
		"a tool's turns can be tasks":       hostedTaskPerTurnAsTool,
	})
}

func hostedReplyArtifact(t *testing.T, r *fixtures.HostedRig) {
	const texts = "artifacts.#.parts.0.text"
	agent := r.Deploy(nil, modeltest.Say("One"), modeltest.Say("Two"), modeltest.Reply{Text: "Half a", Break: true})
	first := agent.Say("a", "messageId", "m1").Is("result.task."+texts, `["One"]`)
	stream, id := agent.Begin("b", "taskId", first.Text(taskID))
	streamed := stream.Next().Text("result.artifactUpdate.artifact.artifactId")
	fixtures.RestOf(t, stream).Lacks(`"name":"reply","parts":[{"text":"Two"}]`)

	agent.Task("GetTask", id).Is("result."+texts, `["Two"]`).Is("result.artifacts.0.artifactId", streamed)
	agent.Call("ListTasks", harness.JSON{"includeArtifacts": true}).Is("result.tasks.0."+texts, `["Two"]`)
	agent.Call("ListTasks", harness.JSON{}).Lacks("artifactId")
	replay, _ := agent.Begin("a", "messageId", "m1")
	replay.Next().Is("result.artifactUpdate.artifact", first.Text("result.task.artifacts.0"))
	agent.Then(first, "c").Has("This turn failed").Lacks("artifactId")
	agent.Task("CancelTask", id)
	agent.Task("GetTask", id).Lacks("artifactId")
}

func hostedAfterTheEnd(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil, goodbye, modeltest.Say("Hello"))
	ended := agent.Say("a", "contextId", "chosen", "messageId", "m1").Is(fixtures.HostedState, "TASK_STATE_COMPLETED")
	agent.As(r.Admin).Then(ended, "Mine").Is("error.code", "-32001")
	agent.Then(ended, "a", "messageId", "m1").Is(taskID, ended.Text(taskID))
	agent.Then(ended, "b").Is(fixtures.HostedReply, "Hello").Is("result.task.contextId", "chosen").Lacks(ended.Text(taskID))
	fixtures.ExpectTexts(t, "the new conversation", agent.LastRequest().Texts("user"), "b")
	agent.Then(ended, "a", "messageId", "m1").Is(taskID, ended.Text(taskID)).Is(fixtures.HostedReply, "Bye")
	agent.As(r.Admin).Then(ended, "Mine").Is("error.code", "-32001")
}

func hostedTaskPerTurn(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(harness.JSON{"taskPerTurn": true, "instructions": "Serve {who}."},
		modeltest.Say("One"), modeltest.Say("Two"), goodbye, modeltest.Say("Anew"), modeltest.Say("Open"))
	first := agent.Say("a", "metadata", harness.JSON{"gecx_a2a_agent_context": `{"variables":{"who":"Ada"}}`}).
		Is(fixtures.HostedState, "TASK_STATE_COMPLETED").Has(`\"closed\":false`)
	second := agent.Then(first, "b", "messageId", "m2").Is(fixtures.HostedState, "TASK_STATE_COMPLETED").
		Is("result.task.artifacts.#.parts.0.text", `["Two"]`).Lacks(first.Text(taskID))
	agent.Say("x", "taskId", first.Text(taskID)).Is("error.code", "-32004")
	agent.As(r.Admin).Then(first, "Mine").Is("error.code", "-32001")
	agent.Then(first, "c").Has(`\"closed\":true`)
	fixtures.ExpectTexts(t, "the model's history", agent.LastRequest().Texts("user"), "a", "b", "c")
	fixtures.ExpectTexts(t, "instructions", agent.LastRequest().Texts("system"), "Serve Ada.")

	agent.Then(first, "b", "messageId", "m2").Is(taskID, second.Text(taskID)).Is(fixtures.HostedReply, "Two")
	agent.Task("GetTask", second.Text(taskID)).Is("result.history.#.parts.0.text", `["b","Two"]`)
	agent.Then(first, "d").Is(fixtures.HostedReply, "Anew")
	r.Admin.Do(http.MethodPatch, agent.Path, harness.JSON{"taskPerTurn": false}).OK()
	agent.Then(first, "e").Is(fixtures.HostedState, "TASK_STATE_INPUT_REQUIRED")
	fixtures.ExpectTexts(t, "the history after the end", agent.LastRequest().Texts("user"), "d", "e")
	agent.Call("ListTasks", harness.JSON{"contextId": first.Text("result.task.contextId")}).Is("result.totalSize", "5")
}

func hostedTaskPerTurnEnds(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(harness.JSON{"taskPerTurn": true},
		modeltest.Say("One"), modeltest.Reply{Text: "Half a", Break: true}, fixtures.HeldReply("Never"), modeltest.Say("Four"))
	first := agent.Say("a")
	agent.Then(first, "b").Is(fixtures.HostedState, "TASK_STATE_FAILED").Has("This turn failed")
	stream, id := agent.Begin("c", "contextId", first.Text("result.task.contextId"))
	stream.Next()
	agent.Then(first, "Hurry").Is("error.code", "-32004")
	agent.Task("CancelTask", id).Is("result.status.state", "TASK_STATE_CANCELED").Has(`\"closed\":false`)
	agent.Then(first, "d").Is(fixtures.HostedReply, "Four")
	fixtures.ExpectTexts(t, "the model's history", agent.LastRequest().Texts("user"), "a", "b", "c", "d")
}

func hostedTaskPerTurnAsTool(t *testing.T, r *fixtures.HostedRig) {
	inner := r.Deploy(harness.JSON{"taskPerTurn": true}, modeltest.Say("One"), modeltest.Say("Two"))
	agent := r.Deploy(harness.JSON{"tools": []harness.JSON{{"hostedAgent": inner.ReleaseID, "name": "desk"}}}).RelayTools()
	agent.Then(agent.Say("desk:a").Is(fixtures.HostedReply, "One"), "desk:b").Is(fixtures.HostedReply, "Two")
	fixtures.ExpectTexts(t, "the inner conversation", inner.LastRequest().Texts("user"), "a", "b")
}
