package directory

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
)

const (
	defaultTokenLifetime = 90 * 24 * time.Hour
	maxTokenYears        = 10
	// clockSkew spares a client that asks for exactly the cap by a clock that is a little ahead.
	clockSkew = 5 * time.Minute
)

// Token is a bearer token of one principal in one tenant.
type Token struct {
	ID            string   `json:"id"`
	Name          string   `json:"name"`
	PrincipalID   string   `json:"principalId"`
	PrincipalName string   `json:"principalName"`
	Scopes        []string `json:"scopes" nullable:"false"`
	Agents        []string `json:"agents,omitempty" doc:"The catalogue ids of the only agents that it reaches."`
	// Secret is set only by the operation that makes the token.
	Secret     string    `json:"token,omitempty" doc:"Shown once, when it is made."`
	CreatedAt  time.Time `json:"createdAt"`
	ExpiresAt  time.Time `json:"expiresAt,omitzero" required:"false" doc:"Absent on the bootstrap token, which never expires."`
	LastUsedAt time.Time `json:"lastUsedAt,omitzero" etag:"-" required:"false" doc:"Up to a minute behind."`
}

// TokenSpec is a token's settings. Only the name can change once it is made.
type TokenSpec struct {
	Name      string    `json:"name"`
	Scopes    []string  `json:"scopes" doc:"Any of a2a, admin and scim; a2a by default."`
	Agents    []string  `json:"agents" doc:"Catalogue ids. The token reaches only these agents, and no other route."`
	ExpiresAt time.Time `json:"expiresAt" doc:"In 90 days by default, and never past the policy's cap or the token that makes it."`
}

// TokenSearch chooses whose tokens to list.
type TokenSearch struct {
	change.Page
	All bool `query:"all" doc:"For an administrator: everyone's tokens in the tenant, but apps' one-hour ones."`
}

// CreateToken makes a token for the principal itself, and returns its secret this once.
func (s *Service) CreateToken(
	ctx context.Context, p *access.Principal, edit change.Edit[TokenSpec],
) (token Token, err error) {
	spec := TokenSpec{Scopes: []string{access.ScopeA2A}}
	if err := edit(&spec); err != nil {
		return token, err
	}
	err = errors.Join(input.Name("name", &spec.Name), CheckScopes(&spec.Scopes, nil, p.Scopes),
		checkExpiry(p, &spec.ExpiresAt))
	if slices.Contains(spec.Scopes, access.ScopeSCIM) && err == nil {
		err = p.RequireSCIM()
	}
	agentIDs, noAgents := s.checkAgents(ctx, p, spec)
	if err := errors.Join(err, noAgents); err != nil {
		return token, err
	}
	row := db.OwnedToken{PrincipalName: p.Name, Token: db.Token{
		TenantID: p.Tenant.ID, PrincipalID: p.ID, Name: spec.Name,
		Scopes: db.JSON[[]string]{V: spec.Scopes}, ExpiresAt: db.At(spec.ExpiresAt),
		AgentIDs: db.JSON[[]string]{V: agentIDs},
	}}
	err = s.Hub.Together(ctx, func(ctx context.Context) error {
		// Whatever revoked the maker while it waited would miss the new token.
		if _, err := s.Access.Renew(ctx, p); err != nil {
			return err
		}
		if err := s.withinCap(ctx, p.Tenant.ID, &row.ExpiresAt); err != nil {
			return err
		}
		if token, err = s.StoreToken(ctx, row); err != nil {
			return err
		}
		return s.AuditNewToken(ctx, p.Tenant.ID, token)
	})
	return token, err
}

// StoreToken gives the row its id and secret. Caches keep no misses, so a new token voids none.
func (s *Service) StoreToken(ctx context.Context, row db.OwnedToken) (Token, error) {
	secret := access.NewSecret(access.TokenPrefix)
	row.ID, row.Hash, row.CreatedAt = db.NewID(), access.HashOf(secret), db.Now()
	token, err := s.describeToken(ctx, row)
	if err != nil {
		return Token{}, err
	}
	token.Secret = secret
	return token, s.DB.Create(ctx, row.Token)
}

// AuditNewToken records a token without its secret.
func (s *Service) AuditNewToken(ctx context.Context, tenantID string, token Token) error {
	token.Secret = ""
	return s.Hub.Audit(ctx, change.Actor{ID: token.PrincipalID, Name: token.PrincipalName},
		change.Entry{TenantID: tenantID, Action: "token.create", Object: token.Name, After: token})
}

// FindToken finds one of the principal's tokens or, for an administrator, anyone's in the tenant.
func (s *Service) FindToken(ctx context.Context, p *access.Principal, id string) (Token, error) {
	row, err := s.DB.FindToken(ctx, p.Tenant.ID, id)
	if err == nil && row.PrincipalID != p.ID && !p.Admin {
		err = db.ErrNotFound
	}
	if err != nil {
		return Token{}, missing(err, "token")
	}
	return s.describeToken(ctx, row)
}

