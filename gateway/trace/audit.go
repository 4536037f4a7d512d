package trace

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// AuditEntry says who changed what, and how it stood before and after.
type AuditEntry struct {
	ID         ID              `json:"id"`
	At         time.Time       `json:"at"`
	ActorID    string          `json:"actorId,omitempty"`
	Actor      string          `json:"actor"`
	Address    string          `json:"address,omitempty" doc:"The IP address that it came from."`
	Action     string          `json:"action"`
	Object     string          `json:"object"`
	FolderKey  string          `json:"folderKey,omitempty"`
	FolderName string          `json:"folderName,omitempty"`
	Before     json.RawMessage `json:"before,omitempty"`
	After      json.RawMessage `json:"after,omitempty"`
}

// AuditFilter selects audit entries. An empty field selects all.
type AuditFilter struct {
	Period
	Folder string `query:"folder" doc:"A folder's key."`
	Actor  string `query:"actor" doc:"A principal's id, name or display name. If none is just that, a part of one."`
	Action string `query:"action" doc:"An action such as agent.update, or a subject such as agent."`
	Object string `query:"object" doc:"A part of the name of what changed, present or past."`
}

// ListAudit gives the newest entries of the folders where the principal has
// Audit.View. Administrators also get those outside any folder, and in the
// default tenant those of the whole installation.
func (s *Service) ListAudit(ctx context.Context, p *access.Principal, f AuditFilter, page change.Page) (change.List[AuditEntry], error) {
	q, err := s.auditQuery(ctx, p, f, page.Cursor)
	if err != nil {
		return change.List[AuditEntry]{}, err
	}
	entries, err := s.auditEntries(ctx, q, page.Size()+1)
	return change.NewList(entries, page, func(e AuditEntry) string { return input.Cursor(int64(e.ID)) }), err
}

// FindAuditEntry finds one entry that ListAudit would give.
func (s *Service) FindAuditEntry(ctx context.Context, p *access.Principal, id string) (AuditEntry, error) {
	q, err := s.auditQuery(ctx, p, AuditFilter{}, "")
	if err != nil {
		return AuditEntry{}, err
	}
	if serial, err := ParseID(id); err == nil {
		q.From, q.Before = int64(serial), int64(serial)+1
		entries, err := s.auditEntries(ctx, q, 1)
		if err != nil {
			return AuditEntry{}, err
		}
		if len(entries) == 1 {
			return entries[0], nil
		}
	}
	return AuditEntry{}, fault.New(fault.NotFound, "There is no audit entry with that id that you may see.")
}

// ListAuditActions gives the actions that are worth filtering by.
func (s *Service) ListAuditActions(ctx context.Context, p *access.Principal) ([]string, error) {
	if _, err := s.foldersWith(ctx, p, "", access.AuditView); err != nil {
		return nil, err
	}
	return s.DB.ListAuditActions(ctx)
}

func (s *Service) auditQuery(ctx context.Context, p *access.Principal, f AuditFilter, cursor string) (q db.AuditQuery, err error) {
	q = db.AuditQuery{TenantIDs: []string{p.Tenant.ID}, Action: strings.ToLower(typed(f.Action))}
	if p.Admin && p.Tenant.Name == access.DefaultTenant {
		q.TenantIDs = append(q.TenantIDs, "")
	}
	if q.FolderIDs, err = s.foldersWith(ctx, p, typed(f.Folder), access.AuditView); err != nil {
		return q, err
	}
	if q.Actors, err = s.actorsNamed(ctx, q, typed(f.Actor)); err != nil {
		return q, err
	}
	if q.Objects, err = s.objectsNamed(ctx, q, typed(f.Object)); err != nil {
		return q, err
	}
	q.From, q.Before, err = f.serials(cursor)
	return q, err
}

func (s *Service) auditEntries(ctx context.Context, q db.AuditQuery, limit int) ([]AuditEntry, error) {
	rows, err := s.DB.ListAuditEntries(ctx, q, limit)
	if err != nil {
		return nil, err
	}
	folders, err := s.DB.FolderLabels(ctx, each.Distinct(rows, func(row db.AuditEntry) string { return row.FolderID }))
	entries := make([]AuditEntry, len(rows))
	for i, row := range rows {
		folder := folders[row.FolderID]
		entries[i] = AuditEntry{
			ID: ID(row.ID), At: row.At.Time, ActorID: row.ActorID, Actor: row.ActorName, Action: row.Action, Object: row.Object,
			FolderKey: folder.Key, FolderName: folder.Name, Address: row.Address,
			Before: json.RawMessage(row.Before), After: json.RawMessage(row.After),
		}
	}
	return entries, err
}
