package credential

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"portico/gateway/fault"
)

var errGrantRefused = errors.New("the provider refused the grant")

// requestToken asks the connection's provider for a token, and keeps nothing.
func (s *Service) requestToken(ctx context.Context, l *link, refreshToken string) (token, error) {
	return s.askProvider(ctx, l, func(ctx context.Context, p provider) (*oauth2.Token, error) {
		return p.renew(ctx, refreshToken)
	})
}

func (s *Service) askProvider(ctx context.Context, l *link, request func(context.Context, provider) (*oauth2.Token, error)) (token, error) {
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	transport, err := s.providerTransport(ctx, l)
	if err != nil {
		return token{}, err
	}
	issued, err := request(ctx, provider{config: l.config, transport: transport})
	if failure, ok := errors.AsType[*providerError](err); ok {
		if failure.refusedGrant && l.Kind == AuthorizationCode {
			return token{}, l.unusable(failure.text).Because(errGrantRefused)
		}
		return token{}, l.unusable(failure.text).Because(failure.cause)
	}
	if fault.Is(err, fault.Overloaded) {
		return token{}, err
	}
	var t token
	if err == nil {
		t, err = newToken(issued, l.Kind, time.Now())
	}
	if err != nil {
		return token{}, l.unusable("no token could be got for it. Test it under Connections.").Because(err)
	}
	return t, nil
}

// providerTransport is the guarded way to a connection's token endpoint.
func (s *Service) providerTransport(ctx context.Context, l *link) (http.RoundTripper, error) {
	if l.UseDefaultCredentials {
		// Their addresses come from the operator's environment, not from a user.
		return s.Egress.OperatorClient().Transport, nil
	}
	if err := s.Relay.Authorize(ctx, l.source, l.TokenRelayID); err != nil {
		return nil, l.unusable("the relay to its token endpoint is gone, or no longer serves its folder.")
	}
	route := RouteFrom(l.source, l.TokenRelayID, l.CAPEM)
	if l.Kind.Has("tokenUrl") {
		route = l.secure(route) // RFC 8705: a provider may bind its tokens to the certificate
	}
	return s.Egress.Transport(route), nil
}
