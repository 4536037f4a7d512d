// Package credential decides how Portico authenticates to an agent: which of its
// configured headers, assets and connections apply to a caller.
package credential

import (
	"context"

	"golang.org/x/sync/errgroup"

	"portico/gateway/credential/asset"
	"portico/gateway/credential/connection"
	"portico/gateway/credential/secret"
	"portico/gateway/credential/store"
)

// Deps are what the service builds on.
type Deps = connection.Deps

// Options are the operator's settings.
type Options struct {
	Connections connection.Options `embed:""`
	Stores      store.Options      `embed:""`
}

// Service resolves credentials. Its two parts manage what they are made from.
type Service struct {
	Deps
	Assets      *asset.Service
	Connections *connection.Service
}

// New returns the service.
func New(options Options, deps Deps) (*Service, error) {
	feeds, err := store.NewFeeds(options.Stores, deps.Status)
	if err != nil {
		return nil, err
	}
	s := &Service{Deps: deps, Connections: connection.New(options.Connections, deps)}
	s.Assets = asset.New(asset.Deps{
		DB: deps.DB, Hub: deps.Hub, Access: deps.Access, Relay: deps.Relay, Feeds: feeds,
		StoreServer: s.storeServer, PlanStore: s.Connections.PlanStore,
	})
	return s, nil
}

// Run looks after tokens, and the values in secret stores, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.Connections.Tokens.Run(ctx) })
	group.Go(func() error { return s.Assets.Run(ctx) })
	return group.Wait()
}

// Destination is what a secret is bound to.
type Destination = secret.Destination

// What a sender needs beside its credentials. Package secret describes each.
var (
	MaskSecrets    = secret.Mask
	Spellings      = secret.Spellings
	SameHeaderName = secret.SameHeaderName
	ReservedHeader = secret.ReservedHeader
	RouteFrom      = secret.RouteFrom
)
