package manifest

import (
	"context"
	"errors"
	"slices"

	"portico/gateway/access"
	"portico/gateway/hosted"
)

// Export describes the principal's tenant as it is at one moment. Secrets are
// masked, and nothing personal is in it.
func (s *Service) Export(ctx context.Context, p *access.Principal) (doc Document, err error) {
	if err := p.RequireAdmin(); err != nil {
		return Document{}, err
	}
	err = s.DB.Snapshot(ctx, func(ctx context.Context) error {
		doc, err = s.export(ctx, p)
		return err
	})
	return doc, err
}

func (s *Service) export(ctx context.Context, p *access.Principal) (Document, error) {
	names, namesErr := s.readCatalog(ctx, p)
	apps, appsErr := s.readApps(ctx, p)
	roles, rolesErr := s.readCustomRoles(ctx, p)
	if err := errors.Join(namesErr, appsErr, rolesErr); err != nil {
		return Document{}, err
	}
	doc := Document{
		Apps: convert(apps, describeApp), Roles: convert(roles, describeRole), Relays: convert(names.relays, names.describeRelay), Folders: []Folder{},
	}
	for _, stored := range names.sharedFolders() {
		folder, err := s.exportFolder(ctx, p, names, stored)
		if err != nil {
			return Document{}, err
		}
		doc.Folders = append(doc.Folders, folder)
		for _, member := range folder.Members {
			if member.User != "" {
				doc.Users = append(doc.Users, member.User)
			}
		}
	}
	slices.Sort(doc.Users)
	doc.Users = slices.Compact(doc.Users)
	return doc, nil
}

func (s *Service) exportFolder(ctx context.Context, p *access.Principal, names catalog, stored access.Folder) (Folder, error) {
	held, err := s.readContents(ctx, p, stored.Key)
	if err != nil {
		return Folder{}, err
	}
	folder := describeFolder(stored)
	folder.Members = append(convert(held.members, describeMember), convert(held.groups, describeGroup)...)
	folder.Assets = convert(held.assets, describeAsset)
	folder.Connections = convert(held.connections, names.describeConnection)
	folder.HostedAgents = convert(held.hosted, func(agent hosted.Agent) HostedAgent { return names.describeHosted(stored, agent) })
	for _, listed := range held.agents {
		agent, err := s.Registry.FindAgent(ctx, p, stored.Key, listed.Slug)
		if err != nil {
			return Folder{}, err
		}
		folder.Agents = append(folder.Agents, names.describeAgent(stored, agent))
	}
	return folder, nil
}
