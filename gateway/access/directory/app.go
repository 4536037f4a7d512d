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

// App is an unattended identity of one tenant.
type App struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	ClientID string `json:"clientId"`
	// ClientSecret is the mask, or empty for an app with none. Only CreateApp and
	// RotateAppSecret return the secret itself.
	ClientSecret string   `json:"clientSecret" doc:"Shown once, when it is made."`
	Scopes       []string `json:"scopes" nullable:"false"`
	Standing
	CreatedAt  time.Time `json:"createdAt"`
	SecretHash string    `json:"-" etag:"secret"`
}

// AppSettings is the part of an AppSpec that belongs to one tenant, and so to its manifest.
type AppSettings struct {
	Name     string   `json:"name"`
	Scopes   []string `json:"scopes,omitempty" doc:"a2a, admin or both; a2a by default."`
	Admin    bool     `json:"admin,omitempty" doc:"An administrator holds every permission in every folder."`
	Disabled bool     `json:"disabled,omitempty"`
}

// AppSpec is an app's settings.
type AppSpec struct {
	AppSettings
	Link
}

var apps = table[db.Principal, App]{
	view: appOf,
	entry: func(row db.Principal) change.Entry {
		return change.Entry{TenantID: string(row.TenantID), Action: "app", Object: row.Name}
	},
	taken: func(row db.Principal) error { return input.Taken("name", "an app", row.Name) },
}

func appOf(row db.Principal) App {
	app := App{ID: row.ID, Name: row.Name, ClientID: row.ID, Scopes: row.Scopes.V, Standing: standingOf(row),
		CreatedAt: row.CreatedAt.Time}
	if row.SecretHash != "" {
		app.ClientSecret, app.SecretHash = input.Mask, row.SecretHash
	}
	return app
}

// CreateApp adds an app, and returns its secret this once. With a tenant's name it
// adds it there: how a script gets its first token in another tenant.
func (s *Service) CreateApp(
	ctx context.Context, p *access.Principal, tenantName string, edit change.Edit[AppSpec], withSecret bool,
) (app App, err error) {
	tenant, err := p.Tenant, p.RequireAdmin()
	if tenantName != "" {
		tenant, err = s.FindTenant(ctx, p, tenantName)
	}
	if err != nil {
		return app, err
	}
	row, secret := newApp(tenant), ""
	if withSecret {
		secret = access.NewSecret(access.ClientSecretPrefix)
		row.SecretHash = access.HexHashOf(secret)
	}
	app, err = change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[App], error) {
		return s.planApp(ctx, p, row, edit)
	})
	app.ClientSecret = secret
	return app, err
}

// SaveApp adds an app that has no secret, or changes one. A scope that it loses is lost to its tokens at once.
func (s *Service) SaveApp(ctx context.Context, p *access.Principal, id string, edit change.Edit[AppSpec]) (App, error) {
	return commit(ctx, s, p, id, edit, s.PlanApp)
}

// PlanApp checks what SaveApp would store.
func (s *Service) PlanApp(
	ctx context.Context, p *access.Principal, id string, edit change.Edit[AppSpec],
) (change.Plan[App], error) {
	before, err := newApp(p.Tenant), p.RequireAdmin()
	if id != "" {
		before, err = s.findApp(ctx, p, id)
	}
	if err != nil {
		return change.Plan[App]{}, err
	}
	return s.planApp(ctx, p, before, edit)
}

func (s *Service) planApp(
	ctx context.Context, p *access.Principal, before db.Principal, edit change.Edit[AppSpec],
) (plan change.Plan[App], err error) {
	spec, row := AppSpec{AppSettings{before.Name, before.Scopes.V, before.Admin, before.Disabled}, linkOf(before)}, before
	if len(spec.Scopes) == 0 {
		spec.Scopes = []string{access.ScopeA2A}
	}
	if err := edit(&spec); err != nil {
		return plan, err
	}
	if err = spec.check(linkOf(before)); err == nil && spec.Subject != "" && spec.Link != linkOf(before) {
		err = p.RequireSpanningAdmin() // A subject has one principal in the whole installation.
	}
	err = errors.Join(checkName("name", &spec.Name, before.Name), CheckScopes(&spec.Scopes, before.Scopes.V, p.Scopes),
		err)
	if err != nil {
		return plan, err
	}
	row.Name, row.Scopes.V = spec.Name, spec.Scopes
	row.Admin, row.Disabled, row.Issuer, row.Subject = spec.Admin, spec.Disabled, spec.Issuer, spec.Subject
	if err := s.warnOfDisabling(ctx, p, before, row); err != nil {
		return plan, err
	}
	return planPrincipal(ctx, s, apps, before, row)
}

func newApp(tenant access.Tenant) db.Principal {
	return db.Principal{ID: db.NewID(), Kind: access.KindApp, TenantID: db.Ref(tenant.ID), CreatedAt: db.Now()}
}

// FindApp finds an app of the principal's tenant.
func (s *Service) FindApp(ctx context.Context, p *access.Principal, id string) (App, error) {
	row, err := s.findApp(ctx, p, id)
	return appOf(row), err
}

// ListApps lists the apps of the principal's tenant.
func (s *Service) ListApps(ctx context.Context, p *access.Principal, search Search) (change.List[App], error) {
	if err := p.RequireAdmin(); err != nil {
		return change.List[App]{}, err
	}
	return change.Paged(search.Page, func(a App) string { return a.Name }, func(after string) ([]App, error) {
		rows, err := s.DB.ListPrincipals(ctx, p.Tenant.ID, search.after(after))
		return each.Map(rows, appOf), err
	})
}

// RotateAppSecret replaces an app's secret, revokes its tokens, and returns the new secret this once.
func (s *Service) RotateAppSecret(ctx context.Context, p *access.Principal, id string) (App, error) {
	secret := access.NewSecret(access.ClientSecretPrefix)
	app, err := change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (plan change.Plan[App], err error) {
		before, err := s.findApp(ctx, p, id)
		if err != nil {
			return plan, err
		}
		row := before
		row.SecretHash = access.HexHashOf(secret)
		plan = planRow(s.DB, apps, false, before,
			row).Then(func(ctx context.Context) error { return s.DB.DeleteTokensOf(ctx, id) })
		plan.Unchanged, plan.Entry.Action = false, "app.rotate-secret"
		return plan, CheckScopes(&row.Scopes.V, nil, p.Scopes)
	})
	app.ClientSecret = secret
	return app, err
}

// DeleteApp deletes an app with its tokens and memberships.
func (s *Service) DeleteApp(ctx context.Context, p *access.Principal, id string) error {
	return apps.remove(ctx, s, p, id, s.findApp, func(ctx context.Context, row db.Principal) error {
		if err := s.checkStanding(ctx, row, db.Principal{}); err != nil {
			return err
		}
		if err := s.warnOfLeaving(ctx, p, id); err != nil {
			return err
		}
		return s.DB.DeletePrincipal(ctx, id)
	})
}

func (s *Service) findApp(ctx context.Context, p *access.Principal, id string) (db.Principal, error) {
	if err := p.RequireAdmin(); err != nil {
		return db.Principal{}, err
	}
	row, err := s.DB.FindPrincipal(ctx, id)
	if err == nil && string(row.TenantID) != p.Tenant.ID {
		row, err = db.Principal{}, db.ErrNotFound
	}
	return row, missing(err, "app")
}
