package faults

import (
	"bufio"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/wire"
)

func bridgedSend(part string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"messageId":"m","role":"ROLE_USER","parts":[` + part + `]}}}`
}

// manyParts has about that many tokens, none of them in data, which the bridge would not decode.
func manyParts(tokens int) string {
	const part = `{"kind":"text","text":"rows"}`
	return strings.Repeat(part+",", tokens/6) + part
}

func replyOf(part string) string {
	return `{"jsonrpc":"2.0","id":1,"result":{"kind":"message","messageId":"m","role":"agent","parts":[` + part + `]}}`
}

func bridgedTo03(g fixtures.FolderScene, handler http.HandlerFunc) (url string) {
	url = fixtures.BareAgent(g, 300, handler)
	agent := g.FolderPath + "/agents/" + path.Base(url)
	only03 := harness.JSON{"url": g.Get(agent).OK().Text("endpoints.0.url"), "dialect": "jsonrpc-0.3"}
	g.Do(http.MethodPatch, agent, harness.JSON{"bridge": true, "endpoint": only03}).OK()
	return url
}

// Translating or redacting a body makes copies of it, which the budget must cover too.
func TestRewritingLargeRequestsStaysWithinTheBudget(t *testing.T) {
	const size, most = 30 << 20, 512<<20*3/2 + 64<<20
	if harness.Race {
		t.Skip("the race detector multiplies memory")
	}
	text := `"text":"` + strings.Repeat("x ", size/2) + fixtures.PrivateEmail + `"`
	for name, c := range map[string]struct {
		body          string
		callers, each int
		settings      harness.JSON
	}{
		"redacted":         {fixtures.SendParts(`{"kind":"text",` + text + `}`), 5, 20, fixtures.GuardrailList(fixtures.GuardrailRule("pii", "redact"))},
		"translated":       {bridgedSend(`{` + text + `}`), 5, 20, harness.JSON{}},
		"translated parts": {bridgedSend(manyParts(wire.MaxTokens - 100)), 10, 10, harness.JSON{}},
		"translated data":  {bridgedSend(`{"data":{"rows":[` + strings.Repeat(`{"n":1},`, wire.MaxTokens/4-20) + `1]}}`), 10, 10, harness.JSON{}},
	} {
		t.Run(name, func(t *testing.T) {
			p := harness.Start(t, harness.Config{Args: []string{"--caller-timeout=5m"}})
			g, body, idle := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}, []byte(c.body), p.Resident()
			framing := fmt.Sprint("Expect: 100-continue\r\nContent-Length: ", len(body))
			var calls []rawCall
			for range c.callers {
				caller := g.App(g.FolderPath, "automation-user")
				url := bridgedTo03(g, func(w http.ResponseWriter, _ *http.Request) { fixtures.Answer(w, "read") })
				g.Do(http.MethodPatch, g.FolderPath+"/agents/"+path.Base(url), c.settings).OK()
				for range c.each {
					calls = append(calls, beginRawCall(caller, url, framing))
				}
			}
			var load sync.WaitGroup
			var admitted atomic.Int64
			for _, call := range calls {
				load.Go(func() {
					if sendRewritten(call, body) {
						admitted.Add(1)
					}
				})
			}
			load.Wait()
			grown := p.PeakResident() - idle
			t.Logf("%d requests were answered, and memory grew by %d MiB", admitted.Load(), grown>>20)
			if admitted.Load() == 0 || grown > most {
				t.Error("that is not what the budget allows")
			}
		})
	}
}

// sendRewritten reports whether the agent answered. The budget may refuse before or after the body.
func sendRewritten(call rawCall, body []byte) (answered bool) {
	replies := bufio.NewReader(call)
	for {
		reply, err := http.ReadResponse(replies, nil)
		if err != nil {
			call.t.Error(err)
			return false
		}
		_ = reply.Body.Close()
		if reply.StatusCode == http.StatusContinue {
			_, _ = call.Write(body)
			continue
		}
		if answered = reply.StatusCode == http.StatusOK; !answered && reply.StatusCode != http.StatusServiceUnavailable {
			call.t.Errorf("a large request got %s", reply.Status)
		}
		return answered
	}
}

func TestABodyOfTooManyValuesIsNotDecoded(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	g := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}
	rows := manyParts(wire.MaxTokens)
	var reached atomic.Bool
	url := bridgedTo03(g, func(w http.ResponseWriter, _ *http.Request) {
		reached.Store(true)
		harness.WriteJSON(w, replyOf(rows))
	})
	if g.Post(url, bridgedSend(rows)).Refused(413, "TOO_LARGE").Has("as a file"); reached.Load() {
		t.Error("the agent was contacted")
	}
	g.Post(url, bridgedSend(`{"text":"hi"}`)).Refused(502, "AGENT_BAD_RESPONSE").Has("as a file")
	g.Post(url, fixtures.SendParts(rows)).OK().Has(rows) // What is not translated is not decoded.
}

func TestAnErrorOfManyDetailsCostsLittle(t *testing.T) {
	if harness.Race {
		t.Skip("the race detector multiplies memory")
	}
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	g, idle := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}, p.Resident()
	url := bridgedTo03(g, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusInternalServerError)
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"data":[%s1]}}`, strings.Repeat("1,", 2<<20))
	})
	g.Post(url, bridgedSend(`{"text":"hi"}`)).Is("error.code", "-32603").Is("error.data.#", "101") // A hundred, and the ErrorInfo of the bridge.
	if grown := p.PeakResident() - idle; grown > 64<<20 {
		t.Errorf("memory grew by %d MiB", grown>>20)
	}
}

// Each reply takes nearly a quarter of the budget to decode.
func TestLargeRepliesTakeTurnsWhileARequestWaits(t *testing.T) {
	if harness.Race {
		t.Skip("the race detector makes a turn outlast the wait")
	}
	p := harness.Start(t, harness.Config{})
	g := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}
	arrived, release := make(chan struct{}), make(chan struct{})
	url := bridgedTo03(g, func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > 1<<20 {
			close(arrived)
			<-release
		}
		harness.WriteJSON(w, replyOf(manyParts(wire.MaxTokens-100)))
	})
	var waiting, calls sync.WaitGroup
	waiting.Go(func() { g.Post(url, bridgedSend(`{"text":"`+strings.Repeat("x", 20<<20)+`"}`)).OK() })
	<-arrived
	for range 2 {
		calls.Go(func() { g.Post(url, bridgedSend(`{"text":"hi"}`)).OK().Has(`"rows"`) })
	}
	calls.Wait()
	close(release)
	waiting.Wait()
}
