package connection

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/credential/oauth"
	"portico/gateway/credential/secret"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// GoogleServiceAccount gets tokens with a Google key, or as Portico's own Google identity.
const GoogleServiceAccount Kind = "google-service-account"

// The values of tokenType.
const (
	AccessToken = "access"
	IDToken     = "id"
)

var googleServiceAccount = kindSpec{
	name: GoogleServiceAccount, label: "Google service account",
	hint:     "For Cloud Run, Vertex AI Agent Engine and CX Agent Studio.",
	optional: []string{"serviceAccountKey", "useDefaultCredentials", "tokenType", "scopes", "audience"},
	tidy:     func(c *Config) { c.TokenType = cmp.Or(c.TokenType, AccessToken) },
	check: func(c Config) error {
		typeErr := input.OneOf("tokenType", c.TokenType, []string{AccessToken, IDToken})
		return errors.Join(typeErr, c.checkClient(), c.checkGoogle())
	},
	token: func(ctx context.Context, c Config, client oauth.Client, _ string) (*oauth2.Token, error) {
		request := oauth.GoogleRequest{Scopes: c.Scopes}
		if c.TokenType == IDToken {
			request.Audience = cmp.Or(c.Audience, c.service().Origin)
		}
		if c.UseDefaultCredentials {
			return client.GoogleByDefault(ctx, request)
		}
		return client.GoogleWithKey(ctx, request, []byte(c.ServiceAccountKey))
	},
}

// GoogleRole is the role that a Google service account needs on the service.
// It is empty when the service is none that Portico knows.
func (c Config) GoogleRole() string {
	origin := secret.OriginOf(c.ServiceURL)
	switch {
	case c.Kind != GoogleServiceAccount:
		return ""
	case c.TokenType == IDToken:
		return "roles/run.invoker"
	case strings.HasSuffix(origin, "aiplatform.googleapis.com"):
		return "roles/aiplatform.user"
	case strings.HasPrefix(origin, "https://ces.") && strings.HasSuffix(origin, ".googleapis.com"):
		return "roles/ces.client"
	}
	return ""
}

func (c Config) checkGoogle() error {
	switch {
	case c.UseDefaultCredentials && c.ServiceAccountKey != "":
		return fault.Invalid("serviceAccountKey", "Use a key or Portico's default credentials, not both.")
	case c.UseDefaultCredentials:
		return nil
	}
	// Only service account keys are read: other Google credential files can name
	// local files and programs to run.
	key, err := google.JWTConfigFromJSON([]byte(c.ServiceAccountKey))
	if err == nil {
		_, err = oauth.ParseSigningKey(string(key.PrivateKey))
	}
	if err == nil {
		_, err = input.ParseURL(key.TokenURL)
	}
	if err != nil || key.Email == "" {
		return fault.Invalid("serviceAccountKey",
			`Give the whole JSON key of a service account, with "type": "service_account", its client_email and its private_key.`)
	}
	return nil
}

const defaultCredentialsField = "useDefaultCredentials"

// OffersDefaultCredentials reports whether a principal may lend Portico's own
// Google identity: only an administrator, and only with the operator's leave.
func (s *Service) OffersDefaultCredentials(p *access.Principal) bool {
	return s.options.GoogleDefaultCredentials && p.Admin
}

// checkDefaultCredentials stops a connection that was made while the flag was on.
func (s *Service) checkDefaultCredentials(l *Link) error {
	if l.UseDefaultCredentials && !s.options.GoogleDefaultCredentials {
		return l.tokens.Unusable("it uses Portico's own Google credentials, and --google-default-credentials is off.")
	}
	return nil
}

type googleAccount struct {
	email string
	err   error
}

// PrefetchDefaultAccount looks up Portico's own Google account for the plans that follow. It may use
// the network, which a plan inside a transaction must not.
func (s *Service) PrefetchDefaultAccount(ctx context.Context, p *access.Principal) {
	if s.OffersDefaultCredentials(p) {
		email, err := oauth.DefaultGoogleAccount(ctx)
		s.ownAccount.Store(&googleAccount{email, err})
	}
}

// accountEmail says which Google account a new or changed connection acts as, if
// the principal may have it act so.
func (s *Service) accountEmail(ctx context.Context, p *access.Principal, c Config) (string, error) {
	switch {
	case !c.UseDefaultCredentials:
		return oauth.ReadGoogleKey([]byte(c.ServiceAccountKey)).Email, nil
	case !s.options.GoogleDefaultCredentials:
		return "", fault.Invalid(defaultCredentialsField,
			"Portico's own Google credentials are off. Upload a key, or start Portico with --google-default-credentials.")
	case !p.Admin:
		return "", fault.New(fault.PermissionDenied, "Only an administrator can make or change a connection "+
			"that uses Portico's own Google credentials.").At(defaultCredentialsField)
	case !db.InTx(ctx) || s.ownAccount.Load() == nil:
		s.PrefetchDefaultAccount(ctx, p)
	}
	own := s.ownAccount.Load()
	if own.err != nil {
		return "", fault.Invalid(defaultCredentialsField, "Portico found no Google credentials of its own. "+
			"Set GOOGLE_APPLICATION_CREDENTIALS, or run it on Google Cloud.").Because(own.err)
	}
	return own.email, nil
}