// ListTokens lists tokens, the newest first.
func (s *Service) ListTokens(ctx context.Context, p *access.Principal, search TokenSearch) (change.List[Token], error) {
	wanted, err := p.OwnOrAll(search.All)
	if err != nil {
		return change.List[Token]{}, err
	}
	return change.ReadList(search.Page,
		func(after db.Creation, limit int) ([]db.OwnedToken, error) {
			wanted.After, wanted.Limit = after, limit
			return s.DB.ListTokens(ctx, wanted)
		},
		func(row db.OwnedToken) (Token, error) { return s.describeToken(ctx, row) },
		func(t Token) db.Creation { return db.Creation{CreatedAt: db.At(t.CreatedAt), ID: t.ID} })
}

// UpdateToken renames a token.
func (s *Service) UpdateToken(
	ctx context.Context, p *access.Principal, id string, edit change.Edit[TokenSpec],
) (token Token, err error) {
	err = s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		before, err := s.FindToken(ctx, p, id)
		if err != nil {
			return change.Entry{}, err
		}
		token = before
		if err := token.rename(edit); err != nil {
			return change.Entry{}, err
		}
		return change.Entry{TenantID: p.Tenant.ID, Action: "token.update", Object: token.Name, Before: before, After: token},
			s.DB.RenameToken(ctx, id, token.Name)
	})
	return token, err
}

// DeleteToken revokes a token, and ends the streams that it opened.
func (s *Service) DeleteToken(ctx context.Context, p *access.Principal, id string) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		token, err := s.FindToken(ctx, p, id)
		if err != nil {
			return change.Entry{}, err
		}
		return change.Entry{TenantID: p.Tenant.ID, Action: "token.revoke", Object: token.Name, Before: token},
			s.DB.DeleteToken(ctx, id)
	})
}

func (t *Token) rename(edit change.Edit[TokenSpec]) error {
	spec := TokenSpec{Name: t.Name, Scopes: t.Scopes, Agents: t.Agents, ExpiresAt: t.ExpiresAt}
	switch err := edit(&spec); {
	case err != nil:
		return err
	case !slices.Equal(slices.Sorted(slices.Values(spec.Scopes)), slices.Sorted(slices.Values(t.Scopes))):
		return fault.Invalid("scopes", "A token's scopes can never change. Make a new token instead.")
	case !slices.Equal(slices.Sorted(slices.Values(spec.Agents)), t.Agents):
		return fault.Invalid("agents", "A token's agents can never change. Make a new token instead.")
	case !spec.ExpiresAt.Equal(t.ExpiresAt):
		return fault.Invalid("expiresAt", "A token's expiry can never change. Make a new token instead.")
	}
	err := checkName("name", &spec.Name, t.Name)
	t.Name = spec.Name
	return err
}

// checkExpiry fills in the default, and refuses a token that would outlive the one that makes it.
func checkExpiry(p *access.Principal, expiry *time.Time) error {
	now, limit := time.Now(), p.TokenExpiry()
	switch {
	case expiry.IsZero():
		if *expiry = now.Add(defaultTokenLifetime); !limit.IsZero() && expiry.After(limit) {
			*expiry = limit
		}
	case !expiry.After(now):
		return fault.Invalid("expiresAt", "Choose a time in the future.")
	case expiry.After(now.AddDate(maxTokenYears, 0, 0)):
		return fault.Invalid("expiresAt", "A token lasts %d years at most.", maxTokenYears)
	case p.Tenant.MaxTokenDays > 0 && time.Until(*expiry) > access.TokenCap(p.Tenant)+clockSkew:
		return fault.Invalid("expiresAt", "This tenant's policy (maxTokenDays) lets a token last %s at most. "+
			"Choose an earlier time.", english.Plural(p.Tenant.MaxTokenDays, "day", ""))
	case !limit.IsZero() && expiry.After(limit):
		return fault.New(fault.PermissionDenied, "Your token expires at %s, and cannot make one that outlives it. "+
			"Choose an earlier time, or make the token in the console.", limit.Format(time.RFC3339)).At("expiresAt")
	}
	return nil
}

// withinCap brings a new token's expiry under the cap as it is now, inside the change that stores the token.
func (s *Service) withinCap(ctx context.Context, tenantID string, expiry *db.Time) error {
	tenant, err := s.Access.TenantByID(ctx, tenantID)
	if latest := time.Now().Add(access.TokenCap(tenant)); tenant.MaxTokenDays > 0 && expiry.After(latest) {
		*expiry = db.At(latest)
	}
	return err
}
