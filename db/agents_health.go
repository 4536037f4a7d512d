package db

import (
	"context"
	"errors"
)

// AgentHealth is the outcome of the last health check of one revision of an agent.
type AgentHealth struct {
	AgentID   string
	Revision  int64
	Status    string
	CheckedAt Time
	Detail    string
	// Drift shows how the published card differs from the stored one.
	Drift string
}

// TroubledAgent is an active agent that is down or whose card has drifted.
type TroubledAgent struct {
	FolderID, Slug, Name, Status string
}

// SetAgentHealth stores a check. It does nothing if the agent is gone, or if a
// later revision has been checked meanwhile.
func (d *DB) SetAgentHealth(ctx context.Context, health AgentHealth) error {
	err := d.execNamed(ctx, `INSERT INTO agent_health (agent_id, revision, status, checked_at, detail, drift)
		VALUES (:agent_id, :revision, :status, :checked_at, :detail, :drift)
		ON CONFLICT (agent_id) DO UPDATE SET revision = excluded.revision, status = excluded.status,
			checked_at = excluded.checked_at, detail = excluded.detail, drift = excluded.drift
		WHERE agent_health.revision <= excluded.revision`, health)
	if errors.Is(err, ErrReferenced) {
		return nil
	}
	return err
}

// FindAgentHealth gives the zero value if this revision has not been checked.
func (d *DB) FindAgentHealth(ctx context.Context, agentID string, revision int64) (AgentHealth, error) {
	health, err := one[AgentHealth](ctx, d, `SELECT * FROM agent_health WHERE agent_id = $1 AND revision = $2`, agentID, revision)
	return health, WhenAbsent(err, nil)
}

// ListTroubledAgents gives a tenant's active agents whose last check has the
// status or found drift, the former first.
func (d *DB) ListTroubledAgents(ctx context.Context, tenantID, status string) ([]TroubledAgent, error) {
	return many[TroubledAgent](ctx, d, `SELECT a.folder_id, a.slug, a.name, h.status
		FROM agent_health h JOIN agents a ON a.id = h.agent_id AND a.revision = h.revision JOIN folders f ON f.id = a.folder_id
		WHERE f.tenant_id = $1 AND a.active AND (h.status = $2 OR h.drift <> '') ORDER BY h.status <> $2, a.name`, tenantID, status)
}
