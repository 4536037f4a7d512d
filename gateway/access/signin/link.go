package signin

import (
	"context"
	"errors"
	"slices"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// Paths of the pages that links and identity providers lead to.
const (
	SetUpPath    = "/identity_/set-up"
	LinkPath     = "/identity_/link"
	CallbackPath = "/identity_/sso/callback"
)

const (
	purposeSetUp  = "set-up"
	purposeSignIn = "sign-in"
	linkLifetime  = 24 * time.Hour
)

var (
	errSetUpDone = fault.New(fault.NotFound,
		"Portico already has an administrator, so this link no longer works. Sign in instead.")
	errBadSetUp = fault.New(fault.NotFound,
		"This set-up link is incomplete or has expired. Restart Portico to have a new one printed.")
	errBadLink = fault.New(fault.Unauthenticated,
		"This link was already used, or has expired. Restart the demo to have a new one printed.")
)

// NeedsSetUp reports whether no user is an administrator yet.
func (s *Service) NeedsSetUp(ctx context.Context) (bool, error) {
	administrators, err := s.DB.ListAdministrators(ctx)
	return err == nil && !slices.ContainsFunc(administrators,
		func(row db.Principal) bool { return row.Kind == access.KindUser }), err
}

// SetUpLink returns a one-time link for creating the first administrator, or
// nothing if there is one.
func (s *Service) SetUpLink(ctx context.Context) (string, error) {
	if needed, err := s.NeedsSetUp(ctx); !needed {
		return "", err
	}
	code, err := s.newCode(ctx, db.Code{Purpose: purposeSetUp}, linkLifetime)
	return s.Access.Site.PublicURL + SetUpPath + "?code=" + code, err
}

// CheckSetUp refuses a set-up link's code unless it still works.
func (s *Service) CheckSetUp(ctx context.Context, code string) error {
	needed, err := s.NeedsSetUp(ctx)
	if err != nil {
		return err
	}
	if !needed {
		return errSetUpDone
	}
	_, err = s.DB.FindCode(ctx, purposeSetUp, access.HashOf(input.Trim(code)))
	return db.WhenAbsent(err, errBadSetUp)
}

// SetUp creates the first administrator and folder, and returns the secret of their sign-in.
func (s *Service) SetUp(
	ctx context.Context, code, username string, chosen NewPassword, from Browser,
) (secret string, err error) {
	if err := s.CheckSetUp(ctx, code); err != nil {
		return "", err
	}
	user, badName := directory.NewAdministrator(username)
	user.SecretHash, err = s.hashChosen(ctx, chosen)
	if err := errors.Join(badName, err); err != nil {
		return "", err
	}
	err = s.Hub.Together(ctx, func(ctx context.Context) error {
		if err := s.CheckSetUp(ctx, code); err != nil {
			return err
		}
		if err := s.DB.DeleteCodes(ctx, purposeSetUp); err != nil {
			return err
		}
		if err := s.Directory.AddUser(ctx, access.ActorOf(user), user); err != nil {
			return err
		}
		if err := s.Directory.EnsureSharedFolder(ctx, access.ActorOf(user)); err != nil {
			return err
		}
		secret, err = s.startSignIn(ctx, user, methodPassword, from)
		return err
	})
	return secret, err
}

// AdministratorLink returns a one-time link that signs in the named user, who is
// created as an administrator with no password if need be. It is for the demo.
func (s *Service) AdministratorLink(ctx context.Context, username string) (link string, err error) {
	err = s.Hub.Together(ctx, func(ctx context.Context) error {
		user, err := s.DB.FindPrincipalByName(ctx, "", directory.Lower(username))
		if errors.Is(err, db.ErrNotFound) {
			if user, err = directory.NewAdministrator(username); err == nil {
				err = s.Directory.AddUser(ctx, change.Operator, user)
			}
		}
		if err != nil {
			return err
		}
		code, err := s.newCode(ctx, db.Code{Purpose: purposeSignIn, UserID: db.Ref(user.ID)}, linkLifetime)
		link = s.Access.Site.PublicURL + LinkPath + "?code=" + code
		return err
	})
	return link, err
}

// SignInWithLink spends a link's code, and returns the secret of a new sign-in.
func (s *Service) SignInWithLink(ctx context.Context, linkCode string, from Browser) (secret string, err error) {
	code, err := s.DB.FindCode(ctx, purposeSignIn, access.HashOf(input.Trim(linkCode)))
	if err != nil {
		return "", db.WhenAbsent(err, errBadLink)
	}
	err = s.DB.Tx(ctx, func(ctx context.Context) error {
		user, err := s.spendCode(ctx, code)
		if err == nil {
			secret, err = s.startSignIn(ctx, user, methodLink, from)
		}
		return err
	})
	return secret, db.WhenAbsent(err, errBadLink)
}
