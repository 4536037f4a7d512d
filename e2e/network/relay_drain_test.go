package network

import (
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"portico/db/dbtest"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

// relaySlowAgent holds each call that says "wait" until it is released.
func relaySlowAgent(t *testing.T) (upstream *harness.Upstream, release func()) {
	released := make(chan struct{})
	return harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		streams := strings.Contains(string(body), "message/stream")
		if streams {
			harness.WriteEvent(w, harness.Working())
		}
		if strings.Contains(string(body), `"wait"`) {
			select {
			case <-released:
			case <-r.Context().Done():
			}
		}
		if streams {
			harness.WriteEvent(w, strings.Replace(harness.Working(), "working", "completed", 1))
		} else {
			harness.Echo(w, r)
		}
	}), func() { close(released) }
}

// relayBalancer leads each new connection to the replica that was stored last.
func relayBalancer(t *testing.T, to *atomic.Pointer[harness.Portico]) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go fixtures.Splice(conn, fixtures.Address(to.Load().URL))
		}
	}()
	return "http://" + listener.Addr().String()
}

func relayExpectWhole(t *testing.T, stream *harness.Stream) {
	t.Helper()
	rest, err := stream.Rest()
	harness.Check(t, err)
	rest.Has("completed").Lacks(`"error"`)
}

// The drain may last an hour here, so an exit shows that nothing idle held it open.
func relayReplicas(t *testing.T) (holder, other *harness.Portico) {
	config := harness.Config{Guarded: true, Database: dbtest.PostgresURL(t), Args: []string{"--drain-timeout", "1h"}}
	return harness.Start(t, config), harness.Start(t, config)
}

func TestADrainingReplicaHandsItsClientsOver(t *testing.T) {
	t.Parallel()
	holder, other := relayReplicas(t)
	r := fixtures.NewRelay(t, other)
	upstream, release := relaySlowAgent(t)
	agent := r.Register(upstream)
	var front atomic.Pointer[harness.Portico]
	front.Store(holder)
	harness.Launch(t, harness.Command(t, nil,
		"relay", "--url", relayBalancer(t, &front), "--token", r.Token, "--allow", fixtures.Address(upstream.URL)))
	r.AwaitClients(1)

	stream, plain := r.Stream(agent), make(chan harness.Reply, 1)
	go func() { plain <- r.Admin.Send(agent.URL, "wait") }()
	harness.Eventually(t, "both calls to arrive", func() bool { return len(upstream.Received()) == 2 })
	r.Admin.Send(agent.URL, "hello").OK() // leaves an idle connection

	holder.Signal(syscall.SIGTERM)
	harness.Eventually(t, "the drain to show", func() bool { return r.Admin.Get(r.Path).At("clients.0.draining").Bool() })
	r.Admin.Send(agent.URL, "hello").OK() // with no other way in yet
	front.Store(other)
	r.AwaitClients(2)
	later := r.Admin.Stream(agent.URL, harness.Message("message/stream", "wait"))
	later.Next()
	r.Admin.Get(r.Path).Is("clients.1.connections", "1")

	release()
	relayExpectWhole(t, stream)
	relayExpectWhole(t, later)
	(<-plain).OK().Has("echo: wait")
	harness.Eventually(t, "the replica to stop under steady calls", func() bool {
		r.Admin.Send(agent.URL, "hello").OK()
		return holder.Exited()
	})
	harness.Check(t, holder.Wait())
	r.Admin.Send(agent.URL, "hello").OK()
}

func TestAStoppingClientFinishesItsCalls(t *testing.T) {
	t.Parallel()
	holder, other := relayReplicas(t)
	r := fixtures.NewRelay(t, holder)
	upstream, release := relaySlowAgent(t)
	agent := r.Register(upstream)
	far, farAgent := *r, agent
	far.Admin, farAgent.URL = other.Admin, strings.Replace(agent.URL, holder.URL, other.URL, 1)
	stopping := r.Connect(upstream.URL)
	streams := []*harness.Stream{r.Stream(agent), far.Stream(farAgent)}
	r.Connect(upstream.URL)

	stopping.Signal(syscall.SIGTERM)
	harness.Eventually(t, "the drain to show", func() bool { return far.Admin.Get(r.Path).At("clients.0.draining").Bool() })
	streams = append(streams, r.Stream(agent), far.Stream(farAgent))
	r.Admin.Get(r.Path).Is("clients.1.connections", "2")
	release()
	for _, stream := range streams {
		relayExpectWhole(t, stream)
	}
	harness.Check(t, stopping.Wait())
	far.Admin.Send(farAgent.URL, "hello").OK()
}
