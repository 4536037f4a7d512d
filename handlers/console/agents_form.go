package console

import (
	"errors"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/registry"
	"portico/web/templates/agents"
)

func (h *Handler) editAgent(c echo.Context) (templ.Component, error) {
	editor, err := h.agentEditor(c)
	return agents.Form(editor), err
}

func (h *Handler) agentEditor(c echo.Context) (editor agents.Editor, err error) {
	ctx, p, slug := c.Request().Context(), principal(c), agentSlug(c)
	needed := access.AgentsEdit
	if slug == "" {
		needed = access.AgentsCreate
	}
	viewer, err := h.viewer(c, needed)
	if err != nil {
		return editor, err
	}
	editor = agents.Editor{Viewer: viewer, Skills: 1}
	if editor.Connections, err = h.Credential.Offered(ctx, p, folderKey(c)); err != nil {
		return editor, err
	}
	if editor.Relays, err = h.Relay.Offered(ctx, p, folderKey(c)); err != nil || slug == "" {
		return editor, err
	}
	if editor.Agent, err = h.Registry.FindAgent(ctx, p, folderKey(c), slug); err != nil {
		return editor, err
	}
	editor.Built = editor.Agent.CardDraft()
	editor.Skills = max(len(editor.Built.Skills), 1)
	callable, err := h.Registry.Lookup(ctx, viewer.Folder, slug)
	if err == nil && editor.Agent.ConnectionID == "" {
		to := callable.Called()[0].Destination
		editor.Declared = agents.Declared{Schemes: callable.Published.Security(), Name: callable.Name, Origin: to.Origin, RelayID: to.RelayID}
	}
	return editor, err
}

func (h *Handler) saveAgent(c echo.Context) error {
	typed, err := readAgent(c)
	if err != nil {
		return h.refuseAgent(c, typed, err)
	}
	fetched, err := h.fetchToSave(c, &typed)
	if err != nil {
		return h.refuseAgent(c, typed, err)
	}
	saved, err := h.Registry.SaveFetched(c.Request().Context(), principal(c), folderKey(c), agentSlug(c),
		typed.edit, fetched)
	if err != nil {
		return h.refuseAgent(c, typed, err)
	}
	h.Registry.CheckSoon(saved)
	return h.redirect(c, folderURL(c, "agents", saved.Slug), strings.Join(append([]string{"The agent was saved."}, saved.Notices...), " "))
}

// fetchToSave drops an override that only accepts the card's own address, so that calls go on following the card.
func (h *Handler) fetchToSave(c echo.Context, typed *agentForm) (registry.FetchedCard, error) {
	if !typed.acceptsSuggestion() {
		return h.fetchReviewed(c, *typed)
	}
	plain := *typed
	plain.Endpoint.URL = ""
	fetched, err := h.Registry.FetchCard(c.Request().Context(), principal(c), folderKey(c), agentSlug(c), plain.edit)
	switch foreign := fetched.Foreign; {
	case err != nil:
	case foreign != nil && foreign.EndpointURL != typed.Suggested: // The card has changed since the warning.
		err = foreign.Refusal()
	case foreign == nil || !foreign.Others: // Otherwise the override keeps calls from origins that nobody was shown.
		*typed = plain
	}
	return fetched, err
}

// fetchReviewed fetches the form's card, and refuses it until the user has seen where calls would go.
func (h *Handler) fetchReviewed(c echo.Context, typed agentForm) (registry.FetchedCard, error) {
	fetched, err := h.Registry.FetchCard(c.Request().Context(), principal(c), folderKey(c), agentSlug(c), typed.edit)
	if foreign := fetched.Foreign; err == nil && foreign != nil && (!foreign.Overridden || !typed.reviewed()) {
		err = foreign.Refusal()
	}
	return fetched, err
}

func (h *Handler) refuseAgent(c echo.Context, typed agentForm, refusal error) error {
	editor, err := h.agentEditor(c)
	if err != nil {
		return err
	}
	editor.Agent.Headers, editor.Agent.Policy.Guardrails, editor.Review = typed.Headers, typed.Guardrails, typed.Review
	if typed.BuildCard != nil {
		editor.Skills = len(typed.BuildCard.Skills)
	}
	if foreign, warned := errors.AsType[*registry.ForeignEndpointError](refusal); warned {
		editor.Foreign, editor.Review = foreign, agents.Review{Card: typed.cardToFetch()}
		if !foreign.Overridden {
			editor.Review.Suggested = foreign.EndpointURL
		}
	}
	return h.refuse(c, refusal, agents.Form(editor))
}

func (h *Handler) agentConnections(c echo.Context) (templ.Component, error) {
	offers, err := h.Credential.Offered(c.Request().Context(), principal(c), folderKey(c))
	return agents.ConnectionChoices(offers, c.QueryParam("connectionId"), c.QueryParam("userConnectionTemplateId")), err
}

func (h *Handler) testStoredAgent(c echo.Context) error {
	return h.testAgent(c, func(*registry.Spec) error { return nil })
}

func (h *Handler) testAgentForm(c echo.Context) error {
	typed, err := readAgent(c)
	if err == nil && agentSlug(c) != "" && typed.Endpoint.URL != "" && !typed.reviewed() {
		// An override from the previous card gets no probe unasked. The trial explains any other failure.
		if fetched, refusal := h.fetchReviewed(c, typed); fetched.Foreign != nil {
			err = refusal
		}
	}
	if err != nil {
		return h.showUntested(c, err)
	}
	return h.testAgent(c, typed.edit)
}

func (h *Handler) testAgent(c echo.Context, edit change.Edit[registry.Spec]) error {
	trial, err := h.Registry.TestAgent(c.Request().Context(), principal(c), folderKey(c), agentSlug(c), edit)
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
	problems := each.Map(fault.All(err), func(problem *fault.Error) string { return explain(c, problem) })
	return h.render(c, agents.NotTried(problems))
}
