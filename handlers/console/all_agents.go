package console

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway"
	"portico/gateway/fault"
	"portico/web/templates/allagents"
)

func (h *Handler) allAgentsRoutes(pages *echo.Group) {
	pages.GET("/agents", h.show(func(c echo.Context) (templ.Component, error) {
		return h.listAllAgents(c, allagents.Batch{})
	}))
	pages.POST("/agents", h.actOnAgents)
}

func (h *Handler) listAllAgents(c echo.Context, batch allagents.Batch) (templ.Component, error) {
	query := queryOf[gateway.AgentQuery](c)
	query.Page = pageOf(c)
	list, err := h.ListAllAgents(c.Request().Context(), principal(c), query)
	problem, err := filterProblem(err)
	return allagents.Page(allagents.View{AgentList: list, At: address(c), Problem: problem, Batch: batch}), err
}

// actOnAgents answers with the list as it then is, under what came of the action for each agent.
func (h *Handler) actOnAgents(c echo.Context) error {
	ctx, p := c.Request().Context(), principal(c)
	batch := allagents.Batch{Action: c.FormValue("action"), Chosen: c.Request().PostForm["agent"]}
	var outcomes []gateway.AgentOutcome
	var refusal error
	switch batch.Action {
	case allagents.Test:
		outcomes, refusal = h.TestAgents(ctx, p, batch.Chosen)
	case allagents.Activate, allagents.Deactivate:
		outcomes, refusal = h.SwitchAgents(ctx, p, batch.Chosen, batch.Action == allagents.Activate)
	default:
		refusal = fault.New(fault.InvalidInput, "Choose Test, Activate or Deactivate.")
	}
	if isHeld(c) {
		return h.askFirst(c)
	}
	for _, outcome := range outcomes {
		result := allagents.Result{AgentOutcome: outcome}
		if outcome.Err != nil {
			result.Refusal = explain(c, fault.From(outcome.Err))
		}
		batch.Results = append(batch.Results, result)
	}
	page, err := h.listAllAgents(c, batch)
	if err != nil {
		return err
	}
	if refusal != nil {
		return h.refuse(c, refusal, page)
	}
	return h.render(c, page)
}
