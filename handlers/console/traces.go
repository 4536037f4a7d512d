package console

import (
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/change"
	"portico/gateway/trace"
	"portico/web/templates/traces"
)

const (
	// traceSearchBudget keeps a page quick. It then asks for the rest by itself.
	traceSearchBudget = 30 * time.Millisecond
	// recentTraceBudget is all the time that an agent's page spends looking back.
	recentTraceBudget = 500 * time.Millisecond
	recentTraceCount  = "8"
)

func (h *Handler) listTraces(c echo.Context) (templ.Component, error) {
	listing, err := h.searchTraces(c, traceSearchBudget)
	problem, err := filterProblem(err)
	if err != nil {
		return nil, err
	}
	lost, err := h.Trace.RecentlyLost(c.Request().Context())
	return traces.List(listing, lost, principal(c).Admin, problem), err
}

func (h *Handler) moreTraces(c echo.Context) (templ.Component, error) {
	listing, err := h.searchTraces(c, traceSearchBudget)
	return traces.Rows(listing), err
}

func (h *Handler) recentTraces(c echo.Context) (templ.Component, error) {
	c.QueryParams().Set("limit", recentTraceCount)
	listing, err := h.searchTraces(c, recentTraceBudget)
	return traces.RecentCalls(listing), err
}

func (h *Handler) searchTraces(c echo.Context, budget time.Duration) (listing traces.Listing, err error) {
	filter := queryOf[trace.Filter](c)
	listing = traces.Listing{At: recordsAddress(c, "traces"), Page: queryOf[change.Page](c)}
	listing.Found, err = h.Trace.SearchTraces(c.Request().Context(), principal(c), filter, listing.Page, budget)
	return listing, err
}

func (h *Handler) editRetention(c echo.Context) (templ.Component, error) {
	retention, err := h.Trace.FindRetention(c.Request().Context(), principal(c))
	return traces.Retention(retention), err
}

func (h *Handler) saveRetention(c echo.Context) error {
	in, err := decodeForm[trace.RetentionInput](c)
	if err == nil {
		_, err = h.Trace.UpdateRetention(c.Request().Context(), principal(c), in)
	}
	return h.conclude(c, err, consoleURL(c, "traces"), "Retention saved.")
}
