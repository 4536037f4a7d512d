package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/dependents"
)

// leftover is something stored that the document does not list.
type leftover struct {
	// step has a note if the thing stays whatever else goes.
	step Step
	// used is how others would depend on it.
	used   db.Used
	remove func(context.Context) error
}

// prune deletes the leftovers that nothing needs. Users and apps are never among
// them, as their tokens and connections would go too.
func (r *planner) prune(ctx context.Context) {
	var left []leftover
	prunable := index(r.prunable, func(folder access.Folder) string { return folder.ID })
	for _, in := range r.places {
		if prunable[in.ID] != nil {
			left = append(left, r.leftIn(ctx, in.Folder, in.held)...)
		}
	}
	for _, folder := range r.unlistedFolders() {
		held, err := r.readContents(ctx, r.p, folder.Key)
		r.ok(err)
		left = append(left, r.leftIn(ctx, folder, held)...)
	}
	if r.prunesTenant() {
		left = slices.Concat(left, r.leftRelays(), r.leftChannels(), r.leftIssuers())
	}
	kept := r.discard(ctx, left)
	r.pruneFolders(ctx, index(kept, func(step Step) string { return step.Folder }))
	if r.prunesTenant() {
		r.pruneRoles(ctx)
	}
}

func (r *planner) unlistedFolders() (unlisted []access.Folder) {
	for _, folder := range r.prunable {
		if !r.listed[keyOf(kindFolder, "", folder.Key)] {
			unlisted = append(unlisted, r.names.folders[folder.Key])
		}
	}
	return unlisted
}

// discard deletes leftovers until no more can go, and gives the steps of those that stay.
func (r *planner) discard(ctx context.Context, left []leftover) (kept []Step) {
	for before := -1; before != len(left); {
		before, kept = len(left), nil
		left = slices.DeleteFunc(left, func(l leftover) bool {
			if l.step.Note = cmp.Or(l.step.Note, r.usedBy(ctx, l.used)); l.step.Note != "" {
				kept = append(kept, l.step.pruned())
				return false
			}
			r.steps = append(r.steps, l.step.pruned())
			r.ok(l.remove(ctx))
			r.review.Take() // Nothing that stays depends on it.
			return true
		})
	}
	r.steps = append(r.steps, kept...)
	return kept
}

// pruned is the step of a leftover, which stays if its note gives a reason.
func (s Step) pruned() Step {
	if s.Action = Delete; s.Note != "" {
		s.Action = Keep
	}
	return s
}

func (r *planner) usedBy(ctx context.Context, used db.Used) string {
	users, err := r.DB.ListDependents(ctx, used)
	if !r.ok(err) || len(users) == 0 {
		return ""
	}
	switch users[0].Kind {
	case db.KindTenantPolicy:
		return "the tenant's guardrails use it"
	case db.KindFolderPolicy:
		return "a folder's guardrails use it"
	}
	folder, err := r.DB.FindFolderByID(ctx, users[0].FolderID)
	if r.ok(err) && !r.p.Can(&folder, access.AgentsView) {
		return "something in another folder uses it"
	}
	if users[0].Kind == db.KindConnection { // It may be personal, and then so is its name.
		return fmt.Sprintf("a connection in %q uses it", folder.Name)
	}
	if users[0].Kind == db.KindAsset {
		return fmt.Sprintf("the asset %q in %q uses it", users[0].Name, folder.Name)
	}
	return fmt.Sprintf("the agent %q in %q uses it", users[0].Name, folder.Name)
}

