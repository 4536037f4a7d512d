package console

import (
	"net/url"

	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/credential/connection"
	"portico/web/templates/credentials"
)

func (h *Handler) credentialRoutes(e *echo.Echo, pages *echo.Group) {
	const connections, assets = "/folders/:key/connections", "/folders/:key/assets"
	pages.GET(connections, h.listConnections)
	pages.GET(connections+"/new", h.newConnection)
	pages.POST(connections, h.createConnection)
	pages.GET(connections+"/:id", h.showConnection)
	pages.POST(connections+"/:id", h.updateConnection)
	pages.POST(connections+"/:id/enable", h.switchConnection(true, "is enabled."))
	pages.POST(connections+"/:id/disable", h.switchConnection(false, "is disabled. Calls that would use it now fail."))
	pages.POST(connections+"/:id/test", h.testConnection)
	pages.POST(connections+"/:id/authorize", h.authorizeConnection)
	pages.POST(connections+"/:id/delete", h.deleteConnection)
	e.GET(connection.CallbackPath, h.finishAuthorization, h.identity.RequireUser)

	pages.GET(assets, h.listAssets)
	pages.GET(assets+"/new", h.newAsset)
	pages.POST(assets, h.createAsset)
	pages.GET(assets+"/:id", h.showAsset)
	pages.POST(assets+"/:id", h.updateAsset)
	pages.POST(assets+"/:id/delete", h.deleteAsset)

	const userConfigs = "/folders/:key/agents/:slug/user-configs"
	pages.GET(userConfigs, h.showUserConfigs)
	pages.POST(userConfigs+"/connect", h.connectAccount)
	pages.POST(userConfigs+"/:principal", h.setUserConfig)
	pages.GET("/my-connections", h.showMyConnections)
}

// mayInFolder only decides which buttons a page has; operations check for themselves.
func (h *Handler) mayInFolder(c echo.Context, needed access.Permissions) bool {
	_, err := h.Access.Authorize(c.Request().Context(), principal(c), folderKey(c), needed)
	return err == nil
}

func credentialPage(c echo.Context) change.Page { return change.Page{Cursor: c.QueryParam("cursor")} }

func credentialPages(c echo.Context, next string) (pages credentials.Pages) {
	path := c.Request().URL.EscapedPath()
	if c.QueryParam("cursor") != "" {
		pages.First = path
	}
	if next != "" {
		pages.Next = path + "?cursor=" + url.QueryEscape(next)
	}
	return pages
}
