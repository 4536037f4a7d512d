package console

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/task"
	"portico/web/templates/tasks"
)

func (h *Handler) taskRoutes(pages *echo.Group) {
	pages.GET("/tasks", h.show(h.listTasks))
	pages.GET("/tasks/:id", h.show(byID(h.Task.FindTimeline, tasks.Detail)))
	pages.POST("/tasks/:id/conversation", h.show(byID(h.Task.ReadConversation, tasks.Conversation)))
	pages.POST("/tasks/:id/check", h.checkTask)
	pages.POST("/tasks/:id/cancel", h.cancelTask)
}

func (h *Handler) listTasks(c echo.Context) (templ.Component, error) {
	found, err := h.Task.ListTasks(c.Request().Context(), principal(c), queryOf[task.Filter](c), queryOf[change.Page](c))
	problem, err := filterProblem(err)
	return tasks.List(found, recordsAddress(c, "tasks"), problem), err
}

func (h *Handler) checkTask(c echo.Context) error {
	checked, err := h.Task.CheckTask(c.Request().Context(), principal(c), c.Param("id"))
	return h.concludeTaskAction(c, err, tasks.AfterCheck(checked))
}

func (h *Handler) cancelTask(c echo.Context) error {
	canceled, err := h.Task.CancelTask(c.Request().Context(), principal(c), c.Param("id"))
	return h.concludeTaskAction(c, err, tasks.AfterCancel(canceled))
}

// concludeTaskAction shows on the task's page whatever the agent made of it.
func (h *Handler) concludeTaskAction(c echo.Context, err error, message string) error {
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.PermissionDenied) {
		return err
	}
	return h.concludeAction(c, err, consoleURL(c, "tasks", c.Param("id")), message)
}
