// Package directory manages who has access: tenants, folders, users, apps, roles,
// members, groups, issuers and tokens. Each has one Spec. Its Save and Plan
// functions edit the one that is named or, given no name or id, make a new one.
package directory

import (
	"context"
	"errors"
	"reflect"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/password"
	"portico/gateway/catalog/catalogid"
	"portico/gateway/change"
)

// Service is the directory.
type Service struct {
	DB     *db.DB
	Hub    *change.Hub
	Access *access.Service
	// Passwords is shared with signing in, as it bounds the memory that hashing takes.
	Passwords *password.Hasher

	agents *catalogid.Resolver
}

// New returns the service.
func New(who *access.Service) *Service {
	return &Service{
		DB: who.DB, Hub: who.Hub, Access: who, Passwords: password.NewHasher(), agents: catalogid.New(who.DB, who.Hub),
	}
}

// A table says how one kind of row is shown and audited.
type table[Row, View any] struct {
	view func(Row) View
	// entry says where a row is and what it is called. Its Action lacks the verb.
	entry func(Row) change.Entry
	// taken refuses a row that has what is unique to another.
	taken func(Row) error
}

// outcome is the plan for a row that has passed its checks, less its Write.
func (t table[Row, View]) outcome(isNew bool, before, after Row) change.Plan[View] {
	plan := change.Plan[View]{Result: t.view(after), Entry: t.entry(after)}
	if plan.Entry.After = plan.Result; isNew {
		plan.Entry.Action += ".create"
	} else {
		plan.Entry.Action += ".update"
		plan.Entry.Before = t.view(before)
		plan.Unchanged = reflect.DeepEqual(plan.Entry.Before, plan.Entry.After)
	}
	return plan
}

// planRow stores a row that has passed its checks.
func planRow[Row db.Row, View any](store *db.DB, t table[Row, View], isNew bool, before, after Row) change.Plan[View] {
	plan, write := t.outcome(isNew, before, after), store.Update
	if isNew {
		write = store.Create
	}
	plan.Write = func(ctx context.Context) error {
		if err := write(ctx, after); !errors.Is(err, db.ErrConflict) {
			return err
		}
		return t.taken(after)
	}
	return plan
}

// removal is the audit entry of a row's deletion.
func (t table[Row, View]) removal(row Row) change.Entry {
	entry := t.entry(row)
	entry.Action, entry.Before = entry.Action+".delete", t.view(row)
	return entry
}

// remove finds a row and has drop delete it, as one audited change.
func (t table[Row, View]) remove(
	ctx context.Context, s *Service, p *access.Principal, handle string,
	find func(context.Context, *access.Principal, string) (Row, error), drop func(context.Context, Row) error,
) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		row, err := find(ctx, p, handle)
		if err != nil {
			return change.Entry{}, err
		}
		return t.removal(row), drop(ctx, row)
	})
}

// checkFree takes the outcome of looking for another row in this one's place.
func (t table[Row, View]) checkFree(row Row, another bool, err error) error {
	if err == nil && another {
		return t.taken(row)
	}
	return db.WhenAbsent(err, nil)
}

func itself[Row any](row Row) Row { return row }

// edited applies an edit, unless finding what it edits has failed.
func edited[Spec any](spec Spec, edit change.Edit[Spec], err error) (Spec, error) {
	if err == nil {
		err = edit(&spec)
	}
	return spec, err
}

// commit plans an edit of the thing that handle names, and stores it.
func commit[Spec, T any](
	ctx context.Context, s *Service, p *access.Principal, handle string, edit change.Edit[Spec],
	plan func(context.Context, *access.Principal, string, change.Edit[Spec]) (change.Plan[T], error),
) (T, error) {
	return change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[T], error) {
		return plan(ctx, p, handle, edit)
	})
}
