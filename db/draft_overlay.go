package db

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// overlay is what reads see of a draft: the rows in [keysOf], the relays of a folder,
// and what uses what. Deleted rows stay in sight, and every other read sees the snapshot.
type overlay struct {
	rows map[string]any
	// relays are by folder id, and the new ones in tenantRelays by tenant id.
	relays, tenantRelays links[string, Relay]
	dependents           links[Used, Dependent]
}

func newOverlay() overlay {
	return overlay{map[string]any{}, newLinks[string, Relay](), newLinks[string, Relay](), newLinks[Used, Dependent]()}
}

// links are those of the rows that have had all of theirs replaced in a draft.
type links[Target comparable, Row any] struct {
	of map[string][]Target // by the row's id
	to map[Target][]linked[Row]
}

type linked[Row any] struct {
	id  string
	row Row
}

func newLinks[Target comparable, Row any]() links[Target, Row] {
	return links[Target, Row]{map[string][]Target{}, map[Target][]linked[Row]{}}
}

func (l links[Target, Row]) replace(id string, row Row, targets []Target) {
	for _, target := range l.of[id] {
		l.to[target] = slices.DeleteFunc(l.to[target], func(was linked[Row]) bool { return was.id == id })
	}
	l.of[id] = targets
	for _, target := range targets {
		l.to[target] = append(l.to[target], linked[Row]{id, row})
	}
}

// over gives the rows that are linked to a target, given the stored ones.
func (l links[Target, Row]) over(stored []Row, target Target, id func(Row) string) []Row {
	rows := slices.DeleteFunc(stored, func(row Row) bool { _, replaced := l.of[id(row)]; return replaced })
	for _, link := range l.to[target] {
		rows = append(rows, link.row)
	}
	return rows
}

// keysOf lists the arguments with which [one] is asked for a row.
// A table that configuration refers to needs a case here.
func keysOf(row any) [][]any {
	switch r := row.(type) {
	case Tenant:
		return [][]any{{r.ID}, {r.Name}}
	case Folder:
		return [][]any{{r.ID}, {r.TenantID, r.Key}, nameKey(r.TenantID, r.Name)}
	case Principal:
		return [][]any{{r.ID}, nameKey(string(r.TenantID), r.Name)}
	case Role:
		return [][]any{{r.TenantID, r.Name}}
	case Asset:
		return [][]any{{r.FolderID, r.ID}, {r.FolderID, r.FoldedName}}
	case Connection:
		return [][]any{{r.ID}}
	case ConnectionToken:
		return [][]any{{r.ID}}
	case Agent:
		return [][]any{{r.FolderID, r.Slug}}
	case HostedAgent:
		return [][]any{{r.ID}, {r.FolderID, r.ReleaseID}, {r.TenantID, r.ReleaseID}}
	case catalogID:
		return [][]any{{r.TenantID, r.ID}}
	case Deployment:
		return [][]any{{r.AgentID, r.Number}}
	}
	return nil
}

func nameKey(tenantID, name string) []any {
	return []any{"named", tenantID, norm.NFC.String(cases.Fold().String(name))}
}

func rowKey(row any, args []any) string { return fmt.Sprintf("%T%#v", row, args) }

// noteRow lets the later reads of ctx's draft, if it has one, find a row.
func noteRow(ctx context.Context, row any) {
	if draft := draftOf(ctx); draft != nil {
		for _, args := range keysOf(row) {
			draft.rows[rowKey(row, args)] = row
		}
	}
}

// noteNewRow adds a row to the lists that ctx's draft, if it has one, shows it in.
func noteNewRow(ctx context.Context, row Row) {
	if draft := draftOf(ctx); draft != nil {
		switch r := row.(type) {
		case Issuer:
			draft.issuers = append(draft.issuers, r)
		case Relay:
			draft.tenantRelays.replace(r.ID, r, []string{r.TenantID})
		}
	}
}

func drafted[T any](ctx context.Context, args ...any) (row T, found bool) {
	if draft := draftOf(ctx); draft != nil {
		row, found = draft.rows[rowKey(row, args)].(T)
	}
	return row, found
}

// redrafted replaces stored rows with their drafts, and adds the drafted row that has the key.
func redrafted[T any](ctx context.Context, rows []T, key ...any) []T {
	if !Drafting(ctx) {
		return rows
	}
	for i, stored := range rows {
		if row, found := drafted[T](ctx, keysOf(stored)[0]...); found {
			rows[i] = row
		}
	}
	if row, found := drafted[T](ctx, key...); found {
		return append(rows, row)
	}
	return rows
}

// holdsNUL finds text that PostgreSQL would refuse, and spoil a draft's snapshot with.
func holdsNUL(args []any) bool {
	return slices.ContainsFunc(args, func(arg any) bool {
		text, _ := arg.(string)
		return strings.Contains(text, "\x00")
	})
}
