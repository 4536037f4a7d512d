// Package access knows who is calling and what they may do. Package directory
// manages what it reads, and package signin issues what it checks.
package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"portico/db"
	"portico/gateway/access/idp"
	"portico/gateway/change"
	"portico/gateway/input"
)

const (
	cleanUpEvery        = time.Hour
	defaultGroupsMaxAge = 14 * 24 * time.Hour
	// keepExpired lets a stream that began before its token or sign-in expired run on.
	keepExpired = 24 * time.Hour
)

// Options are the flags of sign-in.
type Options struct {
	OIDCIssuer       string   `name:"oidc-issuer" placeholder:"URL" help:"OpenID Connect provider for single sign-on."`
	OIDCClientID     string   `name:"oidc-client-id" placeholder:"ID" help:"Portico's client id at the provider."`
	OIDCClientSecret string   `name:"oidc-client-secret" placeholder:"SECRET" help:"Its secret; none for a public client. Prefer the environment variable."`
	OIDCScopes       []string `name:"oidc-scopes" default:"openid,profile,email" help:"Scopes to ask the provider for."`
	OIDCGroupsClaim  string   `name:"oidc-groups-claim" default:"groups" help:"The ID token's claim that lists a user's groups."`
	OIDCName         string   `name:"oidc-name" default:"single sign-on" help:"What the sign-in page calls the provider."`
	OIDCLinkClaim    string   `name:"oidc-link-claim" default:"sub" help:"The claim that links accounts, and that SCIM's externalId holds: oid for Entra."`

	GroupsMaxAge time.Duration `default:"336h" help:"How long roles and grants from groups last after the provider has confirmed them."`
}

// Deps are what the service builds on.
type Deps struct {
	DB   *db.DB
	Hub  *change.Hub
	Site Site
	// OperatorClient reaches addresses set by flag; GuardedClient any other.
	OperatorClient, GuardedClient *http.Client
	// ProvisionUser stores the user of a JWT whose groups let them in for the first time.
	ProvisionUser func(context.Context, idp.Identity) (db.Principal, error)
}

// Service authenticates and authorizes, from memory.
type Service struct {
	Deps
	Options Options

	bearers       *change.Cache[tokenHash, bearer]
	clientBearers *change.Cache[tokenHash, bearer]
	jwtBearers    *change.Cache[jwtKey, bearer]
	signIns       *change.Cache[signInKey, bearer]
	folders       *change.Cache[folderKey, *Folder]
	foldersByID   *change.Cache[string, *Folder]
	tenants       *change.Cache[string, Tenant]
	tenantsByID   *change.Cache[string, Tenant]
	issuers       *change.Cache[string, []db.Issuer] // by tenant ID
	groupsInUse   *change.Cache[string, []string]    // by issuer

	providers  sync.Map // issuer URL to *idp.Provider
	verified   verifiedJWTs
	uses       useLog
	clientUses useLog
	watches    sync.Map
}

// New returns the service.
func New(options Options, deps Deps) (*Service, error) {
	if err := options.tidy(); err != nil {
		return nil, err
	}
	s := &Service{Deps: deps, Options: options}
	s.bearers = change.NewCache(deps.Hub, s.loadBearer).Unless(bearer.outlivedGroups)
	s.clientBearers = change.NewCache(deps.Hub, s.loadClientBearer).Unless(bearer.outlivedGroups)
	s.jwtBearers = change.NewCache(deps.Hub, s.loadJWTBearer).Unless(bearer.outlivedGroups)
	s.signIns = change.NewCache(deps.Hub, s.loadSignIn).Unless(bearer.outlivedGroups)
	s.folders = change.NewCache(deps.Hub, s.loadFolder)
	s.foldersByID = change.NewCache(deps.Hub, s.loadFolderByID)
	s.tenants = change.NewCache(deps.Hub, deps.DB.FindTenant)
	s.tenantsByID = change.NewCache(deps.Hub, deps.DB.FindTenantByID)
	s.issuers = change.NewCache(deps.Hub, deps.DB.ListIssuers)
	s.groupsInUse = change.NewCache(deps.Hub, deps.DB.ListGroupsInUse)
	return s, nil
}

// Run does the service's background work until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	var work sync.WaitGroup
	work.Go(func() { s.enforceWatches(ctx) })
	work.Go(func() { s.uses.run(ctx, s.DB.NoteTokenUses) })
	work.Go(func() { s.clientUses.run(ctx, s.DB.NoteClientUses) })
	work.Go(func() { s.Hub.Every(ctx, "access clean-up", cleanUpEvery, s.cleanUp) })
	work.Wait()
	return nil
}

// CookieKey signs the console's cookies. It is the same on every replica.
func (s *Service) CookieKey(purpose string) []byte { return s.DB.DeriveKey("cookie " + purpose) }

func (s *Service) cleanUp(ctx context.Context) error {
	before := db.At(time.Now().Add(-keepExpired))
	return errors.Join(s.DB.DeleteTemporaryTokens(ctx, before), s.DB.DeleteExpiredSignIns(ctx, before))
}

func (o *Options) tidy() error {
	o.OIDCIssuer, o.OIDCClientID = input.Trim(o.OIDCIssuer), input.Trim(o.OIDCClientID)
	o.OIDCClientSecret = input.Trim(o.OIDCClientSecret)
	o.OIDCLinkClaim = cmp.Or(input.Trim(o.OIDCLinkClaim), "sub")
	if o.GroupsMaxAge = cmp.Or(o.GroupsMaxAge, defaultGroupsMaxAge); o.GroupsMaxAge < time.Second {
		return errors.New("--groups-max-age must be a second or more, such as 336h for 14 days")
	}
	if (o.OIDCIssuer == "") != (o.OIDCClientID == "") {
		return errors.New("single sign-on needs both --oidc-issuer and --oidc-client-id")
	}
	if err := CheckIssuerURL("", &o.OIDCIssuer); o.OIDCIssuer != "" && err != nil {
		return fmt.Errorf("--oidc-issuer: %w", err)
	}
	return nil
}
