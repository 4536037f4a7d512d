package console

import (
	"slices"

	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/card"
	"portico/gateway/wire"
	"portico/web/templates/agents"
)

func (h *Handler) showAgent(c echo.Context) error {
	ctx := c.Request().Context()
	folder, rights, err := h.agentRights(c, access.AgentsView)
	if err != nil {
		return err
	}
	page := agents.Overview{Rights: rights}
	if page.Agent, err = h.Registry.FindAgent(ctx, principal(c), folderKey(c), agentSlug(c)); err != nil {
		return err
	}
	callable, err := h.Registry.Lookup(ctx, folder, agentSlug(c))
	if err != nil {
		return err
	}
	page.Offered = callable.Offered()
	versions := slices.DeleteFunc([]wire.Version{wire.V10, wire.V03}, func(version wire.Version) bool {
		return len(callable.Bindings(version)) == 0
	})
	if len(versions) > 1 {
		versions = slices.Insert(versions, 0, "")
	}
	for _, version := range versions {
		served, err := callable.Card(version)
		if err != nil {
			return err
		}
		parsed, err := card.Parse(served)
		if err != nil {
			return err
		}
		page.Served = append(page.Served, agents.ServedCard{Version: version, JSON: string(served)})
		page.Skills = parsed.Skills
	}
	return h.render(c, agents.Page(page))
}
