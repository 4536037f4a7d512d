package provision

import (
	"context"
	"errors"
	"maps"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/input"
)

// Group is a SCIM group (RFC 7643, section 4.2). A role or a grant may name it by either of its names.
type Group struct {
	DisplayName, ExternalID string
	// Members holds users' ids.
	Members map[string]bool
}

// groupState describes a group, and who came and went, in the audit log.
type groupState struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	ExternalID string   `json:"externalId,omitempty"`
	Added      []string `json:"added,omitempty"`
	Removed    []string `json:"removed,omitempty"`
}

func stateOf(row db.SCIMGroup) groupState {
	return groupState{ID: row.ID, Name: row.Name, ExternalID: row.ExternalID}
}

func (v *Provider) groupOf(ctx context.Context, row db.SCIMGroup, withMembers bool) (Stored[Group], error) {
	group := Stored[Group]{
		ID: row.ID, Created: row.CreatedAt.Time, Modified: row.UpdatedAt.Time,
		Resource: Group{DisplayName: row.Name, ExternalID: row.ExternalID, Members: map[string]bool{}},
	}
	if !withMembers {
		return group, nil
	}
	ids, err := v.db.ListSCIMMembers(ctx, row.ID)
	for _, id := range ids {
		group.Resource.Members[id] = true
	}
	return group, err
}

// FindGroup finds one of the provider's groups.
func (v *Provider) FindGroup(ctx context.Context, id string, withMembers bool) (Stored[Group], error) {
	row, err := v.db.FindSCIMGroup(ctx, v.issuer, id)
	if err != nil {
		return Stored[Group]{}, missing(err, "group")
	}
	return v.groupOf(ctx, row, withMembers)
}

// ListGroups gives a page, and counts all that match.
func (v *Provider) ListGroups(ctx context.Context, q Query, withMembers bool) ([]Stored[Group], int, error) {
	rows, total, err := v.db.ListSCIMGroups(ctx, v.query(q))
	if err != nil {
		return nil, 0, err
	}
	groups, err := each.Try(rows, func(row db.SCIMGroup) (Stored[Group], error) { return v.groupOf(ctx, row, withMembers) })
	return groups, total, err
}

// SaveGroup changes a group or, given no id, adds one. It returns the id.
func (v *Provider) SaveGroup(ctx context.Context, id string, edit change.Edit[Group]) (string, error) {
	before := db.SCIMGroup{ID: db.NewID(), Issuer: v.issuer, CreatedAt: db.Now()}
	err := v.change(ctx, func(ctx context.Context) (err error) {
		if id != "" {
			if before, err = v.db.FindSCIMGroup(ctx, v.issuer, id); err != nil {
				return missing(err, "group")
			}
		}
		stored, err := v.groupOf(ctx, before, true)
		if err != nil {
			return err
		}
		group := stored.Resource
		group.Members = maps.Clone(group.Members)
		if err := edit(&group); err != nil {
			return err
		}
		after, err := v.storeGroup(ctx, before, group)
		if err != nil {
			return err
		}
		state := stateOf(after)
		if state.Added, state.Removed, err = v.storeMembers(ctx, after.ID, stored.Resource, group); err != nil {
			return err
		}
		return v.auditGroup(ctx, before, state)
	})
	return before.ID, err
}

func (v *Provider) storeGroup(ctx context.Context, before db.SCIMGroup, group Group) (db.SCIMGroup, error) {
	row := before
	row.Name, row.ExternalID, row.UpdatedAt = group.DisplayName, group.ExternalID, db.Now()
	err := errors.Join(checkName("displayName", &row.Name), input.Line("externalId", &row.ExternalID, access.MaxClaim))
	if err != nil {
		return row, err
	}
	if row.FoldedName = input.Fold(row.Name); before.Name == "" {
		err = v.db.Create(ctx, row)
	} else {
		err = v.db.Update(ctx, row)
	}
	if errors.Is(err, db.ErrConflict) {
		return row, input.Taken("displayName", "a group", row.Name)
	} else if err != nil {
		return row, err
	}
	return row, v.forgetClaims(ctx, before, row)
}

// storeMembers gives the names of those who came and went. It passes over a member who is
// no provisioned user, such as a nested group, which must not hold up the removals beside it.
func (v *Provider) storeMembers(ctx context.Context, id string, before, after Group) (added, removed []string, _ error) {
	comers, added, err := v.knownUsers(ctx, after.Members, before.Members)
	if err != nil {
		return nil, nil, err
	}
	_, removed, err = v.knownUsers(ctx, before.Members, after.Members)
	if err != nil {
		return nil, nil, err
	}
	goers := each.Where(slices.Collect(maps.Keys(before.Members)), func(id string) bool { return !after.Members[id] })
	return added, removed, v.db.ChangeSCIMMembers(ctx, id, comers, goers)
}

func (v *Provider) knownUsers(ctx context.Context, among, except map[string]bool) (ids, names []string, _ error) {
	for id := range among {
		if except[id] || input.Line("members", new(id), access.MaxClaim) != nil {
			continue
		}
		user, err := v.db.FindSCIMUser(ctx, v.issuer, id)
		if err == nil {
			ids, names = append(ids, id), append(names, user.FoldedName)
		} else if !errors.Is(err, db.ErrNotFound) {
			return nil, nil, err
		}
	}
	slices.Sort(names)
	return ids, names, nil
}

func (v *Provider) auditGroup(ctx context.Context, before db.SCIMGroup, after groupState) error {
	entry := change.Entry{Action: "scim-group.create", Object: after.Name, After: after}
	if before.Name != "" {
		entry.Action, entry.Before = "scim-group.update", stateOf(before)
	}
	if before.Name == after.Name && before.ExternalID == after.ExternalID && len(after.Added)+len(after.Removed) == 0 {
		return nil
	}
	return v.hub.Audit(ctx, v.actor, entry)
}

// forgetClaims takes the names that a group gives up out of what earlier sign-ins and JWTs claimed,
// which would count again once SCIM no longer speaks for those names.
func (v *Provider) forgetClaims(ctx context.Context, before, after db.SCIMGroup) error {
	for _, name := range []string{before.Name, before.ExternalID} {
		if name == "" || name == after.Name || name == after.ExternalID {
			continue
		}
		if err := v.db.RetireGroup(ctx, v.issuer, name); err != nil {
			return err
		}
		users, err := v.db.ListUsersClaiming(ctx, v.issuer, name)
		if err != nil {
			return err
		}
		for _, user := range users {
			user.GroupNames.V = each.Where(user.GroupNames.V, func(claimed string) bool { return claimed != name })
			if err := v.db.SetGroups(ctx, user); err != nil {
				return err
			}
		}
	}
	return nil
}

// DeleteGroup deletes a group. Its roles and grants stay, for whoever is in a group of that name later.
func (v *Provider) DeleteGroup(ctx context.Context, id string) error {
	return v.change(ctx, func(ctx context.Context) error {
		row, err := v.db.FindSCIMGroup(ctx, v.issuer, id)
		if err != nil {
			return missing(err, "group")
		}
		if err := v.forgetClaims(ctx, row, db.SCIMGroup{}); err != nil {
			return err
		}
		if err := v.db.DeleteSCIMGroup(ctx, id); err != nil {
			return err
		}
		return v.hub.Audit(ctx, v.actor, change.Entry{Action: "scim-group.delete", Object: row.Name, Before: stateOf(row)})
	})
}
