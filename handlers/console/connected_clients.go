package console

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/access/authserver"
	views "portico/web/templates/directory"
)

func (h *Handler) connectedClientRoutes(pages *echo.Group) {
	pages.GET("/connected-clients", h.show(h.listConnectedClients))
	pages.POST("/connected-clients/:id/revoke", h.revokeConnectedClient)
}

func (h *Handler) listConnectedClients(c echo.Context) (templ.Component, error) {
	p, search := principal(c), authserver.Search{Page: pageOf(c), All: c.QueryParam("all") == "true"}
	clients, err := h.AuthServer.ListClients(c.Request().Context(), p, search)
	return views.ConnectedClients(p, clients.Items, search.All, clients.Next, h.tenantURL(p)+"/mcp"), err
}

func (h *Handler) revokeConnectedClient(c echo.Context) error {
	list := consoleURL(c, "connected-clients")
	if c.QueryParam("all") == "true" {
		list += "?all=true"
	}
	err := h.AuthServer.DeleteClient(c.Request().Context(), principal(c), c.Param("id"))
	return h.concludeAction(c, err, list, "The client was disconnected.")
}
