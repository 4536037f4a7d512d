package policy

import (
	"context"
	"errors"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/guardrail"
)

// Folder is a folder with its guardrails.
type Folder struct {
	access.Folder
	Guardrails []guardrail.Rule `json:"guardrails,omitzero" doc:"Left out for a member who may not view agents."`
}

// FolderSpec is a folder's settings with its guardrails.
type FolderSpec struct {
	directory.FolderSpec
	Guardrails []guardrail.Rule `json:"guardrails" doc:"They run after the tenant's, and before an agent's own."`
}

func describeFolder(p *access.Principal, row access.Folder) (Folder, error) {
	if !seesRules(p, &row) {
		return Folder{Folder: row}, nil
	}
	layer, err := guardrail.FolderLayer(&row)
	return Folder{row, layer.Rules}, err
}

// FindFolder finds a folder that the principal is in.
func (s *Service) FindFolder(ctx context.Context, p *access.Principal, key string) (Folder, error) {
	row, err := s.Directory.FindFolder(ctx, p, key)
	if err != nil {
		return Folder{}, err
	}
	return describeFolder(p, row)
}

// ListFolders lists the folders that the principal is in: for an administrator, all.
func (s *Service) ListFolders(
	ctx context.Context, p *access.Principal, search directory.FolderSearch,
) (change.List[Folder], error) {
	rows, listErr := s.Directory.ListFolders(ctx, p, search)
	folders, err := each.Try(rows.Items, func(row access.Folder) (Folder, error) { return describeFolder(p, row) })
	return change.List[Folder]{Items: append([]Folder{}, folders...), Next: rows.Next}, errors.Join(listErr, err)
}

// SaveFolder adds a folder or changes one, guardrails included. It takes an administrator, so
// that nobody who edits a folder's agents can take away what screens them.
func (s *Service) SaveFolder(
	ctx context.Context, p *access.Principal, key string, edit change.Edit[FolderSpec],
) (Folder, error) {
	return change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Folder], error) {
		return s.PlanFolder(ctx, p, key, edit)
	})
}

// PlanFolder checks what SaveFolder would store.
func (s *Service) PlanFolder(
	ctx context.Context, p *access.Principal, key string, edit change.Edit[FolderSpec],
) (plan change.Plan[Folder], err error) {
	var before Folder
	if key != "" {
		if before, err = s.FindFolder(ctx, p, key); err != nil {
			return plan, err
		}
	}
	spec := FolderSpec{Guardrails: before.Guardrails}
	plain, err := s.Directory.PlanFolder(ctx, p, key, func(settings *directory.FolderSpec) error {
		spec.FolderSpec = *settings
		err := edit(&spec)
		*settings = spec.FolderSpec
		return err
	})
	if err != nil {
		return plan, err
	}
	next := Folder{Folder: plain.Result}
	stored := guardrail.Layer{Rules: before.Guardrails, From: &next.Folder}
	if next.Guardrails, next.Folder.Guardrails, err = s.checkRules(ctx, p, stored, spec.Guardrails); err != nil {
		return plan, err
	}
	if plan = change.WithResult(plain, next); next.Folder.Guardrails == before.Folder.Guardrails {
		return plan, nil
	}
	if plan.Unchanged, plan.Entry.After = false, next; key != "" {
		plan.Entry.Before = before
	}
	return plan.Then(func(ctx context.Context) error { return s.storeFolder(ctx, next) }), nil
}

func (s *Service) storeFolder(ctx context.Context, folder Folder) error {
	if err := s.DB.Update(ctx, folder.Folder); err != nil {
		return err
	}
	return s.DB.SetUses(ctx, db.Dependent{
		Kind: db.KindFolderPolicy, ID: folder.ID, FolderID: folder.ID, Handle: folder.Key, Name: folder.Name,
	}, guardrail.Uses(folder.Guardrails)...)
}
