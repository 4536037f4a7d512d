package access

import (
	"context"
	"strings"

	"portico/db"
	"portico/gateway/fault"
)

// ErrNotFound is the one answer for a missing folder or agent, and for a folder
// that the caller is not in.
var ErrNotFound = fault.New(fault.NotFound,
	"There is no such folder or agent, or you are not a member of its folder. Check the URL, or ask to be added to the folder.")

type folderKey struct{ tenantID, key string }

// Authorize finds a folder of the principal's tenant, and checks that the
// principal holds all of needed there.
func (s *Service) Authorize(ctx context.Context, p *Principal, key string, needed Permissions) (*Folder, error) {
	folder, err := s.FolderByKey(ctx, p.Tenant.ID, strings.ToLower(key))
	if err != nil {
		return nil, err
	}
	if err := p.Require(folder, needed); err != nil {
		return nil, err
	}
	return folder, nil
}

// FolderByID finds a folder that a stored row refers to, checking nothing.
func (s *Service) FolderByID(ctx context.Context, id string) (*Folder, error) {
	return s.foldersByID.Get(ctx, id)
}

// FolderByKey finds a folder that stored configuration names by its key, checking nothing.
func (s *Service) FolderByKey(ctx context.Context, tenantID, key string) (*Folder, error) {
	return s.folders.Get(ctx, folderKey{tenantID, key})
}

// TenantNamed finds a tenant, checking nothing.
func (s *Service) TenantNamed(ctx context.Context, name string) (Tenant, error) {
	return s.tenants.Get(ctx, strings.ToLower(name))
}

// TenantByID finds a tenant that a stored row refers to, checking nothing.
func (s *Service) TenantByID(ctx context.Context, id string) (Tenant, error) {
	return s.tenantsByID.Get(ctx, id)
}

func (s *Service) loadFolder(ctx context.Context, key folderKey) (*Folder, error) {
	return foundFolder(s.DB.FindFolder(ctx, key.tenantID, key.key))
}

func (s *Service) loadFolderByID(ctx context.Context, id string) (*Folder, error) {
	return foundFolder(s.DB.FindFolderByID(ctx, id))
}

func foundFolder(folder Folder, err error) (*Folder, error) {
	if err != nil {
		return nil, db.WhenAbsent(err, ErrNotFound)
	}
	return &folder, nil
}
