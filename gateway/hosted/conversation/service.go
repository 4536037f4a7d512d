// Package conversation is the backend of hosted agents: it keeps their conversations, and runs each turn.
package conversation

import (
	"context"
	"errors"
	"sync"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/agent"
	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/guardrail"
	"portico/gateway/hosted"
	"portico/gateway/hosted/tool"
	"portico/gateway/model"
	"portico/gateway/roster"
	"portico/gateway/trace"
)

const (
	minHistoryBytes = 1000
	// expiryBatch keeps each deletion short: SQLite has one writer.
	expiryBatch = 100
)

// Options are the package's flags of `portico serve`.
type Options struct {
	MaxTurns        int           `name:"hosted-max-turns" default:"8" help:"Turns that one caller may have running with hosted agents."`
	MaxToolRounds   int           `name:"hosted-tool-rounds" default:"10" help:"Rounds of tool calls in one turn."`
	ToolTimeout     time.Duration `name:"hosted-tool-timeout" default:"10m" help:"How long a tool call waits for its agent's result."`
	KeepAlive       time.Duration `name:"hosted-keep-alive" default:"15s" help:"How often a hosted agent's stream gets a comment, so that proxies keep it open."`
	HistoryBytes    int           `name:"hosted-history-bytes" default:"200000" help:"Bytes of earlier turns that go to the model; older turns are left out."`
	ConversationTTL time.Duration `name:"conversation-ttl" default:"720h" help:"How long a hosted conversation is kept after its last turn."`
}

// Deps are what the service builds on.
type Deps struct {
	DB         *db.DB
	Hub        *change.Hub
	Access     *access.Service
	Credential *credential.Service
	Guardrail  *guardrail.Service
	Hosted     *hosted.Service
	Pipeline   tool.Asker
	Trace      *trace.Service
}

type agentKey struct{ folderID, releaseID string }

// Service runs the conversations of hosted agents.
type Service struct {
	Deps
	Options
	agents  *change.Cache[agentKey, *agent.Agent]
	running roster.Roster[*turn]
	// quirks outlive the cache of agents, which any change empties.
	quirks sync.Map
}

// New returns the service.
func New(options Options, deps Deps) (*Service, error) {
	if options.MaxTurns < 1 || options.MaxToolRounds < 1 || options.HistoryBytes < minHistoryBytes ||
		min(options.ToolTimeout, options.KeepAlive, options.ConversationTTL) < time.Second {
		return nil, errors.New("--hosted-max-turns and --hosted-tool-rounds must be at least 1, " +
			"--hosted-tool-timeout, --hosted-keep-alive and --conversation-ttl at least 1s, and --hosted-history-bytes at least 1000")
	}
	s := &Service{Deps: deps, Options: options}
	s.agents = change.NewCache(s.Hub, s.load)
	s.Hub.Subscribe(cancelTopic, s.stopTurns)
	return s, nil
}

// Run expires old conversations until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	s.Hub.Every(ctx, "expire conversations", min(s.ConversationTTL/2, time.Hour), s.expire)
	return nil
}

func (s *Service) expire(ctx context.Context) error {
	return s.DB.DeleteIdleConversations(ctx, db.At(time.Now().Add(-s.ConversationTTL)), expiryBatch)
}

// Drain lets running turns finish until ctx ends, and then reports the rest as cut off.
func (s *Service) Drain(ctx context.Context) {
	for len(s.running.All()) > 0 && ctx.Err() == nil {
		time.Sleep(draftEvery)
	}
	s.running.Close(func(t *turn) { t.stop(errShutdown) })
}

// quirksOf gives what has been learned of a deployment's model.
func (s *Service) quirksOf(d *hosted.Deployed) *model.Quirks {
	type key struct {
		agentID    string
		deployment int
	}
	quirks, _ := s.quirks.LoadOrStore(key{d.ID, d.Deployment}, new(model.Quirks))
	return quirks.(*model.Quirks)
}
