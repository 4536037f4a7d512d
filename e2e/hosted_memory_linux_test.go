package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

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
	reply, send := replyOf(`{"kind":"text","text":"`+text+`"}`), guardedSend(`{"kind":"text","text":"Hi"}`)
	remote := func(write func(http.ResponseWriter, string)) func(*hostedRig) (string, func() any) {
		return func(r *hostedRig) (string, func() any) {
			answer := func(w http.ResponseWriter, _ *http.Request) { write(w, reply) }
			return bareAgent(guarded{r.admin, r.folder}, 300, answer), func() any { return send }
		}
	}
	hosted := func(method string) func(*hostedRig) (string, func() any) {
		return func(r *hostedRig) (string, func() any) {
			agent := r.deploy(nil)
			agent.Answer(func(modeltest.Request) modeltest.Reply { return modeltest.Say(text) })
			return agent.url, func() any { return hostedRPC(method, hostedMessage("Hi")) }
		}
	}
	for name, setUp := range map[string]func(*hostedRig) (url string, body func() any){
		"remote reply": remote(harness.WriteJSON), "remote event": remote(harness.WriteEvent),
		"hosted reply": hosted("SendMessage"), "hosted event": hosted("SendStreamingMessage"),
	} {
		t.Run(name, func(t *testing.T) {
			args := []string{"--max-body=16MiB", "--memory-budget=64MiB", "--caller-timeout=5m"}
			r := newHostedRig(t, harness.Start(t, harness.Config{Args: args}))
			url, body := setUp(r)
			for range 3 { // Together they fill all the room for bodies.
				leaveUnread(t, r.admin.App(r.folder, "automation-user"), url, body())
			}
			if got := r.caller.Post(url, body()).OK().Lacks("OVERLOADED").Body; !strings.Contains(got, text) {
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
	agent := newHostedRig(t, p).deploy(nil, modeltest.Say("One"), modeltest.Say("Two"))
	long := strings.Repeat("x", 4<<20)
	id := agent.say(long).Text("result.task.id")
	repeated := hostedMessage("Hi", "taskId", id)
	agent.call("SendMessage", repeated).Is(hostedReply, "Two")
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
				response, err := http.DefaultClient.Do(agent.caller.Request(http.MethodPost, agent.url, hostedRPC(method, params)))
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
	rig := newHostedRig(t, harness.Start(t, harness.Config{}))
	for name, large := range map[string]struct{ message, reply string }{
		"messages": {strings.Repeat("x", size), "Yes"}, "replies": {"Hi", strings.Repeat("x", size)},
	} {
		agent := rig.deploy(nil)
		agent.Answer(func(modeltest.Request) modeltest.Reply { return modeltest.Say(large.reply) })
		for range tasks {
			agent.say(large.message).OK()
		}
		var pages []string
		seen := map[string]bool{}
		for token := ""; len(pages) == 0 || token != ""; {
			page := agent.call("ListTasks", harness.JSON{"historyLength": 2, "pageToken": token}).Is("result.totalSize", fmt.Sprint(tasks))
			for _, id := range page.At("result.tasks.#.id").Array() {
				seen[id.Str] = true
			}
			pages, token = append(pages, page.Text("result.tasks.#")), page.Text("result.nextPageToken")
		}
		if hostedExpect(t, "pages of large "+name, pages, "2", "2"); len(seen) != tasks {
			t.Errorf("%d tasks with large %s were listed", len(seen), name)
		}
	}
}
