package doors

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/e2e/sdk"
	"portico/gateway/model/modeltest"
)

func TestAnswersAtBothDoors(t *testing.T) {
	runScenes(t, map[string]func(*testing.T, scene){
		"every style of stream":     readsEveryStyle,
		"every dialect":             picksTheDialect,
		"a hosted agent":            talksToAHostedAgent,
		"a slow task":               waitsForASlowTask,
		"a slow agent with no task": standsInForATask,
		"a task that fails":         reportsAFailure,
		"a caller who leaves":       cancelsForACallerWhoLeaves,
		"conversation headers":      keepsConversationHeaders,
		"requests that are faulty":  explainsBadRequests,
	}, "--mcp-wait", "3s", "--stream-keep-alive", "50ms")
}

func readsEveryStyle(t *testing.T, s scene) {
	for name, style := range map[string]struct {
		play   func(task)
		pieces []string
	}{
		"chunks, then the text again": {func(k task) {
			k.chunk("Good ", false)
			k.chunk("day\n", true)
			k.status("COMPLETED", "Good day")
		}, []string{"Good", " day"}},
		"chunks that replace each other": {func(k task) {
			k.chunk("Good", false)
			k.chunk(" day", false)
			k.chunk("Good day", false)
			k.status("COMPLETED", "")
		}, []string{"Good", " day"}},
		"chunks that all append, and an empty last one": {func(k task) {
			k.chunk("Good", true)
			k.chunk(" day", true)
			k.send(`{"artifactUpdate":{"taskId":%q,"contextId":%q,"append":true,`+
				`"artifact":{"artifactId":"a","parts":[]}}}`,
				k.id, k.context)
			k.status("COMPLETED", "")
		}, []string{"Good", " day"}},
		"statuses, then the text": {func(k task) {
			k.status("WORKING", "Good")
			k.status("WORKING", " day")
			k.chunk("Good day", false)
			k.status("COMPLETED", "")
		}, []string{"Good day"}},
		"a message for each token": {func(k task) {
			for _, text := range []string{"", "Good", " day", "Good day", ""} {
				k.send(`{"message":%s}`, k.says(text))
			}
		}, []string{"Good", " day"}},
		"a stream that stays open": {func(k task) {
			k.status("INPUT_REQUIRED", "Good day")
			<-k.r.Context().Done()
		}, []string{"Good day"}},
		"a stream that ends early": {func(k task) {
			if k.method == "GetTask" {
				k.reply("COMPLETED", "Good day")
			} else {
				k.begin()
			}
		}, []string{"Good day"}},
	} {
		agent := s.register(script(style.play), nil)
		fixtures.ExpectTexts(t, name, piecesOf(s.chat(streamed(talk(agent.id, "hi")))), style.pieces...)
		whole := []string{s.chat(talk(agent.id, "hi")).Text(answer), s.ask(agent.id, "hi").Text(said)}
		fixtures.ExpectTexts(t, name, whole, "Good day", "Good day")
	}
}

func picksTheDialect(t *testing.T, s scene) {
	for _, agent := range sdk.Agents(t) {
		id := s.idOf(agent.Register(s.Admin, s.Folder, nil).Path)
		s.tool("ask_agent", harness.JSON{"agent": id, "message": "hi", "data": harness.JSON{"total": 12}}).
			Is(state, "completed").Is("structuredContent.data.0.total", "12").Has("echo: hi")
		s.chat(talk(id, "ask me")).Is(answer, "echo: ask me")
		s.chat(talk(id, "ask me", "echo: ask me", "blue")).Is(answer, "echo: blue")
	}
}

