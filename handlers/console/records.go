package console

import (
	"github.com/labstack/echo/v4"

	"portico/web/templates/audit"
	"portico/web/templates/traces"
	"portico/web/templates/ui"
)

func (h *Handler) recordRoutes(pages *echo.Group) {
	pages.GET("/overview", h.showOverview)
	pages.GET("/traces", h.show(h.listTraces))
	pages.GET("/traces/rows", h.show(h.moreTraces))
	pages.GET("/traces/recent", h.show(h.recentTraces))
	pages.GET("/traces/retention", h.show(h.editRetention))
	pages.POST("/traces/retention", h.submit(h.editRetention, h.saveRetention))
	pages.GET("/traces/:id", h.show(byID(h.Trace.FindTrace, traces.Detail)))
	pages.POST("/traces/:id/content", h.show(byID(h.Trace.ReadContent, traces.Content)))
	pages.GET("/usage", h.show(h.showUsage))
	pages.GET("/usage/callers", h.show(h.showAgentCallers))
	pages.GET("/usage/export", h.exportUsage)
	pages.GET("/audit", h.show(h.listAudit))
	pages.GET("/audit/export", h.exportAudit)
	pages.GET("/audit/:id", h.show(byID(h.Trace.FindAuditEntry, audit.Entry)))
}

// recordsAddress is a page of records with this request's filters.
func recordsAddress(c echo.Context, page string) ui.Address {
	return ui.Address{Path: consoleURL(c, page), Query: c.QueryParams()}
}
