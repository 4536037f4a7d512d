package console

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/credential/connection"
	"portico/web/templates/credentials"
	"portico/web/templates/ui"
)

func (h *Handler) listConnections(c echo.Context) (templ.Component, error) {
	list, err := h.Credential.Connections.ListConnections(c.Request().Context(), principal(c), folderKey(c), pageOf(c))
	mayAdd := h.mayInFolder(c, access.ConnectionsCreate) || h.mayInFolder(c, access.ConnectionsEdit)
	return credentials.Connections(list.Items, mayAdd, list.Next), err
}

func (h *Handler) switchConnection(enabled bool, outcome string) echo.HandlerFunc {
	return func(c echo.Context) error {
		saved, err := h.Credential.Connections.SaveConnection(c.Request().Context(), principal(c), folderKey(c),
			c.Param("id"), func(spec *connection.Spec) error {
				spec.Enabled = enabled
				return nil
			})
		return h.conclude(c, err, folderURL(c, "connections", saved.ID), saved.Name+" "+outcome)
	}
}

// testConnection tries the form that came with the request, or else what is stored.
func (h *Handler) testConnection(c echo.Context) error {
	if c.FormValue("kind") != "" {
		return h.testConnectionForm(c)
	}
	trial, err := h.Credential.Connections.TestConnection(c.Request().Context(), principal(c), folderKey(c), c.Param("id"))
	if err != nil {
		return err
	}
	return h.redirectWith(c, folderURL(c, "connections", c.Param("id")), credentials.TrialOutcome(trial))
}

func (h *Handler) testConnectionForm(c echo.Context) error {
	ctx, connections, id := c.Request().Context(), h.Credential.Connections, c.Param("id")
	if id == credentials.New {
		id = ""
	}
	trial, err := connections.TestEdit(ctx, principal(c), folderKey(c), id, connectionEdit(c, id))
	if err != nil {
		return h.showUntested(c, err)
	}
	if id == "" {
		return h.render(c, credentials.Trial(trial, nil))
	}
	stored, err := connections.FindConnection(ctx, principal(c), folderKey(c), id)
	if err != nil {
		return err
	}
	return h.render(c, credentials.Trial(trial, &stored))
}

func (h *Handler) deleteConnection(c echo.Context) error {
	err := h.Credential.Connections.DeleteConnection(c.Request().Context(), principal(c), folderKey(c), c.Param("id"))
	list := folderURL(c, "connections")
	if !h.mayInFolder(c, access.ConnectionsView) {
		list = consoleURL(c, "my-connections")
	}
	return h.conclude(c, err, list, "The connection is deleted.")
}

func (h *Handler) authorizeConnection(c echo.Context) error {
	provider, err := h.Credential.Connections.BeginAuthorization(c.Request().Context(), principal(c), folderKey(c), c.Param("id"),
		folderURL(c, "connections", c.Param("id")))
	return h.conclude(c, err, provider, "")
}

func (h *Handler) finishAuthorization(c echo.Context) error {
	result, err := h.Credential.Connections.FinishAuthorization(c.Request().Context(), principal(c), connection.Callback{
		State: c.QueryParam("state"), Code: c.QueryParam("code"), Error: c.QueryParam("error"), ErrorDescription: c.QueryParam("error_description"),
	})
	switch {
	case result.ReturnTo == "":
		return err
	case err != nil:
		return h.redirectError(c, result.ReturnTo, err)
	case !result.Renewable:
		return h.redirectWith(c, result.ReturnTo, ui.Flash{Tone: ui.Warning, Text: "Connected, but the provider gave no refresh token, " +
			"so you will have to connect again when this one ends. The scope offline_access, or access_type=offline, usually asks for one."})
	}
	return h.redirect(c, result.ReturnTo, "Connected.")
}
