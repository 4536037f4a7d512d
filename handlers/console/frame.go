package console

import (
	"cmp"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/handlers/identity"
	"portico/web/templates/ui"
)

const (
	rememberFolderFor = 365 * 24 * time.Hour
	// maxAdminFolders bounds an administrator's switcher. The rest are behind Manage folders.
	maxAdminFolders = 200
)

// frame gathers what surrounds the user's pages.
func (h *Handler) frame(c echo.Context) (ui.Frame, error) {
	ctx, p := c.Request().Context(), principal(c)
	base := h.Site.ConsolePath(p.Tenant.Name, "")
	tenants, err := h.Directory.TenantsOf(ctx, p)
	if err != nil {
		return ui.Frame{}, err
	}
	folders, err := h.Directory.FoldersOf(ctx, p)
	if err != nil {
		return ui.Frame{}, err
	}
	folder := h.currentFolder(c, folders)
	frame := ui.Frame{
		CSRF: identity.CSRFToken(c), Base: base, User: p.Name, SignOut: identity.SignOutPath, Tenant: p.Tenant.Name,
		At:         address(c),
		Navigation: navigation(p, folders, folder, base, c.Request().URL.Path),
		Flash:      cmp.Or(h.takeFlash(c), h.groupsNotice(c)),
	}
	for _, tenant := range tenants {
		frame.Tenants = append(frame.Tenants, ui.Link{Label: tenant.Name, Href: h.Site.ConsolePath(tenant.Name, ""), Current: tenant.ID == p.Tenant.ID})
	}
	var section string
	if folder != nil {
		frame.Folder, frame.FolderKey = folder.Name, folder.Key
		section, frame.InFolder = strings.CutPrefix(c.Path(), consoleRoute+"/folders/:key/")
		frame.InFolder = frame.InFolder && strings.EqualFold(folder.Key, folderKey(c))
	}
	if p.Admin {
		frame.ManageFolders, folders = base+"/admin/folders", folders[:min(len(folders), maxAdminFolders)]
	}
	for _, other := range folders {
		frame.Folders = append(frame.Folders, ui.Link{
			Label: other.Name, Key: other.Key, Href: sameSectionIn(p, &other, base, section), Current: other.Key == frame.FolderKey,
		})
	}
	err = h.countRequests(c, &frame)
	return frame, err
}

// currentFolder is the route's folder, or else the one last visited, or else the
// first. It is nil for a user with none.
func (h *Handler) currentFolder(c echo.Context, folders []access.Folder) *access.Folder {
	p, remembered := principal(c), cookieValue(c, folderCookie)
	keys := []string{remembered}
	if strings.HasPrefix(c.Path(), consoleRoute+"/folders/") {
		keys = []string{folderKey(c), remembered}
	}
	for _, key := range keys {
		folder, err := h.Access.Authorize(c.Request().Context(), p, key, access.FolderAccess)
		if err != nil {
			continue
		}
		if folder.Key != remembered && !identity.IsHTMX(c) {
			h.setCookie(c, folderCookie, folder.Key, h.Site.ConsolePath(p.Tenant.Name, ""), rememberFolderFor)
		}
		return folder
	}
	if len(folders) == 0 {
		return nil
	}
	return &folders[0]
}
