package console

import (
	"errors"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/card"
	"portico/gateway/registry"
	"portico/gateway/wire"
	"portico/web/templates/agents"
)

func (h *Handler) agentRoutes(g *echo.Group) {
	const list, agent, unsaved = "/folders/:key/agents", "/folders/:key/agents/:slug", "/folders/:key/agents/" + agents.New
	g.GET(list, h.show(h.listAgents))
	g.GET(unsaved, h.show(h.editAgent))
	g.GET(unsaved+"/connections", h.show(h.agentConnections))
	g.POST(unsaved+"/edit", h.saveAgent)
	g.POST(unsaved+"/edit/test", h.testAgentForm)
	g.GET(agent, h.showAgent)
	g.GET(agent+"/edit", h.show(h.editAgent))
	g.POST(agent+"/edit", h.saveAgent)
	g.POST(agent+"/edit/test", h.testAgentForm)
	g.POST(agent+"/test", h.testStoredAgent)
	g.POST(agent+"/refresh", h.refreshAgent)
	g.POST(agent+"/activate", h.switchAgent(true, " is active again."))
	g.POST(agent+"/deactivate", h.switchAgent(false, " is inactive, and refuses calls."))
	g.POST(agent+"/delete", h.deleteAgent)
}

// agentSlug is empty on the pages of an agent that is not saved yet.
func agentSlug(c echo.Context) string { return c.Param("slug") }

func (h *Handler) listAgents(c echo.Context) (templ.Component, error) {
	viewer, err := h.viewer(c, access.AgentsView)
	if err != nil {
		return nil, err
	}
	filter := queryOf[registry.AgentFilter](c)
	found, err := h.Registry.ListAgents(c.Request().Context(), principal(c), folderKey(c), filter, pageOf(c))
	return agents.List(agents.Listing{Viewer: viewer, Agents: found.Items, Next: found.Next, Filter: filter}), err
}

func (h *Handler) refreshAgent(c echo.Context) error {
	ctx, slug := c.Request().Context(), agentSlug(c)
	confirmed := registry.Confirmation{Origins: strings.Fields(c.FormValue("confirmOrigin"))}
	refreshed, err := h.Registry.RefreshAgent(ctx, principal(c), folderKey(c), slug, confirmed)
	if move, ok := errors.AsType[*registry.MovedError](err); ok {
		agent, err := h.Registry.FindAgent(ctx, principal(c), folderKey(c), slug)
		if err != nil {
			return err
		}
		return h.render(c, agents.ConfirmMove(agent, move))
	}
	if err != nil {
		return h.redirectError(c, folderURL(c, "agents", slug), err)
	}
	return h.render(c, agents.Refreshed(refreshed))
}

func (h *Handler) switchAgent(active bool, outcome string) echo.HandlerFunc {
	return func(c echo.Context) error {
		agent, err := h.Registry.SaveAgent(c.Request().Context(), principal(c), folderKey(c), agentSlug(c),
			func(spec *registry.Spec) error {
				spec.Active = active
				return nil
			})
		return h.conclude(c, err, folderURL(c, "agents", agent.Slug), agent.Name+outcome)
	}
}

func (h *Handler) deleteAgent(c echo.Context) error {
	err := h.Registry.DeleteAgent(c.Request().Context(), principal(c), folderKey(c), agentSlug(c))
	return h.conclude(c, err, folderURL(c, "agents"), "The agent was deleted.")
}

func (h *Handler) showAgent(c echo.Context) error {
	ctx := c.Request().Context()
	viewer, err := h.viewer(c, access.AgentsView)
	if err != nil {
		return err
	}
	page := agents.Overview{Viewer: viewer}
	if page.Agent, err = h.Registry.FindAgent(ctx, principal(c), folderKey(c), agentSlug(c)); err != nil {
		return err
	}
	callable, err := h.Registry.Lookup(ctx, viewer.Folder, agentSlug(c))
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
