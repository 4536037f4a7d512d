package access

import (
	"context"
	"errors"
	"net/mail"
	"strings"
	"unicode"

	"portico/db"
	"portico/gateway/access/password"
	"portico/gateway/change"
	"portico/gateway/fault"
)

// UserInput creates or changes a user.
type UserInput struct {
	Username    *string `json:"username,omitempty"`
	DisplayName *string `json:"displayName,omitempty"`
	Email       *string `json:"email,omitempty"`
	Password    *string `json:"password,omitempty" doc:"Empty for none. Changing it ends the user's sign-ins."`
	StandingInput
}

// hashInput gives nil to keep the password, and an empty hash to have none.
// Hashing is slow, so it runs before the transaction.
func (s *Service) hashInput(ctx context.Context, typed *string) (*string, error) {
	switch {
	case typed == nil || *typed == mask:
		return nil, nil
	case *typed == "":
		return typed, nil
	}
	hash, err := s.hashPassword(ctx, *typed)
	return &hash, err
}

func (s *Service) hashPassword(ctx context.Context, typed string) (string, error) {
	if strings.HasPrefix(tidy(typed), mask) {
		return "", fault.Invalid("password", "A password cannot begin with %s, which stands for a stored one.", mask)
	}
	if err := password.Validate(typed); err != nil {
		return "", err
	}
	return s.passwords.Hash(ctx, typed)
}

func (in UserInput) applyTo(row *db.Principal, passwordHash *string) error {
	setText(&row.Name, in.Username)
	row.Name = fold(row.Name)
	setText(&row.DisplayName, in.DisplayName)
	var badEmail error
	if in.Email != nil && tidy(*in.Email) != row.Email {
		row.Email = tidy(*in.Email)
		badEmail = checkEmail(row.Email)
	}
	change.Set(&row.SecretHash, passwordHash)
	before := standingOf(*row)
	badStanding := in.StandingInput.applyTo(row)
	if relinked(before, standingOf(*row)) {
		row.GroupNames.V = nil // They were the groups of another account.
	}
	return errors.Join(checkUsername(row.Name), checkText("displayName", row.DisplayName, maxNameLength), badEmail, badStanding)
}

func checkUsername(name string) error {
	if strings.ContainsFunc(name, unicode.IsSpace) {
		return fault.Invalid("username", "A username has no spaces. The full name has a field of its own.")
	}
	return checkName("username", name)
}

func checkEmail(email string) error {
	if parsed, err := mail.ParseAddress(email); email != "" && (err != nil || parsed.Address != email) {
		return fault.Invalid("email", "Enter an address such as name@example.com, or leave it empty.")
	}
	return checkText("email", email, maxTextLength)
}
