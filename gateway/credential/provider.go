package credential

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"portico/gateway/egress"
	"portico/gateway/fault"
)

// refusedGrantCodes say that a user's consent no longer stands: RFC 6749's
// code, GitHub's, Slack's two, and the two that Microsoft Entra ID adds from OpenID Connect.
var refusedGrantCodes = []string{
	"invalid_grant", "bad_refresh_token", "invalid_refresh_token", "token_revoked", "interaction_required", "consent_required",
}

// unknownClientCodes are the answers to Basic of servers that look for the
// secret in the form. The last is GitHub's.
var unknownClientCodes = []string{"invalid_client", "invalid_request", "incorrect_client_credentials"}

// provider asks one connection's token endpoint for tokens.
type provider struct {
	config
	transport http.RoundTripper
}

// providerError is a token request that failed. Its text holds no secret and no
// address, so a caller may see it; the cause is for those who manage the connection.
type providerError struct {
	text         string
	refusedGrant bool
	cause        error
}

func (e *providerError) Error() string { return e.text }

// renew gets a new token with no user present.
func (p provider) renew(ctx context.Context, refreshToken string) (*oauth2.Token, error) {
	switch p.Kind {
	case AuthorizationCode:
		return p.post(ctx, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}})
	case JWTBearer:
		assertion, err := p.assertion()
		if err != nil {
			return nil, err
		}
		form := p.params()
		form.Set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
		form.Set("assertion", assertion)
		return p.post(ctx, form)
	case GoogleServiceAccount:
		return p.google(ctx)
	default:
		return p.post(ctx, p.params())
	}
}

// redeem trades an authorization code for tokens (RFC 6749 §4.1.3, RFC 7636 §4.5).
func (p provider) redeem(ctx context.Context, code, verifier, redirectURI string) (*oauth2.Token, error) {
	return p.post(ctx, url.Values{
		"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {verifier}, "redirect_uri": {redirectURI},
	})
}

// params say what the token is for.
func (s Settings) params() url.Values {
	params := url.Values{}
	if len(s.Scopes) > 0 {
		params.Set("scope", strings.Join(s.Scopes, " "))
	}
	if s.Audience != "" && s.Kind != JWTBearer { // there it is the assertion's aud
		params.Set("audience", s.Audience)
	}
	for name, value := range s.ExtraParams {
		params.Set(name, value)
	}
	return params
}

// post sends a token request. Left to detect how the client authenticates,
// x/oauth2 repeats a request after any error, which can spend a single-use
// grant twice. Here it is repeated only when the client was not recognised.
func (p provider) post(ctx context.Context, form url.Values) (*oauth2.Token, error) {
	return p.ask(ctx, form, func(ctx context.Context) (*oauth2.Token, error) {
		request := clientcredentials.Config{
			ClientID: p.ClientID, ClientSecret: p.ClientSecret, TokenURL: p.TokenURL,
			EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams,
		}
		if p.ClientSecret == "" || p.ClientAuth == AuthForm {
			return request.Token(ctx)
		}
		withBasic := request
		withBasic.AuthStyle = oauth2.AuthStyleInHeader
		issued, err := withBasic.Token(ctx)
		if p.ClientAuth == "" && wantsOtherClientAuth(err) {
			return request.Token(ctx)
		}
		return issued, err
	})
}

// wantsOtherClientAuth takes a 401 to be about the client (RFC 6749 §5.2) unless
// it names the grant. The code varies: Auth0's is access_denied.
func wantsOtherClientAuth(err error) bool {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && (answer.Response.StatusCode == http.StatusUnauthorized && !slices.Contains(refusedGrantCodes, answer.ErrorCode) ||
		slices.Contains(unknownClientCodes, answer.ErrorCode))
}

// ask runs a library's token request on the connection's route, and explains its failure.
func (p provider) ask(ctx context.Context, form url.Values, request func(context.Context) (*oauth2.Token, error)) (*oauth2.Token, error) {
	ctx, transport := p.routed(ctx)
	issued, err := request(ctx)
	if err == nil {
		return issued, nil
	}
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, refusal(answer, p.secretsSent(answer.Response.Request, form))
	}
	if transport.failure != nil {
		explained := egress.Explain(transport.failure)
		if explained.Reason == fault.Overloaded {
			return nil, explained
		}
		return nil, &providerError{text: "its token endpoint could not be reached. " + explained.Message, cause: explained.Cause}
	}
	return nil, &providerError{text: "its token endpoint answered without a token. Check the token URL."}
}

// secretsSent lists what a provider's error could repeat of a token request.
func (p provider) secretsSent(req *http.Request, form url.Values) []string {
	return echoes(req.Header.Get(authorization), p.ClientSecret, form.Get("refresh_token"), form.Get("code"), form.Get("assertion"))
}

// routed gives x/oauth2 the client to use, which it takes from the context.
func (p provider) routed(ctx context.Context) (context.Context, *tokenTransport) {
	transport := &tokenTransport{ctx: ctx, next: p.transport}
	return context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: transport, CheckRedirect: refuseRedirects}), transport
}

func refuseRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// refusal keeps the error code and description of an answer, but never its whole
// body, which may repeat the request.
func refusal(answer *oauth2.RetrieveError, secrets []string) *providerError {
	status := answer.Response.StatusCode
	code := cmp.Or(answer.ErrorCode, gjson.GetBytes(answer.Body, "error").Str)
	failure := &providerError{
		text:         fmt.Sprintf("its token endpoint answered HTTP %d.", status),
		refusedGrant: slices.Contains(refusedGrantCodes, code) && status < http.StatusInternalServerError && status != http.StatusTooManyRequests,
	}
	if code != "" {
		failure.text = fmt.Sprintf("its token endpoint answered HTTP %d, %.60q.", status, MaskSecrets([]byte(code), secrets))
	}
	if description := cmp.Or(answer.ErrorDescription, gjson.GetBytes(answer.Body, "error_description").Str); description != "" {
		failure.cause = fmt.Errorf("the provider says %.300q", MaskSecrets([]byte(description), secrets))
	}
	return failure
}

// tokenTransport makes up for x/oauth2/jwt, which ignores its context and
// flattens errors into text. It also asks for JSON, which GitHub needs.
type tokenTransport struct {
	ctx     context.Context
	next    http.RoundTripper
	failure error
}

func (t *tokenTransport) RoundTrip(req *http.Request) (reply *http.Response, _ error) {
	req = req.Clone(t.ctx)
	req.Header.Set("Accept", "application/json")
	reply, t.failure = t.next.RoundTrip(req)
	return reply, t.failure
}
