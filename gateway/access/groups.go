package access

import (
	"context"
	"slices"
	"time"

	"portico/db"
	"portico/gateway/each"
	"portico/gateway/fault"
)

// Groups are a principal's groups at one moment. A group counts only for
// Options.GroupsMaxAge after the provider last confirmed it.
type Groups struct {
	// Names are those that count. A SCIM group is there by its name and by its externalId.
	Names []string
	// LapsesAt is when the first that has a role or a grant will stop counting, or zero.
	LapsesAt time.Time
	// Lapsed are those with a role or a grant that have stopped.
	Lapsed []string
	// Omitted says that the provider left the groups out for their number, and that SCIM does not supply them.
	Omitted bool

	// changesAt is when the first of Names will stop counting, or zero.
	changesAt time.Time
	// claimed are those of a token or a sign-in that SCIM does not speak for.
	claimed []string
}

// GroupsOf gives the groups of a stored user. If SCIM provisions both the user and a
// group, it alone says whether the user is in it: a token may be older than its last word.
func (s *Service) GroupsOf(ctx context.Context, row db.Principal) (groups Groups, err error) {
	if row.Issuer == "" {
		return groups, nil
	}
	memberships, err := s.DB.ListSCIMMemberships(ctx, row)
	if err != nil {
		return groups, err
	}
	claimed, provisioned := splitGroups(row.GroupNames.V, memberships)
	groups.claimed, groups.Omitted = claimed, row.GroupsOmitted && len(memberships) == 0
	if len(claimed)+len(provisioned) == 0 {
		return groups, nil
	}
	inUse, err := s.groupsInUse.Get(ctx, row.Issuer)
	if err != nil {
		return groups, err
	}
	heard, err := s.DB.LastSCIMContact(ctx, row.Issuer)
	if err != nil {
		return groups, err
	}
	groups.add(claimed, row.GroupsConfirmedAt.Add(s.Options.GroupsMaxAge), inUse)
	for _, name := range provisioned {
		// SCIM sends only changes, so any request vouches for all that it has said. When it has
		// nothing to say, a single sign-on does, unless that lists groups and not this one.
		confirmed := heard.Time
		signOnAgrees := len(row.GroupNames.V) == 0 || slices.ContainsFunc(name, func(n string) bool {
			return slices.Contains(row.GroupNames.V, n)
		})
		if signOnAgrees && row.GroupsConfirmedAt.After(confirmed) {
			confirmed = row.GroupsConfirmedAt.Time
		}
		groups.add(name, confirmed.Add(s.Options.GroupsMaxAge), inUse)
	}
	return groups, nil
}

// splitGroups gives the claimed groups that SCIM does not know, and the names of each that it puts the user in.
func splitGroups(claims []string, memberships []db.SCIMMembership) (claimed []string, provisioned [][]string) {
	known := make(map[string]bool, 2*len(memberships))
	for _, group := range memberships {
		names := []string{group.Name}
		if group.ExternalID != "" && group.ExternalID != group.Name {
			names = append(names, group.ExternalID)
		}
		for _, name := range names {
			known[name] = true
		}
		if group.Member {
			provisioned = append(provisioned, names)
		}
	}
	return each.Where(claims, func(name string) bool { return !known[name] }), provisioned
}

func (g *Groups) add(names []string, until time.Time, inUse []string) {
	used := each.Where(names, func(name string) bool { return slices.Contains(inUse, name) })
	if !unexpired(until) {
		g.Lapsed = append(g.Lapsed, used...)
		return
	}
	if len(names) > 0 {
		g.Names, g.changesAt = append(g.Names, names...), earlier(g.changesAt, until)
	}
	if len(used) > 0 {
		g.LapsesAt = earlier(g.LapsesAt, until)
	}
}

// admit reports whether a role or a grant counts. One that is the principal's own names no group.
func (g Groups) admit(name string) bool { return name == "" || slices.Contains(g.Names, name) }

// earlier takes the zero time as never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// GroupsWarning is how long before groups lapse their holder is told.
func (s *Service) GroupsWarning() time.Duration { return s.Options.GroupsMaxAge / 4 }

// Groups gives the principal's groups.
func (p *Principal) Groups() Groups { return p.ForTools().groups }

// outlivedGroups tells the caches that one of the principal's groups has lapsed since it was loaded.
func (b bearer) outlivedGroups() bool { return !unexpired(b.principal.ForTools().groups.changesAt) }

// GroupOverage explains Entra's way of listing no groups for someone who has many.
const GroupOverage = "Entra lists no groups in a token for someone who is in more than 200 (a group overage). " +
	"An administrator can have Entra send only the groups assigned to the application, or provision groups with SCIM."

// These take the place of ErrNotFound, and like it are the same whether the agent exists or not.
var (
	errGroupsLapsed = fault.New(fault.NotFound, "There is no such folder or agent, or you reached it through a group. "+
		"Your groups have lapsed, as the identity provider has not confirmed them lately. "+
		"Sign in to the console with single sign-on to renew them.").Because(ErrNotFound)
	errGroupsOmitted = fault.New(fault.NotFound,
		"There is no such folder or agent, or it is open to you only through a group. %s", GroupOverage).Because(ErrNotFound)
)
