package registry

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"sync/atomic"

	"portico/gateway/credential"
	"portico/gateway/egress"
)

// reach runs the name, address and TLS steps, with one request that carries no
// header of the agent's. Without a resolved route it takes the agent's plain one.
func (t *trialRun) reach(ctx context.Context, address *url.URL, route egress.Route, resolved bool) {
	agent := t.agent
	if !resolved {
		route = credential.RouteFrom(agent.folder, agent.row.RelayID, agent.settings.CAPEM)
	}
	failedStep, err := StepAddress, t.Relay.Authorize(ctx, agent.folder, route.RelayID)
	if err == nil {
		failedStep, err = t.knock(ctx, address, route)
	}
	for _, step := range reachedSteps(address, route) {
		if err != nil && step.Name == failedStep {
			t.fail(step.Name, egress.Explain(err))
			return
		}
		t.note(step.Name, step.Status, step.Detail)
	}
}

// reachedSteps words the first three steps for when they pass.
func reachedSteps(address *url.URL, route egress.Route) []Step {
	name := Step{StepName, Passed, address.Hostname() + " resolves."}
	dial := Step{StepAddress, Passed, address.Host + " is allowed, and accepts connections."}
	secure := Step{StepTLS, Passed, "The certificate is trusted."}
	if _, err := netip.ParseAddr(address.Hostname()); err == nil {
		name.Detail = address.Hostname() + " is an IP address."
	} else if route.RelayID != "" {
		name.Detail = "The relay resolves names inside its own network."
	}
	if route.RelayID != "" {
		dial.Detail = "The relay is connected, and reaches " + address.Host + "."
	}
	if address.Scheme == "http" {
		secure = Step{StepTLS, Skipped, "The URL is plain http, so nothing is encrypted."}
	}
	return []Step{name, dial, secure}
}

// knock connects to an address, and tells at which step that failed. What the
// server makes of the request does not matter.
func (t *trialRun) knock(ctx context.Context, address *url.URL, route egress.Route) (failedStep string, err error) {
	ctx, cancel := context.WithTimeout(ctx, t.agent.timeout())
	defer cancel()
	var handshaking, connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		TLSHandshakeStart: func() { handshaking.Store(true) },
		GotConn:           func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	req, err := http.NewRequestWithContext(ctx, http.MethodHead, address.String(), nil)
	if err != nil {
		return StepName, err
	}
	reply, err := t.Egress.Transport(route).RoundTrip(req)
	if err == nil {
		_ = reply.Body.Close()
		return "", nil
	}
	_, unresolved := errors.AsType[*net.DNSError](err)
	// Under TLS 1.3, a server refuses a client certificate after the handshake.
	alert, _ := errors.AsType[*net.OpError](err)
	switch {
	case unresolved:
		return StepName, err
	case alert != nil && alert.Op == "remote error":
		return StepTLS, err
	case connected.Load():
		return "", nil
	case handshaking.Load():
		return StepTLS, err
	}
	return StepAddress, err
}
