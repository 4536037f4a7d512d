package directory

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// Link names the account at an identity provider that stands for a user or an app.
type Link struct {
	Issuer  string `json:"issuer" doc:"With subject, links an account at an identity provider."`
	Subject string `json:"subject"`
}

// Standing is what users and apps have in common.
type Standing struct {
	Admin    bool `json:"admin" doc:"An administrator holds every permission in every folder."`
	Disabled bool `json:"disabled"`
	Link
}

func standingOf(row db.Principal) Standing {
	return Standing{Admin: row.Admin, Disabled: row.Disabled, Link: linkOf(row)}
}

func linkOf(row db.Principal) Link { return Link{Issuer: row.Issuer, Subject: row.Subject} }

func (l *Link) check(stored Link) error {
	l.Issuer, l.Subject = input.Trim(l.Issuer), input.Trim(l.Subject)
	switch {
	case *l == stored || *l == Link{}:
		return nil
	case l.Subject == "":
		return fault.Invalid("subject", "Enter the account's subject (the sub claim), or clear the issuer.")
	}
	return errors.Join(access.CheckIssuerURL("issuer", &l.Issuer), input.Line("subject", &l.Subject, access.MaxClaim))
}

// PrincipalNamed finds an app of the tenant or, given no tenant, a user, however the name is spelled.
func (s *Service) PrincipalNamed(ctx context.Context, tenantID, name string) (db.Principal, error) {
	row, err := s.DB.FindPrincipalByName(ctx, tenantID, input.Trim(name))
	if errors.Is(err, db.ErrNotFound) {
		return s.namesake(ctx, db.Principal{TenantID: db.Ref(tenantID), Name: name})
	}
	return row, err
}

// namesake finds another principal whose name differs from the row's only in spelling.
func (s *Service) namesake(ctx context.Context, row db.Principal) (db.Principal, error) {
	alike, err := s.DB.ListPrincipalsAlike(ctx, string(row.TenantID), input.Fold(row.Name))
	for _, other := range alike {
		if other.ID != row.ID && input.SameName(other.Name, row.Name) {
			return other, nil
		}
	}
	return db.Principal{}, cmp.Or(err, db.ErrNotFound)
}

// planPrincipal checks a user or an app against the others. A new one has no name before.
func planPrincipal[View any](
	ctx context.Context, s *Service, kind table[db.Principal, View], before, after db.Principal,
) (change.Plan[View], error) {
	plan, err := planRow(s.DB, kind, before.Name == "", before, after), s.checkStanding(ctx, before, after)
	if err == nil && after.Name != before.Name {
		_, err = s.namesake(ctx, after)
		err = kind.checkFree(after, true, err)
	}
	return plan, err
}

// checkStanding refuses a change that takes another's link, or leaves nobody in
// charge. after is zero for a deleted principal.
func (s *Service) checkStanding(ctx context.Context, before, after db.Principal) error {
	other, err := s.Access.FindBySubject(ctx, after.Issuer, after.Subject)
	if err == nil && other.ID != after.ID {
		return fault.New(fault.Conflict, "This issuer and subject are already linked to another %s.",
			other.Kind).At("subject")
	}
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return err
	}
	if err := s.checkSingleSignOnStays(ctx, before, after); err != nil {
		return err
	}
	home, err := s.Access.TenantNamed(ctx, access.DefaultTenant)
	if err != nil || !inCharge(before, home) || inCharge(after, home) {
		return err
	}
	// An app cannot open the console, so only a user can take a user's place.
	return s.requireAnother(ctx, before, func(other db.Principal) bool {
		return inCharge(other, home) && (other.Kind == access.KindUser || before.Kind == access.KindApp)
	}, "%q is the last administrator. Make another user an administrator first.")
}

// requireAnother refuses unless some other administrator can take this one's place. The refusal has %q for the name.
func (s *Service) requireAnother(
	ctx context.Context, leaving db.Principal, canReplace func(db.Principal) bool, refusal string,
) error {
	administrators, err := s.DB.ListAdministrators(ctx)
	replaces := func(other db.Principal) bool { return other.ID != leaving.ID && canReplace(other) }
	if err != nil || slices.ContainsFunc(administrators, replaces) {
		return err
	}
	return fault.New(fault.Conflict, refusal, leaving.Name)
}

// checkWayIn refuses to take the last way to sign in from the last administrator who has one.
func (s *Service) checkWayIn(ctx context.Context, before, after db.Principal) error {
	if !opensConsole(before) || after.SecretHash != "" || after.Issuer != "" {
		return nil
	}
	return s.requireAnother(ctx, before, opensConsole, "%q is the last administrator who can sign in, "+
		"and would have no way to. Keep a password, or make another user an administrator first.")
}

// checkSingleSignOnStays keeps an administrator who can use single sign-on, while that is the only way in.
func (s *Service) checkSingleSignOnStays(ctx context.Context, before, after db.Principal) error {
	signsOn := func(row db.Principal) bool { return opensConsole(row) && row.Issuer == s.Access.Options.OIDCIssuer }
	if !signsOn(before) || signsOn(after) && after.Subject == before.Subject {
		return nil
	}
	if off, err := s.Access.PasswordsOff(ctx); !off {
		return err
	}
	return s.requireAnother(ctx, before, signsOn, "%q is the last administrator with single sign-on, and password "+
		"sign-in is off. Make another such user an administrator first, or turn passwords on under Policy.")
}

func opensConsole(row db.Principal) bool {
	return row.Kind == access.KindUser && row.Admin && !row.Disabled && (row.SecretHash != "" || row.Issuer != "")
}

// inCharge reports whether a principal can manage the whole installation.
func inCharge(row db.Principal, home access.Tenant) bool {
	spans := row.Kind == access.KindUser || string(row.TenantID) == home.ID && slices.Contains(row.Scopes.V,
		access.ScopeAdmin)
	return row.Admin && !row.Disabled && spans
}
