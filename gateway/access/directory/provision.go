package directory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/idp"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// These functions serve starting up and signing in. They check no permission, and those that
// store a user belong inside Hub.Together.

// NewAdministrator checks a username, and gives the row for AddUser.
func NewAdministrator(username string) (db.Principal, error) {
	return UserSpec{Username: username, Standing: Standing{Admin: true}}.over(newUser())
}

// AddUser stores a user with a personal workspace.
func (s *Service) AddUser(ctx context.Context, actor change.Actor, row db.Principal) error {
	plan, err := s.planNewUser(ctx, row)
	if err != nil {
		return err
	}
	return plan.Store(ctx, s.Hub, actor)
}

// SetPassword stores what HashPassword gave, lifts the user's throttle, and ends their sign-ins but one.
func (s *Service) SetPassword(
	ctx context.Context, actor change.Actor, user db.Principal, hash, keptSignIn string,
) error {
	changed := user
	changed.SecretHash = hash
	plan, err := s.planChangedUser(ctx, user, changed, keptSignIn)
	if err != nil {
		return err
	}
	return plan.Store(ctx, s.Hub, actor)
}

// SyncUser creates the user of a single sign-on, or brings their profile and groups up to date.
func (s *Service) SyncUser(ctx context.Context, identity idp.Identity) (user db.Principal, err error) {
	subject, err := s.Access.SubjectOf(identity)
	if err != nil {
		return user, err
	}
	groups := identity.Groups(s.Access.Options.OIDCGroupsClaim)
	switch before, findErr := s.Access.FindLinked(ctx, identity); {
	case errors.Is(findErr, db.ErrNotFound):
		user, err = s.createLinkedUser(ctx, identity, groups)
	case findErr != nil:
		return user, findErr
	case before.Kind != access.KindUser:
		return user, fault.New(fault.PermissionDenied,
			"This account is linked to an app, and an app cannot open the console.")
	default:
		user = withProfile(before, identity, groups)
		user.Subject = subject
		err = planRow(s.DB, users, false, before, user).Store(ctx, s.Hub, access.ActorOf(user))
	}
	if err != nil {
		return user, err
	}
	// A confirmation alone is no change for the audit log, which has the sign-in.
	user = access.WithClaimedGroups(user, identity, s.Access.Options.OIDCGroupsClaim)
	if err := s.DB.SetGroups(ctx, user); err != nil {
		return user, err
	}
	return user, s.ensureWorkspace(ctx, user)
}

// ProvisionUser stores the user of a JWT, who gets a workspace only by signing in.
func (s *Service) ProvisionUser(ctx context.Context, identity idp.Identity) (db.Principal, error) {
	return s.createLinkedUser(ctx, identity, nil)
}

// createLinkedUser never takes over a user of the same name: the newcomer's name gets a suffix.
func (s *Service) createLinkedUser(ctx context.Context, identity idp.Identity, groups []string) (db.Principal, error) {
	subject, err := s.Access.SubjectOf(identity)
	if err != nil {
		return db.Principal{}, err
	}
	user := withProfile(newUser(), identity, groups)
	user.Issuer, user.Subject = identity.Issuer, subject
	user.Name = strings.Join(strings.Fields(Lower(identity.Username)), "-")
	suffix := "-" + user.ID[:8]
	if user.Name == "" || checkUsername(new(user.Name+suffix), "") != nil {
		user.Name = "user" + suffix
	} else if _, err := s.PrincipalNamed(ctx, "", user.Name); err == nil {
		user.Name += suffix
	}
	return user, planRow(s.DB, users, true, user, user).Store(ctx, s.Hub, access.ActorOf(user))
}

func withProfile(user db.Principal, identity idp.Identity, groups []string) db.Principal {
	if input.Name("name", &identity.Name) == nil {
		user.DisplayName = identity.Name
	}
	if checkEmail(&identity.Email, "") == nil {
		user.Email = cmp.Or(identity.Email, user.Email)
	}
	user.GroupNames.V = groups
	return user
}

const minBootstrapToken = 32

// Bootstrap gives an empty database its default tenant and, if token is set, an
// administrator app that holds it. On any other database it does nothing.
func (s *Service) Bootstrap(ctx context.Context, token string) error {
	if token = strings.TrimSpace(token); token != "" && len(token) < minBootstrapToken {
		return fmt.Errorf("PORTICO_BOOTSTRAP_TOKEN must have %d characters or more", minBootstrapToken)
	}
	if access.IsJWT(token) {
		return errors.New("PORTICO_BOOTSTRAP_TOKEN must be a random string, not a JWT")
	}
	if _, err := s.DB.FindTenant(ctx, access.DefaultTenant); !errors.Is(err, db.ErrNotFound) {
		return err
	}
	tenant := access.Tenant{ID: db.NewID(), Name: access.DefaultTenant, CreatedAt: db.Now()}
	err := s.Hub.Together(ctx, func(ctx context.Context) error {
		if err := s.DB.Create(ctx, tenant); err != nil || token == "" {
			return err
		}
		return s.createBootstrapApp(ctx, tenant, token)
	})
	if errors.Is(err, db.ErrConflict) { // Another replica was first.
		return nil
	}
	return err
}

func (s *Service) createBootstrapApp(ctx context.Context, tenant access.Tenant, token string) error {
	app := newApp(tenant)
	app.Name, app.Admin, app.Scopes.V = "bootstrap", true, access.AllScopes
	if err := planRow(s.DB, apps, true, app, app).Store(ctx, s.Hub, change.Operator); err != nil {
		return err
	}
	return s.DB.Create(ctx, db.Token{
		ID: db.NewID(), TenantID: tenant.ID, PrincipalID: app.ID, Name: app.Name,
		Hash: access.HashOf(token), Scopes: app.Scopes, CreatedAt: db.Now(),
	})
}
