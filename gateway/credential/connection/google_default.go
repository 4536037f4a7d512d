package connection

import (
	"context"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/credential/oauth"
	"portico/gateway/fault"
)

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
