package identity

import (
	"crypto/subtle"
	"net/http"

	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/access/idp"
	"portico/gateway/fault"
	views "portico/web/templates/signin"
)

func (h *Handler) showSignIn(c echo.Context) error {
	returnTo := c.QueryParam("return_to")
	if _, err := h.signedIn(c, access.DefaultTenant); err == nil {
		return c.Redirect(http.StatusSeeOther, localPath(returnTo))
	}
	return h.renderSignIn(c, returnTo, nil)
}

func (h *Handler) signIn(c echo.Context) error {
	r := c.Request()
	secret, err := h.service.SignInWithPassword(r.Context(), r.PostFormValue("username"), r.PostFormValue("password"), BrowserOf(c))
	if err != nil {
		return h.renderSignIn(c, r.FormValue("return_to"), err)
	}
	return h.enter(c, secret, r.FormValue("return_to"))
}

func (h *Handler) renderSignIn(c echo.Context, returnTo string, refusal error) error {
	needsSetUp, err := h.service.NeedsSetUp(c.Request().Context())
	if err != nil {
		return err
	}
	passwordsOff, err := h.access.PasswordsOff(c.Request().Context())
	if err != nil {
		return err
	}
	return render(c, views.Page(views.Choices{
		PasswordsOff: passwordsOff, Refused: refusal != nil,
		Action: SignInPath, ReturnTo: localPath(returnTo), NeedsSetUp: needsSetUp,
		Provider: h.service.SingleSignOn(), ProviderURL: withReturn(SingleSignOnPath, returnTo),
	}), refusal)
}

// protectSignOut lets a tab sign out whose token has gone with an earlier sign-in.
// That takes there being nothing to end, or the browser's word that the page is Portico's.
func (h *Handler) protectSignOut(next echo.HandlerFunc) echo.HandlerFunc {
	protected := h.protect(next)
	return func(c echo.Context) error {
		if c.Request().Header.Get("Sec-Fetch-Site") == "same-origin" {
			return next(c)
		}
		// A request from another site comes without the cookie, so it must not clear it.
		if _, err := h.signedIn(c, access.DefaultTenant); fault.Is(err, fault.Unauthenticated) {
			return Redirect(c, SignInPath)
		}
		return protected(c)
	}
}

func (h *Handler) signOut(c echo.Context) error {
	if err := h.endSignIn(c); err != nil {
		return err
	}
	if err := h.visits.write(c, nil); err != nil {
		return err
	}
	return Redirect(c, SignInPath)
}

// endSignIn revokes the cookie's sign-in, if it has one, so that a copy of the cookie is worthless.
func (h *Handler) endSignIn(c echo.Context) error {
	p, err := h.signedIn(c, access.DefaultTenant)
	if err == nil {
		err = h.service.DeleteSignIn(c.Request().Context(), p, p.ID, p.SignInID())
	}
	if fault.Is(err, fault.Unauthenticated) || fault.Is(err, fault.NotFound) {
		return nil
	}
	return err
}

func (h *Handler) beginSingleSignOn(c echo.Context) error {
	returnTo := localPath(c.QueryParam("return_to"))
	location, attempt, err := h.service.BeginSingleSignOn(c.Request().Context())
	if err != nil {
		return h.renderSignIn(c, returnTo, err)
	}
	err = h.attempts.write(c, values{"state": attempt.State, "nonce": attempt.Nonce, "verifier": attempt.Verifier, "return": returnTo})
	if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, location)
}

func (h *Handler) finishSingleSignOn(c echo.Context) error {
	held := h.attempts.read(c)
	attempt := idp.Attempt{State: held["state"], Nonce: held["nonce"], Verifier: held["verifier"]}
	if attempt.State == "" || subtle.ConstantTimeCompare([]byte(attempt.State), []byte(c.QueryParam("state"))) != 1 {
		return h.renderSignIn(c, "/", fault.New(fault.Unauthenticated,
			"This sign-in took too long, or did not begin in this browser at %s. Start again there.", h.access.Site.PublicURL))
	}
	if err := h.attempts.write(c, nil); err != nil {
		return err
	}
	if refusal := c.QueryParam("error"); refusal != "" {
		return h.renderSignIn(c, held["return"], fault.New(fault.Unauthenticated,
			"The identity provider did not sign you in (%.60s). Try again, or ask its administrator for access to Portico.", refusal))
	}
	secret, err := h.service.FinishSingleSignOn(c.Request().Context(), attempt, c.QueryParam("code"), BrowserOf(c))
	if err != nil {
		return h.renderSignIn(c, held["return"], err)
	}
	return h.enter(c, secret, held["return"])
}