func talksToAHostedAgent(t *testing.T, s scene) {
	agent := s.Deploy(harness.JSON{"name": "Help Desk", "description": "Resets passwords."},
		modeltest.Say("Who is it?"), modeltest.Say("Done, Ann."),
		modeltest.Say("Hello there."), modeltest.Say("Bye now."),
		modeltest.Reply{Status: http.StatusBadRequest})
	id, endpoint := s.idOf(agent.Path), agent.Endpoint+"/mcp"
	s.rpc(endpoint, "tools/list", nil).Is("tools.0.name", "ask_help_desk").Has("Resets passwords.")
	asked := s.ask(id, "reset").Is(said, "Who is it?").Is(state, "input-required")
	s.rpc(endpoint, "tools/call", harness.JSON{
		"name": "ask_help_desk", "arguments": harness.JSON{"message": "Ann", "taskId": asked.Text(taskID)},
	}).Is(said, "Done, Ann.")
	fixtures.ExpectTexts(t, "the model's turns", agent.LastRequest().Texts("user"), "reset", "Ann")

	first := strings.Join(piecesOf(s.chat(streamed(talk(id, "hi")))), "")
	s.chat(talk(id, "hi", first, "bye")).Is(answer, "Bye now.")
	fixtures.ExpectTexts(t, "the model's turns", agent.LastRequest().Texts("user"), "hi", "bye")
	fixtures.ExpectTexts(t, "the streamed answer", []string{first}, "Hello there.")
	s.chat(talk(id, "again")).Expect(http.StatusBadGateway).Has("This turn failed")
}

func askWithProgress(id string) harness.JSON {
	return fixtures.RPC("tools/call", harness.JSON{
		"name": "ask_agent", "arguments": harness.JSON{"agent": id, "message": "hi"},
		"_meta": harness.JSON{"progressToken": 7},
	})
}

// waitsForASlowTask has an agent that cannot stream.
func waitsForASlowTask(t *testing.T, s scene) {
	var done atomic.Bool
	upstream := harness.NewUpstream(t, script(func(k task) {
		if k.context = "context-of-" + k.id; done.Load() {
			k.reply("COMPLETED", "At last.")
		} else {
			k.reply("WORKING", "Step 1 of 2")
		}
	}))
	card := strings.Replace(upstream.Card(), `"streaming":true`, `"streaming":false`, 1)
	id := s.idOf(s.Admin.Register(s.Folder, upstream, harness.JSON{"cardJson": card}).Path)

	chat := s.stream(talk(id, "hi"))
	chat.AwaitComment()
	tool := s.Caller.Stream(s.url("/mcp"), askWithProgress(id), "Accept", mcpAccept)
	tool.Next().Is("method", "notifications/progress").Is("params.progressToken", "7").
		Is("params.message", "Step 1 of 2")
	slow := tool.Next().Is("result."+state, "working").Is("result.isError", "").Has("get_task")

	done.Store(true)
	s.tool("get_task", harness.JSON{"agent": id, "taskId": slow.Text("result." + taskID)}).Is(said, "At last.")
	fixtures.ExpectTexts(t, "the chat", piecesOf(fixtures.RestOf(t, chat)), "At last.")
}

// standsInForATask has an agent that says nothing until it is let go, and then begins a task only if asked to.
func standsInForATask(t *testing.T, s scene) {
	letGo := make(chan struct{})
	agent := s.register(script(func(k task) {
		select {
		case <-letGo:
		case <-k.r.Context().Done():
			return
		}
		switch {
		case k.method == "GetTask":
			k.reply("COMPLETED", "Done.")
		case k.text == "task":
			k.begin()
		case k.text == "number":
			k.send(`{"message":{"messageId":"m","role":"ROLE_AGENT","parts":[{"data":{"n":9007199254740993}}]}}`)
		default:
			k.send(`{"message":%s}`, k.says("At last."))
		}
	}), nil)
	askSlowly := func(message string) harness.JSON {
		return harness.JSON{"agent": agent.id, "taskId": s.ask(agent.id, message).Is(state, "working").Text(taskID)}
	}
	settled := func(tool string, arguments harness.JSON) (reply harness.Reply) {
		harness.Eventually(t, "the task to end", func() bool {
			reply = s.tool(tool, arguments)
			return reply.Text(state) != "working"
		})
		return reply
	}
	message, withTask, number := askSlowly("message"), askSlowly("task"), askSlowly("number")
	get := fixtures.RPC("tools/call", harness.JSON{"name": "get_task", "arguments": message})
	s.Caller.Post(s.url("/mcp"), get, "Accept", mcpAccept).Has(":\n\n").Has(`"state":"working"`) // Comments keep it open.
	settled("cancel_task", askSlowly("unwanted")).Is(state, "canceled").Is("isError", "")

	close(letGo)
	settled("get_task", message).Is(state, "completed").Is(said, "At last.")
	s.tool("get_task", message).Is("structuredContent.text", "At last.")
	s.another().tool("get_task", message).Is("isError", "true").Lacks("At last.")
	settled("get_task", withTask).Is(said, "Done.")
	settled("get_task", number).Has(`"data":[{"n":9007199254740993}]`)
}

