package directory

import (
	"context"
	"errors"
	"slices"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// Group gives everyone in an identity provider's group a role in one folder.
type Group = db.GroupRole

// GroupSpec maps a group to a role.
type GroupSpec struct {
	Name   string `json:"name" doc:"Exactly as the provider's groups claim has it."`
	Issuer string `json:"issuer" doc:"The single sign-on provider by default, or the only trusted issuer."`
	Role   string `json:"role"`
}

func groups(folder *access.Folder) table[Group, Group] {
	return table[Group, Group]{
		view:  itself[Group],
		entry: func(g Group) change.Entry { return folderEntry(folder, "group", g.Name) },
		taken: func(Group) error {
			return fault.New(fault.Conflict, "This group already has a role in the folder. Change that one instead.").At("name")
		},
	}
}

// SaveGroup gives a group a role in a folder, or changes its role or name.
func (s *Service) SaveGroup(
	ctx context.Context, p *access.Principal, folderKey, id string, edit change.Edit[GroupSpec],
) (Group, error) {
	return change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Group], error) {
		return s.PlanGroup(ctx, p, folderKey, id, edit)
	})
}

// PlanGroup checks what SaveGroup would store.
func (s *Service) PlanGroup(
	ctx context.Context, p *access.Principal, folderKey, id string, edit change.Edit[GroupSpec],
) (plan change.Plan[Group], err error) {
	folder, before, err := s.findManagedGroup(ctx, p, folderKey, id)
	spec, err := edited(GroupSpec{Name: before.Name, Issuer: before.Issuer, Role: before.Role}, edit, err)
	if err != nil {
		return plan, err
	}
	role, err := s.grantableRole(ctx, p, folder, spec.Role)
	if err := errors.Join(checkName("name", &spec.Name, before.Name), s.CheckGroupIssuer(ctx, p, &spec.Issuer),
		err); err != nil {
		return plan, err
	}
	row := Group{ID: before.ID, FolderID: folder.ID, Name: spec.Name, Issuer: spec.Issuer, Role: role}
	// Letter case counts here, as the provider tells its groups apart by it.
	other, err := s.DB.FindGroupRoleByName(ctx, folder.ID, row.Issuer, row.Name)
	return planRow(s.DB, groups(folder), id == "", before, row), groups(folder).checkFree(row, other.ID != row.ID, err)
}

// FindGroup finds a group of a folder.
func (s *Service) FindGroup(ctx context.Context, p *access.Principal, folderKey, id string) (Group, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.MembersEdit)
	if err != nil {
		return Group{}, err
	}
	group, err := s.DB.FindGroupRole(ctx, folder.ID, id)
	return group, missing(err, "group")
}

// ListGroups lists the groups that have a role in a folder.
func (s *Service) ListGroups(
	ctx context.Context, p *access.Principal, folderKey string, page change.Page,
) (change.List[Group], error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.MembersEdit)
	if err != nil {
		return change.List[Group]{}, err
	}
	return change.Paged(page, func(g Group) [2]string { return [2]string{g.Name, g.Issuer} },
		func(after [2]string) ([]Group, error) {
			return s.DB.ListGroupRoles(ctx, folder.ID, after[0], after[1])
		})
}

// DeleteGroup takes a group out of a folder.
func (s *Service) DeleteGroup(ctx context.Context, p *access.Principal, folderKey, id string) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		folder, group, err := s.findManagedGroup(ctx, p, folderKey, id)
		if err != nil {
			return change.Entry{}, err
		}
		return groups(folder).removal(group), s.DB.DeleteGroupRole(ctx, id)
	})
}

// GroupIssuers lists the issuers whose groups can have roles in the principal's
// tenant, the single sign-on provider first.
func (s *Service) GroupIssuers(ctx context.Context, p *access.Principal) ([]string, error) {
	trusted, err := s.Access.TrustedIssuers(ctx, p.Tenant.ID)
	var urls []string
	if s.Access.Options.OIDCIssuer != "" {
		urls = append(urls, s.Access.Options.OIDCIssuer)
	}
	for _, issuer := range trusted {
		if !slices.Contains(urls, issuer.URL) {
			urls = append(urls, issuer.URL)
		}
	}
	return urls, err
}

// findManagedGroup checks that p may change a group, which is a new one if there is no id.
func (s *Service) findManagedGroup(
	ctx context.Context, p *access.Principal, folderKey, id string,
) (*access.Folder, Group, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.MembersEdit)
	if err != nil || id == "" {
		return folder, Group{ID: db.NewID()}, err
	}
	group, err := s.DB.FindGroupRole(ctx, folder.ID, id)
	if err == nil {
		_, err = s.grantableRole(ctx, p, folder, group.Role)
	}
	return folder, group, missing(err, "group")
}

// CheckGroupIssuer tidies a group's issuer, and fills in the default.
func (s *Service) CheckGroupIssuer(ctx context.Context, p *access.Principal, issuer *string) error {
	known, err := s.GroupIssuers(ctx, p)
	switch *issuer = input.Trim(*issuer); {
	case err != nil:
		return err
	case len(known) == 0:
		return fault.Invalid("issuer",
			"Groups come from an identity provider. Set --oidc-issuer, or add a trusted issuer, first.")
	case *issuer == "" && (s.Access.Options.OIDCIssuer != "" || len(known) == 1):
		*issuer = known[0]
	case !slices.Contains(known, *issuer):
		return fault.Invalid("issuer", "Choose the group's issuer among %s.", strings.Join(known, ", "))
	}
	return nil
}
