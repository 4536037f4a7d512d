package network

import (
	"net/http"
	"strings"
	"testing"

	"portico/db/dbtest"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestRelayClientNamesEveryMissingFlag(t *testing.T) {
	t.Parallel()
	output, err := harness.Run(t, nil, "relay")
	for _, flag := range []string{"--url", "--token", "--allow"} {
		if err == nil || !strings.Contains(output, flag) {
			t.Errorf("want a failure that names %s, got %v: %s", flag, err, output)
		}
	}
}

func TestRelayClientReturnsAfterARestart(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Guarded: true})
	r, upstream := fixtures.NewRelay(t, p), relayAgent(t)
	agent := r.Register(upstream)
	r.Connect(upstream.URL)
	for _, stop := range []func(){p.Stop, func() { p.Kill() }} {
		stop()
		harness.HTTP.CloseIdleConnections()
		p.Restart()
		harness.Eventually(t, "the client to return", func() bool { return r.Admin.Send(agent.URL, "hello").Status == http.StatusOK })
	}
}

func TestRelayAcrossReplicas(t *testing.T) {
	t.Parallel()
	config := harness.Config{Guarded: true, Database: dbtest.PostgresURL(t)}
	holder, other := harness.Start(t, config), harness.Start(t, config)
	r, upstream := fixtures.NewRelay(t, holder), relayAgent(t)
	agent, refused := r.Register(upstream), r.Register(relayAgent(t))
	far := *r
	far.Admin = other.Admin
	for _, a := range []*harness.Agent{&agent, &refused} {
		a.URL = strings.Replace(a.URL, holder.URL, other.URL, 1)
	}

	client := r.Connect(upstream.URL)
	far.Admin.Get(r.Path).Is("connected", "true")
	far.Admin.Send(agent.URL, "hello").OK().Has("echo: hello")
	far.Admin.Send(refused.URL, "hello").Refused(http.StatusBadGateway, "ADDRESS_BLOCKED")

	stream := far.Stream(agent)
	client.Kill()
	relayExpectCut(t, stream)
	far.AwaitClients(0)
	far.Admin.Send(agent.URL, "hello").Refused(http.StatusBadGateway, "RELAY_OFFLINE")

	client = r.Connect(upstream.URL)
	r.Token = far.Admin.Post(r.Path+"/rotate", nil).OK().Text("token")
	if client.Wait() == nil {
		t.Error("the client of a token rotated on another replica ended without an error")
	}

	r.AwaitClients(0)
	r.Connect(upstream.URL)
	stream = far.Stream(agent)
	holder.Kill()
	relayExpectCut(t, stream)
	far.Admin.Send(agent.URL, "hello").Refused(http.StatusBadGateway, "RELAY_OFFLINE")
}

func TestRelayBetweenReplicasUnderTLS(t *testing.T) {
	t.Parallel()
	certificate, key := fixtures.Certificate(t)
	certFile, database := fixtures.PEMFile(t, certificate), dbtest.PostgresURL(t)
	caller := harness.Start(t, harness.Config{Guarded: true, Database: database, Args: []string{"--ca-file", certFile}})
	holder := harness.Start(t, harness.Config{Database: database, Args: []string{"--tls-cert", certFile, "--tls-key", fixtures.PEMFile(t, key)}})
	r, upstream := fixtures.NewRelay(t, caller), relayAgent(t)
	agent := r.Register(upstream)
	harness.Launch(t, harness.Command(t, nil,
		"relay", "--url", holder.URL, "--ca-file", certFile, "--token", r.Token, "--allow", fixtures.Address(upstream.URL)))
	r.AwaitClients(1)
	r.Admin.Send(agent.URL, "hello").OK()

	// A --replica-url that leads to another replica, as a load balancer's would.
	holder.Stop()
	r.AwaitClients(0)
	holder.Args = append(holder.Args, "--replica-url", caller.URL)
	holder.Restart()
	r.AwaitClients(1)
	reply := r.Admin.Send(agent.URL, "hello").Refused(http.StatusBadGateway, "RELAY_OFFLINE")
	r.Admin.Trace(reply.Header).Has("--replica-url")
}
