package console

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/change"
	"portico/gateway/trace"
	"portico/web/templates/audit"
)

func (h *Handler) listAudit(c echo.Context) (templ.Component, error) {
	ctx, p := c.Request().Context(), principal(c)
	entries, err := h.Trace.ListAudit(ctx, p, queryOf[trace.AuditFilter](c), queryOf[change.Page](c))
	problem, err := filterProblem(err)
	if err != nil {
		return nil, err
	}
	actions, err := h.Trace.ListAuditActions(ctx, p)
	return audit.List(entries, actions, recordsAddress(c, "audit"), problem), err
}

func (h *Handler) exportAudit(c echo.Context) error {
	filter := queryOf[trace.AuditFilter](c)
	export, err := h.Trace.ExportAudit(c.Request().Context(), principal(c), filter, c.QueryParam("format"))
	if err == nil {
		export.Send(c.Response().Header().Set, c.Response())
	}
	return err
}
