package console

import (
	"fmt"
	"strconv"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/hosted"
	"portico/web/templates/hostedagents"
	"portico/web/templates/ui"
)

func (h *Handler) hostedRoutes(pages *echo.Group) {
	const list, agent = "/folders/:key/hosted-agents", "/folders/:key/hosted-agents/:release"
	pages.GET(list, h.show(h.listHostedAgents))
	pages.GET(list+"/new", h.show(h.editHostedAgent))
	pages.POST(list+"/new", h.saveHostedAgent)
	pages.GET(agent, h.showHostedAgent)
	pages.GET(agent+"/edit", h.show(h.editHostedAgent))
	pages.POST(agent+"/edit", h.saveHostedAgent)
	pages.POST(agent+"/delete", h.deleteHostedAgent)
	pages.GET(agent+"/deployments", h.show(h.listDeployments))
	pages.GET(agent+"/deployments/:number", h.show(h.showDeployment))
	pages.POST(agent+"/deployments/:number/rollback", h.rollBackHostedAgent)
	pages.GET(agent+"/consent", h.show(h.showConsent))
	pages.POST(agent+"/consent", h.giveConsent)
	pages.POST(agent+"/consent/withdraw", h.withdrawConsent)
}

func releaseID(c echo.Context) string { return c.Param("release") }

// deploymentNumber is 0, which no deployment has, for anything but a number.
func deploymentNumber(c echo.Context) int {
	number, _ := strconv.Atoi(c.Param("number"))
	return number
}

func hostedAgentURL(c echo.Context, more ...string) string {
	return folderURL(c, append([]string{"hosted-agents", releaseID(c)}, more...)...)
}

func (h *Handler) findHostedAgent(c echo.Context, needed access.Permissions) (ui.Viewer, hosted.Agent, error) {
	viewer, err := h.viewer(c, needed)
	if err != nil {
		return viewer, hosted.Agent{}, err
	}
	agent, err := h.Hosted.FindAgent(c.Request().Context(), principal(c), folderKey(c), releaseID(c))
	return viewer, agent, err
}

func (h *Handler) listHostedAgents(c echo.Context) (templ.Component, error) {
	viewer, err := h.viewer(c, access.FolderAccess)
	if err != nil {
		return nil, err
	}
	agents, err := h.Hosted.ListAgents(c.Request().Context(), principal(c), folderKey(c), pageOf(c))
	return hostedagents.List(viewer, agents), err
}

func (h *Handler) showHostedAgent(c echo.Context) error {
	viewer, agent, err := h.findHostedAgent(c, access.FolderAccess)
	if err != nil {
		return err
	}
	var cards hostedagents.Cards
	for version, text := range map[string]*string{"": &cards.Unversioned, "1.0": &cards.V10, "0.3": &cards.V03} {
		card, err := h.Hosted.FindCard(c.Request().Context(), principal(c), folderKey(c), releaseID(c), version)
		if err != nil {
			return err
		}
		*text = ui.Indented(string(card))
	}
	return h.render(c, hostedagents.Detail(viewer, agent, cards))
}

func (h *Handler) deleteHostedAgent(c echo.Context) error {
	if err := h.Hosted.DeleteAgent(c.Request().Context(), principal(c), folderKey(c), releaseID(c)); err != nil {
		return h.redirectError(c, hostedAgentURL(c), err)
	}
	return h.redirect(c, folderURL(c, "hosted-agents"), "Hosted agent deleted.")
}

func (h *Handler) listDeployments(c echo.Context) (templ.Component, error) {
	viewer, agent, err := h.findHostedAgent(c, access.AgentsView)
	if err != nil {
		return nil, err
	}
	deployments, err := h.Hosted.ListDeployments(c.Request().Context(), principal(c), folderKey(c), releaseID(c), pageOf(c))
	return hostedagents.Deployments(viewer, agent, deployments), err
}

func (h *Handler) showDeployment(c echo.Context) (templ.Component, error) {
	viewer, agent, err := h.findHostedAgent(c, access.AgentsView)
	if err != nil {
		return nil, err
	}
	deployment, err := h.Hosted.FindDeployment(c.Request().Context(), principal(c), folderKey(c), releaseID(c), deploymentNumber(c))
	return hostedagents.Deployment(viewer, agent, deployment), err
}

func (h *Handler) rollBackHostedAgent(c echo.Context) error {
	_, err := h.Hosted.RollBack(c.Request().Context(), principal(c), folderKey(c), releaseID(c), deploymentNumber(c))
	return h.concludeAction(c, err, hostedAgentURL(c, "deployments"), fmt.Sprintf("Rolled back to deployment %d.", deploymentNumber(c)))
}

func (h *Handler) showConsent(c echo.Context) (templ.Component, error) {
	consent, err := h.Hosted.FindConsent(c.Request().Context(), principal(c), folderKey(c), releaseID(c))
	if err != nil || !h.mayInFolder(c, access.FolderAccess) {
		return hostedagents.ConsentByGrant(consent), err
	}
	viewer, agent, err := h.findHostedAgent(c, access.FolderAccess)
	return hostedagents.Consent(viewer, agent, consent), err
}

func (h *Handler) giveConsent(c echo.Context) error {
	in := hosted.ConsentInput{Reach: c.Request().PostFormValue("reach")}
	_, err := h.Hosted.Allow(c.Request().Context(), principal(c), folderKey(c), releaseID(c), in)
	return h.concludeAction(c, err, hostedAgentURL(c, "consent"), "Allowed. Go back to your conversation and ask again.")
}

func (h *Handler) withdrawConsent(c echo.Context) error {
	err := h.Hosted.Withdraw(c.Request().Context(), principal(c), folderKey(c), releaseID(c))
	return h.conclude(c, err, hostedAgentURL(c, "consent"), "Withdrawn. This agent no longer uses your connections.")
}
