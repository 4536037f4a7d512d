package manifest

import (
	"context"
	"fmt"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/input"
	"portico/gateway/relay"
)

// place is a folder of the document, as it will be.
type place struct {
	access.Folder
	path   string
	wanted Folder
	// held is what it holds now.
	held contents
	// lacksAsset says that one of its assets was refused.
	lacksAsset bool
}

func (r *planner) planFolders(ctx context.Context) {
	keyed := index(r.doc.Folders, func(folder Folder) string { return input.Fold(folder.Key) })
	for i, wanted := range r.doc.Folders {
		in := &place{path: item("", "folders", i), wanted: wanted}
		stored := r.names.folderNamed(wanted.Name)
		if !r.p.Admin {
			if stored = r.ownFolder(in); stored == nil {
				continue
			}
			wanted = in.wanted
		} else if wanted.Key != "" {
			if stored != nil && keyed[stored.Key] == nil {
				r.makeWay(ctx, stored)
			}
			stored = at(r.names.folders, input.Fold(wanted.Key))
		}
		folder := r.planFolder(ctx, in.path, wanted.FolderSpec, stored)
		if folder == nil {
			// Its contents must be checked somewhere, and a draft with a mistake is never written.
			folder = &access.Folder{ID: db.NewID(), TenantID: r.p.Tenant.ID, Key: db.NewID(), Name: wanted.Name}
			r.ok(r.DB.Create(ctx, *folder))
			r.names.addFolder(*folder)
		} else if stored != nil {
			held, err := r.readContents(ctx, r.p, folder.Key)
			in.held = held
			r.ok(err)
		}
		in.Folder, r.listed[keyOf(kindFolder, "", folder.Key)] = *folder, true
		r.places = append(r.places, in)
	}
}

func (r *planner) planFolder(ctx context.Context, path string, wanted directory.FolderSpec, stored *access.Folder) *access.Folder {
	if orZero(stored).OwnerID != "" {
		r.mistake(path, "This is a personal workspace, which only its owner sets up. Remove it from the file.")
		return nil
	}
	if stored != nil && !r.list(path, keyOf(kindFolder, "", stored.Key)) {
		return nil
	}
	return r.settleFolder(ctx, path, wanted, stored)
}

func (r *planner) settleFolder(ctx context.Context, path string, wanted directory.FolderSpec, stored *access.Folder) *access.Folder {
	folder := settle(ctx, r, entry[access.Folder, Folder]{
		path: path, step: Step{Kind: kindFolder, Name: wanted.Name},
		wanted: Folder{FolderSpec: wanted}, stored: stored, describe: describeFolder,
		plan: func() (change.Plan[access.Folder], error) {
			return r.Directory.PlanFolder(ctx, r.p, orZero(stored).Key, change.To(wanted))
		},
	})
	if folder != nil {
		r.names.addFolder(*folder)
	}
	return folder
}

// makeWay renames a folder that the document does not list and whose name it
// needs, if that folder has no agent or is to be pruned. A new installation's
// "Shared" would otherwise stop every export of another.
func (r *planner) makeWay(ctx context.Context, holder *access.Folder) {
	if holder.OwnerID == "" && !r.listed[keyOf(kindFolder, "", holder.Key)] && (r.Prune && r.prunesTenant() || !r.names.hasAgents[holder.ID]) {
		aside := describeFolder(*holder).FolderSpec
		aside.Name = fmt.Sprintf("%.100s (%.8s)", holder.Name, holder.Key)
		r.settleFolder(ctx, "folders", aside, holder)
	}
}

const noSuchFolder = "There is no folder named %q. Add it under folders, or correct the name."

func (r *planner) planRelays(ctx context.Context) {
	relays := index(r.tenant.relays, func(one relay.Relay) string { return input.Fold(one.Name) })
	for i, wanted := range r.doc.Relays {
		path, k := item("", "relays", i), keyOf(kindRelay, "", wanted.Name)
		if !r.list(path, k) {
			continue
		}
		stored := relays[k.name]
		spec := relay.Spec{Name: wanted.Name, FolderKeys: r.relayFolderKeys(path, wanted, orZero(stored))}
		settled := settle(ctx, r, entry[relay.Relay, Relay]{
			path: path, step: Step{Kind: kindRelay, Name: wanted.Name, Note: "rotate its token to get one"},
			wanted: wanted, stored: stored, describe: r.names.describeRelay,
			plan: func() (change.Plan[relay.Relay], error) {
				plan, err := r.Relay.PlanRelay(ctx, r.p, orZero(stored).ID, change.To(spec))
				return change.WithResult(plan, plan.Result.Relay), err
			},
		})
		if r.unplanned[k] = settled == nil; settled != nil {
			r.names.add(kindRelay, settled.ID, "", settled.Name)
		}
	}
}

// relayFolderKeys are the document's folders, and the workspaces that the relay already serves.
func (r *planner) relayFolderKeys(path string, wanted Relay, stored relay.Relay) (keys []string) {
	for i, name := range wanted.Folders {
		switch folder := r.names.folderNamed(name); {
		case folder == nil:
			r.mistake(item(path, "folders", i), noSuchFolder, name)
		case folder.OwnerID != "":
			r.mistake(item(path, "folders", i), "This is a personal workspace. Give it the relay in the console.")
		default:
			keys = append(keys, folder.Key)
		}
	}
	for _, folderKey := range stored.FolderKeys {
		if r.names.folders[folderKey].OwnerID != "" {
			keys = append(keys, folderKey)
		}
	}
	return keys
}
