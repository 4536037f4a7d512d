package console

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/relay"
	"portico/web/templates/relays"
)

func (h *Handler) relayRoutes(pages *echo.Group) {
	pages.GET("/admin/relays", h.show(h.listRelays))
	pages.GET("/admin/relays/new", h.show(h.newRelay))
	pages.POST("/admin/relays", h.submit(h.newRelay, h.createRelay))
	pages.GET("/admin/relays/:id", h.show(h.showRelay))
	pages.GET("/admin/relays/:id/edit", h.show(h.relayEditPage))
	pages.POST("/admin/relays/:id", h.submit(h.relayEditPage, h.updateRelay))
	pages.POST("/admin/relays/:id/rotate", h.rotateRelayToken)
	pages.POST("/admin/relays/:id/delete", h.deleteRelay)
}

func (h *Handler) listRelays(c echo.Context) (templ.Component, error) {
	list, err := h.Relay.ListRelays(c.Request().Context(), principal(c), pageOf(c))
	return relays.List(list), err
}

func (h *Handler) showRelay(c echo.Context) (templ.Component, error) {
	found, err := h.Relay.FindRelay(c.Request().Context(), principal(c), c.Param("id"))
	return relays.Show(relay.Issued{Relay: found}), err
}

func (h *Handler) newRelay(c echo.Context) (templ.Component, error) {
	folders, err := h.relayFolderChoices(c)
	return relays.New(folders), err
}

type newRelay struct {
	relay.Spec
	Allow []string `json:"allow"`
}

func (h *Handler) createRelay(c echo.Context) error {
	typed, err := decodeForm[newRelay](c)
	if err != nil {
		return err
	}
	issued, err := h.Relay.CreateRelay(c.Request().Context(), principal(c), typed.Spec, typed.Allow)
	if err != nil {
		return err
	}
	return h.showRelayToken(c, issued)
}

func (h *Handler) updateRelay(c echo.Context) error {
	_, err := h.Relay.UpdateRelay(c.Request().Context(), principal(c), c.Param("id"), formEdit[relay.Spec](c))
	return h.conclude(c, err, consoleURL(c, "admin", "relays", c.Param("id")), "The relay is saved.")
}

func (h *Handler) rotateRelayToken(c echo.Context) error {
	issued, err := h.Relay.RotateToken(c.Request().Context(), principal(c), c.Param("id"))
	if err != nil {
		return err
	}
	return h.showRelayToken(c, issued)
}

func (h *Handler) deleteRelay(c echo.Context) error {
	err := h.Relay.DeleteRelay(c.Request().Context(), principal(c), c.Param("id"))
	return h.conclude(c, err, consoleURL(c, "admin", "relays"), "The relay is deleted, and its clients are disconnected.")
}

// showRelayToken answers with the page itself, as a redirect would have to store the token.
func (h *Handler) showRelayToken(c echo.Context, issued relay.Issued) error {
	c.Response().Header().Set("HX-Replace-Url", consoleURL(c, "admin", "relays", issued.ID))
	return h.render(c, relays.Show(issued))
}

func (h *Handler) relayEditPage(c echo.Context) (templ.Component, error) {
	found, err := h.Relay.FindRelay(c.Request().Context(), principal(c), c.Param("id"))
	if err != nil {
		return nil, err
	}
	folders, err := h.relayFolderChoices(c)
	return relays.Edit(found, folders), err
}

// relayFolderChoices is every folder: one that the form left out would lose its grant on saving.
func (h *Handler) relayFolderChoices(c echo.Context) ([]access.Folder, error) {
	if err := principal(c).RequireAdmin(); err != nil {
		return nil, err
	}
	var folders []access.Folder
	var search directory.FolderSearch
	search.Limit = change.MaxPageSize
	for {
		list, err := h.Directory.ListFolders(c.Request().Context(), principal(c), search)
		folders, search.Cursor = append(folders, list.Items...), list.Next
		if err != nil || list.Next == "" {
			return folders, err
		}
	}
}
