package api

import (
	"context"

	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
)

// OfMember is embedded by the input of each route about one member.
type OfMember struct {
	InFolder
	PrincipalID string `path:"principalId"`
}

// OfGroup is embedded by the input of each route about one group.
type OfGroup struct {
	InFolder
	WithID
}

func (a *API) memberRoutes() {
	set := func(ctx context.Context, p *access.Principal, in *struct {
		OfMember
		Body directory.MemberSpec
	}) (directory.Member, error) {
		return a.Directory.SetMember(ctx, p, in.FolderKey, in.PrincipalID, in.Body)
	}
	route(a, "PUT /folders/{key}/members/{principalId}", "Set member", set)
	route(a, "PATCH /folders/{key}/members/{principalId}", "Update member", set)
	route(a, "GET /folders/{key}/members", "List members", func(ctx context.Context, p *access.Principal, in *struct {
		InFolder
		directory.Search
	}) (change.List[directory.Member], error) {
		return a.Directory.ListMembers(ctx, p, in.FolderKey, in.Search)
	})
	route(a, "GET /folders/{key}/members/{principalId}", "Get member", func(ctx context.Context, p *access.Principal, in *OfMember) (directory.Member, error) {
		return a.Directory.FindMember(ctx, p, in.FolderKey, in.PrincipalID)
	})
	routeEmpty(a, "DELETE /folders/{key}/members/{principalId}", "Delete member", func(ctx context.Context, p *access.Principal, in *OfMember) error {
		return a.Directory.DeleteMember(ctx, p, in.FolderKey, in.PrincipalID)
	})
}

func (a *API) groupRoutes() {
	route(a, "POST /folders/{key}/groups", "Create group", func(ctx context.Context, p *access.Principal, in *struct {
		InFolder
		Body patch[directory.GroupSpec]
	}) (directory.Group, error) {
		return a.Directory.SaveGroup(ctx, p, in.FolderKey, "", in.Body.edit)
	})
	route(a, "GET /folders/{key}/groups", "List groups", func(ctx context.Context, p *access.Principal, in *struct {
		InFolder
		change.Page
	}) (change.List[directory.Group], error) {
		return a.Directory.ListGroups(ctx, p, in.FolderKey, in.Page)
	})
	route(a, "GET /folders/{key}/groups/{id}", "Get group", func(ctx context.Context, p *access.Principal, in *OfGroup) (directory.Group, error) {
		return a.Directory.FindGroup(ctx, p, in.FolderKey, in.ID)
	})
	route(a, "PATCH /folders/{key}/groups/{id}", "Update group", func(ctx context.Context, p *access.Principal, in *struct {
		OfGroup
		Body patch[directory.GroupSpec]
	}) (directory.Group, error) {
		return a.Directory.SaveGroup(ctx, p, in.FolderKey, in.ID, in.Body.edit)
	})
	routeEmpty(a, "DELETE /folders/{key}/groups/{id}", "Delete group", func(ctx context.Context, p *access.Principal, in *OfGroup) error {
		return a.Directory.DeleteGroup(ctx, p, in.FolderKey, in.ID)
	})
}

func (a *API) roleRoutes() {
	route(a, "POST /roles", "Create role", creating(a.Directory.SaveRole))
	route(a, "GET /roles", "List roles", listing(a.Directory.ListRoles))
	route(a, "GET /roles/{name}", "Get role", byHandle[WithName](a.Directory.FindRole))
	route(a, "PATCH /roles/{name}", "Update role", updatingByName(a.Directory.SaveRole))
	routeEmpty(a, "DELETE /roles/{name}", "Delete role", deleting[WithName](a.Directory.DeleteRole))
}
