// Package signin turns passwords, links, single sign-on and client secrets into
// sign-ins and tokens.
package signin

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/fault"
)

const (
	signInLifetime = 12 * time.Hour
	maxUserAgent   = 512
)

// The ways of signing in.
const (
	methodPassword     = "password"
	methodSingleSignOn = "single sign-on"
	methodLink         = "one-time link"
)

var errBadPassword = fault.New(fault.Unauthenticated, "The username or the password is wrong.")

// Service signs users and apps in.
type Service struct {
	DB        *db.DB
	Hub       *change.Hub
	Access    *access.Service
	Directory *directory.Service
}

// New returns the service.
func New(people *directory.Service) *Service {
	return &Service{DB: people.DB, Hub: people.Hub, Access: people.Access, Directory: people}
}

// SignIn is one browser's stay in the console.
type SignIn = db.SignIn

// Browser is where a sign-in comes from.
type Browser struct{ Address, UserAgent string }

// SignInWithPassword returns the secret of a new sign-in, for the browser's cookie.
func (s *Service) SignInWithPassword(ctx context.Context, username, typed string, from Browser) (string, error) {
	user, err := s.DB.FindPrincipalByName(ctx, "", directory.Lower(username))
	if db.WhenAbsent(err, nil) != nil {
		return "", err
	}
	matches, err := s.checkPassword(ctx, username, user.SecretHash, typed, from)
	if err != nil {
		return "", err
	}
	refusal := s.checkPasswordsOn(ctx, user, matches)
	if !matches || refusal != nil {
		// The name typed stays out of the log: it may be a password. The id is empty for an unknown one.
		slog.Warn("A sign-in failed", "user", user.ID, "address", from.Address)
		return "", cmp.Or(refusal, error(errBadPassword))
	}
	secret, err := s.startSignIn(ctx, user, methodPassword, from)
	if err != nil {
		return "", err
	}
	return secret, s.Directory.CatchUpWorkspace(ctx, user)
}

func (s *Service) startSignIn(ctx context.Context, user db.Principal, method string, from Browser) (string, error) {
	if user.Disabled {
		return "", access.ErrDisabled
	}
	secret := access.NewSecret("")
	signIn := SignIn{
		ID: db.NewID(), UserID: user.ID, Hash: access.HashOf(secret), Method: method, Address: from.Address,
		UserAgent: fmt.Sprintf("%.*s", maxUserAgent, strings.ToValidUTF8(from.UserAgent, "")),
		CreatedAt: db.Now(), ExpiresAt: db.At(time.Now().Add(signInLifetime)),
	}
	return secret, s.DB.Tx(ctx, func(ctx context.Context) error {
		if err := s.DB.HoldPrincipal(ctx, user); err != nil {
			return db.WhenAbsent(err, access.ErrSignedOut)
		}
		if err := s.DB.Create(ctx, signIn); err != nil {
			return err
		}
		return s.Hub.Audit(ctx, access.ActorOf(user),
			change.Entry{Action: "sign-in.create", Object: user.Name, After: signIn})
	})
}

// ListSignIns lists a user's current sign-ins, to that user or an administrator.
func (s *Service) ListSignIns(ctx context.Context, p *access.Principal, userID string) ([]SignIn, error) {
	if _, err := s.Directory.FindAccount(ctx, p, userID); err != nil {
		return nil, err
	}
	return s.DB.ListSignIns(ctx, userID)
}

// DeleteSignIn ends a sign-in on every replica. It takes that user or an administrator.
func (s *Service) DeleteSignIn(ctx context.Context, p *access.Principal, userID, id string) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		user, err := s.Directory.FindAccount(ctx, p, userID)
		if err != nil {
			return change.Entry{}, err
		}
		ended, err := s.DB.DeleteSignIn(ctx, userID, id)
		return change.Entry{Action: "sign-in.revoke", Object: user.Name, Before: ended},
			db.WhenAbsent(err, fault.New(fault.NotFound, "There is no such sign-in."))
	})
}