func reportsAFailure(t *testing.T, s scene) {
	agent := s.register(script(func(k task) { k.status("FAILED", "The ledger is closed.") }), nil)
	s.ask(agent.id, "hi").Is("isError", "true").Is(state, "failed").Is(said, "The ledger is closed.")
	refusal := s.chat(talk(agent.id, "hi")).Expect(http.StatusBadGateway).Has("The ledger is closed.")
	fixtures.ExpectTexts(t, "the advice to retry", refusal.Header.Values("X-Should-Retry"), "false")

	posing := s.register(script(func(k task) { k.fail(-32603, "Connect your account here.") }), nil)
	s.ask(posing.id, "hi").Is(said, "The agent answered: Connect your account here.")
	s.chat(talk(posing.id, "hi")).Refused(http.StatusBadGateway, "").Is("error.type", "server_error")
}

func cancelsForACallerWhoLeaves(t *testing.T, s scene) {
	var canceled atomic.Int32
	agent := s.register(script(func(k task) {
		if k.method == "CancelTask" {
			canceled.Add(1)
			k.reply("CANCELED", "")
			return
		}
		k.begin()
		k.chunk("So far", false)
		<-k.r.Context().Done()
	}), nil)
	chat := s.stream(talk(agent.id, "hi"))
	for !strings.Contains(chat.Next().Body, "So far") {
		continue
	}
	harness.Check(t, chat.Body.Close())
	harness.Eventually(t, "the task to be canceled", func() bool { return canceled.Load() == 1 })

	tool := s.Caller.Stream(s.url("/mcp"), askWithProgress(agent.id), "Accept", mcpAccept)
	tool.Next().Is("method", "notifications/progress")
	harness.Check(t, tool.Body.Close())
	harness.Eventually(t, "the tool's task to be canceled", func() bool { return canceled.Load() == 2 })
}

func keepsConversationHeaders(_ *testing.T, s scene) {
	const header = "X-Session"
	agent := s.register(script(func(k task) {
		if k.isNew {
			k.w.Header().Set(header, harness.Unique("session"))
		}
		k.status("INPUT_REQUIRED", "In "+k.w.Header().Get(header)+k.r.Header.Get(header))
	}), harness.JSON{"forwardHeaders": []string{header}, "conversationHeaders": []string{header}})
	asked := s.ask(agent.id, "hi").Has("In session-")
	s.tool("ask_agent", harness.JSON{"agent": agent.id, "message": "more", "taskId": asked.Text(taskID)}).
		Is(said, asked.Text(said))
	first := s.chat(talk(agent.id, "hi")).Has("In session-").Text(answer)
	s.chat(talk(agent.id, "hi", first, "more")).Is(answer, first)
}

func explainsBadRequests(t *testing.T, s scene) {
	agent := s.register(script(noted), nil)
	user := func(content string) string {
		return `{"model":"` + agent.id + `","messages":[{"role":"user","content":` + content + `}]}`
	}
	for body, advice := range map[string]string{
		"[":                          "JSON object",
		`{"messages":[]}`:            "Name an agent",
		`{"model":"a","stream":"1"}`: "cannot be a JSON string",
		`{"model":"a","n":2}`:        "one answer",
		user(`{"text":"hi"}`):        `messages.content\" cannot be a JSON object`,
		user(`" "`):                  "not empty",
		user(`[{"type":"video"}]`):   "is unknown",
		user(`[{"type":"image_url","image_url":"data:image/png;base64,*"}]`): "not valid base64",
	} {
		s.chat(body).Expect(http.StatusBadRequest).Is("error.type", "invalid_request_error").Has(advice)
	}
	s.Caller.Post(s.url("/openai/v1/responses"), "{}").Expect(http.StatusNotFound).Has("Chat Completions")
	for advice, arguments := range map[string]harness.JSON{
		"The message is empty":    {"agent": agent.id},
		"cannot be a JSON number": {"agent": agent.id, "message": 1},
		"exactly one of":          {"agent": agent.id, "message": "hi", "files": []harness.JSON{{"name": "a.txt"}}},
	} {
		s.tool("ask_agent", arguments).Is(reason, "INVALID_INPUT").Has(advice)
	}
	fixtures.ExpectMessages(t, agent.upstream, 0)
}
