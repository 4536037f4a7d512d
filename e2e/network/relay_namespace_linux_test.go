package network

import (
	"fmt"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

// The agent and the relay client live in a network namespace with nothing but
// loopback. One port there leads out to Portico, and nothing leads in. The agent
// has Portico's own host and port, which through a relay are no loop.
func TestRelayIntoANetworkNamespace(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	r := fixtures.NewRelay(t, p)
	client := harness.Command(t, nil)

	// This goroutine's sockets and child processes are made inside; those of other
	// goroutines, the HTTP client's among them, outside. Its thread ends with it.
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		t.Skip("making a network namespace needs root:", err)
	}
	relayRaiseLoopback(t)
	agentPort, wayOut := relayListen(t, fixtures.Address(p.URL)), relayListen(t, "127.0.0.1:0")
	go func() { _ = http.Serve(agentPort, relayInsideAgent(p.URL)) }()
	go relayPassOn(wayOut, fixtures.Address(p.URL))
	client.Args = append(client.Args, "relay", "--url", "http://"+wayOut.Addr().String(), "--token", r.Token, "--allow", fixtures.Address(p.URL))
	harness.Launch(t, client)
	r.AwaitClients(1)

	fields := harness.JSON{"slug": "inside", "cardUrl": strings.Replace(p.URL, "127.0.0.1", "localhost", 1)}
	r.Admin.Post(r.Folder+"/agents", fields).Expect(http.StatusUnprocessableEntity)
	fields["relayId"], fields["cardUrl"] = r.ID, p.URL
	agent := harness.Agent{URL: r.Admin.Create(r.Folder+"/agents", fields).Is("name", "Inside").Text("url")}
	r.Admin.Send(agent.URL, "hello").OK().Has("echo: hello")
	r.Stream(agent)
}

func relayInsideAgent(url string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			harness.WriteJSON(w, fmt.Sprintf(`{"name":"Inside","url":"%s/rpc","capabilities":{"streaming":true}}`, url))
		} else {
			relayEchoOrHold(w, r)
		}
	}
}

func relayRaiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	harness.Check(t, err)
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	harness.Check(t, err)
	request.SetUint16(unix.IFF_UP)
	harness.Check(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

func relayListen(t *testing.T, address string) net.Listener {
	listener, err := net.Listen("tcp", address)
	harness.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func relayPassOn(listener net.Listener, address string) {
	for {
		from, err := listener.Accept()
		if err != nil {
			return
		}
		go fixtures.Splice(from, address)
	}
}
