// Package directory holds the pages about who has access: users, apps, folders,
// members, roles, tenants, issuers, tokens and the user's own account.
package directory

import (
	"context"
	"slices"

	"portico/gateway/access"
	"portico/web/templates/ui"
)

var scopeOptions = []ui.Option{
	{Value: access.ScopeA2A, Label: "a2a", Hint: "Read cards and call agents."},
	{Value: access.ScopeAdmin, Label: "admin", Hint: "Use the admin API, within the holder's permissions."},
}

// scopesOnOffer adds scim for those who may give it.
func scopesOnOffer(scim bool) []ui.Option {
	if !scim {
		return scopeOptions
	}
	return append(slices.Clip(scopeOptions),
		ui.Option{Value: access.ScopeSCIM, Label: "scim", Hint: "Let an identity provider provision users and groups."})
}

func adminURL(ctx context.Context, segments ...string) string {
	return ui.Join(ui.URL(ctx, "admin"), segments...)
}

// formHead tops a form that belongs to one of the administrators' lists.
func formHead(ctx context.Context, listLabel, list, title string) ui.Head {
	return ui.Head{Title: title, Narrow: true, Crumbs: []ui.Link{{Label: listLabel, Href: adminURL(ctx, list)}}}
}

func editAction(ctx context.Context, list, handle string) ui.Action {
	return ui.Action{Label: "Edit", Icon: "edit", Href: adminURL(ctx, list, handle, "edit")}
}

// narrowed reports whether an empty list may be so for a search, or for being a later page.
func narrowed(ctx context.Context) bool { return ui.FrameOf(ctx).At.Narrowed("kind") }
