package faults

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func metricOf(t *testing.T, p *harness.Portico, name string) (value float64) {
	t.Helper()
	_, line, _ := strings.Cut(p.As("").Get(p.Await(`(http://[\d.:]+/metrics)`)).OK().Body, "\n"+name+" ")
	_, err := fmt.Sscan(line, &value)
	harness.Check(t, err)
	return value
}

// rawCall is a request on a connection of its own, which the test writes and reads at its own pace.
type rawCall struct {
	net.Conn
	t testing.TB
}

func dialRaw(caller *harness.Client) rawCall {
	conn, err := new(net.Dialer).DialContext(caller.T.Context(), "tcp", strings.TrimPrefix(caller.Origin, "http://"))
	harness.Check(caller.T, err)
	caller.T.Cleanup(func() { _ = conn.Close() })
	harness.Check(caller.T, conn.SetDeadline(time.Now().Add(2*harness.Patience)))
	return rawCall{conn, caller.T}
}

func beginRawCall(caller *harness.Client, url, framing string) rawCall {
	call := dialRaw(caller)
	fmt.Fprintf(call, "POST %s HTTP/1.1\r\nHost: portico\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n%s\r\n\r\n",
		strings.TrimPrefix(url, caller.Origin), caller.Token, framing)
	return call
}

// drip sends a byte now and then, until Portico hangs up.
func (c rawCall) drip() {
	for _, err := c.Write([]byte(" ")); err == nil; _, err = c.Write([]byte(" ")) {
		time.Sleep(200 * time.Millisecond)
	}
}

func sendRawCall(caller *harness.Client, url, method string) rawCall {
	body, err := json.Marshal(harness.Message(method, "hi"))
	harness.Check(caller.T, err)
	call := beginRawCall(caller, url, fmt.Sprint("Content-Length: ", len(body)))
	_, err = call.Write(body)
	harness.Check(caller.T, err)
	return call
}

// expect reads the reply, looks for the text in it, and hangs up.
func (c rawCall) expect(text string) {
	c.t.Helper()
	defer c.Close()
	response, err := http.ReadResponse(bufio.NewReader(c), nil)
	harness.Check(c.t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	got := fmt.Sprint(response.Status, " ", response.Header.Get("X-Portico-Error"), " ", string(body))
	if !strings.Contains(got, text) {
		c.t.Errorf("got %.500s, want %q", got, text)
	}
}

// endless writes a piece again and again, until Portico hangs up.
func endless(contentType, piece string, pause time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, piece)
			_ = http.NewResponseController(w).Flush()
			time.Sleep(pause)
		}
	}
}

func resetConnection(w http.ResponseWriter, _ *http.Request) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{")
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}
}

// gzipBomb unpacks to a GiB: gzip lets members follow each other.
func gzipBomb(contentType string) http.HandlerFunc {
	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	_, _ = packer.Write(make([]byte, 1<<20))
	_ = packer.Close()
	bomb := strings.Repeat(member.String(), 1<<10)
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, bomb)
	}
}

func TestBadAgentsAndCallersLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	const each = 12
	p := harness.Start(t, harness.Config{Args: []string{"--metrics-addr=127.0.0.1:0", "--max-body=2MiB", "--caller-timeout=5s"}})
	g := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}
	good, _ := g.Agent(nil, nil)
	event := `data: {"jsonrpc":"2.0","id":1,"result":{"kind":"message","parts":[{"kind":"text","text":"` + strings.Repeat("x", 64<<10) + "\"}]}}\n\n"
	dripping, flooding := fixtures.BareAgent(g, 60, endless("application/json", " ", 200*time.Millisecond)), fixtures.BareAgent(g, 60, endless("text/event-stream", event, 0))
	refusals := map[string]string{
		fixtures.BareAgent(g, 2, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }): "AGENT_TIMEOUT",
		fixtures.BareAgent(g, 60, resetConnection):                                                      "AGENT_UNREACHABLE",
		fixtures.BareAgent(g, 60, endless("application/json", event, 0)):                                "AGENT_BAD_RESPONSE",
		fixtures.BareAgent(g, 60, gzipBomb("application/json")):                                         "AGENT_BAD_RESPONSE",
		fixtures.BareAgent(g, 60, gzipBomb("text/event-stream")):                                        "AGENT_BAD_RESPONSE",
	}
	caller := g.App(g.FolderPath, "automation-user")
	g.Trace(g.Send(good.URL, "hi").OK().Header)
	goroutines, files, memory := metricOf(t, p, "go_goroutines"), metricOf(t, p, "process_open_fds"), p.Resident()

	var endings []func()
	for range each {
		for url, reason := range refusals {
			call := sendRawCall(caller, url, "message/send")
			endings = append(endings, func() { call.expect(reason) })
		}
		waiting := sendRawCall(caller, dripping, "message/send")
		sendRawCall(caller, flooding, "message/stream") // never read, and never closed
		go beginRawCall(caller, good.URL, "Content-Length: 1000").drip()
		endings = append(endings, func() { _ = waiting.Close() })
	}
	for range 20 {
		g.Send(good.URL, "meanwhile").OK()
	}
	for _, end := range endings {
		end()
	}

	// The slack is for pools, and is less than one leak for each call of one kind.
	harness.Eventually(t, "goroutines to return to their level", func() bool { return metricOf(t, p, "go_goroutines") < goroutines+each })
	harness.Eventually(t, "sockets to return to their level", func() bool { return metricOf(t, p, "process_open_fds") < files+each })
	harness.Eventually(t, "memory to return to its level", func() bool { return harness.Race || p.Resident() < memory+32<<20 })
}
