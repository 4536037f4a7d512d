package signin

import (
	"context"
	"crypto/subtle"
	"time"

	"golang.org/x/oauth2"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// TemporaryTokenLifetime is how long a token from the token endpoint lasts.
const TemporaryTokenLifetime = time.Hour

const (
	purposeCommandLine  = "command-line"
	commandLineCodeLife = 2 * time.Minute
)

var (
	errBadClient = fault.New(fault.Unauthenticated, "The client id or secret is wrong, or the app is disabled.")
	errBadCode   = fault.New(fault.Unauthenticated, "The code is unknown, used or expired. Run portico auth again.")
)

// IssueAppToken trades an app's client credentials for a one-hour token with the
// given scopes or, given none, all of the app's.
func (s *Service) IssueAppToken(
	ctx context.Context, clientID, clientSecret string, scopes []string,
) (token directory.Token, err error) {
	app, err := s.DB.FindPrincipal(ctx, input.Trim(clientID))
	if err != nil {
		return directory.Token{}, db.WhenAbsent(err, errBadClient)
	}
	if app.Kind != access.KindApp || subtle.ConstantTimeCompare([]byte(app.SecretHash),
		[]byte(access.HexHashOf(input.Trim(clientSecret)))) != 1 {
		return directory.Token{}, errBadClient
	}
	if len(scopes) == 0 {
		scopes = app.Scopes.V
	}
	if directory.CheckScopes(&scopes, nil, app.Scopes.V) != nil {
		return directory.Token{},
			fault.New(fault.ScopeMissing, "This app's scopes are %v. Ask for some of those, or leave scope out.", app.Scopes.V)
	}
	err = s.DB.Tx(ctx, func(ctx context.Context) error {
		token, err = s.storeTemporaryToken(ctx, app, string(app.TenantID), "client credentials", scopes)
		return db.WhenAbsent(err, errBadClient)
	})
	return token, err
}

// ApproveCommandLine returns a code with which the holder of the PKCE challenge's
// verifier can collect a one-hour token for a signed-in user.
func (s *Service) ApproveCommandLine(
	ctx context.Context, p *access.Principal, scopes []string, challenge string,
) (string, error) {
	if err := directory.CheckScopes(&scopes, nil, p.Scopes); err != nil {
		return "", err
	}
	details := db.CodeDetails{TenantID: p.Tenant.ID, Scopes: scopes, Challenge: challenge}
	return s.newCode(ctx, db.Code{Purpose: purposeCommandLine, UserID: db.Ref(p.ID),
		Details: db.JSON[db.CodeDetails]{V: details}}, commandLineCodeLife)
}

// IssueCommandLineToken trades an approved code, once, for its token.
func (s *Service) IssueCommandLineToken(ctx context.Context, secret, verifier string) (directory.Token, error) {
	code, err := s.DB.FindCode(ctx, purposeCommandLine, access.HashOf(secret))
	if err != nil {
		return directory.Token{}, db.WhenAbsent(err, errBadCode)
	}
	if oauth2.S256ChallengeFromVerifier(verifier) != code.Details.V.Challenge {
		return directory.Token{}, errBadCode
	}
	return s.collectToken(ctx, code)
}

// collectToken spends an approved code on the command line's token.
func (s *Service) collectToken(ctx context.Context, code db.Code) (token directory.Token, err error) {
	err = s.DB.Tx(ctx, func(ctx context.Context) error {
		user, err := s.spendCode(ctx, code)
		if err != nil {
			return err
		}
		if token, err = s.storeTemporaryToken(ctx, user, code.Details.V.TenantID, "portico auth",
			code.Details.V.Scopes); err != nil {
			return err
		}
		return s.Directory.AuditNewToken(ctx, code.Details.V.TenantID, token)
	})
	return token, db.WhenAbsent(err, errBadCode)
}

func (s *Service) storeTemporaryToken(
	ctx context.Context, owner db.Principal, tenantID, name string, scopes []string,
) (directory.Token, error) {
	if err := s.DB.HoldPrincipal(ctx, owner); err != nil {
		return directory.Token{}, err
	}
	return s.Directory.StoreToken(ctx, db.OwnedToken{PrincipalName: owner.Name, Token: db.Token{
		TenantID: tenantID, PrincipalID: owner.ID, Name: name, Scopes: db.JSON[[]string]{V: scopes},
		Temporary: true, ExpiresAt: db.At(time.Now().Add(TemporaryTokenLifetime)),
	}})
}

// newCode stores a code, and returns its secret.
func (s *Service) newCode(ctx context.Context, code db.Code, lifetime time.Duration) (string, error) {
	secret := access.NewSecret("")
	code.Hash, code.ExpiresAt = access.HashOf(secret), db.At(time.Now().Add(lifetime))
	return secret, s.DB.Create(ctx, code)
}

// spendCode uses up a code, and returns its user.
func (s *Service) spendCode(ctx context.Context, code db.Code) (db.Principal, error) {
	if err := s.DB.SpendCode(ctx, code.Hash); err != nil {
		return db.Principal{}, err
	}
	return s.DB.FindPrincipal(ctx, string(code.UserID))
}
