package connection

import (
	"context"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/fault"
)

// A connection to a secret store can read far more than the assets that name it, so the first of
// them sets it aside for good. Otherwise whoever may delete that asset could then point an agent at the store.

func storeMark(id string) db.Used { return db.Used{Kind: "secret-store", ID: id} }

func (s *Service) isSetAside(ctx context.Context, id string) (bool, error) {
	marks, err := s.DB.ListDependents(ctx, storeMark(id))
	return len(marks) > 0, err
}

// CanReachStore reports whether its credential is the same for everyone, and nobody's own.
func (l *Link) CanReachStore() bool {
	return !l.Personal() && l.Kind != AuthorizationCode && !l.PerCaller()
}

// PlanStore checks that a connection can serve an asset's source, and gives the write that sets it aside.
func (s *Service) PlanStore(ctx context.Context, p *access.Principal, id string) (func(context.Context) error, error) {
	const field = "source.connectionId"
	l, err := s.links.Get(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case l == nil || !l.visibleTo(p):
		return nil, fault.Invalid(field, "There is no such connection.")
	case !l.CanReachStore():
		return nil, fault.Invalid(field, "%q acts as a person. Choose a shared connection with a credential of its own.",
			l.Row.Name)
	}
	uses, err := s.allUses(ctx, id)
	if slices.ContainsFunc(uses, func(use db.Dependent) bool { return use.Kind != db.KindAsset }) {
		return nil, fault.Invalid(field, "%q is in use for calls, which could then read the store. "+
			"Make a connection for the store alone.", l.Row.Name)
	}
	mark := l.dependent()
	mark.ID += "/store"
	return func(ctx context.Context) error { return s.DB.SetUses(ctx, mark, storeMark(id)) }, err
}
