package db

import (
	"context"
	"time"
)

// Alert is one spell of a condition.
type Alert struct {
	ID       string
	TenantID string
	Kind     string
	Key      string
	// State is pending, firing or resolved.
	State string
	Facts JSON[AlertFacts]
	// Told has the ids of the channels that were sent its firing.
	Told   JSON[[]string]
	SeenAt Time
	// ClearSince is set while the condition of a firing alert is absent.
	ClearSince    Time
	ResolvedAt    Time
	SilencedUntil Time
}

// AlertFacts are what an alert says, and to whom.
type AlertFacts struct {
	Subject    string    `json:"subject"`
	Message    string    `json:"message"`
	Page       string    `json:"page"`
	Since      time.Time `json:"since"`
	Urgent     bool      `json:"urgent,omitempty"`
	FolderID   string    `json:"folderId,omitempty"`
	FolderKey  string    `json:"folderKey,omitempty"`
	FolderName string    `json:"folderName,omitempty"`
	// InWorkspace says that the folder is a personal one.
	InWorkspace bool     `json:"inWorkspace,omitempty"`
	Needs       []string `json:"needs,omitempty"`
	OwnerID     string   `json:"ownerId,omitempty"`
	OwnerPage   string   `json:"ownerPage,omitempty"`
	Private     bool     `json:"private,omitempty"`
}

// CreateAlert stores an alert, or gives ErrConflict if its condition has an open one.
func (d *DB) CreateAlert(ctx context.Context, alert Alert) error {
	return d.insert(ctx, "alerts", alert)
}

// UpdateAlert stores all of an alert but its silence. It gives ErrNotFound unless the stored state is as given.
func (d *DB) UpdateAlert(ctx context.Context, a Alert, wasIn string) error {
	return d.execOne(ctx, `UPDATE alerts SET state = $1, facts = $2, told = $3, clear_since = $4, resolved_at = $5
		WHERE id = $6 AND state = $7`, a.State, a.Facts, a.Told, a.ClearSince, a.ResolvedAt, a.ID, wasIn)
}

// DeleteAlert removes an alert.
func (d *DB) DeleteAlert(ctx context.Context, id string) error {
	return d.exec(ctx, `DELETE FROM alerts WHERE id = $1`, id)
}

// SilenceAlerts sets the silence of every spell of an alert's condition.
func (d *DB) SilenceAlerts(ctx context.Context, like Alert, until Time) error {
	return d.exec(ctx, `UPDATE alerts SET silenced_until = $1 WHERE tenant_id = $2 AND kind = $3 AND key = $4`,
		until, like.TenantID, like.Kind, like.Key)
}

// FindAlert finds a tenant's alert that has fired.
func (d *DB) FindAlert(ctx context.Context, tenantID, id string) (Alert, error) {
	return one[Alert](ctx, d, `SELECT * FROM alerts WHERE tenant_id = $1 AND id = $2 AND state <> 'pending'`, tenantID, id)
}

// ListCurrentAlerts gives a tenant's alerts that are open, silenced, or were resolved after the given time.
func (d *DB) ListCurrentAlerts(ctx context.Context, tenantID string, resolvedAfter Time) ([]Alert, error) {
	return many[Alert](ctx, d, `SELECT * FROM alerts WHERE tenant_id = $1
		AND (state <> 'resolved' OR resolved_at > $2 OR silenced_until > $3) ORDER BY seen_at, id`,
		tenantID, resolvedAfter, Now())
}

// ListAlerts gives a tenant's alerts in one state, the newest first, from after the one given.
func (d *DB) ListAlerts(ctx context.Context, tenantID, state string, after Alert, limit int) ([]Alert, error) {
	return many[Alert](ctx, d, `SELECT * FROM alerts WHERE tenant_id = $1 AND state = $2
		AND ($4 = '' OR (seen_at, id) < ($3, $4)) ORDER BY seen_at DESC, id DESC LIMIT $5`,
		tenantID, state, after.SeenAt, after.ID, limit)
}

// CountFiringAlerts counts those of every tenant that are not silenced.
func (d *DB) CountFiringAlerts(ctx context.Context) ([]Tally, error) {
	return many[Tally](ctx, d, `SELECT kind, count(*) AS count FROM alerts
		WHERE state = 'firing' AND silenced_until <= $1 GROUP BY kind`, Now())
}

// PruneAlerts deletes the resolved alerts that are older than a moment, or beyond a tenant's newest so many.
func (d *DB) PruneAlerts(ctx context.Context, resolvedBefore Time, keep int) error {
	return d.prune(WithoutSync(ctx), `DELETE FROM alerts WHERE silenced_until < $3 AND id IN (SELECT id FROM (
			SELECT id, resolved_at, row_number() OVER (PARTITION BY tenant_id ORDER BY resolved_at DESC) AS place
			FROM alerts WHERE state = 'resolved'
		) AS resolved WHERE resolved_at < $1 OR place > $2)`, resolvedBefore, keep, Now())
}
