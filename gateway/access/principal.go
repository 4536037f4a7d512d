package access

import (
	"context"
	"maps"
	"slices"
	"time"

	"portico/db"
	"portico/gateway/change"
	"portico/gateway/fault"
)

// Tenant is a separate set of folders, apps and tokens.
type Tenant = db.Tenant

// Folder holds agents, connections and assets. Other tables refer to its ID.
type Folder = db.Folder

// DefaultTenant is the name of the tenant that every installation has.
const DefaultTenant = "default"

// Kinds of principal.
const (
	KindUser = "user"
	KindApp  = "app"
)

// Scopes of a token.
const (
	ScopeA2A   = "a2a"
	ScopeAdmin = "admin"
)

// AllScopes are those of a sign-in, in alphabetical order.
var AllScopes = []string{ScopeA2A, ScopeAdmin}

// Principal is a user or an app as one token or sign-in shows it, within one
// tenant. It is a snapshot, shared between calls: Service.Renew gives a newer one.
type Principal struct {
	ID, Name, Kind string
	// Admin holds every permission in every folder.
	Admin  bool
	Tenant Tenant
	Scopes []string
	// Profile has the groups that gave it its roles.
	Profile Profile

	grants      map[string]Permissions // by folder ID
	agentGrants agentGrants
	groups      Groups
	jwt         *PresentedJWT
	manager     *Principal
	// whole is set for a token that reaches onlyAgents. It is the principal without that limit.
	whole      *Principal
	onlyAgents []string
	// tenantIDs are the tenants in which the principal has a role or a grant.
	tenantIDs   map[string]bool
	tokenExpiry time.Time
	signInID    string
	signInHash  tokenHash
	// prove checks the token or sign-in again.
	prove func(context.Context) (*Principal, error)
}

// Actor names the principal in the audit log.
func (p *Principal) Actor() change.Actor { return change.Actor{ID: p.ID, Name: p.Name} }

// ActorOf names a stored user or app in the audit log.
func ActorOf(row db.Principal) change.Actor { return change.Actor{ID: row.ID, Name: row.Name} }

// BelongsIn reports whether a principal may act in a tenant: any user may, and its own apps.
func BelongsIn(row db.Principal, tenantID string) bool {
	return row.Kind == KindUser || string(row.TenantID) == tenantID
}

// IsUser tells a person from an app.
func (p *Principal) IsUser() bool { return p.Kind == KindUser }

// Can reports whether the principal is in the folder and holds all of needed there.
func (p *Principal) Can(folder *Folder, needed Permissions) bool {
	if folder.TenantID != p.Tenant.ID {
		return false
	}
	held, member := p.grants[folder.ID]
	return p.Admin || member && held&needed == needed
}

// Require is Can as an error. A folder that the principal is not in looks like
// one that does not exist.
func (p *Principal) Require(folder *Folder, needed Permissions) error {
	switch {
	case p.Can(folder, needed):
		return nil
	case !p.Can(folder, FolderAccess):
		return ErrNotFound
	}
	return fault.New(fault.PermissionDenied, "You need %s in the folder %q. Ask one of its administrators for a role that has it.",
		p.Lacks(folder, needed), folder.Name)
}

// Lacks gives the part of needed that no role gives the principal in the folder.
func (p *Principal) Lacks(folder *Folder, needed Permissions) Permissions {
	return needed &^ p.grants[folder.ID]
}

// FoldersWith lists the IDs of the folders in which a role gives the principal
// all of needed. An administrator needs no role: check Admin first.
func (p *Principal) FoldersWith(needed Permissions) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.grants)), func(id string) bool { return p.grants[id]&needed != needed })
}

// RequireAdmin refuses anyone but an administrator of the installation.
func (p *Principal) RequireAdmin() error {
	if !p.Admin {
		return fault.New(fault.PermissionDenied, "Only an administrator of this installation can do that.")
	}
	return nil
}

// OwnOrAll asks for what the principal owns or, which takes an administrator, for everyone's in its tenant.
func (p *Principal) OwnOrAll(all bool) (db.OwnedRange, error) {
	if all {
		return db.OwnedRange{TenantID: p.Tenant.ID}, p.RequireAdmin()
	}
	return db.OwnedRange{TenantID: p.Tenant.ID, OwnerID: p.ID}, nil
}

// RequireSpanningAdmin is RequireAdmin for what spans tenants, which also needs
// the console or a token of the default tenant.
func (p *Principal) RequireSpanningAdmin() error {
	if p.Admin && p.signInID == "" && p.Tenant.Name != DefaultTenant {
		return fault.New(fault.PermissionDenied, "This spans tenants. Use the console, or a token of the default tenant.")
	}
	return p.RequireAdmin()
}

// SignInID names the sign-in that the principal came from. It is empty for a token.
func (p *Principal) SignInID() string { return p.signInID }

// TokenExpiry bounds the tokens that this one makes. It is zero for a sign-in.
func (p *Principal) TokenExpiry() time.Time { return p.tokenExpiry }

// MayEnter reports whether a signed-in user may open a tenant's console.
func (p *Principal) MayEnter(tenant Tenant) bool {
	return p.Admin || tenant.Name == DefaultTenant || p.tenantIDs[tenant.ID]
}

// RequireScope refuses a token that lacks the scope.
func (p *Principal) RequireScope(scope string) error {
	if !slices.Contains(p.Scopes, scope) {
		return fault.New(fault.ScopeMissing, "This token lacks the %q scope. Use a token that has it.", scope)
	}
	return nil
}
