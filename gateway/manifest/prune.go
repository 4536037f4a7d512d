package manifest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"portico/db"
	"portico/gateway/access"
)

// leftover is something stored that the document does not list.
type leftover struct {
	step Step
	// needed says why it must stay, or is empty.
	needed func(context.Context) (string, error)
	remove func(context.Context) error
}

// prune deletes the leftovers that nothing needs, until no more can go. Users and
// apps are never among them, as their tokens and connections would go too.
func (r *pass) prune(ctx context.Context) {
	if !r.Prune || len(r.mistakes) > 0 || len(r.toFetch) > 0 {
		return
	}
	left := r.leftovers(ctx)
	for before := -1; before != len(left); {
		before = len(left)
		left = slices.DeleteFunc(left, func(l *leftover) bool { return r.discard(ctx, l) })
	}
	for _, l := range left {
		r.steps = append(r.steps, l.step)
	}
}

func (r *pass) discard(ctx context.Context, l *leftover) bool {
	var err error
	if l.needed != nil {
		l.step.Note, err = l.needed(ctx)
	}
	if l.step.Action = Keep; !r.ok(err) || l.step.Note != "" || !r.ok(l.remove(ctx)) {
		return false
	}
	l.step.Action = Delete
	r.steps = append(r.steps, l.step)
	return true
}

func (r *pass) leftovers(ctx context.Context) (left []*leftover) {
	for _, folder := range r.names.sharedFolders() {
		held, err := r.readContents(ctx, r.p, folder.Key)
		r.ok(err)
		inside := slices.Concat(r.leftAgents(folder, held), r.leftCredentials(folder, held), r.leftMembers(folder, held))
		if left = append(left, inside...); !r.isListed(kindFolder, "", folder.Key) {
			left = append(left, r.leftFolder(folder, inside))
		}
	}
	return slices.Concat(left, r.leftRelays(), r.leftRoles(ctx))
}

func (r *pass) leftFolder(folder access.Folder, inside []*leftover) *leftover {
	return &leftover{
		step: Step{Kind: kindFolder, Name: folder.Name},
		needed: func(ctx context.Context) (string, error) {
			if kept := find(inside, func(l *leftover) bool { return l.step.Action != Delete }); kept != nil {
				return fmt.Sprintf("it holds the %s %q", (*kept).step.Kind, (*kept).step.Name), nil
			}
			personal, err := r.DB.CountPersonalConnections(ctx, folder.ID)
			return reasonIf(personal > 0, "it holds personal connections"), err
		},
		remove: func(ctx context.Context) error { return r.Directory.DeleteFolder(ctx, r.p, folder.Key) },
	}
}

func (r *pass) leftRelays() (left []*leftover) {
	for _, stored := range r.names.relays {
		if r.isListed(kindRelay, "", stored.Name) {
			continue
		}
		left = append(left, &leftover{
			step: Step{Kind: kindRelay, Name: stored.Name},
			needed: func(ctx context.Context) (string, error) {
				if len(r.names.describeRelay(stored).Folders) < len(stored.FolderKeys) {
					return "it serves a personal workspace", nil
				}
				return r.usedBy(ctx, db.Used{Kind: db.KindRelay, ID: stored.ID})
			},
			remove: func(ctx context.Context) error { return r.Relay.DeleteRelay(ctx, r.p, stored.ID) },
		})
	}
	return left
}

func (r *pass) leftRoles(ctx context.Context) (left []*leftover) {
	roles, err := r.readCustomRoles(ctx, r.p)
	r.ok(err)
	for _, role := range roles {
		if r.isListed(kindRole, "", role.Name) {
			continue
		}
		left = append(left, &leftover{
			step: Step{Kind: kindRole, Name: role.Name},
			needed: func(ctx context.Context) (string, error) {
				folders, err := r.DB.ListFoldersUsingRole(ctx, r.p.Tenant.ID, role.Name)
				return reasonIf(len(folders) > 0, "it is held in "+strings.Join(folders, ", ")), err
			},
			remove: func(ctx context.Context) error { return r.Directory.DeleteRole(ctx, r.p, role.Name) },
		})
	}
	return left
}

func (r *pass) usedBy(ctx context.Context, used db.Used) (string, error) {
	users, err := r.DB.ListDependents(ctx, used)
	if err != nil || len(users) == 0 {
		return "", err
	}
	if users[0].Kind == db.KindConnection { // It may be personal, and then so is its name.
		return fmt.Sprintf("a connection in %q uses it", users[0].FolderName), nil
	}
	return fmt.Sprintf("the agent %q in %q uses it", users[0].Name, users[0].FolderName), nil
}

func reasonIf(holds bool, reason string) string {
	if holds {
		return reason
	}
	return ""
}
