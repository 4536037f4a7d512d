// Package push takes push notifications through Portico. It keeps callers' configurations, gives
// the agent a callback in their place or follows the task itself, and hands what the guardrails
// let through to the outbox. Each configuration is worked on in turns, under a lease: see turn.go.
package push

import (
	"context"
	"errors"
	"net/url"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/agent"
	"portico/gateway/catalog/catalogid"
	"portico/gateway/change"
	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/outbox"
	"portico/gateway/pipeline"
	"portico/gateway/task/ledger"
	"portico/gateway/trace"
)

// Via names Portico's own calls for a configuration on their traces.
const Via = "push"

const (
	wakeTopic = "push"
	// A configuration is kept for keepEnded once its work is over, and else for keepIdle after its task's last news.
	keepEnded  = 7 * 24 * time.Hour
	keepIdle   = 30 * 24 * time.Hour
	pruneBatch = 500
)

// Deps are what the service needs from the rest of Portico.
type Deps struct {
	DB       *db.DB
	Hub      *change.Hub
	Access   *access.Service
	Agents   *catalogid.Resolver
	Egress   *egress.Service
	Outbox   *outbox.Service
	Pipeline *pipeline.Pipeline
	Ledger   *ledger.Ledger
	Find     func(context.Context, *access.Folder, pipeline.Address) (*agent.Agent, error)
	Record   func(*trace.Record)
	// Public is where agents reach Portico.
	Public *url.URL
}

// Service keeps push configurations, and makes their notifications.
type Service struct {
	deps       Deps
	db         *db.DB
	deliveries outbox.Kind[parcel]
	turns      *outbox.Workers
	stirred    stirred
	rates      rates
}

// New returns the service. It must be called before the outbox runs.
func New(deps Deps) *Service {
	s := &Service{deps: deps, db: deps.DB}
	s.deliveries = outbox.Register(deps.Outbox, "push", s.request)
	s.turns = &outbox.Workers{
		Bell: deps.Hub.NewBell(wakeTopic), IdleCheck: idleCheck, Stalled: "Push notifications wait for the database",
	}
	return s
}

// Deliveries gives the newest of a task's, by Portico's id of the task. It checks no permission.
func (s *Service) Deliveries(ctx context.Context, id string) ([]outbox.Delivery, error) {
	return s.deliveries.Log(ctx, id)
}

func (s *Service) prune(ctx context.Context) error {
	now := time.Now()
	return s.db.DeleteOldPushConfigs(ctx, db.At(now.Add(-keepEnded)), db.At(now.Add(-keepIdle)), pruneBatch)
}

// Why a configuration stops for good.
const (
	errLostAccess = outbox.Veto("The caller no longer has access to this agent.")
	errAgentGone  = outbox.Veto("The agent was deleted.")
	errTurnedOff  = outbox.Veto("The agent's pushThroughGateway was turned off.")
)

// parties are a configuration's agent and owner, as they are now.
type parties struct {
	agent  *agent.Agent
	folder *access.Folder
	at     pipeline.Address
	owner  *access.Principal
}

// findAgent gives parties without an owner, or an [outbox.Veto].
func (s *Service) findAgent(ctx context.Context, row db.PushConfig) (p parties, err error) {
	ref, err := s.deps.Agents.ByAgentID(ctx, row.AgentID)
	if err == nil {
		p.at = pipeline.Address{FolderKey: ref.FolderKey, Agent: ref.Handle, Hosted: ref.Hosted}
		p.folder, err = s.deps.Access.FolderByKey(ctx, row.TenantID, ref.FolderKey)
	}
	if err == nil {
		p.agent, err = s.deps.Find(ctx, p.folder, p.at)
	}
	if errors.Is(err, catalogid.ErrNotFound) {
		return p, errAgentGone
	}
	return p, err
}

// findParties gives an [outbox.Veto] unless the owner may still be notified.
func (s *Service) findParties(ctx context.Context, c config) (parties, error) {
	if err := s.deps.Hub.Current(time.Now()); err != nil {
		return parties{}, err
	}
	p, err := s.findAgent(ctx, c.PushConfig)
	if err != nil {
		return p, err
	} else if !p.agent.Policy.PushThroughGateway {
		return p, errTurnedOff
	}
	if p.owner, err = s.deps.Access.ActAs(ctx, c.TenantID, c.PrincipalID, c.Groups); err == nil {
		err = s.deps.Access.Recheck(ctx, p.owner, p.folder.Key, p.agent.ID, p.agent.Needs)
	}
	if fault.Is(err, fault.Unauthenticated) || fault.Is(err, fault.PermissionDenied) || fault.Is(err, fault.NotFound) {
		return p, errLostAccess
	}
	return p, err
}
