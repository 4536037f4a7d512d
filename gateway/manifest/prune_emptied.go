package manifest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"portico/gateway/access"
)

// pruneFolders takes something that stays in each folder, by the folder's name.
func (r *planner) pruneFolders(ctx context.Context, kept map[string]*Step) {
	for _, folder := range r.unlistedFolders() {
		personal, err := r.DB.CountPersonalConnections(ctx, folder.ID)
		step := Step{Kind: kindFolder, Name: folder.Name}
		if step.Note = reasonIf(r.ok(err) && personal > 0, "it holds personal connections"); kept[step.Name] != nil {
			step.Note = fmt.Sprintf("it holds the %s %q", kept[step.Name].Kind, kept[step.Name].Name)
		}
		r.deleteLast(step, func(ctx context.Context) error { return r.Directory.DeleteFolder(ctx, r.p, folder.Key) })
	}
}

// pruneRoles keeps a role that the document gives, or that is held in a workspace. Every other member is gone.
func (r *planner) pruneRoles(ctx context.Context) {
	given := map[key][]string{}
	for _, in := range r.places {
		for k := range index(in.wanted.Members, func(m Member) key { return keyOf(kindRole, "", m.Role) }) {
			given[k] = append(given[k], in.Name)
		}
	}
	folders := index(r.names.storedFolders, func(f access.Folder) string { return f.Name })
	roles, err := r.readCustomRoles(ctx, r.p)
	r.ok(err)
	for _, role := range roles {
		if k := keyOf(kindRole, "", role.Name); !r.listed[k] {
			held, err := r.DB.ListFoldersUsingRole(ctx, r.p.Tenant.ID, role.Name)
			held = append(slices.DeleteFunc(held, func(name string) bool { return orZero(folders[name]).OwnerID == "" }), given[k]...)
			note := reasonIf(r.ok(err) && len(held) > 0, "it is held in "+strings.Join(held, ", "))
			r.deleteLast(Step{Kind: kindRole, Name: role.Name, Note: note}, func(ctx context.Context) error {
				return r.Directory.DeleteRole(ctx, r.p, role.Name)
			})
		}
	}
}

// deleteLast is for a deletion whose check counts stored rows, and so must follow the writing of the draft.
func (r *planner) deleteLast(step Step, remove func(context.Context) error) {
	if r.steps = append(r.steps, step.pruned()); step.Note == "" {
		r.emptied = append(r.emptied, remove)
	}
}

func (r *planner) deleteEmptied(ctx context.Context) error {
	for _, remove := range r.emptied {
		if err := remove(ctx); err != nil {
			return err
		}
	}
	return nil
}
