package faults

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

// None of these inputs is ever finished, so only a refusal that does not wait for the end can pass.
func TestInputPastALimitIsRefusedBeforeItEnds(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--max-body=1MiB", "--caller-timeout=1h"}})
	g := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}
	agent, upstream := g.Agent(nil, nil)

	beginRawCall(g.Client, agent.URL, "Content-Length: 1048577").expect("TOO_LARGE")
	beginRawCall(g.Client, agent.URL, "Content-Length: 1\r\nX-Long: "+strings.Repeat("x", 80<<10)).expect("431")
	for _, url := range []string{agent.URL, p.URL + "/default/default/api/v1/folders"} {
		call := beginRawCall(g.Client, url, "Transfer-Encoding: chunked")
		go func() {
			chunk := fmt.Appendf(nil, "10000\r\n%s\r\n", strings.Repeat(" ", 0x10000))
			for _, err := call.Write(chunk); err == nil; {
				_, err = call.Write(chunk)
			}
		}()
		call.expect("413")
	}
	fixtures.ExpectMessages(t, upstream, 0)

	card := httptest.NewServer(endless("application/json", strings.Repeat(" ", 64<<10), 0))
	defer card.Close()
	g.Post(g.FolderPath+"/agents", harness.JSON{"slug": "endless", "cardUrl": card.URL + "/card"}).Has("MiB").Lacks(`"url"`)
}

func TestTheSmallestBudgetTakesALargeRequestAndItsReply(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--max-body=1MiB", "--memory-budget=4MiB"}})
	g := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}
	part := `{"kind":"text","text":"` + strings.Repeat("x", 900<<10) + `"}`
	url := fixtures.BareAgent(g, 300, func(w http.ResponseWriter, _ *http.Request) { harness.WriteJSON(w, replyOf(part)) })
	g.Post(url, fixtures.SendParts(part)).OK().Has(part)
}

// sendLarge sends a body only once Portico has asked for it, and reports whether it did.
func sendLarge(call rawCall, body []byte) (admitted bool) {
	const proceed = "HTTP/1.1 100 Continue\r\n\r\n"
	head, want := make([]byte, len(proceed)), "HTTP/1.1 503"
	_, _ = io.ReadFull(call, head)
	if admitted = string(head) == proceed; admitted {
		_, _ = call.Write(body)
		_, _ = io.ReadFull(call, head)
		want = "HTTP/1.1 200"
	}
	if !strings.HasPrefix(string(head), want) {
		call.t.Errorf("a large request got %q, want %s", head, want)
	}
	return admitted
}

// largeWave holds 100 requests at their agents until each has arrived or been refused.
func largeWave(t *testing.T, g fixtures.FolderScene, callers []*harness.Client, body []byte) (admitted int) {
	const requests = 100
	var arrived, refused atomic.Int64
	var calls sync.WaitGroup
	release := make(chan struct{})
	defer calls.Wait()
	defer close(release)
	for _, caller := range callers {
		url := fixtures.BareAgent(g, 300, func(w http.ResponseWriter, _ *http.Request) {
			arrived.Add(1)
			<-release
			fixtures.Answer(w, "read")
		})
		for range requests / len(callers) {
			call := beginRawCall(caller, url, fmt.Sprint("Expect: 100-continue\r\nContent-Length: ", len(body)))
			calls.Go(func() {
				if !sendLarge(call, body) {
					refused.Add(1)
				}
			})
		}
	}
	harness.Eventually(t, "each request to arrive or be refused", func() bool { return arrived.Load()+refused.Load() == requests })
	small, _ := g.Agent(nil, nil)
	g.Send(small.URL, "meanwhile").OK()
	return int(arrived.Load())
}

func TestAHundredLargeRequestsStayWithinTheBudget(t *testing.T) {
	const size, budget, overhead = 30 << 20, 512 << 20, 64 << 20
	const forBodies = budget * 3 / 4 // The rest is kept for rewriting.
	if harness.Race {
		t.Skip("the race detector multiplies memory")
	}
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--caller-timeout=5m"}})
	g := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}
	var callers []*harness.Client
	for range 5 { // One caller or agent gets only a quarter.
		callers = append(callers, g.App(g.FolderPath, "automation-user"))
	}
	body, idle := []byte(fixtures.SendParts(`{"kind":"text","text":"`+strings.Repeat("x", size)+`"}`)), p.Resident()

	// The second wave may find some of the first one's bodies not yet collected.
	for _, most := range []int{forBodies + overhead, forBodies + budget/2 + overhead} {
		admitted := largeWave(t, g, callers, body)
		grown := p.PeakResident() - idle
		t.Logf("%d requests were admitted, and memory grew by %d MiB", admitted, grown>>20)
		if admitted != forBodies/size || grown > most {
			t.Error("that is not what the budget allows")
		}
	}
	harness.Eventually(t, "memory to return to its level", func() bool { return p.Resident() < idle+overhead })
}

func TestLargeRequestsOfUnknownLengthStayWithinTheBudget(t *testing.T) {
	const size, most = 30 << 20, 512<<20*3/2 + 64<<20
	if harness.Race {
		t.Skip("the race detector multiplies memory")
	}
	p := harness.Start(t, harness.Config{Args: []string{"--caller-timeout=5m"}})
	g := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}
	send, idle := fixtures.SendParts(`{"kind":"text","text":"`+strings.Repeat("x", size)+`"}`), p.Resident()
	body := fmt.Appendf(nil, "%x\r\n%s\r\n0\r\n\r\n", len(send), send)
	var arrived atomic.Int64
	var calls []rawCall
	for range 5 {
		caller := g.App(g.FolderPath, "automation-user")
		url := fixtures.BareAgent(g, 300, func(w http.ResponseWriter, _ *http.Request) {
			arrived.Add(1)
			fixtures.Answer(w, "read")
		})
		for range 20 {
			calls = append(calls, beginRawCall(caller, url, "Transfer-Encoding: chunked"))
		}
	}
	var load sync.WaitGroup
	for _, call := range calls {
		load.Go(func() { // A refusal comes in the middle of the body, and may reset the connection.
			_, _ = call.Write(body)
			_, _ = call.Read(make([]byte, 1))
		})
	}
	load.Wait()
	grown := p.PeakResident() - idle
	t.Logf("%d requests arrived, and memory grew by %d MiB", arrived.Load(), grown>>20)
	if arrived.Load() == 0 || grown > most {
		t.Error("that is not what the budget allows")
	}
}
