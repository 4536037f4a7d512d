package source

import (
	"context"
	"time"

	"portico/db"
	"portico/gateway/alert"
)

var groupsLapsing = alert.Kind{Name: "groups-lapsing", Label: "Groups lapsing", Steady: true}

// findLapsingGroups warns for those who still call with a token or a client, and so may never see the console.
func (f finder) findLapsingGroups(ctx context.Context, in alert.Scope) (found []alert.Condition, _ error) {
	maxAge, warning := f.Access.Options.GroupsMaxAge, f.Access.GroupsWarning()
	now := time.Now()
	users, err := f.db.ListUnconfirmedCallers(ctx, in.TenantID, db.At(now.Add(warning-maxAge)), db.At(now.Add(-maxAge/2)))
	for _, user := range users {
		groups, err := f.Access.GroupsOf(ctx, user)
		if err != nil {
			return nil, err
		}
		when := "They have lapsed"
		if len(groups.Lapsed) == 0 {
			if groups.LapsesAt.IsZero() || groups.LapsesAt.Sub(now) > warning {
				continue
			}
			when = "They lapse on " + groups.LapsesAt.UTC().Format("2006-01-02 at 15:04 UTC")
		}
		found = append(found, alert.Condition{
			Kind: groupsLapsing, Key: user.ID, Subject: "Groups of " + user.Name,
			Message: when + ", with the roles and grants that they give. One single sign-on to the console renews them.",
			Page:    "/admin/users/" + user.ID + "/edit", OwnerID: user.ID, OwnerPage: "/account",
		})
	}
	return found, err
}
