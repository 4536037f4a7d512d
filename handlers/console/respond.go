package console

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"

	"github.com/a-h/templ"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/fault"
	"portico/handlers/identity"
	"portico/web/templates/ui"
)

// A pageFunc reads what a page shows. Beside an error, its page is never rendered.
type pageFunc func(echo.Context) (templ.Component, error)

// show is the handler of a page.
func (h *Handler) show(read pageFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		page, err := read(c)
		if err != nil {
			return err
		}
		return h.render(c, page)
	}
}

// byID is a page that shows only what an operation gives for the route's :id.
func byID[T any](
	find func(context.Context, *access.Principal, string) (T, error), view func(T) templ.Component,
) pageFunc {
	return func(c echo.Context) (templ.Component, error) {
		found, err := find(c.Request().Context(), principal(c), c.Param("id"))
		return view(found), err
	}
}

// submit is the handler of a form, which comes back if save fails.
func (h *Handler) submit(form pageFunc, save echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		page, err := form(c)
		if err != nil {
			return err
		}
		if err := save(c); err != nil {
			return h.refuse(c, err, page)
		}
		return nil
	}
}

// render answers with a page or a fragment.
func (h *Handler) render(c echo.Context, page templ.Component) error {
	return h.renderStatus(c.Request().Context(), c, http.StatusOK, page)
}

// refuse shows a form again, with what was typed and why it was turned down.
func (h *Handler) refuse(c echo.Context, err error, page templ.Component) error {
	_, _ = decodeForm[struct{}](c) // It tidies the posted form, if no handler has read it.
	refusal := &ui.Refusal{Typed: c.Request().PostForm}
	if err = h.Hub.CheckUnstored(c.Request().Context(), err); fault.Is(err, fault.Stale) {
		refusal.Conflict = staleEdit(c)
	}
	for _, problem := range fault.All(err) {
		refusal.Problems = append(refusal.Problems, ui.Problem{Field: problem.Field, Message: explain(c, problem)})
	}
	return h.renderStatus(ui.WithRefusal(c.Request().Context(), refusal), c, fault.From(err).Reason.Status(), page)
}

func (h *Handler) renderStatus(ctx context.Context, c echo.Context, status int, page templ.Component) error {
	if isHeld(c) {
		return h.askFirst(c)
	}
	return h.renderFramed(ctx, c, status, page)
}

func (h *Handler) renderFramed(ctx context.Context, c echo.Context, status int, page templ.Component) error {
	frame, err := h.frame(c)
	if err != nil {
		return err
	}
	return send(h.withSurroundings(ui.WithFrame(ctx, frame), c), c, status, page)
}

// send renders the whole page first, so that a failure can still become an error page.
func send(ctx context.Context, c echo.Context, status int, page templ.Component) error {
	var body bytes.Buffer
	if err := page.Render(ctx, &body); err != nil {
		return err
	}
	return c.HTMLBlob(status, body.Bytes())
}

// redirect goes on to a page, which shows the message unless it is empty.
func (h *Handler) redirect(c echo.Context, to, message string) error {
	return h.redirectWith(c, to, outcome(c.Request().Context(), message))
}

// conclude goes on to a page with the message, unless there is an error to return.
func (h *Handler) conclude(c echo.Context, err error, to, message string) error {
	if err != nil {
		return err
	}
	return h.redirect(c, to, message)
}

// concludeAction goes on to a page with the message or the error.
func (h *Handler) concludeAction(c echo.Context, err error, to, message string) error {
	if err != nil {
		return h.redirectError(c, to, err)
	}
	return h.redirect(c, to, message)
}

// redirectError goes on to a page, which shows why an action failed.
func (h *Handler) redirectError(c echo.Context, to string, err error) error {
	return h.redirectWith(c, to, ui.Flash{Tone: ui.Danger, Text: explain(c, fault.From(err))})
}

func (h *Handler) redirectWith(c echo.Context, to string, message ui.Flash) error {
	if isHeld(c) {
		return h.askFirst(c)
	}
	if message.Text != "" {
		h.leaveFlash(c, message)
	}
	return identity.Redirect(c, to)
}

// explain is what the user is told. A failure of Portico's own is logged under
// a reference that they can quote.
func explain(c echo.Context, problem *fault.Error) string {
	if problem.Reason == fault.Stale {
		return staleEdit(c).Summary()
	}
	if problem.Reason != fault.Internal && problem.Reason != fault.StorageUnavailable || c.Request().Context().Err() != nil {
		return problem.Message
	}
	reference := uuid.NewString()[:8]
	slog.Error("A page failed", "reference", reference, "route", c.Path(), "error", problem.Cause)
	return problem.Message + " Reference: " + reference + "."
}
