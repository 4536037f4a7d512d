package directory

import (
	"context"
	"errors"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/input"
)

// UserSpec is a user's settings.
type UserSpec struct {
	Username    string `json:"username"`
	DisplayName string `json:"displayName"`
	Email       string `json:"email"`
	Password    string `json:"password" doc:"Empty for none. It reads back as ****. Changing it ends the user's sign-ins."`
	Standing
}

// User is a person's account. It belongs to no tenant.
type User struct {
	ID string `json:"id"`
	UserSpec
	Groups            []string  `json:"groups,omitempty" etag:"-" doc:"As of the last single sign-on."`
	GroupsConfirmedAt time.Time `json:"groupsConfirmedAt,omitzero" etag:"-" required:"false" doc:"When that was."`
	CreatedAt         time.Time `json:"createdAt"`
	SecretHash        string    `json:"-" etag:"secret"`
}

// SingleSignOnOnly reports whether the identity provider alone vouches for the user.
func (u User) SingleSignOnOnly() bool { return u.Issuer != "" && u.Password == "" }

var users = table[db.Principal, User]{
	view:  UserOf,
	entry: func(row db.Principal) change.Entry { return change.Entry{Action: "user", Object: row.Name} },
	taken: func(row db.Principal) error { return input.Taken("username", "a user", row.Name) },
}

// UserOf describes a stored user.
func UserOf(row db.Principal) User {
	spec := UserSpec{Username: row.Name, DisplayName: row.DisplayName, Email: row.Email, Standing: standingOf(row)}
	if row.SecretHash != "" {
		spec.Password = input.Mask
	}
	return User{
		ID: row.ID, UserSpec: spec, Groups: row.GroupNames.V, GroupsConfirmedAt: row.GroupsConfirmedAt.Time,
		CreatedAt: row.CreatedAt.Time, SecretHash: row.SecretHash,
	}
}

// FindUser finds a user.
func (s *Service) FindUser(ctx context.Context, p *access.Principal, id string) (User, error) {
	row, err := s.findUser(ctx, p, id)
	return UserOf(row), err
}

// ListUsers lists the installation's users.
func (s *Service) ListUsers(ctx context.Context, p *access.Principal, search Search) (change.List[User], error) {
	if err := p.RequireSpanningAdmin(); err != nil {
		return change.List[User]{}, err
	}
	return change.Paged(search.Page, func(u User) string { return u.Username }, func(after string) ([]User, error) {
		rows, err := s.DB.ListPrincipals(ctx, "", search.after(after))
		return each.Map(rows, UserOf), err
	})
}

// DeleteUser erases a user, and deletes them with their tokens, sign-ins and memberships, and
// their workspace unless it holds an agent.
func (s *Service) DeleteUser(ctx context.Context, p *access.Principal, id string) error {
	return users.remove(ctx, s, p, id, s.findUser, func(ctx context.Context, row db.Principal) error {
		if err := s.checkStanding(ctx, row, db.Principal{}); err != nil {
			return err
		}
		if err := s.warnOfLeaving(ctx, p, id); err != nil {
			return err
		}
		return s.deleteUser(ctx, p.Actor(), row)
	})
}

func (s *Service) deleteUser(ctx context.Context, actor change.Actor, user db.Principal) error {
	if _, err := s.erase(ctx, actor, user); err != nil {
		return err
	}
	if user.Issuer != "" {
		if err := s.DB.NoteDeparture(ctx, user.Issuer, s.Access.FoldSubject(user.Issuer, user.Subject)); err != nil {
			return err
		}
	}
	workspace, err := s.DB.FindWorkspace(ctx, user.ID)
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return err
	}
	if err := s.DB.DeletePrincipal(ctx, user.ID); err != nil || workspace.ID == "" {
		return err
	}
	return s.retireWorkspace(ctx, actor, workspace)
}

func (s *Service) findUser(ctx context.Context, p *access.Principal, id string) (db.Principal, error) {
	if err := p.RequireSpanningAdmin(); err != nil {
		return db.Principal{}, err
	}
	row, err := s.DB.FindPrincipal(ctx, id)
	if err == nil && row.Kind != access.KindUser {
		row, err = db.Principal{}, db.ErrNotFound
	}
	return row, missing(err, "user")
}

// FindAccount finds a user's row, for that user or an administrator.
func (s *Service) FindAccount(ctx context.Context, p *access.Principal, id string) (db.Principal, error) {
	if p.IsUser() && p.ID == id {
		return s.DB.FindPrincipal(ctx, id)
	}
	return s.findUser(ctx, p, id)
}

// GroupsOfUser gives a user's groups of now, to that user or an administrator.
func (s *Service) GroupsOfUser(ctx context.Context, p *access.Principal, id string) (access.Groups, error) {
	user, err := s.FindAccount(ctx, p, id)
	if err != nil {
		return access.Groups{}, err
	}
	return s.Access.GroupsOf(ctx, user)
}
