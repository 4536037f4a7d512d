package identity

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/access/authserver"
	"portico/gateway/access/signin"
	"portico/gateway/fault"
	views "portico/web/templates/signin"
)

const (
	registerPath = "/identity_/connect/register"
	revokePath   = "/identity_/connect/revoke"
)

// fromCommandLine tells portico auth, which need not name itself, from an MCP client.
func fromCommandLine(clientID string) bool { return clientID == "" || clientID == CommandLineClientID }

// byClient chooses the page of an authorization request by who sent it.
func byClient(commandLine, mcpClient echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if fromCommandLine(c.QueryParam("client_id")) {
			return commandLine(c)
		}
		return mcpClient(c)
	}
}

// keepLongLink stops where signing in would lose the link, and leave the client waiting with no word why.
func (h *Handler) keepLongLink(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if len(c.Request().URL.RequestURI()) > maxReturnLength {
			if _, err := h.signedIn(c, access.DefaultTenant); fault.Is(err, fault.Unauthenticated) {
				return fault.New(fault.Unauthenticated, "Sign in to Portico first, then connect from the client again. "+
					"Its link is too long to keep while you sign in.")
			}
		}
		return next(c)
	}
}

// askConsent shows a client's request and, once the page is posted, answers it.
func (h *Handler) askConsent(c echo.Context) error {
	r := c.Request()
	request, err := h.clients.ReadRequest(r.Context(), Principal(c), r.URL.Query())
	var location string
	switch {
	case err != nil:
		if location = request.Refusal(err); location == "" {
			return err
		}
	case !changes(r):
		return render(c, views.Consent(r.URL.RequestURI(), request), nil)
	case r.PostFormValue("decision") == "approve":
		if location, err = h.clients.Approve(r.Context(), request); err != nil {
			return err
		}
	default:
		location = request.Decline()
	}
	return c.Redirect(http.StatusSeeOther, location)
}

func (h *Handler) register(c echo.Context) error {
	c.Response().Header().Set("Cache-Control", "no-store")
	body, err := io.ReadAll(c.Request().Body)
	var asked authserver.Metadata
	if err != nil || json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), &asked) != nil {
		return refuse(c, signin.InvalidClientMetadata.Refuse("Send the client's metadata as one JSON object."))
	}
	made, err := h.clients.Register(c.Request().Context(), asked, BrowserOf(c))
	if err != nil {
		return refuse(c, err)
	}
	return c.JSON(http.StatusCreated, made)
}

// issueClientTokens answers an MCP client's code or refresh token.
func (h *Handler) issueClientTokens(c echo.Context) (err error) {
	r := c.Request()
	var tokens authserver.Tokens
	if r.PostFormValue("grant_type") == "refresh_token" {
		tokens, err = h.clients.Refresh(r.Context(), clientOf(r), r.PostFormValue("refresh_token"), r.PostForm["resource"])
	} else {
		tokens, err = h.clients.ExchangeCode(r.Context(), authserver.Exchange{
			Client: clientOf(r), Code: r.PostFormValue("code"), Verifier: r.PostFormValue("code_verifier"),
			RedirectURI: r.PostFormValue("redirect_uri"), Resources: r.PostForm["resource"],
		})
	}
	if err != nil {
		return refuse(c, err)
	}
	return c.JSON(http.StatusOK, tokenReply{
		AccessToken: tokens.Access, RefreshToken: tokens.Refresh, TokenType: "Bearer",
		ExpiresIn: int(tokens.Lifetime.Seconds()), Scope: access.ScopeA2A,
	})
}

func (h *Handler) revoke(c echo.Context) error {
	r := c.Request()
	if r.PostFormValue("token") == "" {
		return refuse(c, signin.InvalidRequest.Refuse("Send token and client_id as a form."))
	}
	if err := h.clients.Revoke(r.Context(), clientOf(r), r.PostFormValue("token")); err != nil {
		return refuse(c, err)
	}
	return c.NoContent(http.StatusOK)
}
