// Package registry manages remote agents: it registers, edits, refreshes and
// checks them, and hands the pipeline each one ready to be called.
package registry

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/egress"
	"portico/gateway/guardrail"
	"portico/gateway/relay"
	"portico/gateway/remote"
)

// Options are the package's flags of `portico serve`.
type Options struct {
	MaxCardSize    string `default:"1MiB" placeholder:"SIZE" help:"Largest agent card."`
	HealthInterval string `default:"5m" placeholder:"DURATION" help:"How often each active agent is checked, or off."`
}

// Deps are what the service builds on.
type Deps struct {
	DB         *db.DB
	Hub        *change.Hub
	Access     *access.Service
	Credential *credential.Service
	Egress     *egress.Service
	Guardrail  *guardrail.Service
	Relay      *relay.Service
	Remote     *remote.Service
}

// Service manages remote agents.
type Service struct {
	Deps
	maxCardSize int64
	// healthInterval is zero when checks are off.
	healthInterval time.Duration
	unchecked      chan agentKey
	callables      *change.Cache[agentKey, *remote.Agent]
	moves          *change.Cache[string, moves]
}

// New returns the service, or what is wrong with the options.
func New(options Options, deps Deps) (*Service, error) {
	size, sizeErr := readCardSize(options.MaxCardSize)
	interval, intervalErr := readHealthInterval(options.HealthInterval)
	if err := errors.Join(sizeErr, intervalErr); err != nil {
		return nil, err
	}
	s := &Service{Deps: deps, maxCardSize: size, healthInterval: interval, unchecked: make(chan agentKey, maxUnchecked)}
	s.callables = change.NewCache(deps.Hub, s.loadCallable)
	s.moves = change.NewCache(deps.Hub, s.loadMoves)
	return s, nil
}

// Run checks the health of agents until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	if s.healthInterval == 0 {
		return nil
	}
	var checkers sync.WaitGroup
	for range checksAtOnce {
		checkers.Go(func() { s.checkSaved(ctx) })
	}
	s.Hub.Every(ctx, "agent-health", s.healthInterval, s.checkAll)
	checkers.Wait()
	return nil
}

func readCardSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > 1<<30 {
		return 0, fmt.Errorf("--max-card-size %q is not a size from 1 byte to 1GiB, such as 1MiB", text)
	}
	return int64(size), nil
}

func readHealthInterval(text string) (time.Duration, error) {
	if text == "off" {
		return 0, nil
	}
	interval, err := time.ParseDuration(text)
	if err != nil || interval != 0 && interval < 100*time.Millisecond {
		return 0, fmt.Errorf("--health-interval %q is neither off nor a duration of at least 100ms, such as 5m", text)
	}
	return interval, nil
}
