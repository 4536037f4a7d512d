package manifest

import (
	"context"
	"slices"

	"portico/gateway/access"
	"portico/gateway/each"
	"portico/gateway/grant"
	"portico/gateway/hosted"
	"portico/gateway/registry"
)

// Export describes the principal's tenant, or some of its folders, as it is at one moment.
// Secrets are masked, and nothing personal is in it.
func (s *Service) Export(ctx context.Context, p *access.Principal, selection Selection) (doc Document, err error) {
	if err := s.Admit(ctx, p); err != nil {
		return Document{}, err
	}
	err = s.DB.Snapshot(ctx, func(ctx context.Context) error {
		doc, err = s.export(ctx, p, selection)
		return err
	})
	return doc, err
}

func (s *Service) export(ctx context.Context, p *access.Principal, selection Selection) (Document, error) {
	names, err := s.readCatalog(ctx, p)
	if err != nil {
		return Document{}, err
	}
	selected, err := names.selected(p, selection)
	if err != nil {
		return Document{}, err
	}
	folders, err := each.Try(selected, func(stored access.Folder) (Folder, error) { return s.exportFolder(ctx, p, names, stored) })
	if err != nil || !p.Admin || len(selection.Folders) > 0 {
		return Document{Folders: folders}, err
	}
	return s.exportTenant(ctx, p, names, folders)
}

func (s *Service) exportTenant(ctx context.Context, p *access.Principal, names catalog, folders []Folder) (Document, error) {
	held, err := s.readTenantWide(ctx, p)
	if err != nil {
		return Document{}, err
	}
	doc := Document{
		Policy: names.describePolicy(held.policy), Folders: folders,
		Apps: each.Map(held.apps, describeApp), Roles: each.Map(held.roles, describeRole),
		Issuers: each.Map(held.issuers, describeIssuer), Relays: each.Map(held.relays, names.describeRelay),
		AlertChannels: each.Map(held.channels, names.describeChannel),
	}
	for _, folder := range folders {
		for _, member := range folder.Members {
			doc.Users = append(doc.Users, member.User)
		}
		for _, given := range folder.Grants {
			doc.Users = append(doc.Users, given.User)
		}
	}
	slices.Sort(doc.Users)
	doc.Users = slices.DeleteFunc(slices.Compact(doc.Users), isBlank)
	return doc, nil
}

func (s *Service) exportFolder(ctx context.Context, p *access.Principal, names catalog, stored access.Folder) (Folder, error) {
	held, err := s.readContents(ctx, p, stored.Key)
	if err != nil {
		return Folder{}, err
	}
	folder := describeFolder(stored)
	if folder.Guardrails, err = names.describeFolderGuardrails(stored); err != nil {
		return Folder{}, err
	}
	folder.Members = append(each.Map(held.members, describeMember), each.Map(held.groups, describeGroup)...)
	folder.Assets = each.Map(held.assets, names.assetDescriber(stored))
	folder.Connections = each.Map(held.connections, names.describeConnection)
	folder.HostedAgents = each.Map(held.hosted, func(agent hosted.Agent) HostedAgent { return names.describeHosted(stored, agent) })
	folder.Grants = each.Map(held.grants, func(given grant.Grant) Grant { return names.describeGrant(stored, given) })
	folder.Agents, err = each.Try(held.agents, func(listed registry.Agent) (Agent, error) {
		agent, err := s.Registry.FindAgent(ctx, p, stored.Key, listed.Slug)
		return names.describeAgent(stored, agent), err
	})
	return folder, err
}
