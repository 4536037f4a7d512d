package connection

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"portico/gateway/credential/oauth"
	"portico/gateway/input"
)

// The kinds that get tokens from an OAuth 2.0 token endpoint.
const (
	ClientCredentials Kind = "oauth2-client-credentials"
	AuthorizationCode Kind = "oauth2-authorization-code"
	JWTBearer         Kind = "oauth2-jwt-bearer"
)

// The values of clientAuth.
const (
	AuthBasic         = "basic"
	AuthForm          = "form"
	AuthPrivateKeyJWT = "private-key-jwt"
)

var authStyles = map[string]oauth2.AuthStyle{AuthBasic: oauth2.AuthStyleInHeader, AuthForm: oauth2.AuthStyleInParams}

var clientFields = []string{
	"clientSecret", "clientAuth", "scopes", "audience", "extraParams", "tokenRelayId",
	"privateKey", "keyId", "keyCertPem", "assertionAudience",
}

var clientCredentials = kindSpec{
	name: ClientCredentials, label: "OAuth 2.0 client credentials", hint: "Portico gets tokens as a client of its own.",
	required: []string{"tokenUrl", "clientId"}, optional: clientFields,
	check: Config.checkConfidential,
	token: func(ctx context.Context, c Config, client oauth.Client, _ string) (*oauth2.Token, error) {
		return client.Post(ctx, c.params())
	},
}

var authorizationCode = kindSpec{
	name: AuthorizationCode, label: "OAuth 2.0 authorization code",
	hint:     "A person consents in the browser. Also lets each user connect their own account.",
	required: []string{"authorizationUrl", "tokenUrl", "clientId"}, optional: clientFields,
	check: Config.checkClient,
	token: func(ctx context.Context, _ Config, client oauth.Client, refreshToken string) (*oauth2.Token, error) {
		return client.Post(ctx, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}})
	},
}

var jwtBearer = kindSpec{
	name: JWTBearer, label: "OAuth 2.0 JWT bearer",
	hint:     "Portico signs an assertion with a private key and trades it for tokens.",
	required: []string{"tokenUrl", "issuer", "privateKey"},
	optional: append([]string{"subject", "clientId"}, clientFields...),
	check: func(c Config) error {
		if _, err := oauth.ParseSigningKey(c.PrivateKey); err != nil && c.ClientAuth != AuthPrivateKeyJWT {
			return errors.Join(c.checkClient(), err)
		}
		return c.checkClient()
	},
	token: func(ctx context.Context, c Config, client oauth.Client, _ string) (*oauth2.Token, error) {
		assertion, err := oauth.Assertion{
			Issuer: c.Issuer, Subject: cmp.Or(c.Subject, c.Issuer), Audience: cmp.Or(c.Audience, c.TokenURL),
			KeyID: c.KeyID, PrivateKey: c.PrivateKey,
		}.Sign()
		if err != nil {
			return nil, err
		}
		c.Audience = "" // The assertion has it.
		form := c.params()
		form.Set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
		form.Set("assertion", assertion)
		return client.Post(ctx, form)
	},
}

// params say what the token is for.
func (c Config) params() url.Values {
	params := url.Values{}
	if len(c.Scopes) > 0 {
		params.Set("scope", strings.Join(c.Scopes, " "))
	}
	if c.Audience != "" {
		params.Set("audience", c.Audience)
	}
	for name, value := range c.ExtraParams {
		params.Set(name, value)
	}
	return params
}

// maxParams keeps an authorization request within what servers take as a URL.
const maxParams = 8 << 10

// reservedParams are what Portico itself puts in authorization and token requests.
var reservedParams = []string{
	"assertion", "client_id", "client_secret", "code", "code_challenge", "code_challenge_method", "code_verifier",
	"grant_type", "redirect_uri", "refresh_token", "response_mode", "response_type", "scope", "state",
}

func (c Config) setsParam(name string) bool {
	return slices.Contains(reservedParams, name) ||
		c.ClientAuth == AuthPrivateKeyJWT && strings.HasPrefix(name, "client_assertion") ||
		(c.Kind == TokenExchange || c.Kind == OnBehalfOf) && (name == "subject_token" || name == "requested_token_use")
}

func (c Config) checkClient() error {
	extra := Config{Settings: Settings{ExtraParams: c.ExtraParams}}.params().Encode()
	problems := []error{
		input.OneOf("clientAuth", cmp.Or(c.ClientAuth, AuthBasic), []string{AuthBasic, AuthForm, AuthPrivateKeyJWT}),
		c.checkClientKey(),
		require(len(strings.Join(c.Scopes, " ")) <= maxParams, "scopes", "The scopes can be at most 8 KiB in all."),
		require(len(extra) <= maxParams, "extraParams", "The extra parameters can be at most 8 KiB in all."),
	}
	for name := range c.ExtraParams {
		problems = append(problems,
			require(name != "", "extraParams", "A parameter needs a name, as in access_type=offline."),
			require(!c.setsParam(strings.ToLower(name)), "extraParams", "Portico sets "+name+" itself. Remove it."))
	}
	return errors.Join(problems...)
}
