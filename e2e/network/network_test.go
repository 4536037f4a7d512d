package network

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestNetworkRefusesLoopbackAsShipped(t *testing.T) {
	t.Parallel()
	proxy := fixtures.NewProxy(t, "")
	p := harness.Start(t, harness.Config{Guarded: true, Env: []string{"HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL}})
	p.Await("HTTPS_PROXY is set.*--outbound-proxy")
	folder, upstream := p.Admin.Folder(), harness.NewUpstream(t, nil)
	for _, url := range []string{upstream.URL, strings.Replace(upstream.URL, "127.0.0.1", "[::ffff:127.0.0.1]", 1)} {
		p.Admin.Post(folder+"/agents", harness.JSON{"slug": "fetched", "cardUrl": url}).Has("--allow-network", "relay")
	}
	pasted := p.Admin.Register(folder, upstream, nil)
	p.Admin.Send(pasted.URL, "hello").Refused(http.StatusBadGateway, "ADDRESS_BLOCKED").Has("--allow-network", "relay").Lacks("127.0.0.1")
	if len(upstream.Received()) > 0 || proxy.Asked.Load() > 0 {
		t.Errorf("the agent received %v, and the proxy %d requests", upstream.Received(), proxy.Asked.Load())
	}
}

func TestNetworkLoops(t *testing.T) {
	t.Parallel()
	first, second := harness.Start(t, harness.Config{}), harness.Start(t, harness.Config{})
	folder, upstream := first.Admin.Folder(), harness.NewUpstream(t, nil)
	inner := first.Admin.Register(folder, upstream, nil)
	first.Admin.Post(folder+"/agents", harness.JSON{"slug": "loop", "cardUrl": inner.URL}).Expect(http.StatusUnprocessableEntity)
	first.Admin.Post(folder+"/agents", harness.JSON{"slug": "loop", "cardJson": networkCard(inner.URL)}).Expect(http.StatusUnprocessableEntity)

	outer := second.Admin.Create(second.Admin.Folder()+"/agents", harness.JSON{
		"slug": "outer", "cardUrl": inner.URL, "headers": []harness.JSON{{"name": "Authorization", "value": "Bearer " + harness.BootstrapToken}},
	}).Text("url")
	second.Admin.Send(outer, "hello").OK().Has("echo: hello")
	hops := upstream.Last().Header.Get("X-Portico-Hop")
	if len(strings.Split(hops, ",")) != 2 {
		t.Fatalf("X-Portico-Hop is %q, want both installations", hops)
	}
	first.Admin.Send(inner.URL, "hello", "X-Portico-Hop", hops).Refused(http.StatusLoopDetected, "LOOP_DETECTED")
	second.Admin.Send(outer, "hello", "X-Portico-Hop", hops).Refused(http.StatusLoopDetected, "LOOP_DETECTED")
}

func TestNetworkOfACompany(t *testing.T) {
	t.Parallel()
	secure, authority := fixtures.ServeTLS(t, http.HandlerFunc(harness.Echo))
	proxy, near := fixtures.NewProxy(t, fixtures.Address(secure.URL)), harness.NewUpstream(t, nil)
	p := harness.Start(t, harness.Config{Args: []string{"--health-interval", "off", "--outbound-proxy", proxy.URL, "--no-proxy", fixtures.Address(near.URL)}})
	folder := p.Admin.Folder()
	register := func(slug, caPEM string) string {
		return p.Admin.Create(folder+"/agents", harness.JSON{"slug": slug, "cardJson": networkCard(secure.URL), "caPem": caPEM}).Text("url")
	}

	p.Admin.Send(p.Admin.Register(folder, near, nil).URL, "hello").OK()
	if proxy.Asked.Load() != 0 {
		t.Error("a host in --no-proxy went through the proxy")
	}
	p.Admin.Send(register("trusting", authority), "hello").OK().Has("echo: hello")
	if proxy.Asked.Load() == 0 {
		t.Error("the call went around the proxy")
	}
	plain := register("plain", "")
	p.Admin.Send(plain, "hello").Refused(http.StatusBadGateway, "AGENT_UNREACHABLE").Has("--ca-file", "caPem")

	p.Args = append(p.Args, "--ca-file", fixtures.PEMFile(t, authority))
	p.Restart()
	p.Admin.Send(plain, "hello").OK()

	p.Guarded = true
	p.Restart()
	before := proxy.Asked.Load()
	p.Admin.Send(plain, "hello").Refused(http.StatusBadGateway, "ADDRESS_BLOCKED")
	if proxy.Asked.Load() != before {
		t.Error("the proxy was asked for a refused address")
	}
}

func networkCard(url string) string { return `{"name":"Agent","url":"` + url + `"}` }

func TestNetworkPresentsAClientCertificate(t *testing.T) {
	t.Parallel()
	certificate, key := fixtures.Certificate(t)
	secure, authority := fixtures.ServeTLS(t, http.HandlerFunc(harness.Echo), func(config *tls.Config) {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		config.ClientCAs.AppendCertsFromPEM([]byte(certificate))
	})
	p := harness.Start(t, harness.Config{})
	folder := p.Admin.Folder()
	connection := p.Admin.Create(folder+"/connections", harness.JSON{
		"name": "mutual", "kind": "client-certificate", "serviceUrl": secure.URL, "clientCertPem": certificate, "clientKeyPem": key,
	})
	fields := harness.JSON{"slug": "with", "cardJson": networkCard(secure.URL), "caPem": authority, "connectionId": connection.Text("id")}
	p.Admin.Send(p.Admin.Create(folder+"/agents", fields).Text("url"), "hello").OK()

	// The connection that is pooled by now must not serve an agent without the certificate.
	fields["slug"], fields["connectionId"] = "without", ""
	p.Admin.Send(p.Admin.Create(folder+"/agents", fields).Text("url"), "hello").Refused(http.StatusBadGateway, "AGENT_UNREACHABLE")
}

func TestNetworkIsPublicOnlyInAWorkspace(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	shared, upstream := p.Admin.Folder(), harness.NewUpstream(t, nil)
	user := p.User(shared, "automation-developer")
	workspace := "/folders/" + user.Get("/folders?kind=personal").Text("items.0.key")
	agent := user.Register(workspace, upstream, nil)

	// The shared folder's call leaves a pooled connection to the same address.
	user.Send(user.Register(shared, upstream, nil).URL, "hello").OK()
	user.Send(agent.URL, "hello").Refused(http.StatusBadGateway, "ADDRESS_BLOCKED").Has("workspace")
	p.Admin.Do(http.MethodPatch, workspace, harness.JSON{"publicOnly": false}).OK()
	user.Send(agent.URL, "hello").OK()
}
