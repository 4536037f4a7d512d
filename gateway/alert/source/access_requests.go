package source

import (
	"context"

	"portico/gateway/access"
	"portico/gateway/alert"
)

var accessRequest = alert.Kind{Name: "access-request", Label: "Access request", Steady: true}

// findAccessRequests leaves out the reason, which is written for those who decide.
func (f finder) findAccessRequests(ctx context.Context, in alert.Scope) (found []alert.Condition, _ error) {
	requests, err := f.db.ListPendingRequests(ctx, in.TenantID)
	for _, request := range requests {
		c, _, exists, err := f.aboutAgent(ctx, request.AgentID)
		if err != nil {
			return nil, err
		} else if !exists {
			continue
		}
		c.Kind, c.Key, c.Needs, c.Since = accessRequest, request.ID, access.MembersEdit, request.CreatedAt.Time
		c.Message, c.Page = request.PrincipalName+" asks for access to it.", "/access-requests"
		found = append(found, c)
	}
	return found, err
}
