package directory

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// FolderSpec is a folder's settings.
type FolderSpec struct {
	Name       string `json:"name"`
	Key        string `json:"key,omitempty" doc:"A UUID, made if left out. It can never change."`
	PublicOnly bool   `json:"publicOnly,omitempty" doc:"Keeps --allow-network from applying. A personal workspace starts with it."`
}

var folders = table[access.Folder, access.Folder]{
	view:  itself[access.Folder],
	entry: func(f access.Folder) change.Entry { return folderEntry(&f, "folder", f.Name) },
	taken: func(f access.Folder) error { return input.Taken("name", "a folder", f.Name) },
}

// The kinds of folder.
const (
	FolderShared   = "shared"
	FolderPersonal = "personal"
)

// maxFoldersOf bounds an administrator's switcher. The list of folders has the rest.
const maxFoldersOf = 2000

// FolderSearch narrows a list of folders.
type FolderSearch struct {
	Search
	Kind string `query:"kind" enum:"shared,personal" doc:"Both, if left out."`
}

// SaveFolder adds a folder to the principal's tenant, or changes one.
func (s *Service) SaveFolder(
	ctx context.Context, p *access.Principal, key string, edit change.Edit[FolderSpec],
) (access.Folder, error) {
	return commit(ctx, s, p, key, edit, s.PlanFolder)
}

// PlanFolder checks what SaveFolder would store.
func (s *Service) PlanFolder(
	ctx context.Context, p *access.Principal, key string, edit change.Edit[FolderSpec],
) (plan change.Plan[access.Folder], err error) {
	before, err := access.Folder{ID: db.NewID(), TenantID: p.Tenant.ID, CreatedAt: db.Now()}, p.RequireAdmin()
	if key != "" {
		before, err = s.findManagedFolder(ctx, p, key)
	}
	spec, err := edited(FolderSpec{Name: before.Name, Key: before.Key, PublicOnly: before.PublicOnly}, edit, err)
	if err != nil {
		return plan, err
	}
	row := before
	renamed, badName := input.Rename("name", &spec.Name, before.Name)
	if err := errors.Join(badName, checkFolderKey(&spec.Key, before.Key)); err != nil {
		return plan, err
	}
	row.Name, row.Key, row.PublicOnly = spec.Name, spec.Key, spec.PublicOnly
	if other, err := s.Access.FolderByKey(ctx, row.TenantID, row.Key); err == nil && other.ID != row.ID {
		return plan, fault.New(fault.Conflict, "The folder %q already has this key.", other.Name).At("key")
	} else if err != nil && !fault.Is(err, fault.NotFound) {
		return plan, err
	}
	if renamed {
		err = s.checkFolderName(ctx, row)
	}
	if err == nil && key != "" {
		err = s.warnOfLostNetwork(ctx, p, before, row)
	}
	return planRow(s.DB, folders, key == "", before, row), err
}

func (s *Service) checkFolderName(ctx context.Context, row access.Folder) error {
	alike, err := s.DB.ListFoldersAlike(ctx, row.TenantID, input.Fold(row.Name))
	return folders.checkFree(row, slices.ContainsFunc(alike, func(other access.Folder) bool {
		return other.ID != row.ID && input.SameName(other.Name, row.Name)
	}), err)
}

// FindFolder finds a folder that the principal is in.
func (s *Service) FindFolder(ctx context.Context, p *access.Principal, key string) (access.Folder, error) {
	folder, err := s.Access.Authorize(ctx, p, key, access.FolderAccess)
	if err != nil {
		return access.Folder{}, err
	}
	return *folder, nil
}

// ListFolders lists the folders that the principal is in: for an administrator, all.
func (s *Service) ListFolders(
	ctx context.Context, p *access.Principal, search FolderSearch,
) (change.List[access.Folder], error) {
	shared, personal := search.Kind != FolderPersonal, search.Kind != FolderShared
	if p.Admin {
		return change.Paged(search.Page, func(f access.Folder) string { return f.Name }, func(after string) ([]access.Folder, error) {
			return s.DB.ListFolders(ctx, p.Tenant.ID, shared, personal, search.after(after))
		})
	}
	own, err := s.FoldersOf(ctx, p)
	if err != nil {
		return change.List[access.Folder]{}, err
	}
	return change.ListWhole(search.Page, folderOrder, slices.DeleteFunc(own, func(f access.Folder) bool {
		wanted := f.OwnerID == "" && shared || f.OwnerID != "" && personal
		return !wanted || !strings.Contains(input.Fold(f.Name), input.Fold(search.Text))
	}))
}

// folderOrder puts the shared folders first, as their OwnerID is empty.
func folderOrder(f access.Folder) []string { return []string{string(f.OwnerID), Lower(f.Name), f.Key} }

// FoldersOf lists the folders that a principal works in, the shared ones first.
// For an administrator it leaves out the workspaces that they are no member of.
func (s *Service) FoldersOf(ctx context.Context, p *access.Principal) (folders []access.Folder, err error) {
	if p.Admin {
		if folders, err = s.DB.ListFolders(ctx, p.Tenant.ID, true, false, db.NameRange{Limit: maxFoldersOf}); err != nil {
			return nil, err
		}
	}
	for _, id := range p.FoldersWith(access.FolderAccess) {
		folder, err := s.Access.FolderByID(ctx, id)
		if fault.Is(err, fault.NotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		folders = append(folders, *folder)
	}
	slices.SortFunc(folders, func(a, b access.Folder) int { return slices.Compare(folderOrder(a), folderOrder(b)) })
	return slices.CompactFunc(folders, func(a, b access.Folder) bool { return a.ID == b.ID }), nil
}

// DeleteFolder deletes a folder that holds no agent, with its connections, assets and members.
func (s *Service) DeleteFolder(ctx context.Context, p *access.Principal, key string) error {
	return folders.remove(ctx, s, p, key, s.findManagedFolder, func(ctx context.Context, folder access.Folder) error {
		if folder.OwnerID != "" {
			return fault.New(fault.Conflict,
				"A personal workspace lasts as long as its user. Delete the user instead.")
		}
		holdings, err := s.DB.FolderHoldings(ctx, folder.ID)
		if err := stillHolds("folder", folder.Name, holdings, err); err != nil {
			return err
		}
		if err := s.warnOfFolderDeletion(ctx, p, folder); err != nil {
			return err
		}
		return s.DB.DeleteFolder(ctx, folder.ID)
	})
}

func (s *Service) findManagedFolder(ctx context.Context, p *access.Principal, key string) (access.Folder, error) {
	folder, err := s.FindFolder(ctx, p, key)
	if err != nil {
		return access.Folder{}, err
	}
	return folder, p.RequireAdmin()
}

func checkFolderKey(key *string, stored string) error {
	parsed, err := uuid.Parse(cmp.Or(input.Trim(*key), stored, db.NewID()))
	if err != nil {
		return fault.Invalid("key", "A folder's key is a UUID. Leave it out to have one made.")
	}
	if *key = parsed.String(); stored != "" && *key != stored {
		return fault.Invalid("key", "A folder's key can never change: its agents' URLs hold it.")
	}
	return nil
}

func folderEntry(folder *access.Folder, action, object string) change.Entry {
	return change.Entry{TenantID: folder.TenantID, FolderID: folder.ID, Action: action, Object: object}
}
