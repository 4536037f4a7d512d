package identity

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/fault"
	views "portico/web/templates/signin"
)

// CommandLineClientID is the public OAuth client that `portico auth` signs in as.
const CommandLineClientID = "portico-cli"

var (
	// A code goes only to the user's own machine (RFC 8252, section 7.3).
	loopbackRedirect = regexp.MustCompile(`^http://(127\.0\.0\.1|\[::1\]):\d{1,5}/callback$`)
	s256Challenge    = regexp.MustCompile(`^[\w-]{43}$`)
)

// approval is the command line's request for a token. It stays in the page's query.
type approval struct {
	principal                     *access.Principal
	scopes                        []string
	redirectURI, state, challenge string
}

func (h *Handler) readApproval(c echo.Context) (approval, error) {
	a := approval{
		scopes:      strings.Fields(cmp.Or(c.QueryParam("scope"), access.ScopeA2A)),
		redirectURI: c.QueryParam("redirect_uri"), state: c.QueryParam("state"), challenge: c.QueryParam("code_challenge"),
	}
	if c.QueryParam("client_id") != CommandLineClientID || !loopbackRedirect.MatchString(a.redirectURI) ||
		c.QueryParam("code_challenge_method") != "S256" || !s256Challenge.MatchString(a.challenge) {
		return a, fault.New(fault.InvalidInput, "This is not a whole link from portico auth. Run the command again, and open the link it prints.")
	}
	err := h.checkOrg(c.QueryParam("org"))
	if err == nil {
		a.principal, err = h.signedIn(c, cmp.Or(c.QueryParam("tenant"), access.DefaultTenant))
	}
	return a, err
}

func (h *Handler) showApproval(c echo.Context) error {
	a, err := h.readApproval(c)
	if err != nil {
		return err
	}
	return render(c, views.Approve(c.Request().URL.RequestURI(), a.principal, a.scopes), nil)
}

func (h *Handler) approve(c echo.Context) error {
	a, err := h.readApproval(c)
	if err != nil {
		return err
	}
	answer := url.Values{"state": {a.state}, "error": {"access_denied"}}
	if c.Request().PostFormValue("decision") == "approve" {
		code, err := h.service.ApproveCommandLine(c.Request().Context(), a.principal, a.scopes, a.challenge)
		if err != nil {
			return err
		}
		answer = url.Values{"state": {a.state}, "code": {code}}
	}
	return c.Redirect(http.StatusSeeOther, a.redirectURI+"?"+answer.Encode())
}
