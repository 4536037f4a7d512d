package db

import "context"

// AuditEntry records one change. Before and After are JSON, or empty.
type AuditEntry struct {
	ID        int64
	At        Time
	TenantID  string
	FolderID  string
	ActorID   string
	ActorName string
	Action    string
	Object    string
	Before    string
	After     string
}

// CreateAuditEntry stores an entry.
func (d *DB) CreateAuditEntry(ctx context.Context, entry AuditEntry) error {
	return d.insert(ctx, "audit", entry)
}

// AuditQuery selects audit entries. An empty filter selects all.
type AuditQuery struct {
	// TenantIDs may hold "", for changes to the whole installation.
	TenantIDs []string
	// FolderIDs selects all where it is nil.
	FolderIDs []string
	// From is the lowest id to give, and Before the id above the highest.
	From, Before int64
	// Actor is an id or a name. Action is a whole action or its subject alone.
	Actor, Action string
	// Object is a part of the name of what changed.
	Object string
}

// AuditRow is an entry with its folder's present key and name, if it still exists.
type AuditRow struct {
	AuditEntry
	FolderKey, FolderName string
}

// ListAuditEntries gives the newest matches.
func (d *DB) ListAuditEntries(ctx context.Context, q AuditQuery, limit int) ([]AuditRow, error) {
	where := &conditions{}
	where.require(where.among("a.tenant_id", q.TenantIDs))
	if q.FolderIDs != nil {
		where.require(where.among("a.folder_id", q.FolderIDs))
	}
	where.add("a.id >= ?", q.From)
	where.add("a.id < ?", q.Before)
	where.addIfSet("(a.actor_id = ? OR lower(a.actor_name) = lower(?))", q.Actor)
	where.addIfSet(`a.action || '.' LIKE CAST(? AS TEXT) || '.%' ESCAPE '\'`, likeSpecials.Replace(q.Action))
	where.addIfSet(`lower(a.object) LIKE '%' || lower(?) || '%' ESCAPE '\'`, likeSpecials.Replace(q.Object))
	ctx = WithStatementTimeout(ctx, SlowStatement)
	return many[AuditRow](ctx, d, `SELECT a.*, coalesce(f.key, '') AS folder_key, coalesce(f.name, '') AS folder_name
		FROM audit a LEFT JOIN folders f ON f.id = a.folder_id`+where.String()+" ORDER BY a.id DESC LIMIT "+where.bind(limit), where.args...)
}

// ListAuditActions gives every action that the log holds.
func (d *DB) ListAuditActions(ctx context.Context) ([]string, error) {
	ctx = WithStatementTimeout(ctx, SlowStatement)
	return many[string](ctx, d, `SELECT DISTINCT action FROM audit ORDER BY action`)
}
