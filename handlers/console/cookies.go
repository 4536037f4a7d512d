package console

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"portico/handlers/identity"
	"portico/web/templates/ui"
)

const (
	flashCookie  = "portico_flash"
	folderCookie = "portico_folder"
	// maxFlash keeps a message, once escaped, within the 4 KiB of a cookie.
	maxFlash = 1200
)

func (h *Handler) setCookie(c echo.Context, name, value, path string, lifetime time.Duration) {
	c.SetCookie(&http.Cookie{ //nolint:gosec // Secure follows the public URL, which may be http on loopback.
		Name: name, Value: url.QueryEscape(value), Path: path, MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(h.Site.PublicURL, "https:"),
	})
}

// cookieValue is empty for a cookie that is missing or malformed.
func cookieValue(c echo.Context, name string) string {
	cookie, err := c.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value)
	return value
}

func (h *Handler) leaveFlash(c echo.Context, message ui.Flash) {
	text := strings.ToValidUTF8(message.Text[:min(len(message.Text), maxFlash)], "")
	h.setCookie(c, flashCookie, string(message.Tone)+":"+text, "/", time.Minute)
}

// takeFlash returns the waiting message once. Background requests leave it be.
func (h *Handler) takeFlash(c echo.Context) ui.Flash {
	tone, text, found := strings.Cut(cookieValue(c, flashCookie), ":")
	if !found || identity.IsHTMX(c) {
		return ui.Flash{}
	}
	h.setCookie(c, flashCookie, "", "/", -time.Second)
	return ui.Flash{Tone: ui.Tone(tone), Text: text}
}
