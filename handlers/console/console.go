// Package console serves the admin console: each handler reads a form, calls one
// operation of the gateway, and renders a page.
package console

import (
	"github.com/labstack/echo/v4"

	"portico/gateway"
	"portico/gateway/access"
	"portico/handlers/identity"
	"portico/web/static"
	"portico/web/templates/ui"
)

const consoleRoute = "/:org/:tenant/console"

// Handler holds what every page needs.
type Handler struct {
	*gateway.Services
	identity *identity.Handler
}

// Mount adds the console to the server, and makes its error page the server's.
func Mount(e *echo.Echo, services *gateway.Services, signIn *identity.Handler) {
	h := &Handler{Services: services, identity: signIn}
	e.HTTPErrorHandler = h.showError
	e.GET(static.Prefix+"*", echo.WrapHandler(static.Handler()))
	e.GET("/", h.enter, signIn.RequireUser)

	pages := e.Group(consoleRoute, signIn.RequireUser, h.reviewChanges, h.guardEdits, h.leadToEntry)
	pages.GET("", h.home)
	pages.GET("/", h.home)
	pages.GET("/folders/:key", h.home)
	h.userRoutes(pages)
	h.appRoutes(pages)
	h.folderRoutes(pages)
	h.memberRoutes(pages)
	h.roleRoutes(pages)
	h.tenantRoutes(pages)
	h.issuerRoutes(pages)
	h.signingKeyRoutes(pages)
	h.tokenRoutes(pages)
	h.connectedClientRoutes(pages)
	h.accountRoutes(pages)
	h.agentRoutes(pages)
	h.allAgentsRoutes(pages)
	h.credentialRoutes(e, pages)
	h.policyRoutes(pages)
	h.hostedRoutes(pages)
	h.grantRoutes(pages)
	h.relayRoutes(pages)
	h.playgroundRoutes(pages)
	h.catalogRoutes(pages)
	h.recordRoutes(pages)
	h.taskRoutes(pages)
	h.alertRoutes(pages)
}

// principal is the signed-in user, in the route's tenant.
func principal(c echo.Context) *access.Principal { return identity.Principal(c) }

// folderKey is the :key of a route under /folders/:key.
func folderKey(c echo.Context) string { return c.Param("key") }

// viewer checks for a permission in the route's folder.
func (h *Handler) viewer(c echo.Context, needed access.Permissions) (ui.Viewer, error) {
	folder, err := h.Access.Authorize(c.Request().Context(), principal(c), folderKey(c), needed)
	return ui.Viewer{Principal: principal(c), Folder: folder}, err
}

// consoleURL is the path of a page in the route's tenant. Each segment is escaped.
func consoleURL(c echo.Context, segments ...string) string {
	return ui.Join(ui.Join("", c.Param("org"), c.Param("tenant"), "console"), segments...)
}

// folderURL is the path of a page in the route's folder.
func folderURL(c echo.Context, segments ...string) string {
	return ui.Join(consoleURL(c, "folders", folderKey(c)), segments...)
}

// address is the page that was asked for.
func address(c echo.Context) ui.Address {
	return ui.Address{Path: c.Request().URL.Path, Query: c.QueryParams()}
}
