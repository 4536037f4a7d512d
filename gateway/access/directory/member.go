package directory

import (
	"context"
	"errors"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/fault"
)

// Member is a user or an app with its role in one folder.
type Member = db.Member

// MemberSpec is a member's settings.
type MemberSpec struct {
	Role string `json:"role" doc:"A built-in or a custom role."`
}

// SetMember adds a principal to a folder, or changes its role there.
func (s *Service) SetMember(
	ctx context.Context, p *access.Principal, folderKey, principalID string, spec MemberSpec,
) (Member, error) {
	return change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Member], error) {
		return s.PlanMember(ctx, p, folderKey, principalID, spec)
	})
}

// PlanMember checks what SetMember would store.
func (s *Service) PlanMember(
	ctx context.Context, p *access.Principal, folderKey, principalID string, spec MemberSpec,
) (plan change.Plan[Member], err error) {
	folder, before, err := s.findManagedMember(ctx, p, folderKey, principalID)
	if err != nil {
		return plan, err
	}
	member, err := s.candidate(ctx, folder, principalID)
	if err != nil {
		return plan, err
	}
	member.Role, err = s.grantableRole(ctx, p, folder, spec.Role)
	plan = members(folder).outcome(before == Member{}, before, member)
	plan.Write = func(ctx context.Context) error {
		return s.DB.SetMember(ctx, folder.ID, member.PrincipalID, member.Role)
	}
	return plan, err
}

func members(folder *access.Folder) table[Member, Member] {
	return table[Member, Member]{
		view:  itself[Member],
		entry: func(m Member) change.Entry { return folderEntry(folder, "member", m.Name) },
	}
}

// AddMember is SetMember by name, for someone who is not a member yet, so that it never replaces a role.
func (s *Service) AddMember(
	ctx context.Context, p *access.Principal, folderKey, kind, name string, spec MemberSpec,
) (Member, error) {
	return change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Member], error) {
		plan, err := s.PlanMemberNamed(ctx, p, folderKey, kind, name, spec)
		if held, isMember := plan.Entry.Before.(Member); err == nil && isMember {
			err = fault.New(fault.Conflict, "%s is a member already, with the role %s. To change it, use the menu in "+
				"that row of the list.", held.Name, held.Role).At("name")
		}
		return plan, err
	})
}

// PlanMemberNamed is PlanMember for a user or an app that is known by name.
func (s *Service) PlanMemberNamed(
	ctx context.Context, p *access.Principal, folderKey, kind, name string, spec MemberSpec,
) (plan change.Plan[Member], _ error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.MembersEdit)
	if err != nil {
		return plan, err
	}
	tenantID := folder.TenantID
	if kind != access.KindApp {
		kind, tenantID, name = access.KindUser, "", Lower(name)
	}
	row, err := s.PrincipalNamed(ctx, tenantID, name)
	if errors.Is(err, db.ErrNotFound) {
		return plan, fault.Invalid("name",
			"There is no %s named %.130q. Check the name, or ask an administrator to add it.", kind, name)
	} else if err != nil {
		return plan, err
	}
	return s.PlanMember(ctx, p, folderKey, row.ID, spec)
}

// SuggestMembers gives an administrator in the console the first names of users and apps, to choose from.
func (s *Service) SuggestMembers(ctx context.Context, p *access.Principal) ([]string, error) {
	if !p.Admin || p.SignInID() == "" {
		return nil, nil
	}
	first := db.NameRange{Limit: change.MaxPageSize}
	users, noUsers := s.DB.ListPrincipals(ctx, "", first)
	apps, noApps := s.DB.ListPrincipals(ctx, p.Tenant.ID, first)
	return each.Map(append(users, apps...), func(row db.Principal) string { return row.Name }), errors.Join(noUsers, noApps)
}

// FindMember finds a member of a folder.
func (s *Service) FindMember(ctx context.Context, p *access.Principal, folderKey, principalID string) (Member, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.MembersEdit)
	if err != nil {
		return Member{}, err
	}
	member, err := s.DB.FindMember(ctx, folder.ID, principalID)
	return member, missing(err, "member")
}

// ListMembers lists the members of a folder.
func (s *Service) ListMembers(
	ctx context.Context, p *access.Principal, folderKey string, search Search,
) (change.List[Member], error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.MembersEdit)
	if err != nil {
		return change.List[Member]{}, err
	}
	return change.Paged(search.Page, func(m Member) string { return m.Name + " " + m.Kind }, func(after string) ([]Member, error) {
		return s.DB.ListMembers(ctx, folder.ID, search.after(after))
	})
}

// DeleteMember takes a principal out of a folder.
func (s *Service) DeleteMember(ctx context.Context, p *access.Principal, folderKey, principalID string) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		folder, member, err := s.findManagedMember(ctx, p, folderKey, principalID)
		if err != nil {
			return change.Entry{}, err
		}
		if member == (Member{}) {
			return change.Entry{}, missing(db.ErrNotFound, "member")
		}
		return members(folder).removal(member), s.DB.DeleteMember(ctx, folder.ID, principalID)
	})
}

// findManagedMember checks that p may change a membership, which is zero if there is none yet.
func (s *Service) findManagedMember(
	ctx context.Context, p *access.Principal, folderKey, principalID string,
) (*access.Folder, Member, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.MembersEdit)
	if err != nil {
		return nil, Member{}, err
	}
	member, err := s.DB.FindMember(ctx, folder.ID, principalID)
	switch {
	case errors.Is(err, db.ErrNotFound):
		return folder, Member{}, nil
	case err != nil:
		return nil, Member{}, err
	case string(folder.OwnerID) == principalID:
		return nil, Member{}, fault.New(fault.Conflict, "The owner of a personal workspace always administers it.")
	}
	_, err = s.grantableRole(ctx, p, folder, member.Role)
	return folder, member, err
}

// candidate finds a principal that may be in the folder: any user, or an app of its tenant.
func (s *Service) candidate(ctx context.Context, folder *access.Folder, principalID string) (Member, error) {
	row, err := s.DB.FindPrincipal(ctx, principalID)
	if err == nil && !access.BelongsIn(row, folder.TenantID) {
		err = db.ErrNotFound
	}
	return Member{PrincipalID: row.ID, Name: row.Name, Kind: row.Kind, Disabled: row.Disabled}, missing(err, "user or app")
}
