package identity

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/access/signin"
	"portico/gateway/fault"
)

const (
	csrfKey         = "portico.csrf"
	principalKey    = "portico.principal"
	maxReturnLength = 1500
)

var errForged = fault.New(fault.PermissionDenied,
	"This form is out of date, or was sent from another site. Reload the page and try again; Portico needs its cookie for that.")

// Principal is the user that RequireUser let in, in the route's tenant, or else nil.
func Principal(c echo.Context) *access.Principal {
	p, _ := c.Get(principalKey).(*access.Principal)
	return p
}

// CSRFToken is what a page's forms send back as the field csrf, or the header X-CSRF-Token.
func CSRFToken(c echo.Context) string {
	token, _ := c.Get(csrfKey).(string)
	return token
}

// BrowserOf describes where a request comes from.
func BrowserOf(c echo.Context) signin.Browser {
	return signin.Browser{Address: c.RealIP(), UserAgent: c.Request().UserAgent()}
}

// RequireUser lets in a signed-in user, in the route's :tenant or else the
// default one, and checks every changing method for forgery. Anyone else is sent
// to sign in. Other refusals are returned as faults.
func (h *Handler) RequireUser(next echo.HandlerFunc) echo.HandlerFunc {
	protected := h.protect(next)
	return func(c echo.Context) error {
		p, err := h.signedIn(c, cmp.Or(c.Param("tenant"), access.DefaultTenant))
		if fault.Is(err, fault.Unauthenticated) {
			return sendToSignIn(c)
		} else if err != nil {
			return err
		}
		if err := h.checkOrg(c.Param("org")); err != nil {
			return err
		}
		c.Set(principalKey, p)
		return protected(c)
	}
}

func (h *Handler) signedIn(c echo.Context, tenant string) (*access.Principal, error) {
	return h.access.SignedIn(c.Request().Context(), h.visits.read(c)[secretValue], tenant)
}

func (h *Handler) checkOrg(org string) error {
	if org != "" && !strings.EqualFold(org, h.access.Site.Org) {
		return fault.New(fault.NotFound, "There is no such organization here. This one is named %q.", h.access.Site.Org)
	}
	return nil
}

// protect gives the browser a CSRF token, and wants it back with every change.
func (h *Handler) protect(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set("Cache-Control", "no-store")
		token := h.visits.read(c)[csrfValue]
		if changes(c.Request()) && !h.genuine(c.Request(), token) {
			return errForged
		}
		if token == "" {
			token = rand.Text()
			if err := h.visits.write(c, values{csrfValue: token}); err != nil {
				return err
			}
		}
		c.Set(csrfKey, token)
		return next(c)
	}
}

func (h *Handler) genuine(r *http.Request, token string) bool {
	if token == "" || h.sameOrigin.Check(r) != nil {
		return false
	}
	sent := r.Header.Get("X-CSRF-Token")
	if sent == "" {
		sent = r.PostFormValue("csrf")
	}
	return subtle.ConstantTimeCompare([]byte(sent), []byte(token)) == 1
}

func changes(r *http.Request) bool { return r.Method != http.MethodGet && r.Method != http.MethodHead }

// IsHTMX reports whether a page's script sent the request.
func IsHTMX(c echo.Context) bool { return c.Request().Header.Get("HX-Request") != "" }

func sendToSignIn(c echo.Context) error {
	r := c.Request()
	if IsHTMX(c) && changes(r) {
		// Leaving the page would lose what was typed.
		return fault.New(fault.Unauthenticated, "Your sign-in has ended. Sign in again in another tab, then send this again.")
	}
	returnTo := r.URL.RequestURI()
	if IsHTMX(c) || changes(r) {
		returnTo = "/"
		if page, err := url.Parse(r.Referer()); err == nil {
			returnTo = page.RequestURI()
		}
	}
	return Redirect(c, withReturn(SignInPath, returnTo))
}

// Redirect leads the whole window to a location, also from a request of a page's script.
func Redirect(c echo.Context, location string) error {
	if IsHTMX(c) {
		c.Response().Header().Set("HX-Redirect", location)
		return c.NoContent(http.StatusNoContent)
	}
	return c.Redirect(http.StatusSeeOther, location)
}

func withReturn(path, returnTo string) string {
	if returnTo = localPath(returnTo); returnTo == "/" {
		return path
	}
	return path + "?" + url.Values{"return_to": {returnTo}}.Encode()
}

// localPath gives target if it is a path on this site, and the root otherwise.
// Browsers read a backslash as a slash and skip tabs and line breaks, so those
// could turn a path into another host.
func localPath(target string) string {
	strange := strings.ContainsFunc(target, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
	if strange || !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") || len(target) > maxReturnLength {
		return "/"
	}
	return target
}
