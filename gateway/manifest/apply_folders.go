package manifest

import (
	"context"
	"fmt"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/relay"
)

func (r *pass) applyFolders(ctx context.Context) {
	for i, wanted := range r.doc.Folders {
		path := item("", "folders", i)
		folder := r.applyFolder(ctx, path, wanted)
		if folder == nil {
			folder = r.standInFolder(ctx, wanted.Name)
		}
		if folder == nil {
			continue
		}
		r.listed[identity(kindFolder, "", folder.Key)] = true
		if held, err := r.readContents(ctx, r.p, folder.Key); r.ok(err) {
			r.places = append(r.places, &place{Folder: *folder, path: path, wanted: wanted, held: held})
		}
	}
}

func (r *pass) applyFolder(ctx context.Context, path string, wanted Folder) *access.Folder {
	stored := r.names.folderNamed(wanted.Name)
	if wanted.Key != "" {
		r.makeWay(ctx, stored)
		stored = r.names.folderWithKey(fold(wanted.Key))
	}
	if stored != nil && stored.OwnerID != "" {
		r.mistake(path, "This is a personal workspace, which only its owner sets up. Remove it from the file.")
		return nil
	}
	if stored != nil && !r.list(path, kindFolder, "", stored.Key) {
		return nil
	}
	return r.settleFolder(ctx, path, Folder{FolderSpec: wanted.FolderSpec}, stored)
}

func (r *pass) settleFolder(ctx context.Context, path string, wanted Folder, stored *access.Folder) *access.Folder {
	edit := change.To(wanted.FolderSpec)
	return settle(ctx, r, entry[access.Folder, Folder]{
		path: path, step: Step{Kind: kindFolder, Name: wanted.Name}, wanted: wanted, stored: stored, describe: describeFolder,
		create: func(ctx context.Context) (access.Folder, error) { return r.Directory.SaveFolder(ctx, r.p, "", edit) },
		update: func(ctx context.Context) (access.Folder, error) {
			return r.Directory.SaveFolder(ctx, r.p, stored.Key, edit)
		},
	})
}

// makeWay renames a folder that the document does not list and whose name it
// needs, if that folder has no agent or is to be pruned. A new installation's
// "Shared" would otherwise stop every export of another.
func (r *pass) makeWay(ctx context.Context, holder *access.Folder) {
	if holder == nil || holder.OwnerID != "" || r.isListed(kindFolder, "", holder.Key) ||
		slices.ContainsFunc(r.doc.Folders, func(f Folder) bool { return fold(f.Key) == holder.Key }) {
		return
	}
	if r.Prune || !slices.ContainsFunc(r.names.callables, func(agent db.Callable) bool { return agent.FolderID == holder.ID }) {
		aside := describeFolder(*holder)
		aside.Name = fmt.Sprintf("%.100s (%.8s)", holder.Name, holder.Key)
		*holder = *r.settleFolder(ctx, "folders", aside, holder)
	}
}

func (r *pass) standInFolder(ctx context.Context, name string) *access.Folder {
	for _, name := range []string{name, db.NewID()} {
		if folder := standIn(ctx, r, func(ctx context.Context) (access.Folder, error) {
			return r.Directory.SaveFolder(ctx, r.p, "", change.To(directory.FolderSpec{Name: name}))
		}); folder != nil {
			return folder
		}
	}
	return nil
}

// folderNamed prefers the document's own folders, as one may be stood in for.
func (r *pass) folderNamed(name string) *access.Folder {
	if in := find(r.places, func(in *place) bool { return sameName(in.wanted.Name, name) }); in != nil {
		return &(*in).Folder
	}
	return r.names.folderNamed(name)
}

const noSuchFolder = "There is no folder named %q. Add it under folders, or correct the name."

func (r *pass) applyRelays(ctx context.Context) {
	for i, wanted := range r.doc.Relays {
		path := item("", "relays", i)
		if !r.list(path, kindRelay, "", wanted.Name) {
			continue
		}
		stored := r.names.relayNamed(wanted.Name)
		spec := relay.Spec{Name: wanted.Name, FolderKeys: r.relayFolderKeys(path, wanted, stored)}
		settled := settle(ctx, r, entry[relay.Relay, Relay]{
			path: path, step: Step{Kind: kindRelay, Name: wanted.Name, Note: "rotate its token to get one"},
			wanted: wanted, stored: stored, describe: r.names.describeRelay,
			create: func(ctx context.Context) (relay.Relay, error) {
				issued, err := r.Relay.CreateRelay(ctx, r.p, spec, nil)
				return issued.Relay, err
			},
			update: func(ctx context.Context) (relay.Relay, error) {
				return r.Relay.UpdateRelay(ctx, r.p, stored.ID, change.To(spec))
			},
		})
		r.unusable[identity(kindRelay, wanted.Name)] = settled == nil
	}
}

// relayFolderKeys are the document's folders, and the workspaces that the relay already serves.
func (r *pass) relayFolderKeys(path string, wanted Relay, stored *relay.Relay) (keys []string) {
	for i, name := range wanted.Folders {
		switch folder := r.folderNamed(name); {
		case folder == nil:
			r.mistake(item(path, "folders", i), noSuchFolder, name)
		case folder.OwnerID != "":
			r.mistake(item(path, "folders", i), "This is a personal workspace. Give it the relay in the console.")
		default:
			keys = append(keys, folder.Key)
		}
	}
	for _, folder := range r.names.folders {
		if stored != nil && folder.OwnerID != "" && slices.Contains(stored.FolderKeys, folder.Key) {
			keys = append(keys, folder.Key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
