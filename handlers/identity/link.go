package identity

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/access/signin"
	"portico/gateway/fault"
	views "portico/web/templates/signin"
)

func (h *Handler) showSetUp(c echo.Context) error {
	if err := h.service.CheckSetUp(c.Request().Context(), c.QueryParam("code")); err != nil {
		return err
	}
	return render(c, views.SetUp(c.QueryParam("code")), nil)
}

func (h *Handler) setUp(c echo.Context) error {
	r := c.Request()
	code := r.FormValue("code")
	chosen := signin.NewPassword{Password: r.PostFormValue("password"), RepeatPassword: r.PostFormValue("repeatPassword")}
	secret, err := h.service.SetUp(r.Context(), code, r.PostFormValue("username"), chosen, BrowserOf(c))
	if fault.Is(err, fault.NotFound) {
		return err
	} else if err != nil {
		return render(c, views.SetUp(code), err)
	}
	return h.enter(c, secret, "/")
}

// followLink also lets a browser that is still signed in follow a spent link.
func (h *Handler) followLink(c echo.Context) error {
	secret, refusal := h.service.SignInWithLink(c.Request().Context(), c.QueryParam("code"), BrowserOf(c))
	if refusal == nil {
		return h.enter(c, secret, c.QueryParam("return_to"))
	}
	if _, err := h.signedIn(c, access.DefaultTenant); err != nil {
		return refusal
	}
	return c.Redirect(http.StatusSeeOther, localPath(c.QueryParam("return_to")))
}
