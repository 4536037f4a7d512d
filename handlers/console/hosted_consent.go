package console

import (
	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/hosted"
	"portico/web/templates/hostedagents"
)

func (h *Handler) showConsent(c echo.Context) error {
	viewer, agent, err := h.findHostedAgent(c, access.FolderAccess)
	if err != nil {
		return err
	}
	consent, err := h.Hosted.FindConsent(c.Request().Context(), principal(c), folderKey(c), releaseID(c))
	if err != nil {
		return err
	}
	return h.render(c, hostedagents.Consent(viewer, agent, consent))
}

func (h *Handler) giveConsent(c echo.Context) error {
	in := hosted.ConsentInput{Reach: c.Request().PostFormValue("reach")}
	if _, err := h.Hosted.Allow(c.Request().Context(), principal(c), folderKey(c), releaseID(c), in); err != nil {
		return h.redirectError(c, hostedAgentURL(c, "consent"), err)
	}
	return h.redirect(c, hostedAgentURL(c, "consent"), "Allowed. Go back to your conversation and ask again.")
}

func (h *Handler) withdrawConsent(c echo.Context) error {
	if err := h.Hosted.Withdraw(c.Request().Context(), principal(c), folderKey(c), releaseID(c)); err != nil {
		return err
	}
	return h.redirect(c, hostedAgentURL(c, "consent"), "Withdrawn. This agent no longer uses your connections.")
}
