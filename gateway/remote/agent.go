// Package remote is the backend of agents that run elsewhere. It chooses the endpoint,
// keeps callers' tasks apart, adds credentials, and translates between dialects.
package remote

import (
	"net/http"
	"sync"
	"time"

	"portico/gateway/access"
	"portico/gateway/agent"
	"portico/gateway/card"
	"portico/gateway/credential"
	"portico/gateway/each"
	"portico/gateway/egress"
	"portico/gateway/ownership"
	"portico/gateway/signing"
	"portico/gateway/status"
	"portico/gateway/wire"
)

// Service is what all remote agents share.
type Service struct {
	Credential *credential.Service
	Egress     *egress.Service
	Ownership  *ownership.Service
	Signing    *signing.Service
	// PublicGRPC is the address that cards give gRPC callers, if any.
	PublicGRPC string
}

// Agent is a remote agent with everything that a call needs worked out. It is
// shared between calls: never change it.
type Agent struct {
	agent.Agent
	Settings
	Description string
	// Typed is served in place of the card's own name and description.
	Typed card.Title
	// URL is the agent's URL at Portico.
	URL string
	// Published is the stored card, with the agent's own addresses.
	Published *card.Card
	// Endpoints has one endpoint for each of Dialects, in the same order.
	Endpoints []*Endpoint
	// Pool is nil unless the agent has targets, whose endpoints are then called in place of these.
	Pool *Pool
	// Destinations names where its tasks may be owned, as an [ownership.Scope] does.
	Destinations func(now time.Time) (current, former, linked []string)
	// Monitor has its status, and takes the evidence of its calls.
	Monitor *status.Monitor

	service                      *Service
	card03, card10, combinedCard func() ([]byte, error)
	// streamsIn says in which versions the card offers streaming.
	streamsIn map[wire.Version]bool
}

// Endpoint is where calls in one dialect are sent.
type Endpoint struct {
	card.Endpoint
	Destination credential.Destination
	Target      *credential.Target
}

// Ready completes an agent, which then is its own backend.
func (s *Service) Ready(a *Agent) *Agent {
	a.service, a.Backend, a.Needs, a.AnyDialect = s, a, access.AgentsView, a.Bridge
	// The canonical form of a name is the one that indexes an http.Header.
	a.ForwardHeaders = each.Distinct(a.ForwardHeaders, http.CanonicalHeaderKey)
	a.ConversationHeaders = each.Distinct(a.ConversationHeaders, http.CanonicalHeaderKey)
	a.NoPush = a.whyNoPush()
	a.streamsIn = map[wire.Version]bool{}
	for _, endpoint := range a.Endpoints {
		a.Dialects = append(a.Dialects, endpoint.Dialect)
		version := endpoint.Dialect.Version()
		a.streamsIn[version] = a.Published.Capabilities(version).Streaming
	}
	a.card03 = sync.OnceValues(func() ([]byte, error) { return a.serve(wire.V03) })
	a.card10 = sync.OnceValues(func() ([]byte, error) { return a.serve(wire.V10) })
	a.combinedCard = sync.OnceValues(a.serveCombined)
	return a
}

// Streams reports whether the agent's card offers streaming, in the dialect that Portico's own calls use.
func (a *Agent) Streams() bool {
	dialect, ok := wire.Prefer(a.Dialects, wire.SendStreamingMessage)
	return ok && a.streamsIn[dialect.Version()]
}
