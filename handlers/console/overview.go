package console

import (
	"github.com/labstack/echo/v4"

	"portico/gateway/alert/source"
	"portico/gateway/trace"
	"portico/web/templates/overview"
	"portico/web/templates/ui"
)

func (h *Handler) showOverview(c echo.Context) error {
	ctx, p, filter := c.Request().Context(), principal(c), queryOf[trace.OverviewFilter](c)
	view := overview.View{At: recordsAddress(c, "overview")}
	if filter.Range == ui.CustomPeriod {
		filter.Range = ""
	}
	calls, err := h.Trace.Overview(ctx, p, filter)
	view.Calls = calls
	if view.Problem, err = filterProblem(err); err != nil {
		return err
	}
	if view.Lost, err = h.Trace.RecentlyLost(ctx); err != nil {
		return err
	}
	if view.Attention, err = h.Alerts.NeedingAttention(ctx, p, source.Troubles(h.Services)); err != nil {
		return err
	}
	return h.render(c, overview.Page(view))
}
