package manifest

import (
	"context"
	"errors"
	"slices"

	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/alert"
	"portico/gateway/change"
	"portico/gateway/credential/asset"
	"portico/gateway/credential/connection"
	"portico/gateway/grant"
	"portico/gateway/hosted"
	"portico/gateway/policy"
	"portico/gateway/registry"
	"portico/gateway/relay"
)

// contents is what a folder holds, less anything personal. Its agents lack their cards.
type contents struct {
	members     []directory.Member
	groups      []directory.Group
	assets      []asset.Asset
	connections []connection.Connection
	agents      []registry.Agent
	hosted      []hosted.Agent
	grants      []grant.Grant
}

func (s *Service) readContents(ctx context.Context, p *access.Principal, key string) (c contents, _ error) {
	var errs [7]error
	c.members, errs[0] = everyPage(func(page change.Page) (change.List[directory.Member], error) {
		return s.Directory.ListMembers(ctx, p, key, directory.Search{Page: page})
	})
	c.groups, errs[1] = allOfFolder(ctx, p, key, s.Directory.ListGroups)
	c.assets, errs[2] = allOfFolder(ctx, p, key, s.Credential.Assets.ListAssets)
	c.connections, errs[3] = allOfFolder(ctx, p, key, s.Credential.Connections.ListConnections)
	c.connections = slices.DeleteFunc(c.connections, func(c connection.Connection) bool { return c.Personal })
	c.agents, errs[4] = everyPage(func(page change.Page) (change.List[registry.Agent], error) {
		return s.Registry.ListAgents(ctx, p, key, registry.AgentFilter{}, page)
	})
	c.hosted, errs[5] = allOfFolder(ctx, p, key, s.Hosted.ListAgents)
	c.grants, errs[6] = s.Grants.FolderGrants(ctx, p, key)
	return c, errors.Join(errs[:]...)
}

// tenantWide is what a tenant holds outside its folders, less the built-in roles. Only an administrator reads it.
type tenantWide struct {
	policy   policy.Policy
	apps     []directory.App
	roles    []directory.Role
	issuers  []directory.Issuer
	relays   []relay.Relay
	channels []alert.Channel
}

func (s *Service) readTenantWide(ctx context.Context, p *access.Principal) (t tenantWide, _ error) {
	var errs [6]error
	t.policy, errs[0] = s.Policy.Find(ctx, p)
	t.apps, errs[1] = everyPage(func(page change.Page) (change.List[directory.App], error) {
		return s.Directory.ListApps(ctx, p, directory.Search{Page: page})
	})
	t.roles, errs[2] = allOfTenant(ctx, p, s.Directory.ListRoles)
	t.roles = slices.DeleteFunc(t.roles, func(role directory.Role) bool { return role.BuiltIn })
	t.issuers, errs[3] = allOfTenant(ctx, p, s.Directory.ListIssuers)
	t.relays, errs[4] = allOfTenant(ctx, p, s.Relay.ListRelays)
	t.channels, errs[5] = allOfTenant(ctx, p, s.Alerts.ListChannels)
	return t, errors.Join(errs[:]...)
}

// The operations that give a page of what a tenant or a folder holds.
type (
	tenantList[T any] func(context.Context, *access.Principal, change.Page) (change.List[T], error)
	folderList[T any] func(context.Context, *access.Principal, string, change.Page) (change.List[T], error)
)

func allOfTenant[T any](ctx context.Context, p *access.Principal, list tenantList[T]) ([]T, error) {
	return everyPage(func(page change.Page) (change.List[T], error) { return list(ctx, p, page) })
}

func allOfFolder[T any](ctx context.Context, p *access.Principal, key string, list folderList[T]) ([]T, error) {
	return everyPage(func(page change.Page) (change.List[T], error) { return list(ctx, p, key, page) })
}
