package manifest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
)

// applyUsers only adds: an account belongs to its person, not to a tenant.
func (r *pass) applyUsers(ctx context.Context) {
	for i, name := range r.doc.Users {
		_, err := r.Directory.PrincipalNamed(ctx, "", name)
		if !errors.Is(err, db.ErrNotFound) {
			r.blame(item("", "users", i), err)
			continue
		}
		settle(ctx, r, entry[directory.User, string]{
			path: item("", "users", i), step: Step{Kind: kindUser, Name: name, Note: "without a password"},
			create: func(ctx context.Context) (directory.User, error) {
				return r.Directory.SaveUser(ctx, r.p, "", change.To(directory.UserSpec{Username: name}))
			},
		})
	}
}

func (r *pass) applyApps(ctx context.Context) {
	apps, err := r.readApps(ctx, r.p)
	r.ok(err)
	for i, wanted := range r.doc.Apps {
		if path := item("", "apps", i); r.list(path, kindApp, "", wanted.Name) {
			r.applyApp(ctx, path, wanted, find(apps, func(app directory.App) bool { return sameName(app.Name, wanted.Name) }))
		}
	}
}

func (r *pass) applyApp(ctx context.Context, path string, wanted App, stored *directory.App) {
	if len(wanted.Scopes) == 0 {
		wanted.Scopes = []string{access.ScopeA2A}
	}
	inCharge := wanted.Admin && !wanted.Disabled && slices.Contains(convert(wanted.Scopes, fold), access.ScopeAdmin)
	if stored != nil && stored.ID == r.p.ID && !inCharge {
		r.mistake(path, "This would lock out the app that is applying the file. Keep it enabled, with admin: true and the admin scope.")
		return
	}
	edit := func(spec *directory.AppSpec) error {
		spec.AppSettings = directory.AppSettings(wanted)
		return nil
	}
	settle(ctx, r, entry[directory.App, App]{
		path: path, step: Step{Kind: kindApp, Name: wanted.Name, Note: "rotate its secret to get one"},
		wanted: wanted, stored: stored, describe: describeApp,
		create: func(ctx context.Context) (directory.App, error) { return r.Directory.SaveApp(ctx, r.p, "", edit) },
		update: func(ctx context.Context) (directory.App, error) {
			return r.Directory.SaveApp(ctx, r.p, stored.ID, edit)
		},
	})
}

func (r *pass) applyRoles(ctx context.Context) {
	roles, err := r.readCustomRoles(ctx, r.p)
	r.ok(err)
	for i, wanted := range r.doc.Roles {
		path := item("", "roles", i)
		if !r.list(path, kindRole, "", wanted.Name) {
			continue
		}
		edit := change.To(directory.RoleSpec(wanted))
		role := settle(ctx, r, entry[directory.Role, Role]{
			path: path, step: Step{Kind: kindRole, Name: wanted.Name}, wanted: wanted, describe: describeRole,
			stored: find(roles, func(role directory.Role) bool { return sameName(role.Name, wanted.Name) }),
			create: func(ctx context.Context) (directory.Role, error) { return r.Directory.SaveRole(ctx, r.p, "", edit) },
			update: func(ctx context.Context) (directory.Role, error) {
				return r.Directory.SaveRole(ctx, r.p, wanted.Name, edit)
			},
		})
		if role == nil {
			standIn(ctx, r, func(ctx context.Context) (directory.Role, error) {
				return r.Directory.SaveRole(ctx, r.p, "", change.To(directory.RoleSpec{Name: wanted.Name}))
			})
		}
	}
}

func (r *pass) applyMembers(ctx context.Context, in *place) {
	for i, wanted := range in.wanted.Members {
		path := item(in.path, "members", i)
		named := slices.DeleteFunc([]string{wanted.User, wanted.App, wanted.Group}, func(name string) bool { return fold(name) == "" })
		switch {
		case len(named) != 1:
			r.mistake(path, "A member has exactly one of user, app and group.")
		case fold(wanted.Group) != "":
			r.applyGroup(ctx, in, path, wanted)
		case wanted.Issuer != "":
			r.mistake(path+".issuer", "Only a group has an issuer. Remove it.")
		case fold(wanted.App) != "":
			r.applyMember(ctx, in, path, wanted, kindApp, wanted.App)
		default:
			r.applyMember(ctx, in, path, wanted, kindUser, wanted.User)
		}
	}
}

func (r *pass) applyMember(ctx context.Context, in *place, path string, wanted Member, kind, name string) {
	if !r.list(path, kind, in.ID, name) {
		return
	}
	set := func(ctx context.Context) (directory.Member, error) {
		return r.Directory.SetMemberNamed(ctx, r.p, in.Key, kind, name, directory.MemberSpec{Role: wanted.Role})
	}
	settle(ctx, r, entry[directory.Member, Member]{
		path: path, step: Step{Kind: kindMember, Folder: in.Name, Name: name}, wanted: wanted, describe: describeMember, create: set, update: set,
		stored: find(in.held.members, func(m directory.Member) bool { return m.Kind == kind && sameName(m.Name, name) }),
	})
}

func (r *pass) applyGroup(ctx context.Context, in *place, path string, wanted Member) {
	edit := func(spec *directory.GroupSpec) error {
		*spec = directory.GroupSpec{Name: wanted.Group, Issuer: cmp.Or(wanted.Issuer, spec.Issuer), Role: wanted.Role}
		return nil
	}
	// A group's name is exactly as its provider spells it.
	stored := find(in.held.groups, func(g directory.Group) bool {
		return g.Name == strings.TrimSpace(wanted.Group) && (wanted.Issuer == "" || g.Issuer == strings.TrimSpace(wanted.Issuer))
	})
	if stored != nil && !r.list(path, kindGroup, in.ID, stored.ID) {
		return
	}
	group := settle(ctx, r, entry[directory.Group, Member]{
		path: path, step: Step{Kind: kindGroup, Folder: in.Name, Name: wanted.Group}, wanted: wanted, stored: stored, describe: describeGroup,
		create: func(ctx context.Context) (directory.Group, error) {
			return r.Directory.SaveGroup(ctx, r.p, in.Key, "", edit)
		},
		update: func(ctx context.Context) (directory.Group, error) {
			return r.Directory.SaveGroup(ctx, r.p, in.Key, stored.ID, edit)
		},
	})
	if stored == nil && group != nil {
		r.list(path, kindGroup, in.ID, group.ID)
	}
}
