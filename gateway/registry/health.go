package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/card"
	"portico/gateway/fault"
)

// What the last health check found.
const (
	// HealthUnknown is an agent that has not been checked since it last changed.
	HealthUnknown = "unknown"
	Healthy       = "healthy"
	Down          = "down"
)

const (
	checksAtOnce = 16
	checkBatch   = 200
	maxDrift     = 64 << 10
)

// Health is the outcome of an agent's last background check.
type Health struct {
	Status    string    `json:"status" enum:"unknown,healthy,down"`
	CheckedAt time.Time `json:"checkedAt,omitzero"`
	Detail    string    `json:"detail,omitempty"`
	Drifted   bool      `json:"drifted" doc:"The published card differs from the stored one."`
	Drift     string    `json:"drift,omitempty" doc:"That difference, as a unified diff. Lists leave it out."`
}

func healthOf(row db.AgentHealth) *Health {
	if row.Status == "" {
		return &Health{Status: HealthUnknown}
	}
	return &Health{Status: row.Status, CheckedAt: row.CheckedAt.Time, Detail: row.Detail, Drifted: row.Drift != "", Drift: row.Drift}
}

// Concerns lists the agents that a principal may view which are down, and then
// those whose published card has drifted.
func (s *Service) Concerns(ctx context.Context, p *access.Principal) ([]access.Concern, error) {
	rows, err := s.DB.ListTroubledAgents(ctx, p.Tenant.ID, Down)
	if err != nil {
		return nil, err
	}
	var concerns []access.Concern
	for _, row := range rows {
		folder, err := s.Access.FolderByID(ctx, row.FolderID)
		if err != nil {
			return nil, err
		}
		if !p.Can(folder, access.AgentsView) {
			continue
		}
		concern := access.Concern{
			Subject: "Agent " + row.Name, Problem: "Its published card differs from the stored one.",
			Page: "/folders/" + folder.Key + "/agents/" + row.Slug,
		}
		if row.Status == Down {
			concern.Problem, concern.Urgent = "Its last health check failed.", true
		}
		if concerns = append(concerns, concern); len(concerns) == access.MaxConcerns {
			break
		}
	}
	return concerns, nil
}

// checkAll checks every active agent. One that cannot be checked does not hold up the rest.
func (s *Service) checkAll(ctx context.Context) error {
	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	for after := ""; ; {
		rows, err := s.DB.ListActiveAgents(ctx, after, checkBatch)
		if err != nil || len(rows) == 0 {
			return errors.Join(err, checks.Wait())
		}
		for _, row := range rows {
			checks.Go(func() error { return s.check(ctx, row) })
			after = row.ID
		}
	}
}

func (s *Service) check(ctx context.Context, row db.Agent) error {
	folder, err := s.Access.FolderByID(ctx, row.FolderID)
	if err != nil {
		return fmt.Errorf("check agent %q: %w", row.Slug, err)
	}
	r, err := s.open(folder, row)
	if err != nil {
		return err
	}
	health, checked := s.examine(ctx, r)
	if ctx.Err() != nil || !checked {
		return nil //nolint:nilerr // Portico is stopping or overloaded, which says nothing about the agent.
	}
	return s.DB.SetAgentHealth(ctx, health)
}

// examine uses only the folder's assets and the default connection.
func (s *Service) examine(ctx context.Context, r record) (health db.AgentHealth, checked bool) {
	background := s.as(nil)
	health = db.AgentHealth{AgentID: r.row.ID, Revision: r.row.Revision, Status: Healthy, CheckedAt: db.Now()}
	_, err := background.probe(ctx, r, r.endpoints[0])
	if fault.Is(err, fault.Overloaded) {
		return health, false
	}
	if failure, ok := errors.AsType[credentialError](err); ok && failure.refused && s.onlyPersonal(ctx, r) {
		health.Detail = "Reachable. It has only personal connections, which a health check does not use."
	} else if err != nil {
		health.Status, health.Detail = Down, plainText(explain(err))
	}
	// A moved endpoint shows as both: down at the old address, and drifted.
	if r.row.CardSource == SourceURL {
		if published, err := background.fetch(ctx, r, r.row.CardURL); err == nil {
			health.Drift = shorten(card.Diff(r.card, published), maxDrift)
		}
	}
	return health, true
}

// onlyPersonal reports whether callers are expected to bring their own connections.
func (s *Service) onlyPersonal(ctx context.Context, r record) bool {
	if r.row.ConnectionID != "" {
		return false
	}
	if r.row.TemplateID != "" {
		return true
	}
	configs, err := s.DB.ListUserConfigs(ctx, r.row.ID)
	return err == nil && len(configs) > 0
}

// maxUnchecked bounds the agents that wait for a check after being saved.
const maxUnchecked = 1024

// CheckSoon has an agent checked for someone who saved it and is about to look at it.
// Pasting or building a card makes no request. If too many are waiting, the next round gets to it.
func (s *Service) CheckSoon(saved Agent) {
	if s.healthInterval == 0 || saved.CardSource != SourceURL {
		return
	}
	select {
	case s.unchecked <- saved.key:
	default:
	}
}

// checkSaved checks agents as they are saved, until ctx ends.
func (s *Service) checkSaved(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case key := <-s.unchecked:
			if err := s.checkIfActive(ctx, key); err != nil && ctx.Err() == nil {
				slog.Warn("An agent's health was not checked", "agent", key.slug, "error", err)
			}
		}
	}
}

// checkIfActive reads the agent again, as it may have changed while it waited.
func (s *Service) checkIfActive(ctx context.Context, key agentKey) error {
	row, err := s.DB.FindAgent(ctx, key.folderID, key.slug)
	if err != nil || !row.Active {
		return db.WhenAbsent(err, nil)
	}
	return s.check(ctx, row)
}
