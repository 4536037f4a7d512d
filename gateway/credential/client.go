package credential

import (
	"context"
	"net/http"
	"net/url"

	"portico/gateway/access"
	"portico/gateway/credential/oauth"
	"portico/gateway/credential/secret"
	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/status"
)

// Client reaches one origin for a folder, such as a model's or a webhook's, and
// authenticates each request with a shared connection. That takes no permission
// of the caller's. With no connection it adds no credential. An error that
// repeats the credential arrives with it masked.
func (s *Service) Client(ctx context.Context, folder *access.Folder, connectionID string, u *url.URL, relayID string) (*http.Client, error) {
	target := &Target{Folder: folder, URL: u, RelayID: relayID, ConnectionID: connectionID}
	if _, err := s.ResolveBackground(ctx, target); err != nil {
		return nil, err
	}
	return &http.Client{Transport: &boundTransport{s, target}, CheckRedirect: oauth.RefuseRedirects}, nil
}

// boundTransport sends to its target's origin and to no other.
type boundTransport struct {
	service *Service
	target  *Target
}

func (b *boundTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	creds, err := b.credentials(req)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	reply, err := b.service.send(req.Clone(req.Context()), creds)
	if err != nil {
		return nil, err
	}
	b.service.NoteSignature(req.Context(), creds, reply)
	if len(creds.Secrets) > 0 {
		secret.MaskErrors(reply, creds.Secrets)
	}
	reply.Request = req // the copy may have a key in its URL, and libraries print it
	return reply, nil
}

func (b *boundTransport) credentials(req *http.Request) (Credentials, error) {
	if egress.Origin(req.URL) != b.target.planned().to.Origin {
		return Credentials{}, fault.New(fault.CredentialUnavailable, "A request was addressed to another origin than its connection's, and was not sent.")
	}
	return b.service.ResolveBackground(req.Context(), b.target)
}

// send adds the credentials to a request, and takes note of what the service makes of them.
func (s *Service) send(req *http.Request, creds Credentials) (*http.Response, error) {
	creds.Apply(req)
	reply, err := s.Egress.Do(req, creds.Route)
	if err != nil {
		return nil, err
	}
	creds.Answered(status.ByCall, reply.StatusCode)
	if reply.StatusCode == http.StatusUnauthorized {
		s.dropToken(req.Context(), creds)
	}
	return reply, nil
}
