package directory

import (
	"context"
	"errors"
	"fmt"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

// planWorkspace gives a user their personal folder, in the default tenant, unless its policy has none.
func (s *Service) planWorkspace(ctx context.Context, user db.Principal) (change.Plan[access.Folder], error) {
	tenant, err := s.Access.TenantNamed(ctx, access.DefaultTenant)
	if err != nil {
		return change.Plan[access.Folder]{}, err
	}
	if tenant.WorkspacesOff {
		return change.Plan[access.Folder]{Unchanged: true}, nil
	}
	folder := access.Folder{
		ID: db.NewID(), TenantID: tenant.ID, Key: db.NewID(), Name: fmt.Sprintf("%.100s's workspace", user.Name),
		OwnerID: db.Ref(user.ID), PublicOnly: true, CreatedAt: db.Now(),
	}
	if err = s.checkFolderName(ctx, folder); fault.Is(err, fault.Conflict) {
		folder.Name, err = folder.Name+" "+folder.Key[:8], nil
	}
	return planRow(s.DB, folders, true, folder, folder).Then(func(ctx context.Context) error {
		return s.DB.SetMember(ctx, folder.ID, user.ID, access.RoleWorkspaceAdministrator)
	}), err
}

func (s *Service) ensureWorkspace(ctx context.Context, user db.Principal) error {
	if _, err := s.DB.FindWorkspace(ctx, user.ID); !errors.Is(err, db.ErrNotFound) {
		return err
	}
	plan, err := s.planWorkspace(ctx, user)
	if err != nil {
		return err
	}
	return plan.Store(ctx, s.Hub, access.ActorOf(user))
}

// CatchUpWorkspace gives one to a user who was added while workspaces were off.
func (s *Service) CatchUpWorkspace(ctx context.Context, user db.Principal) error {
	home, err := s.Access.TenantNamed(ctx, access.DefaultTenant)
	if err != nil || home.WorkspacesOff {
		return err
	}
	if _, err := s.DB.FindWorkspace(ctx, user.ID); !errors.Is(err, db.ErrNotFound) {
		return err
	}
	return s.Hub.Together(ctx, func(ctx context.Context) error { return s.ensureWorkspace(ctx, user) })
}

// EnsureSharedFolder gives a new installation somewhere for its first agent, which
// is often on a network that a workspace cannot reach.
func (s *Service) EnsureSharedFolder(ctx context.Context, actor change.Actor) error {
	tenant, err := s.Access.TenantNamed(ctx, access.DefaultTenant)
	if err != nil {
		return err
	}
	shared, err := s.DB.ListFolders(ctx, tenant.ID, true, false, db.NameRange{Limit: 1})
	if err != nil || len(shared) > 0 {
		return err
	}
	folder := access.Folder{ID: db.NewID(), TenantID: tenant.ID, Key: db.NewID(), Name: "Shared", CreatedAt: db.Now()}
	return planRow(s.DB, folders, true, folder, folder).Store(ctx, s.Hub, actor)
}

// retireWorkspace removes the workspace of a deleted user. One that holds
// agents stays, as a shared folder, so that none vanishes unnoticed.
func (s *Service) retireWorkspace(ctx context.Context, actor change.Actor, workspace access.Folder) error {
	holdings, err := s.DB.FolderHoldings(ctx, workspace.ID)
	if err != nil {
		return err
	} else if len(holdings) > 0 {
		return s.keepClosed(ctx, actor, workspace)
	}
	if err := s.DB.DeleteFolder(ctx, workspace.ID); err != nil {
		return err
	}
	return s.Hub.Audit(ctx, actor, folders.removal(workspace))
}

// keepClosed ends the roles and grants of a closed workspace, which would count again in a shared folder.
func (s *Service) keepClosed(ctx context.Context, actor change.Actor, workspace access.Folder) error {
	tenant, err := s.Access.TenantByID(ctx, workspace.TenantID)
	if err != nil || !tenant.WorkspacesOff {
		return err
	}
	if err := s.DB.DeleteFolderAccess(ctx, workspace.ID); err != nil {
		return err
	}
	entry := folders.removal(workspace)
	entry.Action, entry.Before = "folder.close", nil
	return s.Hub.Audit(ctx, actor, entry)
}
