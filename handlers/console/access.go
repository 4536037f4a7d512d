package console

import (
	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/access/directory"
	"portico/gateway/change"
	views "portico/web/templates/directory"
)

func (h *Handler) accessRoutes(pages *echo.Group) {
	h.userRoutes(pages)
	h.appRoutes(pages)
	h.folderRoutes(pages)
	h.memberRoutes(pages)
	h.roleRoutes(pages)
	h.tenantRoutes(pages)
	h.issuerRoutes(pages)
	h.tokenRoutes(pages)
	h.accountRoutes(pages)
}

// concludeForm goes on to a page with the message or, after an error, shows the form again.
func (h *Handler) concludeForm(c echo.Context, err error, form templ.Component, to, message string) error {
	if err != nil {
		return h.refuse(c, err, form)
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

func directorySearch(c echo.Context) directory.Search {
	return directory.Search{Text: c.QueryParam("search"), Page: directoryPage(c)}
}

func directoryPage(c echo.Context) change.Page { return change.Page{Cursor: c.QueryParam("cursor")} }

// directoryPaging links the first page and the one after this, keeping the rest of the query.
func directoryPaging(c echo.Context, next string) views.Paging {
	paging, query := views.Paging{Search: c.QueryParam("search")}, c.Request().URL.Query()
	if query.Has("cursor") {
		query.Del("cursor")
		paging.First = "?" + query.Encode()
	}
	if next != "" {
		query.Set("cursor", next)
		paging.Next = "?" + query.Encode()
	}
	return paging
}
