package faults

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

// leaveUnread makes a call, and reads no more than the head of its reply.
func leaveUnread(t *testing.T, caller *harness.Client, url string, body any) {
	t.Helper()
	response, err := http.DefaultClient.Do(caller.Request(http.MethodPost, url, body))
	harness.Check(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	if response.StatusCode != http.StatusOK {
		t.Fatalf("a slow reader got %s, %s", response.Status, response.Header.Get("X-Portico-Error"))
	}
}

func TestSlowReadersCostNoOtherCallerAReply(t *testing.T) {
	t.Parallel()
	// One unread reply is larger than the sockets' buffers, and leaves no room for another in a quarter.
	text := strings.Repeat("x", 12<<20)
	reply, send := replyOf(`{"kind":"text","text":"`+text+`"}`), fixtures.SendParts(`{"kind":"text","text":"Hi"}`)
	remote := func(write func(http.ResponseWriter, string)) func(*fixtures.HostedRig) (string, func() any) {
		return func(r *fixtures.HostedRig) (string, func() any) {
			answer := func(w http.ResponseWriter, _ *http.Request) { write(w, reply) }
			return fixtures.BareAgent(fixtures.FolderScene{Client: r.Admin, FolderPath: r.Folder}, 300, answer), func() any { return send }
		}
	}
	hosted := func(method string) func(*fixtures.HostedRig) (string, func() any) {
		return func(r *fixtures.HostedRig) (string, func() any) {
			agent := r.Deploy(nil)
			agent.Answer(func(modeltest.Request) modeltest.Reply { return modeltest.Say(text) })
			return agent.Endpoint, func() any { return fixtures.RPC(method, fixtures.HostedMessage("Hi")) }
		}
	}
	for name, setUp := range map[string]func(*fixtures.HostedRig) (url string, body func() any){
		"remote reply": remote(harness.WriteJSON), "remote event": remote(harness.WriteEvent),
		"hosted reply": hosted("SendMessage"), "hosted event": hosted("SendStreamingMessage"),
	} {
		t.Run(name, func(t *testing.T) {
			args := []string{"--max-body=16MiB", "--memory-budget=64MiB", "--caller-timeout=5m"}
			r := fixtures.NewHostedRig(t, harness.Start(t, harness.Config{Args: args}))
			url, body := setUp(r)
			for range 3 { // Together they fill all the room for bodies.
				leaveUnread(t, r.Admin.App(r.Folder, "automation-user"), url, body())
			}
			if got := r.Caller.Post(url, body()).OK().Lacks("OVERLOADED").Body; !strings.Contains(got, text) {
				t.Errorf("the reply is not whole: %.500s", got)
			}
		})
	}
}

func TestParallelReadsOfAConversationStayWithinTheBudget(t *testing.T) {
	const reads, most = 20, 128<<20*3/2 + 64<<20
	if harness.Race {
		t.Skip("the race detector multiplies memory")
	}
	p := harness.Start(t, harness.Config{Args: []string{"--memory-budget=128MiB"}})
	agent := fixtures.NewHostedRig(t, p).Deploy(nil, modeltest.Say("One"), modeltest.Say("Two"))
	long := strings.Repeat("x", 4<<20)
	id := agent.Say(long).Text("result.task.id")
	repeated := fixtures.HostedMessage("Hi", "taskId", id)
	agent.Call("SendMessage", repeated).Is(fixtures.HostedReply, "Two")
	repeated["configuration"] = harness.JSON{"historyLength": 10}
	p.Restart()
	idle := p.Resident()
	for method, params := range map[string]harness.JSON{
		"GetTask": {"id": id}, "ListTasks": {"historyLength": 10}, "SendMessage": repeated,
	} {
		var load sync.WaitGroup
		var whole atomic.Int64
		for range reads {
			load.Go(func() {
				response, err := http.DefaultClient.Do(agent.Caller.Request(http.MethodPost, agent.Endpoint, fixtures.RPC(method, params)))
				if err != nil {
					t.Error(err)
					return
				}
				defer response.Body.Close()
				if size, _ := io.Copy(io.Discard, response.Body); size > int64(len(long)) {
					whole.Add(1)
				} else if response.Header.Get("X-Portico-Error") != "OVERLOADED" {
					t.Errorf("%s gave %s with %d bytes", method, response.Status, size)
				}
			})
		}
		load.Wait()
		grown := p.PeakResident() - idle
		t.Logf("%s: %d answers, and memory grew by %d MiB", method, whole.Load(), grown>>20)
		if whole.Load() == 0 || grown > most {
			t.Error("that is not what the budget allows")
		}
	}
}

func TestAPageOfLargeTasksEndsEarlyAndLosesNone(t *testing.T) {
	t.Parallel()
	const tasks, size = 4, 5 << 20
	rig := fixtures.NewHostedRig(t, harness.Start(t, harness.Config{}))
	for name, large := range map[string]struct{ message, reply string }{
		"messages": {strings.Repeat("x", size), "Yes"}, "replies": {"Hi", strings.Repeat("x", size)},
	} {
		agent := rig.Deploy(nil)
		agent.Answer(func(modeltest.Request) modeltest.Reply { return modeltest.Say(large.reply) })
		for range tasks {
			agent.Say(large.message).OK()
		}
		var pages []string
		seen := map[string]bool{}
		for token := ""; len(pages) == 0 || token != ""; {
			page := agent.Call("ListTasks", harness.JSON{"historyLength": 2, "pageToken": token}).Is("result.totalSize", fmt.Sprint(tasks))
			for _, id := range page.At("result.tasks.#.id").Array() {
				seen[id.Str] = true
			}
			pages, token = append(pages, page.Text("result.tasks.#")), page.Text("result.nextPageToken")
		}
		if fixtures.ExpectTexts(t, "pages of large "+name, pages, "2", "2"); len(seen) != tasks {
			t.Errorf("%d tasks with large %s were listed", len(seen), name)
		}
	}
}
