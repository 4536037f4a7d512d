package manifest

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// toAdminister is what it takes to read all that a folder holds. Each change then takes its own permission.
const toAdminister = access.MembersEdit | access.AgentsView | access.ConnectionsView | access.AssetsView

// Selection narrows an export, or what an apply may prune, to some folders.
type Selection struct {
	Folders []string `query:"folder,explode" doc:"A folder's name or key; may be repeated. It bounds an export, and pruning."`
}

func administers(p *access.Principal, folder access.Folder) bool {
	return folder.OwnerID == "" && p.Can(&folder, toAdminister)
}

// Admit refuses a principal who administers neither the tenant nor one of its shared folders.
func (s *Service) Admit(ctx context.Context, p *access.Principal) error {
	if p.Admin {
		return nil
	}
	own, err := s.Directory.FoldersOf(ctx, p)
	if err != nil || slices.ContainsFunc(own, func(folder access.Folder) bool { return administers(p, folder) }) {
		return err
	}
	return fault.New(fault.PermissionDenied,
		"Only an administrator of this installation, or of a shared folder, can export and apply. "+
			"Ask for the role %s.", access.RoleFolderAdministrator)
}

// selected gives the folders that a selection names or, if it names none, all that the principal administers.
func (c catalog) selected(p *access.Principal, selection Selection) ([]access.Folder, error) {
	folders, mistakes := map[string]bool{}, []error{}
	for _, name := range selection.Folders {
		folder := at(c.folders, input.Fold(name))
		if folder == nil {
			folder = c.folderNamed(name)
		}
		if folder == nil || !administers(p, *folder) {
			mistakes = append(mistakes, fault.New(fault.NotFound,
				"You administer no shared folder named %.130q. Correct --folder, or ask for a role there.", name))
			continue
		}
		folders[folder.Key] = true
	}
	return each.Where(c.storedFolders, func(folder access.Folder) bool {
		return administers(p, folder) && (len(selection.Folders) == 0 || folders[folder.Key])
	}), errors.Join(mistakes...)
}

// IsWhole reports whether an export is of all the tenant, and not of some folders.
func (d *Document) IsWhole() bool { return d.Issuers != nil }

// refuseTenantWide blames every section but the folders.
func (r *planner) refuseTenantWide() {
	for field, value := range reflect.ValueOf(r.doc).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "folders" && !value.IsZero() && (value.Kind() != reflect.Slice || value.Len() > 0) {
			r.mistake(name, "Only an administrator of the installation sets this. Apply only your folders' files.")
		}
	}
}

// ownFolder finds the folder that an entry of a folder's administrator is about, and is nil after a mistake.
func (r *planner) ownFolder(in *place) *access.Folder {
	stored := r.names.folderNamed(in.wanted.Name)
	if in.wanted.Key != "" {
		stored = at(r.names.folders, input.Fold(in.wanted.Key))
	}
	if stored == nil || !administers(r.p, *stored) {
		r.mistake(in.path, "You administer no such folder. Check its name and key, or ask an administrator to add it.")
		return nil
	}
	if in.wanted.Key = stored.Key; input.SameName(in.wanted.Name, stored.Name) {
		in.wanted.Name = stored.Name
	}
	in.wanted.PublicOnly = in.wanted.PublicOnly || stored.PublicOnly // It is not theirs to lift, so they may leave it out.
	return stored
}

// boundPruning comes after the folders are planned, so that a selection may name a new one. A folder's
// administrator who selects none prunes only those that the document lists.
func (r *planner) boundPruning() (err error) {
	if r.prunable, err = r.names.selected(r.p, r.Selection); len(r.mistakes) > 0 {
		return nil // The folder that it names may be one that was refused.
	}
	if r.Prune && r.prunesTenant() && r.doc.Folders == nil && len(r.prunable) > 0 {
		return fault.New(fault.InvalidInput, "Nothing here has the key folders, so pruning would delete every folder. "+
			"Give the folders' files too, or write folders: [] if that is meant.")
	}
	if !r.p.Admin && len(r.Folders) == 0 {
		r.prunable = each.Where(r.prunable, func(f access.Folder) bool { return r.listed[keyOf(kindFolder, "", f.Key)] })
	}
	return err
}

// prunesTenant reports whether pruning reaches beyond some folders.
func (r *planner) prunesTenant() bool { return r.p.Admin && len(r.Folders) == 0 }

// reasonToStay keeps a folder's administrator from pruning the role with which they apply.
func (r *planner) reasonToStay(principalID string, group directory.Group) string {
	var groups []string
	_ = json.Unmarshal([]byte(r.p.Profile.Groups), &groups) // Empty text is no group.
	own := principalID == r.p.ID || group.Issuer == r.p.Profile.Provider && slices.Contains(groups, group.Name)
	return reasonIf(own && !r.p.Admin, "you would lose your own role")
}

// usedIn gives what the folders of a folder's administrator use: ids, and the keys and release ids of tools.
func (s *Service) usedIn(ctx context.Context, p *access.Principal, folders []access.Folder) (map[string]bool, error) {
	used := map[string]bool{}
	for _, folder := range folders {
		if p.Admin || !administers(p, folder) {
			continue
		}
		ids, usedErr := s.DB.ListUsedIDs(ctx, folder.ID)
		relays, relaysErr := s.DB.ListRelaysOfFolder(ctx, folder.ID)
		agents, agentsErr := allOfFolder(ctx, p, folder.Key, s.Hosted.ListAgents)
		if err := errors.Join(usedErr, relaysErr, agentsErr); err != nil {
			return used, err
		}
		for _, relay := range relays {
			ids = append(ids, relay.ID)
		}
		for _, agent := range agents {
			for _, tool := range agent.Tools {
				ids = append(ids, tool.FolderKey, tool.HostedAgent)
			}
		}
		for _, id := range ids {
			used[id] = true
		}
	}
	return used, nil
}
