package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"

	"cloud.google.com/go/compute/metadata"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const cloudPlatformScope = "https://www.googleapis.com/auth/cloud-platform"

// GoogleKey is what Portico itself reads of a Google credentials file.
type GoogleKey struct {
	Type  string `json:"type"`
	Email string `json:"client_email"`
}

// ReadGoogleKey gives the zero key for anything else.
func ReadGoogleKey(text []byte) (key GoogleKey) {
	_ = json.Unmarshal(text, &key)
	return key
}

// GoogleRequest asks for an ID token if it has an audience, and else for an access token.
type GoogleRequest struct {
	Scopes   []string
	Audience string
}

func (r GoogleRequest) scopes() []string {
	if len(r.Scopes) == 0 {
		return []string{cloudPlatformScope}
	}
	return r.Scopes
}

// GoogleByDefault gets a token with Portico's own Application Default Credentials.
func (c Client) GoogleByDefault(ctx context.Context, r GoogleRequest) (*oauth2.Token, error) {
	routed, _ := c.routed(ctx)
	found, err := google.FindDefaultCredentials(routed, r.scopes()...)
	var issued *oauth2.Token
	switch {
	case err != nil:
	case ReadGoogleKey(found.JSON).Type == "service_account":
		return c.GoogleWithKey(ctx, r, found.JSON)
	case r.Audience == "":
		issued, err = found.TokenSource.Token()
	case found.JSON == nil:
		issued = &oauth2.Token{}
		issued.AccessToken, err = metadata.GetWithContext(ctx,
			"instance/service-accounts/default/identity?format=full&audience="+url.QueryEscape(r.Audience))
	default:
		err = errors.New("an ID token needs a service account, from a key file or from Google Cloud itself")
	}
	if err != nil {
		return nil, &failure{text: "Portico's default Google credentials gave no token.", cause: err}
	}
	return issued, nil
}

// GoogleWithKey trades a JWT signed with the key for a token. Google issues an
// ID token when the JWT has target_audience in place of scope.
func (c Client) GoogleWithKey(ctx context.Context, r GoogleRequest, keyJSON []byte) (*oauth2.Token, error) {
	return c.ask(ctx, nil, func(ctx context.Context) (*oauth2.Token, error) {
		key, err := google.JWTConfigFromJSON(keyJSON, r.scopes()...)
		if err != nil {
			return nil, err
		}
		if r.Audience != "" {
			key.Scopes, key.UseIDToken = nil, true
			key.PrivateClaims = map[string]any{"target_audience": r.Audience}
		}
		return key.TokenSource(ctx).Token()
	})
}

// DefaultGoogleAccount is empty for the credentials of a person or a federated workload.
func DefaultGoogleAccount(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	found, err := google.FindDefaultCredentials(ctx, cloudPlatformScope)
	if err != nil {
		return "", err
	}
	if found.JSON != nil {
		return ReadGoogleKey(found.JSON).Email, nil
	}
	return metadata.EmailWithContext(ctx, "default")
}
