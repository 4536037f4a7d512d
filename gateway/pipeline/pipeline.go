// Package pipeline takes one call through its steps, in order: see steps.go.
// Every door, the playground and hosted agents' tools enter at [Pipeline.Do].
package pipeline

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"portico/gateway/access"
	"portico/gateway/agent"
	"portico/gateway/change"
	"portico/gateway/egress"
	"portico/gateway/limit"
	"portico/gateway/signing"
	"portico/gateway/task/ledger"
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
	KeepAlive      time.Duration `name:"stream-keep-alive" default:"15s" help:"Quiet after which a stream that Portico writes gets a comment. 0 sends none."`
}

func (o Options) check() error {
	switch {
	case o.MaxBody <= 0, min(o.MaxJSONDepth, o.MaxStreams) <= 0, min(o.CallerTimeout, o.SilenceTimeout) <= 0:
		return errors.New("--max-body, --max-json-depth, --max-streams, --caller-timeout and --silence-timeout " +
			"must be above zero")
	case o.MemoryBudget < 4*o.MaxBody:
		return errors.New("--memory-budget must be at least four times --max-body, as one caller gets a quarter of it")
	}
	return nil
}

// Access is what a call needs of [access.Service].
type Access interface {
	Authenticate(ctx context.Context, org, tenant, authorization string) (*access.Principal, error)
	Renew(context.Context, *access.Principal) (*access.Principal, error)
	FolderOfAgent(ctx context.Context, p *access.Principal, key string) (*access.Folder, error)
	WatchAgent(
		ctx context.Context, p *access.Principal, folderKey, agentID string, needed access.Permissions, end func(error),
	) (stop func())
	TenantNamed(context.Context, string) (access.Tenant, error)
}

// Deps are what the steps call on.
type Deps struct {
	Hub    *change.Hub
	Access Access
	Egress *egress.Service
	// Find gives one of a folder's agents from memory, or access.ErrNotFound.
	Find func(context.Context, *access.Folder, Address) (*agent.Agent, error)
	// FindPublic gives an active agent whose card needs no token, from memory.
	FindPublic func(ctx context.Context, org, tenant string, at Address) (*agent.Agent, error)
	Record     func(*trace.Record)
	// Tasks is told what each call shows of a task. It may be nil.
	Tasks *ledger.Ledger
	// Signing signs cards. It may be nil.
	Signing *signing.Service
	// AdmitPush takes the place of the backend's Admit for an agent with pushThroughGateway.
	AdmitPush func(context.Context, *agent.Agent, *agent.Call) (agent.Exchange, error)
}

// Pipeline runs calls.
type Pipeline struct {
	deps    Deps
	options Options
	limiter *limit.Limiter
	budget  *limit.Memory
	running atomic.Int64

	cardDates *cardDates
}

// New returns the pipeline.
func New(options Options, deps Deps) (*Pipeline, error) {
	return &Pipeline{
		deps: deps, options: options, cardDates: newCardDates(),
		limiter: limit.NewLimiter(options.MaxStreams), budget: limit.NewMemory(options.MemoryBudget),
	}, options.check()
}

// Run shares rate limits with other replicas until ctx ends.
func (p *Pipeline) Run(ctx context.Context) error {
	p.limiter.Share(ctx, p.deps.Hub)
	return nil
}

// Drain waits until every running call has been recorded, or ctx ends.
func (p *Pipeline) Drain(ctx context.Context) {
	for p.running.Load() > 0 && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
}

// busyAt is how many calls must be running before one waits for the others.
const busyAt = 8

// joinBurst lets the other calls that are ready come as far as their own writes.
// Waking the reader can cost more than a write, and a burst wakes it once.
func (p *Pipeline) joinBurst() {
	if p.running.Load() >= busyAt {
		runtime.Gosched()
	}
}
