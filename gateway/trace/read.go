package trace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// maxDescendants bounds the model turns and tool calls shown under one call.
const maxDescendants = 500

var errNoTrace = fault.New(fault.NotFound,
	"There is no trace with that id that you may see. A trace appears a moment after its call ends, and goes when its retention is up.")

var errNoContent = fault.New(fault.NotFound,
	"This call's content was not captured. Turn capture on in the agent's settings to keep that of later calls.")

// Trace is a record as its reader may see it.
type Trace struct {
	Record
	// HasContent and Children are given for a single trace, not in lists.
	HasContent bool    `json:"hasContent,omitempty"`
	Children   []Trace `json:"children,omitempty"`
	// MayViewContent tells whether the reader holds Traces.ViewContent.
	MayViewContent bool `json:"-"`
	// MayOpenAgent tells whether the reader may see the agent's page, and PresentName what the agent is called now.
	MayOpenAgent bool   `json:"-"`
	PresentName  string `json:"-"`
}

// Found is the result of a search.
type Found struct {
	change.List[Trace]
	// SearchedTo is set if time ran out before the page was full. Next goes on from there.
	SearchedTo time.Time
}

// ListTraces gives one page of the matching traces, newest first.
func (s *Service) ListTraces(ctx context.Context, p *access.Principal, filter Filter, page change.Page) (change.List[Trace], error) {
	found, err := s.SearchTraces(ctx, p, filter, page, time.Hour)
	return found.List, err
}

// SearchTraces is ListTraces that returns what it has once the budget is spent.
func (s *Service) SearchTraces(ctx context.Context, p *access.Principal, filter Filter, page change.Page, budget time.Duration) (Found, error) {
	q, err := s.traceQuery(ctx, p, filter, page.Cursor)
	if err != nil {
		return Found{}, err
	}
	deadline := time.Now().Add(budget)
	walk, err := s.DB.WalkTraces(ctx, q, page.Size()+1)
	for inTime := true; err == nil && inTime && !walk.Done(); inTime = time.Now().Before(deadline) {
		err = walk.Step(ctx)
	}
	if err != nil {
		return Found{}, err
	}
	traces, err := tracesOf(walk.Found, q.Scope)
	found := Found{List: change.NewList(traces, page, func(t Trace) string { return input.Cursor(int64(t.ID)) })}
	if !walk.Done() {
		found.Next, found.SearchedTo = input.Cursor(walk.Reached), db.SerialTime(walk.Reached)
	}
	return found, err
}

// FindTrace finds a call's trace, with the model turns and tool calls under it.
func (s *Service) FindTrace(ctx context.Context, p *access.Principal, callID string) (Trace, error) {
	trace, scope, err := s.findTrace(ctx, p, callID)
	if err != nil {
		return Trace{}, err
	}
	_, err = s.DB.FindTraceContent(ctx, int64(trace.ID))
	if trace.HasContent = err == nil; err != nil && !errors.Is(err, db.ErrNotFound) {
		return Trace{}, err
	}
	names, err := s.DB.NamesOf(ctx, trace.TenantID, db.AgentNames, []string{trace.AgentID})
	if err != nil {
		return Trace{}, err
	}
	folder := &access.Folder{ID: trace.FolderID, TenantID: trace.TenantID}
	trace.PresentName = names[trace.AgentID].Name
	trace.MayOpenAgent = trace.AgentID != "" && (p.Can(folder, access.AgentsView) || trace.Hosted && p.Can(folder, access.FolderAccess))
	room := maxDescendants
	err = s.addChildren(ctx, scope, &trace, &room)
	return trace, err
}

// ViewContent is the audit action of reading a call's content. The entry's object is the call's id.
const ViewContent = "trace.view-content"

// ContentViewed is what such an entry says of the call.
type ContentViewed struct {
	AgentID   string `json:"agentId"`
	Agent     string `json:"agent"`
	AgentName string `json:"agentName"`
	Caller    string `json:"caller"`
}

// ReadContent unseals what a call carried, and notes the reading in the audit log.
func (s *Service) ReadContent(ctx context.Context, p *access.Principal, callID string) (content Content, err error) {
	trace, _, err := s.findTrace(ctx, p, callID)
	if err != nil {
		return content, err
	}
	if !trace.MayViewContent {
		return content, fault.New(fault.PermissionDenied, "You need %s in this call's folder. Ask one of its administrators.", access.TracesViewContent)
	}
	stored, err := s.DB.FindTraceContent(ctx, int64(trace.ID))
	if err != nil {
		return content, db.WhenAbsent(err, errNoContent)
	}
	entry := change.Entry{
		TenantID: trace.TenantID, FolderID: trace.FolderID, Action: ViewContent, Object: trace.ID.String(),
		After: ContentViewed{AgentID: trace.AgentID, Agent: trace.Agent, AgentName: trace.AgentName, Caller: trace.Caller},
	}
	if err := s.Hub.Audit(ctx, p.Actor(), entry); err != nil {
		return content, err
	}
	err = s.DB.Unseal("trace_contents", stored.ID, stored.Sealed, &content)
	return content, err
}

func (s *Service) findTrace(ctx context.Context, p *access.Principal, callID string) (Trace, db.TraceScope, error) {
	scope := scopeOf(p)
	id, err := ParseID(strings.TrimSpace(callID))
	if err != nil {
		return Trace{}, scope, errNoTrace
	}
	row, err := s.DB.FindTrace(ctx, scope, int64(id))
	if err != nil {
		return Trace{}, scope, db.WhenAbsent(err, errNoTrace)
	}
	trace, err := traceOf(row, scope)
	trace.MayViewContent = p.Admin || slices.Contains(p.FoldersWith(access.TracesViewContent), row.FolderID)
	return trace, scope, err
}

func (s *Service) addChildren(ctx context.Context, scope db.TraceScope, parent *Trace, room *int) error {
	rows, err := s.DB.ListChildTraces(ctx, scope, int64(parent.ID), *room)
	if err != nil {
		return err
	}
	*room -= len(rows)
	if parent.Children, err = tracesOf(rows, scope); err != nil {
		return err
	}
	for i := range parent.Children {
		if err := s.addChildren(ctx, scope, &parent.Children[i], room); err != nil {
			return err
		}
	}
	return nil
}

func tracesOf(rows []db.Trace, scope db.TraceScope) ([]Trace, error) {
	return each.Try(rows, func(row db.Trace) (Trace, error) { return traceOf(row, scope) })
}

func traceOf(row db.Trace, scope db.TraceScope) (Trace, error) {
	record := Record{
		ID: ID(row.ID), ParentID: ID(row.ParentID), StartedAt: db.SerialTime(row.ID), TenantID: row.TenantID, FolderID: row.FolderID,
		AgentID: row.AgentID, CallerID: row.CallerID, Operation: row.Operation, Outcome: Outcome(row.Outcome),
		TaskID: row.TaskID, ContextID: row.ContextID,
	}
	if err := json.Unmarshal([]byte(row.Details), &record.Details); err != nil {
		return Trace{}, fmt.Errorf("read trace %s: %w", record.ID, err)
	}
	if !scope.All && !slices.Contains(scope.FolderIDs, row.FolderID) {
		record.Cause, record.Target, record.MissedTargets = "", "", nil
	}
	return Trace{Record: record}, nil
}
