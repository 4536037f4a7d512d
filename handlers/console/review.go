package console

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/handlers/identity"
	"portico/web/templates/home"
	"portico/web/templates/ui"
)

// A page rehearses a guarded action, and sends any change again with the tags of the warnings that its user accepted.
const (
	rehearseHeader  = "X-Portico-Rehearse"
	confirmedHeader = "X-Portico-Confirmed"
	questionHeader  = "X-Portico-Question"
)

// The keys of a request's context: the form as it was sent, and the page to return to if its user has just declined.
const (
	sentForm = "sent form"
	declined = "declined"
)

// reviewChanges holds back a change that would break something, until its user has been asked about it.
func (h *Handler) reviewChanges(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		if r.Method != echo.POST {
			return next(c)
		}
		if _, err := c.FormParams(); err != nil {
			return fault.New(fault.InvalidInput, "The form could not be read. Reload the page and try again.")
		}
		review := &change.Review{
			Asks: true, Rehearses: r.Header.Get(rehearseHeader) != "",
			Confirmed: strings.Fields(r.Header.Get(confirmedHeader)),
		}
		if err := h.takeAnswer(c, review); err != nil {
			return err
		}
		c.Set(sentForm, r.PostForm.Encode()) // Decoding the form changes it.
		c.SetRequest(r.WithContext(change.WithReview(r.Context(), review)))
		return next(c)
	}
}

// takeAnswer puts the form that a [home.Question] carried in place of the answer. A declined one is only
// rehearsed, so that it comes back as any refused form does.
func (h *Handler) takeAnswer(c echo.Context, review *change.Review) error {
	r := c.Request()
	if !r.PostForm.Has(home.HeldField) {
		return nil
	}
	held, err := h.Hub.OpenForm(formOwner(c), r.PostForm.Get(home.HeldField))
	if err != nil {
		return err
	}
	if r.PostForm.Get(home.AnswerField) == home.GoOn {
		review.Confirmed = append(review.Confirmed, held.Tags...)
	} else {
		review.Rehearses = true
		c.Set(declined, held.From)
	}
	r.PostForm, r.Form = held.Fields, nil
	return r.ParseForm()
}

func formOwner(c echo.Context) string { return principal(c).ID + " " + c.Request().URL.RequestURI() }

// sendingPage is the console's page that a form came from, or else its first.
func sendingPage(c echo.Context) string {
	first := consoleURL(c)
	if page, err := url.Parse(c.Request().Referer()); err == nil && strings.HasPrefix(page.Path, first) {
		return page.RequestURI()
	}
	return first
}

func reviewOf(c echo.Context) *change.Review { return change.ReviewOf(c.Request().Context()) }

// isHeld reports whether a change was held back, and its user is yet to be asked.
func isHeld(c echo.Context) bool {
	return reviewOf(c) != nil && reviewOf(c).Held && c.Get(declined) == nil
}

// askFirst answers for a change that was held back. The script shows a dialog over the page as it is.
// Without the script, the question is a page.
func (h *Handler) askFirst(c echo.Context) error {
	warnings := append([]string{}, reviewOf(c).Warnings...)
	tags := each.Map(warnings, change.WarningTag)
	if !identity.IsHTMX(c) {
		return h.askOnPage(c, warnings, tags)
	}
	c.Response().Header().Set(questionHeader, "true")
	return c.JSON(http.StatusOK, struct {
		Warnings []string `json:"warnings"`
		Tags     string   `json:"tags"`
	}{warnings, strings.Join(tags, " ")})
}

func (h *Handler) askOnPage(c echo.Context, warnings, tags []string) error {
	sent, _ := c.Get(sentForm).(string)
	fields, err := url.ParseQuery(sent)
	if err != nil {
		return err
	}
	held, err := h.Hub.SealForm(formOwner(c), change.HeldForm{Fields: fields, Tags: tags, From: sendingPage(c)})
	if err != nil {
		return err
	}
	question := home.Question(c.Request().URL.RequestURI(), held, warnings)
	return h.renderFramed(c.Request().Context(), c, http.StatusConflict, question)
}

// outcome is the message of a change that went through, unless there was nothing to change.
func outcome(ctx context.Context, message string) ui.Flash {
	if message != "" && change.ReviewOf(ctx).Unchanged() {
		return ui.Flash{Tone: ui.Info, Text: "Nothing changed."}
	}
	return ui.Flash{Tone: ui.Success, Text: message}
}
