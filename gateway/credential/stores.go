package credential

import (
	"context"
	"net/http"
	"net/url"

	"portico/db"
	"portico/gateway/credential/store"
	"portico/gateway/egress"
	"portico/gateway/fault"
)

// storeServer is the way to the secret store that a connection reaches.
func (s *Service) storeServer(ctx context.Context, connectionID string) (store.Server, error) {
	l, err := s.Connections.Link(ctx, connectionID)
	switch {
	case err != nil:
		return store.Server{}, err
	case l == nil:
		return unusable("deleted", "The store's connection was deleted. An administrator can choose another."), nil
	case !l.Enabled:
		return unusable("disabled", "The store's connection is disabled."), nil
	}
	address, err := url.Parse(l.ServiceURL)
	if err != nil {
		return store.Server{}, err
	}
	target := &Target{Folder: l.Folder, URL: address, RelayID: l.RelayID, ConnectionID: connectionID, ofStore: true}
	server := store.Server{URL: address, Version: s.Status.Digest(l.Config)}
	resolve := func(ctx context.Context) (Credentials, error) { return s.ResolveBackground(ctx, target) }
	if db.InTx(ctx) {
		resolve, server.Unusable = s.Detach(ctx, nil, target)
	}
	server.Do = func(req *http.Request) (*http.Response, error) {
		creds, err := resolve(req.Context())
		if err != nil {
			return nil, err
		}
		return s.send(req.WithContext(egress.AsRead(req.Context())), creds)
	}
	return server, nil
}

func unusable(version, why string) store.Server {
	return store.Server{Version: version, Unusable: fault.New(fault.CredentialUnavailable, "%s", why)}
}
