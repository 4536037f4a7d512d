// Package pipeline takes one call through its steps, in order: see steps.go.
// HTTP callers, the playground and hosted agents' tools all enter here.
package pipeline

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/egress"
	"portico/gateway/limit"
	"portico/gateway/ownership"
	"portico/gateway/registry"
	"portico/gateway/trace"
)

// Options are the limits of a call.
type Options struct {
	MaxBody        limit.Size    `default:"32MiB" help:"Largest request, reply or stream event."`
	MaxJSONDepth   int           `name:"max-json-depth" default:"128" help:"Deepest nesting of a request's JSON."`
	MemoryBudget   limit.Size    `default:"512MiB" help:"Bodies held in memory at once. One caller or agent gets a quarter."`
	MaxStreams     int           `default:"10000" help:"Streams that one caller may have open."`
	CallerTimeout  time.Duration `default:"30s" help:"How long a caller may take to send its body, or leave a reply unread."`
	SilenceTimeout time.Duration `default:"300s" help:"How long an agent may be silent, unless its timeoutSeconds says otherwise."`
}

func (o Options) check() error {
	switch {
	case o.MaxBody <= 0, min(o.MaxJSONDepth, o.MaxStreams) <= 0, min(o.CallerTimeout, o.SilenceTimeout) <= 0:
		return errors.New("--max-body, --max-json-depth, --max-streams, --caller-timeout and --silence-timeout must be above zero")
	case o.MemoryBudget < 4*o.MaxBody:
		return errors.New("--memory-budget must be at least four times --max-body, as one caller gets a quarter of it")
	}
	return nil
}

// Deps are what the steps call on.
type Deps struct {
	Hub        *change.Hub
	Access     *access.Service
	Credential *credential.Service
	Egress     *egress.Service
	Ownership  *ownership.Service
	Registry   *registry.Service
	Trace      *trace.Service
}

// Service runs calls.
type Service struct {
	Deps
	options Options
	host    Host
	limiter *limiter
	budget  *limit.Memory
	running atomic.Int64
}

// New returns the service.
func New(options Options, deps Deps) (*Service, error) {
	return &Service{
		Deps: deps, options: options, limiter: newLimiter(options.MaxStreams),
		budget: limit.NewMemory(options.MemoryBudget),
	}, options.check()
}

// Run shares rate limits with other replicas until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	s.limiter.share(ctx, s.Hub)
	return nil
}

// busyAt is how many calls must be running before one waits for the others.
const busyAt = 8

// joinBurst lets the other calls that are ready come as far as their own writes.
// Waking the reader can cost more than a write, and a burst wakes it once.
func (s *Service) joinBurst() {
	if s.running.Load() >= busyAt {
		runtime.Gosched()
	}
}

// Drain waits until every running call has been recorded, or ctx ends.
func (s *Service) Drain(ctx context.Context) {
	for s.running.Load() > 0 && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
}
