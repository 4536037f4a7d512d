package console

import (
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/trace"
	"portico/web/templates/ui"
	"portico/web/templates/usage"
)

const usageRows, agentCallerRows = 100, 8

func (h *Handler) showUsage(c echo.Context) (_ templ.Component, err error) {
	view, page := usage.View{At: recordsAddress(c, "usage")}, trace.UsagePage{Cursor: c.QueryParam("cursor"), Limit: usageRows}
	view.Usage, err = h.Trace.Usage(c.Request().Context(), principal(c), queryOf[trace.UsageFilter](c), page)
	view.Problem, err = filterProblem(err)
	return usage.Page(view), err
}

func (h *Handler) showAgentCallers(c echo.Context) (_ templ.Component, err error) {
	filter := trace.UsageFilter{AgentID: c.QueryParam("agentId"), By: "caller"}
	query := url.Values{"agentId": {filter.AgentID}, "by": {filter.By}}
	view := usage.View{At: ui.Address{Path: consoleURL(c, "usage"), Query: query}}
	view.Usage, err = h.Trace.Usage(c.Request().Context(), principal(c), filter, trace.UsagePage{Limit: agentCallerRows})
	return usage.Callers(view), err
}

func (h *Handler) exportUsage(c echo.Context) error {
	export, err := h.Trace.ExportUsage(c.Request().Context(), principal(c), queryOf[trace.UsageFilter](c))
	if err == nil {
		export.Send(c.Response().Header().Set, c.Response())
	}
	return err
}
