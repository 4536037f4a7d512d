package network

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

// The client leaves by HTTPS_PROXY to a TLS terminator, and the agent speaks TLS
// under an authority that only Portico's agent record knows.
func TestRelayThroughAProxyWithTLSEndToEnd(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Guarded: true})
	r := fixtures.NewRelay(t, p)
	secure, authority := fixtures.ServeTLS(t, http.HandlerFunc(harness.Echo))
	target, err := url.Parse(p.URL)
	harness.Check(t, err)
	terminator, frontAuthority := fixtures.ServeTLS(t, httputil.NewSingleHostReverseProxy(target))
	proxy := fixtures.NewProxy(t, fixtures.Address(terminator.URL))

	// Go never proxies 127.0.0.1, nor localhost without its final dot.
	public := strings.Replace(terminator.URL, "127.0.0.1", "localhost.", 1)
	harness.Launch(t, harness.Command(t, []string{"HTTPS_PROXY=" + proxy.URL, "PORTICO_TOKEN=" + r.Token + "\r\n"},
		"relay", "--url", public+"/", "--ca-file", fixtures.PEMFile(t, frontAuthority), "--allow", "127.0.0.0/8"))
	r.AwaitClients(1)
	if proxy.Asked.Load() == 0 {
		t.Error("the client went around the proxy")
	}

	fields := harness.JSON{"slug": "untrusted", "cardJson": networkCard(secure.URL), "relayId": r.ID}
	r.Admin.Send(r.Admin.Create(r.Folder+"/agents", fields).Text("url"), "hello").Refused(http.StatusBadGateway, "AGENT_UNREACHABLE").Has("caPem")
	fields["slug"], fields["caPem"] = "trusted", authority
	r.Admin.Send(r.Admin.Create(r.Folder+"/agents", fields).Text("url"), "hello").OK().Has("echo: hello")
}
