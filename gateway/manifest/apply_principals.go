package manifest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/input"
)

// planUsers only adds: an account belongs to its person, not to a tenant.
func (r *planner) planUsers(ctx context.Context) {
	for i, name := range r.doc.Users {
		if _, err := r.Directory.PrincipalNamed(ctx, "", name); !errors.Is(err, db.ErrNotFound) {
			r.blame(item("", "users", i), err)
			continue
		}
		settle(ctx, r, entry[directory.User, string]{
			path: item("", "users", i), step: Step{Kind: kindUser, Name: name, Note: "without a password"},
			plan: func() (change.Plan[directory.User], error) {
				return r.Directory.PlanUser(ctx, r.p, "", change.To(directory.UserSpec{Username: name}))
			},
		})
	}
}

func (r *planner) planApps(ctx context.Context) {
	stored := index(r.tenant.apps, func(app directory.App) string { return input.Fold(app.Name) })
	for i, wanted := range r.doc.Apps {
		if path, k := item("", "apps", i), keyOf(kindApp, "", wanted.Name); r.list(path, k) {
			r.planApp(ctx, path, wanted, stored[k.name])
		}
	}
}

func (r *planner) planApp(ctx context.Context, path string, wanted App, stored *directory.App) {
	if len(wanted.Scopes) == 0 {
		wanted.Scopes = []string{access.ScopeA2A}
	}
	inCharge := wanted.Admin && !wanted.Disabled && slices.Contains(each.Map(wanted.Scopes, input.Fold), access.ScopeAdmin)
	if orZero(stored).ID == r.p.ID && !inCharge {
		r.mistake(path, "This would lock out the app that is applying the file. Keep it enabled, with admin: true and the admin scope.")
		return
	}
	settle(ctx, r, entry[directory.App, App]{
		path: path, step: Step{Kind: kindApp, Name: wanted.Name, Note: "rotate its secret to get one"},
		wanted: wanted, stored: stored, describe: describeApp,
		plan: func() (change.Plan[directory.App], error) {
			return r.Directory.PlanApp(ctx, r.p, orZero(stored).ID, func(spec *directory.AppSpec) error {
				spec.AppSettings = directory.AppSettings(wanted)
				return nil
			})
		},
	})
}

func (r *planner) planRoles(ctx context.Context) {
	stored := index(r.tenant.roles, func(role directory.Role) string { return role.Name })
	for i, wanted := range r.doc.Roles {
		if path, k := item("", "roles", i), keyOf(kindRole, "", wanted.Name); r.list(path, k) {
			r.unplanned[k] = nil == settle(ctx, r, entry[directory.Role, Role]{
				path: path, step: Step{Kind: kindRole, Name: wanted.Name},
				wanted: wanted, stored: stored[k.name], describe: describeRole,
				plan: func() (change.Plan[directory.Role], error) {
					return r.Directory.PlanRole(ctx, r.p, orZero(stored[k.name]).Name, change.To(directory.RoleSpec(wanted)))
				},
			})
		}
	}
}

func (r *planner) planMembers(ctx context.Context, in *place) {
	members := index(in.held.members, func(m directory.Member) key { return keyOf(m.Kind, in.Key, m.Name) })
	groups := index(in.held.groups, func(g directory.Group) key { return groupKey(in.Key, g.Name, g.Issuer) })
	for _, group := range slices.Backward(in.held.groups) { // For an entry that leaves the issuer out.
		groups[groupKey(in.Key, group.Name, "")] = &group
	}
	for i, wanted := range in.wanted.Members {
		path := item(in.path, "members", i)
		switch {
		case !exactlyOne(wanted.User, wanted.App, wanted.Group):
			r.mistake(path, "A member has exactly one of user, app and group.")
		case !isBlank(wanted.Group):
			r.planGroup(ctx, in, path, wanted, groups[groupKey(in.Key, wanted.Group, wanted.Issuer)])
		case wanted.Issuer != "":
			r.mistake(path+".issuer", "Only a group has an issuer. Remove it.")
		case !isBlank(wanted.App):
			r.planMember(ctx, in, path, wanted, kindApp, members[keyOf(kindApp, in.Key, wanted.App)])
		default:
			r.planMember(ctx, in, path, wanted, kindUser, members[keyOf(kindUser, in.Key, wanted.User)])
		}
	}
}

func (r *planner) planMember(ctx context.Context, in *place, path string, wanted Member, kind string, stored *directory.Member) {
	name := input.Trim(wanted.User + wanted.App)
	if r.list(path, keyOf(kind, in.Key, name)) {
		settle(ctx, r, entry[directory.Member, Member]{
			path: path, step: Step{Kind: kindMember, Folder: in.Name, Name: name},
			wanted: wanted, stored: stored, describe: describeMember, excused: r.excuseRole(wanted),
			plan: func() (change.Plan[directory.Member], error) {
				return r.Directory.PlanMemberNamed(ctx, r.p, in.Key, kind, name, directory.MemberSpec{Role: wanted.Role})
			},
		})
	}
}

func (r *planner) planGroup(ctx context.Context, in *place, path string, wanted Member, stored *directory.Group) {
	group := settle(ctx, r, entry[directory.Group, Member]{
		path: path, step: Step{Kind: kindGroup, Folder: in.Name, Name: wanted.Group},
		wanted: wanted, stored: stored, describe: describeGroup, excused: r.excuseRole(wanted),
		plan: func() (change.Plan[directory.Group], error) {
			return r.Directory.PlanGroup(ctx, r.p, in.Key, orZero(stored).ID, func(spec *directory.GroupSpec) error {
				*spec = directory.GroupSpec{Name: wanted.Group, Issuer: cmp.Or(wanted.Issuer, spec.Issuer), Role: wanted.Role}
				return nil
			})
		},
	})
	if group != nil {
		r.list(path, groupKey(in.Key, group.Name, group.Issuer))
	}
}

// groupKey keeps letter case, as a group's name is exactly as its provider spells it.
func groupKey(folderKey, name, issuer string) key {
	return key{kindGroup, folderKey, input.Trim(name) + "\n" + input.Trim(issuer)}
}

func (r *planner) excuseRole(of Member) map[string]bool {
	if r.unplanned[keyOf(kindRole, "", of.Role)] {
		return map[string]bool{"role": true}
	}
	return nil
}
