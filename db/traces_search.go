package db

import (
	"context"
	"errors"
)

// TraceScope is which of a tenant's traces someone may see.
type TraceScope struct {
	TenantID string
	All      bool
	// FolderIDs show every call; OwnFolderIDs only those of CallerID.
	FolderIDs, OwnFolderIDs []string
	CallerID                string
}

// TraceQuery selects traces. An empty field selects all.
type TraceQuery struct {
	Scope TraceScope
	// From is the lowest id to give, and Before the id above the highest.
	From, Before int64

	FolderID, AgentID, CallerID string
	// Agent is a slug, a release id or a name; Caller is a name.
	Agent, Caller              string
	Operation, ExceptOperation string
	Outcomes                   []string
	TaskID, ContextID          string
	// TaskOrContextID matches either.
	TaskOrContextID string
}

func (s TraceScope) conditions() *conditions {
	where := &conditions{}
	where.add("tenant_id = ?", s.TenantID)
	if !s.All {
		where.require("(" + where.among("folder_id", s.FolderIDs) +
			" OR caller_id = " + where.bind(s.CallerID) + " AND " + where.among("folder_id", s.OwnFolderIDs) + ")")
	}
	return where
}

// ListTraces gives the newest matches. It reads every row in the range until it
// has enough, so callers keep the range short with TraceStretch.
func (d *DB) ListTraces(ctx context.Context, q TraceQuery, limit int) ([]Trace, error) {
	details := "details"
	if d.IsPostgres() {
		details = "details::json"
	}
	where := q.Scope.conditions()
	where.add("id >= ?", q.From)
	where.add("id < ?", q.Before)
	where.addIfSet("folder_id = ?", q.FolderID)
	where.addIfSet("agent_id = ?", q.AgentID)
	where.addIfSet("caller_id = ?", q.CallerID)
	where.addIfSet("operation = ?", q.Operation)
	where.addIfSet("operation <> ?", q.ExceptOperation)
	where.addIfSet("task_id = ?", q.TaskID)
	where.addIfSet("context_id = ?", q.ContextID)
	where.addIfSet("(task_id = ? OR context_id = ?)", q.TaskOrContextID)
	if q.Outcomes != nil {
		where.require(where.among("outcome", q.Outcomes))
	}
	where.addIfSet("(caller_id = ? OR lower("+details+" ->> 'caller') = lower(?))", q.Caller)
	where.addIfSet("(agent_id = ? OR lower(?) IN (lower("+details+" ->> 'agent'), lower("+details+" ->> 'agentName')))", q.Agent)
	ctx = WithStatementTimeout(ctx, SlowStatement)
	return many[Trace](ctx, d, "SELECT * FROM traces"+where.String()+" ORDER BY id DESC LIMIT "+where.bind(limit), where.args...)
}

// TraceStretch gives the id that lies so many rows below before, or floor if
// fewer rows lie between the two.
func (d *DB) TraceStretch(ctx context.Context, floor, before int64, rows int) (int64, error) {
	id, err := one[int64](ctx, d, `SELECT id FROM traces WHERE id >= $1 AND id < $2 ORDER BY id DESC LIMIT 1 OFFSET $3`, floor, before, rows)
	if errors.Is(err, ErrNotFound) {
		return floor, nil
	}
	return id, err
}

// FindTrace finds a trace within the scope.
func (d *DB) FindTrace(ctx context.Context, scope TraceScope, id int64) (Trace, error) {
	where := scope.conditions()
	where.add("id = ?", id)
	return one[Trace](ctx, d, "SELECT * FROM traces"+where.String(), where.args...)
}

// ListChildTraces gives what a hosted agent's call led to, oldest first.
func (d *DB) ListChildTraces(ctx context.Context, scope TraceScope, parentID int64, limit int) ([]Trace, error) {
	where := scope.conditions()
	// The first half lets the partial index serve.
	where.add("parent_id <> 0 AND parent_id = ?", parentID)
	ctx = WithStatementTimeout(ctx, SlowStatement)
	return many[Trace](ctx, d, "SELECT * FROM traces"+where.String()+" ORDER BY id LIMIT "+where.bind(limit), where.args...)
}

// FindTraceContent finds the captured content of a call.
func (d *DB) FindTraceContent(ctx context.Context, traceID int64) (TraceContent, error) {
	return one[TraceContent](ctx, d, `SELECT * FROM trace_contents WHERE trace_id = $1`, traceID)
}
