package trace

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"
	"unicode"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

// Export is a file that is written as it is read from the database.
type Export struct {
	name, contentType string
	write             func(io.Writer) error
}

// Send answers an HTTP request with the file.
func (e Export) Send(setHeader func(name, value string), body io.Writer) {
	setHeader("Content-Type", e.contentType)
	setHeader("Content-Disposition", `attachment; filename="`+e.name+`"`)
	if err := e.write(body); err != nil {
		// Breaking the connection keeps a part from passing for the whole.
		slog.Warn("An audit export broke off", "error", err)
		panic(http.ErrAbortHandler)
	}
}

// auditEntries gives each entry to write, until that or the database fails.
type auditEntries func(write func(AuditEntry) error) error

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
		return Export{name + ".csv", "text/csv; charset=utf-8", entries.writeCSV}, nil
	}
	return Export{}, fault.Invalid("format", "The format must be jsonl or csv.")
}

func (s *Service) everyAuditEntry(ctx context.Context, q db.AuditQuery) auditEntries {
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

func (each auditEntries) writeJSONLines(w io.Writer) error {
	encoder := json.NewEncoder(w)
	return each(func(entry AuditEntry) error { return encoder.Encode(entry) })
}

func (each auditEntries) writeCSV(w io.Writer) error {
	table := csv.NewWriter(w)
	if err := table.Write([]string{"at", "actor", "actorId", "action", "object", "folderName", "folderKey", "before", "after"}); err != nil {
		return err
	}
	if err := each(func(e AuditEntry) error {
		cells := []string{e.At.Format(time.RFC3339Nano), e.Actor, e.ActorID, e.Action, e.Object, e.FolderName, e.FolderKey, string(e.Before), string(e.After)}
		for i, cell := range cells {
			cells[i] = asText(cell)
		}
		return table.Write(cells)
	}); err != nil {
		return err
	}
	table.Flush()
	return table.Error()
}

// asText puts an apostrophe before what a spreadsheet would take for a formula.
// Some skip leading space first, and some accept the full-width signs.
func asText(cell string) string {
	shown := strings.TrimLeftFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	if strings.IndexAny(shown, "=+-@＝＋－＠") == 0 || strings.IndexAny(cell, "\t\r\n") == 0 {
		return "'" + cell
	}
	return cell
}
