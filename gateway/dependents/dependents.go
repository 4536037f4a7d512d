// Package dependents knows what uses a thing, and how much of that a viewer may be told.
// Every delete, rename and edit that could break something asks it.
package dependents

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

// Set is what uses one thing.
type Set struct {
	// Named are agents, shared connections, folders, apps and groups. Personal are people's own things.
	Named    []db.Dependent
	Personal []db.Tally
}

// Of finds all that uses a thing, whoever may see it.
func Of(ctx context.Context, store *db.DB, used db.Used) (Set, error) {
	named, namedErr := store.ListAllDependents(ctx, used)
	personal, personalErr := store.CountPersonalDependents(ctx, used)
	if err := errors.Join(namedErr, personalErr); err != nil {
		return Set{}, err
	}
	for i, dependent := range named {
		if dependent.Kind != db.KindConnection {
			continue
		}
		if row, err := store.FindConnection(ctx, dependent.ID); err != nil {
			return Set{}, err
		} else if row.OwnerID != "" {
			named[i] = db.Dependent{
				Kind:     db.KindPersonalConnection,
				FolderID: dependent.FolderID, FolderKey: dependent.FolderKey, FolderName: dependent.FolderName,
			}
		}
	}
	return Set{Named: named, Personal: personal}, nil
}

// Empty reports whether nothing is in the set.
func (s Set) Empty() bool { return len(s.Named)+len(s.Personal) == 0 }

// Has reports whether people's own things of a kind are in the set.
func (s Set) Has(kind string) bool {
	return slices.ContainsFunc(s.Personal, func(t db.Tally) bool { return t.Kind == kind })
}

// VisibleTo gives only the kind of a dependent in a folder that the viewer is not in, and with a grant its name.
func VisibleTo(p *access.Principal, all []db.Dependent) []db.Dependent {
	all = slices.Clone(all)
	for i, dependent := range all {
		switch folder := (&access.Folder{ID: dependent.FolderID, TenantID: p.Tenant.ID}); {
		case p.Can(folder, access.FolderAccess):
		case p.CanOnAgent(folder, dependent.ID, access.FolderAccess):
			all[i] = db.Dependent{Kind: dependent.Kind, Name: dependent.Name}
		default:
			all[i] = db.Dependent{Kind: dependent.Kind}
		}
	}
	return all
}

// A Filter keeps the part of a set that a step affects.
type Filter func(Set) Set

// Callers leaves out people's own things, for a step that keeps them.
func Callers(s Set) Set { return Set{Named: s.Named} }

// Personal keeps only people's own things.
func Personal(s Set) Set { return Set{Personal: s.Personal} }

// Where keeps the named dependents that pass a test.
func Where(affected func(db.Dependent) bool) Filter {
	return func(s Set) Set {
		return Set{Named: slices.DeleteFunc(s.Named, func(d db.Dependent) bool { return !affected(d) })}
	}
}

// CallsFail is the outcome of taking away something that calls need.
const CallsFail = "It is used by %s. Calls that need it will fail."

// A Step is a change to something that may be in use.
type Step struct {
	Used db.Used
	// Affects is nil if the step affects every dependent.
	Affects Filter
	// Outcome is one or more sentences, with %s where the dependents are listed.
	Outcome string
}

// Warn names what the step would break, to whoever reviews the change.
func (s Step) Warn(ctx context.Context, store *db.DB, p *access.Principal) error {
	if change.ReviewOf(ctx) == nil {
		return nil
	}
	outcome, err := s.describe(ctx, store, p)
	if outcome != "" {
		change.Warn(ctx, outcome)
	}
	return err
}

// Refuse fails if the step would break anything, and names it.
func (s Step) Refuse(ctx context.Context, store *db.DB, p *access.Principal) error {
	outcome, err := s.describe(ctx, store, p)
	if outcome == "" {
		return err
	}
	return fault.New(fault.Conflict, "%s", outcome)
}

func (s Step) describe(ctx context.Context, store *db.DB, p *access.Principal) (string, error) {
	set, err := Of(ctx, store, s.Used)
	if s.Affects != nil {
		set = s.Affects(set)
	}
	if err != nil || set.Empty() {
		return "", err
	}
	return fmt.Sprintf(s.Outcome, describe(VisibleTo(p, set.Named), set.Personal)), nil
}
