// Package console serves the admin console: each handler reads a form, calls one
// operation of the gateway, and renders a page.
package console

import (
	"github.com/labstack/echo/v4"

	"portico/gateway"
	"portico/handlers/identity"
	"portico/web/static"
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

	pages := e.Group(consoleRoute, signIn.RequireUser, h.guardEdits)
	pages.GET("", h.home)
	pages.GET("/", h.home)
	pages.GET("/folders/:key", h.home)
	h.accessRoutes(pages)
	h.agentRoutes(pages)
	h.credentialRoutes(e, pages)
	h.guardrailRoutes(pages)
	h.hostedRoutes(pages)
	h.relayRoutes(pages)
	h.playgroundRoutes(pages)
	h.recordRoutes(pages)
}
