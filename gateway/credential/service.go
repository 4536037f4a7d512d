// Package credential decides how Portico authenticates to an agent: configured
// headers, the assets that they refer to, connections and their tokens, and
// which of these applies to a caller.
package credential

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/egress"
	"portico/gateway/relay"
)

const forgetEvery = time.Hour

// Options are the operator's settings for connections.
type Options struct {
	GoogleDefaultCredentials bool `name:"google-default-credentials" help:"Let administrators make connections that act as Portico's own Google identity (Application Default Credentials)."`
}

// Deps are what the service builds on.
type Deps struct {
	DB     *db.DB
	Hub    *change.Hub
	Access *access.Service
	Egress *egress.Service
	Relay  *relay.Service
}

// Service resolves and manages credentials.
type Service struct {
	Deps
	options Options

	links  *change.Cache[string, *link]
	assets *change.Cache[assetKey, openAsset]
	// choices maps an agent to the connection that is set for each principal.
	choices *change.Cache[string, map[string]db.UserConfig]

	slots    sync.Map // connection id → *slot
	renewals singleflight.Group
	// working is read-locked by each renewal, so that Run can wait for them all.
	working  sync.RWMutex
	stopping chan struct{}
}

// New returns the service.
func New(options Options, deps Deps) (*Service, error) {
	s := &Service{Deps: deps, options: options, stopping: make(chan struct{})}
	s.links = change.NewCache(deps.Hub, s.loadLink)
	s.assets = change.NewCache(deps.Hub, s.loadAsset)
	s.choices = change.NewCache(deps.Hub, s.loadChoices)
	deps.Hub.Subscribe(rejectedTopic, s.onRejectedElsewhere)
	return s, nil
}

// Run tidies up until ctx ends. It then waits for the renewals under way, so
// that a rotated refresh token is stored before the database closes.
func (s *Service) Run(ctx context.Context) error {
	for {
		select {
		case <-time.After(forgetEvery):
			s.forgetIdleTokens()
		case <-ctx.Done():
			close(s.stopping)
			s.working.Lock()
			defer s.working.Unlock()
			return nil
		}
	}
}
