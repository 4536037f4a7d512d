package console

import (
	"errors"
	"strings"

	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/fault"
	"portico/gateway/registry"
	"portico/web/templates/agents"
)

func (h *Handler) editAgent(c echo.Context) error {
	editor, err := h.agentEditor(c)
	if err != nil {
		return err
	}
	return h.render(c, agents.Form(editor))
}

func (h *Handler) agentEditor(c echo.Context) (editor agents.Editor, err error) {
	ctx, p, slug := c.Request().Context(), principal(c), agentSlug(c)
	needed := access.AgentsEdit
	if slug == "" {
		needed = access.AgentsCreate
	}
	folder, rights, err := h.agentRights(c, needed)
	if err != nil {
		return editor, err
	}
	editor = agents.Editor{Rights: rights, Skills: 1}
	if editor.Connections, err = h.Credential.Offered(ctx, p, folderKey(c)); err != nil {
		return editor, err
	}
	if editor.Relays, err = h.Relay.Offered(ctx, p, folderKey(c)); err != nil || slug == "" {
		return editor, err
	}
	if editor.Agent, err = h.Registry.FindAgent(ctx, p, folderKey(c), slug); err != nil {
		return editor, err
	}
	callable, err := h.Registry.Lookup(ctx, folder, slug)
	if err == nil && editor.Agent.ConnectionID == "" {
		to := callable.Endpoints[0].Destination
		editor.Declared = agents.Declared{Schemes: callable.Published.Security(), Name: callable.Name, Origin: to.Origin, RelayID: to.RelayID}
	}
	return editor, err
}

func (h *Handler) saveAgent(c echo.Context) error {
	ctx, p := c.Request().Context(), principal(c)
	in, err := readAgent(readForm(c))
	var saved registry.Agent
	if slug := agentSlug(c); err == nil && slug == "" {
		saved, err = h.Registry.CreateAgent(ctx, p, folderKey(c), in)
	} else if err == nil {
		saved, err = h.Registry.UpdateAgent(ctx, p, folderKey(c), slug, in)
	}
	if err != nil {
		return h.refuseAgent(c, in, err)
	}
	return h.redirect(c, folderURL(c, "agents", saved.Slug), strings.Join(append([]string{"The agent was saved."}, saved.Notices...), " "))
}

func (h *Handler) refuseAgent(c echo.Context, typed registry.AgentInput, refusal error) error {
	editor, err := h.agentEditor(c)
	if err != nil {
		return err
	}
	editor.Agent.Headers, editor.Agent.Guardrails = *typed.Headers, *typed.Guardrails
	if typed.BuildCard != nil {
		editor.Skills = len(typed.BuildCard.Skills)
	}
	editor.Review = readReview(readForm(c))
	if foreign, warned := errors.AsType[*registry.ForeignEndpointError](refusal); warned {
		editor.Foreign, editor.Review = foreign, agents.Review{Card: reviewedCard(typed)}
		if !foreign.Overridden {
			editor.Review.Suggested = foreign.EndpointURL
		}
	}
	return h.refuse(c, refusal, agents.Form(editor))
}

func (h *Handler) agentConnections(c echo.Context) error {
	offers, err := h.Credential.Offered(c.Request().Context(), principal(c), folderKey(c))
	if err != nil {
		return err
	}
	return h.render(c, agents.ConnectionChoices(offers, c.QueryParam("connectionId"), c.QueryParam("userConnectionTemplateId")))
}

func (h *Handler) testStoredAgent(c echo.Context) error {
	return h.testAgent(c, registry.AgentInput{})
}

func (h *Handler) testAgentForm(c echo.Context) error {
	in, err := readAgent(readForm(c))
	if err != nil {
		return h.showUntested(c, err)
	}
	return h.testAgent(c, in)
}

func (h *Handler) testAgent(c echo.Context, in registry.AgentInput) error {
	trial, err := h.Registry.TestAgent(c.Request().Context(), principal(c), folderKey(c), agentSlug(c), in)
	if err != nil {
		return h.showUntested(c, err)
	}
	var declared agents.Declared
	if trial.LacksCredentials() {
		declared = agents.Declared{Schemes: trial.Security, Name: trial.AgentName, Origin: trial.EndpointOrigin, RelayID: trial.RelayID}
	}
	return h.render(c, agents.Trial(trial, declared))
}

func (h *Handler) showUntested(c echo.Context, err error) error {
	if !fault.Is(err, fault.InvalidInput) {
		return err
	}
	var problems []string
	for _, problem := range fault.All(err) {
		problems = append(problems, explain(c, problem))
	}
	return h.render(c, agents.NotTried(problems))
}
