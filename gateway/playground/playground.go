// Package playground lets a signed-in user talk to an agent. It is an ordinary
// caller of the pipeline and keeps nothing: the page holds the conversation.
package playground

import (
	"context"
	"slices"

	"portico/gateway/access"
	"portico/gateway/hosted"
	"portico/gateway/pipeline"
	"portico/gateway/registry"
	"portico/gateway/wire"
)

const maxExamples = 4

// Service calls agents on a user's behalf.
type Service struct {
	Access   *access.Service
	Registry *registry.Service
	Hosted   *hosted.Service
	Pipeline *pipeline.Pipeline
}

// Agent is what the playground needs to know of an agent.
type Agent struct {
	pipeline.Address
	Name, URL string
	// Dialects are those in which Portico serves it, its own first.
	Dialects []wire.Dialect
	Streams  bool
	// Examples are messages that its card suggests.
	Examples []string
}

// FindAgent finds an agent that the principal may call.
func (s Service) FindAgent(ctx context.Context, p *access.Principal, at pipeline.Address) (Agent, error) {
	if at.Hosted {
		found, err := s.Hosted.FindAgent(ctx, p, at.FolderKey, at.Agent)
		return Agent{Address: at, Name: found.Name, URL: found.URL, Dialects: wire.Dialects(), Streams: true}, err
	}
	folder, err := s.Access.Authorize(ctx, p, at.FolderKey, access.AgentsView)
	if err != nil {
		return Agent{}, err
	}
	remote, err := s.Registry.Lookup(ctx, folder, at.Agent)
	if err != nil {
		return Agent{}, err
	}
	agent := Agent{
		Address: at, Name: remote.Name, URL: remote.URL, Dialects: slices.Clone(remote.Dialects),
		Streams: remote.Published.Capabilities(remote.Dialects[0].Version()).Streaming,
	}
	for _, dialect := range wire.Dialects() {
		if remote.Bridge && !slices.Contains(agent.Dialects, dialect) {
			agent.Dialects = append(agent.Dialects, dialect)
		}
	}
	for _, skill := range remote.Published.Skills {
		agent.Examples = append(agent.Examples, skill.Examples...)
	}
	agent.Examples = agent.Examples[:min(len(agent.Examples), maxExamples)]
	return agent, nil
}
