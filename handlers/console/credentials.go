package console

import (
	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/credential/connection"
)

func (h *Handler) credentialRoutes(e *echo.Echo, pages *echo.Group) {
	const connections, assets = "/folders/:key/connections", "/folders/:key/assets"
	pages.GET(connections, h.show(h.listConnections))
	pages.GET(connections+"/new", h.newConnection)
	pages.POST(connections, h.createConnection)
	pages.GET(connections+"/:id", h.show(h.connectionPage))
	pages.POST(connections+"/:id", h.submit(h.connectionPage, h.updateConnection))
	pages.POST(connections+"/:id/enable", h.switchConnection(true, "is enabled."))
	pages.POST(connections+"/:id/disable", h.switchConnection(false, "is disabled. Calls that would use it now fail."))
	pages.POST(connections+"/:id/test", h.testConnection)
	pages.POST(connections+"/:id/authorize", h.authorizeConnection)
	pages.POST(connections+"/:id/delete", h.deleteConnection)
	e.GET(connection.CallbackPath, h.finishAuthorization, h.identity.RequireUser)

	pages.GET(assets, h.show(h.listAssets))
	pages.GET(assets+"/new", h.show(h.newAsset))
	pages.POST(assets, h.createAsset)
	pages.GET(assets+"/:id", h.show(h.showAsset))
	pages.POST(assets+"/:id", h.updateAsset)
	pages.POST(assets+"/:id/delete", h.deleteAsset)

	const userConfigs = "/folders/:key/agents/:slug/user-configs"
	pages.GET(userConfigs, h.showUserConfigs)
	pages.POST(userConfigs+"/connect", h.connectAccount)
	pages.POST(userConfigs+"/:principal", h.setUserConfig)
	pages.GET("/my-connections", h.show(h.showMyConnections))
}

// mayInFolder only decides which buttons a page has; operations check for themselves.
func (h *Handler) mayInFolder(c echo.Context, needed access.Permissions) bool {
	_, err := h.viewer(c, needed)
	return err == nil
}
