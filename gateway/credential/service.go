// Package credential decides how Portico authenticates to an agent: which of its
// configured headers, assets and connections apply to a caller.
package credential

import (
	"context"

	"portico/gateway/credential/asset"
	"portico/gateway/credential/connection"
	"portico/gateway/credential/secret"
)

// Deps are what the service builds on.
type Deps = connection.Deps

// Options are the operator's settings.
type Options = connection.Options

// Service resolves credentials. Its two parts manage what they are made from.
type Service struct {
	Deps
	Assets      *asset.Service
	Connections *connection.Service
}

// New returns the service.
func New(options Options, deps Deps) (*Service, error) {
	assets := asset.New(asset.Deps{DB: deps.DB, Hub: deps.Hub, Access: deps.Access, Relay: deps.Relay})
	return &Service{Deps: deps, Assets: assets, Connections: connection.New(options, deps)}, nil
}

// Run looks after tokens until ctx ends.
func (s *Service) Run(ctx context.Context) error { return s.Connections.Tokens.Run(ctx) }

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
