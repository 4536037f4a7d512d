package directory

import (
	"context"
	"errors"
	"slices"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/dependents"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// Role is a named set of permissions.
type Role struct {
	Name        string   `json:"name"`
	Permissions []string `json:"permissions" nullable:"false"`
	BuiltIn     bool     `json:"builtIn"`
}

// RoleSpec is a custom role's settings.
type RoleSpec struct {
	Name        string   `json:"name" doc:"Lower-case letters, digits and hyphens. It can never change."`
	Permissions []string `json:"permissions,omitempty" doc:"Such as Agents.View. With none, the role gives folder access alone."`
}

var roles = table[db.Role, Role]{
	view: roleOf,
	entry: func(r db.Role) change.Entry {
		return change.Entry{TenantID: r.TenantID, Action: "role", Object: r.Name}
	},
	taken: func(r db.Role) error { return input.Taken("name", "a role", r.Name) },
}

var builtInOrder = []string{
	access.RoleMember, access.RoleAutomationUser, access.RoleAutomationDeveloper,
	access.RoleFolderAdministrator, access.RoleWorkspaceAdministrator,
}

func roleOf(row db.Role) Role {
	return Role{Name: row.Name, Permissions: access.PermissionsNamed(row.Permissions.V).Names()}
}

func builtInRole(name string) Role {
	return Role{Name: name, Permissions: access.BuiltInRoles[name].Names(), BuiltIn: true}
}

// SaveRole adds a custom role to the principal's tenant, or changes one for everyone who has it.
func (s *Service) SaveRole(
	ctx context.Context, p *access.Principal, name string, edit change.Edit[RoleSpec],
) (Role, error) {
	return commit(ctx, s, p, name, edit, s.PlanRole)
}

// PlanRole checks what SaveRole would store.
func (s *Service) PlanRole(
	ctx context.Context, p *access.Principal, name string, edit change.Edit[RoleSpec],
) (plan change.Plan[Role], err error) {
	before, err := db.Role{ID: db.NewID(), TenantID: p.Tenant.ID}, p.RequireAdmin()
	if name != "" {
		before, err = s.findCustomRole(ctx, p, name)
	}
	spec, err := edited(RoleSpec{Name: before.Name, Permissions: roleOf(before).Permissions}, edit, err)
	if err != nil {
		return plan, err
	}
	row := before
	if err := errors.Join(checkSlug("name", &spec.Name), checkPermissions(&spec.Permissions)); err != nil {
		return plan, err
	}
	switch row.Name, row.Permissions.V = spec.Name, spec.Permissions; {
	case name != "" && row.Name != before.Name:
		err = fault.Invalid("name", "A role's name can never change. Make a new role instead.")
	case slices.Contains(builtInOrder, row.Name):
		err = input.Taken("name", "a built-in role", row.Name)
	case name == "":
		_, err = s.findRole(ctx, row.TenantID, row.Name)
		err = roles.checkFree(row, true, err)
	default:
		err = s.warnOfLostPermissions(ctx, p, before, row)
	}
	return planRow(s.DB, roles, name == "", before, row), err
}

// FindRole finds a built-in or a custom role.
func (s *Service) FindRole(ctx context.Context, p *access.Principal, name string) (Role, error) {
	if err := p.RequireAdmin(); err != nil {
		return Role{}, err
	}
	role, err := s.findRole(ctx, p.Tenant.ID, name)
	return role, missing(err, "role")
}

// ListRoles lists the built-in roles, then the custom ones.
func (s *Service) ListRoles(ctx context.Context, p *access.Principal, page change.Page) (change.List[Role], error) {
	if err := p.RequireAdmin(); err != nil {
		return change.List[Role]{}, err
	}
	return change.Paged(page, func(r Role) string { return r.Name }, func(after string) ([]Role, error) {
		return s.rolesAfter(ctx, p.Tenant.ID, after)
	})
}

// GrantableRoles lists the roles that the principal may give in a folder.
func (s *Service) GrantableRoles(ctx context.Context, p *access.Principal, folderKey string) ([]Role, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.MembersEdit)
	if err != nil {
		return nil, err
	}
	all, err := s.rolesAfter(ctx, p.Tenant.ID, "")
	return slices.DeleteFunc(all, func(r Role) bool { return !p.Can(folder, access.PermissionsNamed(r.Permissions)) }), err
}

// DeleteRole deletes a custom role that nobody has.
func (s *Service) DeleteRole(ctx context.Context, p *access.Principal, name string) error {
	return roles.remove(ctx, s, p, name, s.findCustomRole, func(ctx context.Context, row db.Role) error {
		held := dependents.Step{
			Used:    db.Used{Kind: db.KindRole, ID: row.ID},
			Outcome: "The role is still held in %s. Give those who hold it another role first.",
		}
		if err := held.Refuse(ctx, s.DB, p); err != nil {
			return err
		}
		return s.DB.DeleteRole(ctx, row.ID)
	})
}

// rolesAfter lists the roles that follow a name, or all for none.
func (s *Service) rolesAfter(ctx context.Context, tenantID, name string) ([]Role, error) {
	var builtIn []string
	if i := slices.Index(builtInOrder, name); i >= 0 || name == "" {
		builtIn, name = builtInOrder[i+1:], ""
	}
	custom, err := s.DB.ListRoles(ctx, tenantID, name)
	return append(each.Map(builtIn, builtInRole), each.Map(custom, roleOf)...), err
}

func (s *Service) findRole(ctx context.Context, tenantID, name string) (Role, error) {
	if name = Lower(name); slices.Contains(builtInOrder, name) {
		return builtInRole(name), nil
	}
	row, err := s.DB.FindRole(ctx, tenantID, name)
	return roleOf(row), err
}

func (s *Service) findCustomRole(ctx context.Context, p *access.Principal, name string) (db.Role, error) {
	role, err := s.FindRole(ctx, p, name)
	if err != nil {
		return db.Role{}, err
	}
	if role.BuiltIn {
		return db.Role{}, fault.New(fault.Conflict,
			"A built-in role cannot be changed or deleted. Make a custom role instead.")
	}
	return s.DB.FindRole(ctx, p.Tenant.ID, role.Name)
}

// grantableRole finds a role, and refuses it if it holds more than p does in the folder.
func (s *Service) grantableRole(
	ctx context.Context, p *access.Principal, folder *access.Folder, name string,
) (string, error) {
	role, err := s.findRole(ctx, folder.TenantID, name)
	if errors.Is(err, db.ErrNotFound) {
		return "", fault.Invalid("role", "There is no role %.70q. Choose one of %s, or a custom role.", name,
			strings.Join(builtInOrder, ", "))
	} else if err != nil {
		return "", err
	}
	if held := access.PermissionsNamed(role.Permissions); !p.Can(folder, held) {
		return "", fault.New(fault.PermissionDenied,
			"The role %q holds %s, which you lack here, so you can neither give it nor take it away.",
			role.Name, p.Lacks(folder, held)).At("role")
	}
	return role.Name, nil
}

// checkPermissions gives typed names their proper spelling and order.
func checkPermissions(typed *[]string) error {
	var set access.Permissions
	known := access.AllPermissions.Names()
	for _, name := range *typed {
		i := slices.IndexFunc(known, func(known string) bool { return input.SameName(known, name) })
		if i < 0 {
			return fault.Invalid("permissions", "There is no permission %.40q. The permissions are %s.", name,
				strings.Join(known, ", "))
		}
		set |= access.PermissionsNamed(known[i : i+1])
	}
	*typed = set.Names()
	return nil
}
