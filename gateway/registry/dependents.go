package registry

import (
	"context"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/dependents"
)

func (r record) used() db.Used { return db.Used{Kind: db.KindAgent, ID: r.row.ID} }

func (r record) vacantSlug() db.Used { return db.VacantSlug(r.folder.ID, r.row.Slug) }

func (s *Service) warnOfEdit(ctx context.Context, p *access.Principal, stored, next record) error {
	if !stored.row.Active || next.row.Active {
		return nil
	}
	return dependents.Step{
		Used: stored.used(), Affects: dependents.Callers,
		Outcome: "It is a tool of %s. That tool fails while this agent is inactive.",
	}.Warn(ctx, s.DB, p)
}

func (s *Service) warnOfDeletion(ctx context.Context, p *access.Principal, r record) error {
	tools := dependents.Step{
		Used: r.used(), Affects: dependents.Callers, Outcome: "It is a tool of %s. That tool fails once it is deleted.",
	}
	if err := tools.Warn(ctx, s.DB, p); err != nil {
		return err
	}
	personal := dependents.Step{Used: r.used(), Affects: dependents.Personal, Outcome: "It takes %s with it."}
	return personal.Warn(ctx, s.DB, p)
}
