package directory

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// Issuer is an identity provider whose JWTs, for one audience, a tenant accepts on A2A routes.
type Issuer = db.Issuer

// IssuerSpec is a trusted issuer's settings.
type IssuerSpec struct {
	Issuer      string `json:"issuer" doc:"Exactly as in the tokens' iss claim. It must publish OpenID Connect discovery."`
	Audience    string `json:"audience" doc:"What the tokens' aud claim must hold."`
	GroupsClaim string `json:"groupsClaim" doc:"The claim that lists the caller's groups; groups by default."`
}

var issuers = table[Issuer, Issuer]{
	view: itself[Issuer],
	entry: func(i Issuer) change.Entry {
		return change.Entry{TenantID: i.TenantID, Action: "issuer", Object: i.URL}
	},
	taken: func(Issuer) error {
		return fault.New(fault.Conflict,
			"This issuer and audience already belong to a tenant. Give each tenant an audience of its own.").At("audience")
	},
}

// SaveIssuer trusts an issuer and audience in the principal's tenant, or changes one.
// A new URL must answer discovery first, which no transaction waits for.
func (s *Service) SaveIssuer(
	ctx context.Context, p *access.Principal, id string, edit change.Edit[IssuerSpec],
) (Issuer, error) {
	plan, err := s.PlanIssuer(ctx, p, id, edit)
	if stored, _ := plan.Entry.Before.(Issuer); err == nil && plan.Result.URL != stored.URL {
		err = s.Access.Discover(ctx, plan.Result.URL)
	}
	if err != nil {
		return Issuer{}, err
	}
	return commit(ctx, s, p, id, edit, s.PlanIssuer)
}

// PlanIssuer checks what SaveIssuer would store. Asking a new URL for discovery is left to the caller.
func (s *Service) PlanIssuer(
	ctx context.Context, p *access.Principal, id string, edit change.Edit[IssuerSpec],
) (plan change.Plan[Issuer], err error) {
	before, err := Issuer{ID: db.NewID(), TenantID: p.Tenant.ID, CreatedAt: db.Now()}, p.RequireAdmin()
	if id != "" {
		before, err = s.FindIssuer(ctx, p, id)
	}
	spec, err := edited(IssuerSpec{Issuer: before.URL, Audience: before.Audience, GroupsClaim: before.GroupsClaim}, edit, err)
	if err != nil {
		return plan, err
	}
	row := before
	row.URL = strings.TrimSuffix(input.Trim(spec.Issuer), "/.well-known/openid-configuration")
	row.Audience, row.GroupsClaim = spec.Audience, cmp.Or(input.Trim(spec.GroupsClaim), "groups")
	if err = input.Line("audience", &row.Audience, access.MaxClaim); row.Audience == "" {
		err = fault.Invalid("audience", "Enter the audience, so that tokens meant for other services are refused.")
	}
	err = errors.Join(access.CheckIssuerURL("issuer", &row.URL), err,
		input.Line("groupsClaim", &row.GroupsClaim, access.MaxClaim))
	if err == nil && id != "" {
		err = s.warnOfIssuerEdit(ctx, p, before, row)
	}
	if err != nil {
		return plan, err
	}
	other, err := s.DB.FindIssuerOfAudience(ctx, row.URL, row.Audience)
	return planRow(s.DB, issuers, id == "", before, row), issuers.checkFree(row, other.ID != row.ID, err)
}

// FindIssuer finds a trusted issuer of the principal's tenant.
func (s *Service) FindIssuer(ctx context.Context, p *access.Principal, id string) (Issuer, error) {
	if err := p.RequireAdmin(); err != nil {
		return Issuer{}, err
	}
	issuer, err := s.DB.FindIssuer(ctx, p.Tenant.ID, id)
	return issuer, missing(err, "issuer")
}

// ListIssuers lists the trusted issuers of the principal's tenant.
func (s *Service) ListIssuers(ctx context.Context, p *access.Principal, page change.Page) (change.List[Issuer], error) {
	if err := p.RequireAdmin(); err != nil {
		return change.List[Issuer]{}, err
	}
	all, err := s.DB.ListIssuers(ctx, p.Tenant.ID)
	if err != nil {
		return change.List[Issuer]{}, err
	}
	return change.ListWhole(page, func(i Issuer) []string { return []string{i.URL, i.Audience} }, all)
}

// DeleteIssuer stops accepting an issuer's tokens, and ends the streams that they opened.
func (s *Service) DeleteIssuer(ctx context.Context, p *access.Principal, id string) error {
	return issuers.remove(ctx, s, p, id, s.FindIssuer, func(ctx context.Context, issuer Issuer) error {
		if err := issuerDistrusted(issuer).Warn(ctx, s.DB, p); err != nil {
			return err
		}
		return s.DB.DeleteIssuer(ctx, issuer.ID)
	})
}
