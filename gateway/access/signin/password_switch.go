package signin

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

const (
	// RescueLifetime is how long a password from reset-password works while password sign-in is off.
	RescueLifetime = time.Hour

	purposeRescue = "password-rescue"
	passwordField = "passwordSignIn"
)

// errPasswordsOff is the one answer, so that it tells nobody whether a password was right.
var errPasswordsOff = fault.New(fault.Unauthenticated, "Signing in with a password is turned off. "+
	"Use single sign-on, or a password that portico reset-password set in the last hour.")

// PlanPasswordSwitch checks a policy that turns password sign-in off, and gives the write that ends such sign-ins.
// It takes proof that single sign-on works for an administrator, so that nobody is locked out by accident.
func (s *Service) PlanPasswordSwitch(
	ctx context.Context, p *access.Principal, was, next access.Tenant,
) (func(context.Context) error, error) {
	if was.PasswordsOff || !next.PasswordsOff {
		return func(context.Context) error { return nil }, nil
	}
	if err := s.checkSingleSignOnWorks(ctx, next); err != nil {
		return nil, err
	}
	stranded, err := s.DB.CountUsersOutside(ctx, s.Access.Options.OIDCIssuer)
	warning := "Everyone else who signed in with a password is signed out. Their access tokens keep working."
	if stranded > 0 {
		warning += fmt.Sprintf(" %s with only a password will have no way to sign in.", english.Plural(stranded, "user", ""))
	}
	change.Warn(ctx, warning)
	return func(ctx context.Context) error {
		if err := s.DB.DeleteCodes(ctx, purposeRescue); err != nil {
			return err
		}
		return s.DB.DeleteSignInsBy(ctx, methodPassword, p.SignInID())
	}, err
}

func (s *Service) checkSingleSignOnWorks(ctx context.Context, tenant access.Tenant) error {
	issuer := s.Access.Options.OIDCIssuer
	switch {
	case tenant.Name != access.DefaultTenant:
		return fault.Invalid(passwordField, "Signing in spans tenants. Turn it off in the default tenant's policy.")
	case issuer == "":
		return fault.Invalid(passwordField, "Nobody could sign in. Set up single sign-on with --oidc-issuer first.")
	}
	proofs, err := s.DB.CountAdministratorSignIns(ctx, methodSingleSignOn, issuer)
	if err == nil && proofs == 0 {
		return fault.Invalid(passwordField, "No administrator is signed in through single sign-on, so this might lock "+
			"everyone out. Sign in that way as an administrator, and then turn passwords off.")
	}
	return err
}

// rescueOf is the code that lets one password in. It is of no use to anyone who lacks that password.
func rescueOf(passwordHash string) []byte { return access.HashOf(purposeRescue + passwordHash) }

// allowRescue lets a user in with a password that was just reset, if password sign-in is off.
func (s *Service) allowRescue(ctx context.Context, userID, passwordHash string) error {
	if off, err := s.Access.PasswordsOff(ctx); !off {
		return err
	}
	return s.DB.Create(ctx, db.Code{
		Hash: rescueOf(passwordHash), Purpose: purposeRescue, UserID: db.Ref(userID),
		ExpiresAt: db.At(time.Now().Add(RescueLifetime)),
	})
}

// checkPasswordsOn refuses every password while they are off, but a right one that was just reset.
func (s *Service) checkPasswordsOn(ctx context.Context, user db.Principal, matches bool) error {
	if off, err := s.Access.PasswordsOff(ctx); !off {
		return err
	}
	_, err := s.DB.FindCode(ctx, purposeRescue, rescueOf(user.SecretHash))
	if err == nil && !matches {
		return errPasswordsOff
	}
	return db.WhenAbsent(err, errPasswordsOff)
}
