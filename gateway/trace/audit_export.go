package trace

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

var auditColumns = []string{
	"at", "actor", "actorId", "action", "object", "folderName", "folderKey", "before", "after", "address",
}

func (e AuditEntry) cells() []string {
	return []string{
		e.At.Format(time.RFC3339Nano), e.Actor, e.ActorID, e.Action, e.Object, e.FolderName, e.FolderKey,
		string(e.Before), string(e.After), e.Address,
	}
}

// ExportAudit gives all that ListAudit would, as "jsonl" or "csv".
func (s *Service) ExportAudit(ctx context.Context, p *access.Principal, f AuditFilter, format string) (Export, error) {
	q, err := s.auditQuery(ctx, p, f, "")
	if err != nil {
		return Export{}, err
	}
	name, entries := "audit-"+time.Now().UTC().Format(time.DateOnly), s.everyAuditEntry(ctx, q)
	switch strings.ToLower(format) {
	case "", "jsonl":
		return Export{name + ".jsonl", "application/jsonl", entries.writeJSONLines}, nil
	case "csv":
		return csvExport(name, auditColumns, entries, AuditEntry.cells), nil
	}
	return Export{}, fault.Invalid("format", "The format must be jsonl or csv.")
}

func (s *Service) everyAuditEntry(ctx context.Context, q db.AuditQuery) feed[AuditEntry] {
	return func(write func(AuditEntry) error) error {
		for {
			entries, err := s.auditEntries(ctx, q, change.MaxPageSize)
			for _, entry := range entries {
				if q.Before = int64(entry.ID); err == nil {
					err = write(entry)
				}
			}
			if err != nil || len(entries) < change.MaxPageSize {
				return err
			}
		}
	}
}

func (items feed[T]) writeJSONLines(w io.Writer) error {
	encoder := json.NewEncoder(w)
	return items(func(item T) error { return encoder.Encode(item) })
}
