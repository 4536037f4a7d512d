package console

import (
	"errors"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/grant"
	"portico/gateway/input"
	views "portico/web/templates/directory"
	"portico/web/templates/grants"
)

func (h *Handler) memberRoutes(pages *echo.Group) {
	pages.GET("/folders/:key/members", h.show(h.membersPage))
	pages.POST("/folders/:key/members", h.submit(h.membersPage, h.addMember))
	pages.POST("/folders/:key/members/:id", h.changeMemberRole)
	pages.POST("/folders/:key/members/:id/delete", h.removeMember)
	pages.POST("/folders/:key/members/groups/:id", h.changeGroupRole)
	pages.POST("/folders/:key/members/groups/:id/delete", h.removeGroup)
}

func (h *Handler) addMember(c echo.Context) (err error) {
	ctx, p, key := c.Request().Context(), principal(c), folderKey(c)
	kind, name, role := c.FormValue("kind"), input.Trim(c.FormValue("name")), c.FormValue("role")
	if kind == grant.KindGroup {
		_, err = h.Directory.SaveGroup(ctx, p, key, "", formEdit[directory.GroupSpec](c))
	} else {
		_, err = h.Directory.AddMember(ctx, p, key, kind, name, directory.MemberSpec{Role: role})
	}
	return h.conclude(c, err, folderURL(c, "members"), name+" now has the role "+role+".")
}

func (h *Handler) changeMemberRole(c echo.Context) error {
	member, err := h.Directory.SetMember(c.Request().Context(), principal(c), folderKey(c), c.Param("id"), directory.MemberSpec{Role: c.FormValue("role")})
	return h.concludeAction(c, err, h.membersURL(c), member.Name+" now has the role "+member.Role+".")
}

func (h *Handler) removeMember(c echo.Context) error {
	err := h.Directory.DeleteMember(c.Request().Context(), principal(c), folderKey(c), c.Param("id"))
	return h.concludeAction(c, err, h.membersURL(c), "The member was removed.")
}

func (h *Handler) changeGroupRole(c echo.Context) error {
	group, err := h.Directory.SaveGroup(c.Request().Context(), principal(c), folderKey(c), c.Param("id"),
		func(spec *directory.GroupSpec) error {
			spec.Role = c.FormValue("role")
			return nil
		})
	return h.concludeAction(c, err, h.membersURL(c), group.Name+" now has the role "+group.Role+".")
}

func (h *Handler) removeGroup(c echo.Context) error {
	err := h.Directory.DeleteGroup(c.Request().Context(), principal(c), folderKey(c), c.Param("id"))
	return h.concludeAction(c, err, h.membersURL(c), "The group was removed.")
}

// membersURL leads elsewhere for someone who has just given up the right to see the members.
func (h *Handler) membersURL(c echo.Context) string {
	p, err := h.Access.Renew(c.Request().Context(), principal(c))
	if err == nil {
		_, err = h.Access.Authorize(c.Request().Context(), p, folderKey(c), access.MembersEdit)
	}
	if err != nil {
		return "/"
	}
	return folderURL(c, "members")
}

func (h *Handler) membersPage(c echo.Context) (templ.Component, error) {
	ctx, p, key := c.Request().Context(), principal(c), folderKey(c)
	members, err := h.Directory.ListMembers(ctx, p, key, directorySearch(c))
	if err != nil {
		return nil, err
	}
	folder, noFolder := h.Directory.FindFolder(ctx, p, key)
	groups, noGroups := h.Directory.ListGroups(ctx, p, key, change.Page{Limit: change.MaxPageSize})
	roles, noRoles := h.Directory.GrantableRoles(ctx, p, key)
	issuers, noIssuers := h.Directory.GroupIssuers(ctx, p)
	names, noNames := h.Directory.SuggestMembers(ctx, p)
	granted, noGrants := h.Grants.FolderGrants(ctx, p, key)
	return views.Members(views.Membership{
		Folder: folder, Members: members.Items, Next: members.Next,
		Groups: groups.Items, Roles: roles, Issuers: issuers, Names: names, Grants: grants.InFolder(granted),
	}), errors.Join(noFolder, noGroups, noRoles, noIssuers, noNames, noGrants)
}
