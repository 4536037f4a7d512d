package identity

import (
	"log/slog"
	"math"
	"net/http"
	"strconv"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/fault"
	views "portico/web/templates/signin"
	"portico/web/templates/ui"
)

// render shows a page with the status and the messages of refusal, which may be nil.
func render(c echo.Context, page templ.Component, refusal error) error {
	ctx, status := ui.WithFrame(c.Request().Context(), ui.Frame{CSRF: CSRFToken(c)}), http.StatusOK
	if refusal != nil {
		shown := &ui.Refusal{Typed: c.Request().PostForm}
		for _, problem := range fault.All(refusal) {
			shown.Problems = append(shown.Problems, ui.Problem{Field: problem.Field, Message: problem.Message})
		}
		ctx, status = ui.WithRefusal(ctx, shown), announce(c, fault.From(refusal))
	}
	templ.Handler(page, templ.WithStatus(status)).ServeHTTP(c.Response(), c.Request().WithContext(ctx))
	return nil
}

// announce logs a failure of Portico's own, sets Retry-After, and gives the status.
func announce(c echo.Context, problem *fault.Error) int {
	if problem.Reason == fault.Internal || problem.Reason == fault.StorageUnavailable {
		slog.Error("A sign-in request failed", "route", c.Path(), "error", problem.Cause)
	}
	if problem.RetryAfter > 0 {
		c.Response().Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(problem.RetryAfter.Seconds()))))
	}
	return problem.Reason.Status()
}

// explainErrors turns an error into a page.
func (h *Handler) explainErrors(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if err := next(c); err != nil {
			return render(c, views.Refused(SignInPath), err)
		}
		return nil
	}
}
