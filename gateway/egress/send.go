package egress

import (
	"fmt"
	"net/http"

	"portico/gateway/fault"
)

var userAgent = []string{"Portico"}

// Do sends a request by a route and follows one 307 or 308 to the same origin,
// for which a body needs GetBody. Any other redirect is an error. Do adds to the
// request's headers. Pass its errors to [Explain].
func (s *Service) Do(req *http.Request, route Route) (*http.Response, error) {
	reply, err := s.send(req, route)
	if err != nil || !isRedirect(reply.StatusCode) {
		return reply, err
	}
	_ = reply.Body.Close()
	next, err := redirected(req, reply)
	if err != nil {
		return nil, err
	}
	reply, err = s.send(next, route)
	if err != nil || !isRedirect(reply.StatusCode) {
		return reply, err
	}
	_ = reply.Body.Close()
	return nil, refuseRedirect(reply)
}

// Transport sends by a route, for libraries that take a RoundTripper. It is
// cheap to make and may be kept.
func (s *Service) Transport(route Route) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) { return s.send(req, route) })
}

// Client is [Service.Transport] as a client that follows no redirect and has no timeout.
func (s *Service) Client(route Route) *http.Client {
	return newClient(s.Transport(route))
}

// OperatorClient is for addresses that the operator set by flag, and for no
// others: it uses the proxy and --ca-file, but does not judge the destination.
func (s *Service) OperatorClient() *http.Client {
	return newClient(roundTripper(func(req *http.Request) (*http.Response, error) { return s.sendOn(s.operator, req) }))
}

func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// roundTripper hands its function a copy, since a RoundTripper may not change its request.
type roundTripper func(*http.Request) (*http.Response, error)

func (send roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	return send(req.Clone(req.Context()))
}

func (s *Service) send(req *http.Request, route Route) (*http.Response, error) {
	p, err := s.poolFor(route)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	return s.sendOn(p, req)
}

func (s *Service) sendOn(p *pool, req *http.Request) (*http.Response, error) {
	s.addHop(req.Header)
	if _, set := req.Header["User-Agent"]; !set {
		req.Header["User-Agent"] = userAgent
	}
	if p.proxied != nil && s.proxy.carries(req.URL) && !s.guard.isExempt(req.URL.Host) {
		return sendByProxy(p.proxied, req)
	}
	return p.direct.RoundTrip(req)
}

// sendByProxy keeps the proxy's demand for a password from passing as the agent's answer.
func sendByProxy(transport http.RoundTripper, req *http.Request) (*http.Response, error) {
	reply, err := transport.RoundTrip(req)
	if err == nil && reply.StatusCode == http.StatusProxyAuthRequired {
		_ = reply.Body.Close()
		return nil, proxyRefusal(reply.StatusCode)
	}
	return reply, err
}

func isRedirect(status int) bool {
	return status/100 == 3 && status != http.StatusNotModified
}

// redirected makes the request that a reply asks for, if Portico may send it.
func redirected(req *http.Request, reply *http.Response) (*http.Request, error) {
	target, err := reply.Location()
	keepsMethod := reply.StatusCode == http.StatusTemporaryRedirect || reply.StatusCode == http.StatusPermanentRedirect
	bodyIsSpent := req.GetBody == nil && hasBody(req)
	if err != nil || !keepsMethod || bodyIsSpent || Origin(target) != Origin(req.URL) {
		return nil, refuseRedirect(reply)
	}
	next, err := rewound(req)
	if err != nil {
		return nil, fmt.Errorf("read the body again for a redirect: %w", err)
	}
	next.URL = target
	return next, nil
}

func refuseRedirect(reply *http.Response) error {
	refusal := fault.New(fault.AgentBadResponse,
		"The server answered with a redirect (%d). Portico follows only one 307 or 308 within the same origin, so register the final URL.",
		reply.StatusCode)
	if target, err := reply.Location(); err == nil {
		// The query is left out, because it may repeat an API key.
		return refusal.Because(fmt.Errorf("redirected to %s%s", Origin(target), target.EscapedPath()))
	}
	return refusal
}
