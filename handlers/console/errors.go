package console

import (
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"portico/gateway/fault"
	"portico/handlers/identity"
	"portico/web/templates/home"
	"portico/web/templates/ui"
)

// showError answers for any error that a handler or the router returns.
func (h *Handler) showError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	status, message := describeError(c, err)
	if err := h.sendError(c, status, message); err != nil {
		slog.Debug("An error page was not sent", "error", err)
	}
}

func (h *Handler) sendError(c echo.Context, status int, message string) error {
	ctx := c.Request().Context()
	if strings.Contains(c.Request().URL.Path, "/api/v1") {
		c.Response().Header().Set(echo.HeaderContentType, "application/problem+json")
		return c.JSON(status, huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: message})
	}
	switch from, wasDeclined := c.Get(declined).(string); {
	case isHeld(c):
		return h.askFirst(c)
	case wasDeclined: // A button has no form to come back with.
		return h.redirectWith(c, from, ui.Flash{Tone: ui.Neutral, Text: "Nothing was changed."})
	case identity.IsHTMX(c) && status == http.StatusPreconditionFailed:
		// A button of a stale page works again only once the page is read anew.
		h.leaveFlash(c, ui.Flash{Tone: ui.Danger, Text: message})
		c.Response().Header().Set("HX-Refresh", "true")
		return c.NoContent(status)
	case identity.IsHTMX(c):
		// The page shows this in a toast, and keeps what was typed.
		c.Response().Header().Set("X-Portico-Problem", url.PathEscape(message))
	}
	if principal(c) != nil && h.renderStatus(ctx, c, status, home.Error(status, message)) == nil {
		return nil
	}
	return send(ctx, c, status, home.BareError(status, message))
}

func describeError(c echo.Context, err error) (status int, message string) {
	routing, fromEcho := errors.AsType[*echo.HTTPError](err)
	if !fromEcho {
		problem := fault.From(err)
		return problem.Reason.Status(), explain(c, problem)
	}
	switch routing.Code {
	case http.StatusNotFound:
		return routing.Code, "There is nothing at this address. Check it for a typing mistake."
	case http.StatusRequestEntityTooLarge:
		return routing.Code, "That is more than Portico accepts at once. Send something smaller."
	}
	message, _ = routing.Message.(string)
	return routing.Code, message
}