func (r *planner) leftIn(ctx context.Context, folder access.Folder, held contents) (left []leftover) {
	add := func(k key, step Step, used db.Used, remove removal, id string) {
		if step.Folder = folder.Name; !r.listed[k] {
			step.Note = cmp.Or(step.Note, r.personalUse(ctx, used))
			left = append(left, leftover{step, used, func(ctx context.Context) error { return remove(ctx, r.p, folder.Key, id) }})
		}
	}
	left = r.leftGrants(folder, held.grants)
	for _, a := range held.hosted {
		add(keyOf(kindHosted, "", a.ReleaseID), Step{Kind: kindHosted, Name: a.Name},
			db.Used{Kind: db.KindHostedAgent, ID: a.ID}, r.Hosted.DeleteAgent, a.ReleaseID)
	}
	for _, a := range held.agents {
		add(keyOf(kindAgent, folder.Key, a.Slug), Step{Kind: kindAgent, Name: a.Slug},
			db.Used{Kind: db.KindAgent, ID: a.ID}, r.Registry.DeleteAgent, a.Slug)
	}
	for _, c := range held.connections {
		add(keyOf(kindConnection, folder.Key, c.Name), Step{Kind: kindConnection, Name: c.Name},
			db.Used{Kind: db.KindConnection, ID: c.ID}, r.Credential.Connections.DeleteConnection, c.ID)
	}
	for _, a := range held.assets {
		add(keyOf(kindAsset, folder.Key, a.Name), Step{Kind: kindAsset, Name: a.Name},
			db.AssetRef(folder.ID, strings.ToLower(a.Name)), r.Credential.Assets.DeleteAsset, a.ID)
	}
	for _, m := range held.members {
		step := Step{Kind: kindMember, Name: m.Name, Note: r.reasonToStay(m.PrincipalID, directory.Group{})}
		add(keyOf(m.Kind, folder.Key, m.Name), step, db.Used{}, r.Directory.DeleteMember, m.PrincipalID)
	}
	for _, g := range held.groups {
		step := Step{Kind: kindGroup, Name: g.Name, Note: r.reasonToStay("", g)}
		add(groupKey(folder.Key, g.Name, g.Issuer), step, db.Used{}, r.Directory.DeleteGroup, g.ID)
	}
	return left
}

type removal func(ctx context.Context, p *access.Principal, folderKey, id string) error

// personalUse says why something of a user's own needs a thing, or is empty.
func (r *planner) personalUse(ctx context.Context, used db.Used) string {
	set, err := dependents.Of(ctx, r.DB, used)
	if !r.ok(err) {
		return ""
	}
	if used.Kind != db.KindConnection {
		return reasonIf(set.Has(db.KindUserConfig), "users have their own configuration for it")
	}
	// A user's own connection stays theirs even while it has no token.
	grants, grantsErr := r.DB.CountGrants(ctx, used.ID)
	chosenFor, chosenErr := r.DB.ListAgentsConfiguredWith(ctx, used.ID)
	r.ok(errors.Join(grantsErr, chosenErr))
	return reasonIf(grants+len(chosenFor) > 0, "users' own connections or configurations depend on it")
}

func (r *planner) leftRelays() (left []leftover) {
	for _, stored := range r.tenant.relays {
		if !r.listed[keyOf(kindRelay, "", stored.Name)] {
			personal := len(r.names.describeRelay(stored).Folders) < len(stored.FolderKeys)
			left = append(left, leftover{
				Step{Kind: kindRelay, Name: stored.Name, Note: reasonIf(personal, "it serves a personal workspace")},
				db.Used{Kind: db.KindRelay, ID: stored.ID},
				func(ctx context.Context) error { return r.Relay.DeleteRelay(ctx, r.p, stored.ID) },
			})
		}
	}
	return left
}

func reasonIf(holds bool, reason string) string {
	if holds {
		return reason
	}
	return ""
}

// pruneFolders takes something that stays in each folder, by the folder's name.
func (r *planner) pruneFolders(ctx context.Context, kept map[string]*Step) {
	for _, folder := range r.unlistedFolders() {
		set, err := dependents.Of(ctx, r.DB, db.Used{Kind: db.KindFolder, ID: folder.ID})
		personal := r.ok(err) && set.Has(db.KindPersonalConnection)
		step := Step{Kind: kindFolder, Name: folder.Name}
		if step.Note = reasonIf(personal, "it holds personal connections"); kept[step.Name] != nil {
			step.Note = fmt.Sprintf("it holds the %s %q", kept[step.Name].Kind, kept[step.Name].Name)
		}
		step.Note = cmp.Or(reasonIf(!r.p.Admin, "only an administrator of the installation deletes a folder"), step.Note)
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
	for _, role := range r.tenant.roles {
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
