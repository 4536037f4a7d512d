package identity

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"portico/gateway/access/authserver"
	"portico/gateway/access/directory"
	"portico/gateway/access/signin"
	"portico/gateway/fault"
)

// tokenReply and tokenRefusal follow RFC 6749, section 5.
type tokenReply struct {
	AccessToken string `json:"access_token"`
	TokenType   string `json:"token_type"`
	ExpiresIn   int    `json:"expires_in"`
	Scope       string `json:"scope"`
	// RefreshToken is for MCP clients alone.
	RefreshToken string `json:"refresh_token,omitempty"`
}

type tokenRefusal struct {
	Error       string `json:"error"`
	Description string `json:"error_description"`
}

func (h *Handler) issueToken(c echo.Context) error {
	c.Response().Header().Set("Cache-Control", "no-store")
	r := c.Request()
	switch r.PostFormValue("grant_type") {
	case "client_credentials":
		app, scopes := clientOf(r), strings.Fields(r.PostFormValue("scope"))
		token, err := h.service.IssueAppToken(r.Context(), app.ID, app.Secret, scopes)
		if fault.Is(err, fault.Unauthenticated) {
			err = signin.InvalidClient.Refuse("%s", fault.From(err).Message)
		}
		return answerToken(c, token, err)
	case "refresh_token":
		return h.issueClientTokens(c)
	case "authorization_code":
		if !fromCommandLine(clientOf(r).ID) {
			return h.issueClientTokens(c)
		}
		token, err := h.service.IssueCommandLineToken(r.Context(), r.PostFormValue("code"), r.PostFormValue("code_verifier"))
		return answerToken(c, token, err)
	case deviceGrant:
		token, err := h.service.IssueDeviceToken(r.Context(), r.PostFormValue("device_code"))
		return answerToken(c, token, err)
	case "":
		return c.JSON(http.StatusBadRequest, tokenRefusal{"invalid_request",
			"Send grant_type=client_credentials in a body of type application/x-www-form-urlencoded."})
	}
	return c.JSON(http.StatusBadRequest, tokenRefusal{"unsupported_grant_type",
		"Send grant_type=client_credentials, or another that " + serverMetadataPath + " lists."})
}

func answerToken(c echo.Context, token directory.Token, err error) error {
	if err == nil {
		return c.JSON(http.StatusOK, tokenReply{
			AccessToken: token.Secret, TokenType: "Bearer",
			ExpiresIn: int(signin.TemporaryTokenLifetime.Seconds()), Scope: strings.Join(token.Scopes, " "),
		})
	}
	return refuse(c, err)
}

// refuse answers with an error in OAuth's form.
func refuse(c echo.Context, err error) error {
	problem := fault.From(err)
	if code, known := errors.AsType[signin.ErrorCode](err); known {
		status := http.StatusBadRequest
		if code == signin.InvalidClient {
			status = http.StatusUnauthorized
			c.Response().Header().Set("WWW-Authenticate", `Basic realm="portico"`)
		}
		return c.JSON(status, tokenRefusal{string(code), problem.Message})
	}
	switch problem.Reason {
	case fault.Unauthenticated:
		return c.JSON(http.StatusBadRequest, tokenRefusal{"invalid_grant", problem.Message})
	case fault.ScopeMissing:
		return c.JSON(http.StatusBadRequest, tokenRefusal{"invalid_scope", problem.Message})
	default:
		return c.JSON(announce(c, problem), tokenRefusal{"temporarily_unavailable", problem.Message})
	}
}

func clientOf(r *http.Request) authserver.Credentials {
	id, secret, basic := r.BasicAuth()
	if !basic {
		return authserver.Credentials{ID: r.PostFormValue("client_id"), Secret: r.PostFormValue("client_secret")}
	}
	// Both are form-encoded first (RFC 6749, section 2.3.1). A bad escape leaves nothing, which matches no app.
	id, _ = url.QueryUnescape(id)
	secret, _ = url.QueryUnescape(secret)
	return authserver.Credentials{ID: id, Secret: secret}
}
