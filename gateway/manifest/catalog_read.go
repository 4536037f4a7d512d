package manifest

import (
	"context"
	"errors"
	"math"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
)

// readCatalog names only the things of the principal's own folders, and what those already use.
func (s *Service) readCatalog(ctx context.Context, p *access.Principal) (catalog, error) {
	own, ownErr := everyPage(func(page change.Page) (change.List[access.Folder], error) {
		return s.Directory.ListFolders(ctx, p, directory.FolderSearch{Search: directory.Search{Page: page}})
	})
	used, usedErr := s.usedIn(ctx, p, own)
	c := newCatalog(own)
	folders, foldersErr := s.allFolders(ctx, p, own)
	connections, connectionsErr := s.DB.ListTenantConnections(ctx, p.Tenant.ID, "")
	agents, agentsErr := s.DB.ListCallables(ctx, p.Tenant.ID)
	relays, relaysErr := s.DB.ListRelays(ctx, p.Tenant.ID, "", math.MaxInt32)
	byID := index(folders, func(folder access.Folder) string { return folder.ID })
	for _, row := range connections {
		if folder := orZero(byID[row.FolderID]); used[row.ID] || p.Can(&folder, access.ConnectionsView) {
			c.add(kindConnection, row.ID, folder.Key, row.Name)
			used[folder.Key] = true
		}
	}
	for _, agent := range agents {
		folder := orZero(byID[agent.FolderID])
		c.hasAgents[agent.FolderID] = true
		if agent.Hosted && (used[agent.Handle] || p.Can(&folder, access.AgentsView)) {
			c.add(kindHosted, agent.Handle, folder.Key, agent.Name)
		}
	}
	for _, folder := range folders {
		if used[folder.Key] && at(c.folders, folder.Key) == nil {
			c.addFolder(folder)
		}
	}
	for _, row := range relays {
		if p.Admin || used[row.ID] {
			c.add(kindRelay, row.ID, "", row.Name)
		}
	}
	return c, errors.Join(ownErr, usedErr, foldersErr, connectionsErr, agentsErr, relaysErr)
}

func (s *Service) allFolders(ctx context.Context, p *access.Principal, own []access.Folder) ([]access.Folder, error) {
	if p.Admin {
		return own, nil
	}
	return s.DB.ListFolders(ctx, p.Tenant.ID, true, true, db.NameRange{Limit: math.MaxInt32})
}
