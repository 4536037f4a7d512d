package manifest

import (
	"context"
	"errors"
	"slices"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/relay"
)

// deletedPrefix marks the id of something that is referred to and no longer
// exists. Leaving the reference out would send its calls another way.
const deletedPrefix = "deleted:"

// catalog turns ids into names and back. It includes personal workspaces, which
// a document does not describe but may refer to.
type catalog struct {
	folders     []access.Folder
	relays      []relay.Relay
	connections []db.Connection
	callables   []db.Callable
}

func (s *Service) readCatalog(ctx context.Context, p *access.Principal) (c catalog, _ error) {
	var errs [4]error
	c.folders, errs[0] = everyPage(func(page change.Page) (change.List[access.Folder], error) {
		return s.Directory.ListFolders(ctx, p, directory.FolderSearch{Search: directory.Search{Page: page}})
	})
	c.relays, errs[1] = everyPage(func(page change.Page) (change.List[relay.Relay], error) { return s.Relay.ListRelays(ctx, p, page) })
	c.connections, errs[2] = s.DB.ListTenantConnections(ctx, p.Tenant.ID, "")
	c.callables, errs[3] = s.DB.ListCallables(ctx, p.Tenant.ID)
	return c, errors.Join(errs[:]...)
}

func (c catalog) sharedFolders() []access.Folder {
	return slices.DeleteFunc(slices.Clone(c.folders), func(f access.Folder) bool { return f.OwnerID != "" })
}

func (c catalog) folderWithKey(key string) *access.Folder {
	return find(c.folders, func(f access.Folder) bool { return f.Key == key })
}

func (c catalog) folderNamed(name string) *access.Folder {
	return find(c.folders, func(f access.Folder) bool { return sameName(f.Name, name) })
}

func (c catalog) relayNamed(name string) *relay.Relay {
	return find(c.relays, func(r relay.Relay) bool { return sameName(r.Name, name) })
}

func (c catalog) relayName(id string) string {
	if found := find(c.relays, func(r relay.Relay) bool { return r.ID == id }); found != nil {
		return found.Name
	}
	return deleted(id)
}

func (c catalog) relayID(name string) (string, error) {
	if found := c.relayNamed(name); found != nil {
		return found.ID, nil
	}
	return deletedID(name, "There is no relay named %q. Add it under relays, or correct the name.")
}

// connectionName is how something in a folder refers to a connection.
func (c catalog) connectionName(from access.Folder, id string) string {
	found := find(c.connections, func(row db.Connection) bool { return row.ID == id })
	switch {
	case found == nil:
		return deleted(id)
	case found.FolderID == from.ID:
		return found.Name
	}
	return c.fullName(*found)
}

func (c catalog) fullName(row db.Connection) string {
	return find(c.folders, func(f access.Folder) bool { return f.ID == row.FolderID }).Name + "/" + row.Name
}

func (c catalog) connectionID(from access.Folder, name string) (string, error) {
	var ids []string
	for _, row := range c.connections {
		if row.FolderID == from.ID && sameName(row.Name, name) || strings.Contains(name, "/") && sameName(c.fullName(row), name) {
			ids = append(ids, row.ID)
		}
	}
	switch len(ids) {
	case 0:
		return deletedID(name, "There is no shared connection named %q. Add it under connections, or write Folder/name for one in another folder.")
	case 1:
		return ids[0], nil
	}
	return "", fault.New(fault.InvalidInput, "%q could be any of %d connections. Take the slash out of their names.", name, len(ids))
}

// hostedKnownAs finds a folder's hosted agents by release id or by name, which several may share.
func (c catalog) hostedKnownAs(folder access.Folder, name string) (found []db.Callable) {
	for _, agent := range c.callables {
		if agent.Hosted && agent.FolderID == folder.ID && (agent.Handle == fold(name) || sameName(agent.Name, name)) {
			found = append(found, agent)
		}
	}
	return found
}

// hostedName is a hosted agent's name or, if that is shared, its release id.
func (c catalog) hostedName(folder access.Folder, releaseID string) string {
	if found := c.hostedKnownAs(folder, releaseID); len(found) == 1 && len(c.hostedKnownAs(folder, found[0].Name)) == 1 {
		return found[0].Name
	}
	return releaseID
}

func deleted(id string) string {
	if id == "" {
		return ""
	}
	return deletedPrefix + id
}

// deletedID reads a reference that names nothing. The operations accept a deleted
// id only where it is already stored.
func deletedID(name, refusal string) (string, error) {
	id, marked := strings.CutPrefix(strings.TrimSpace(name), deletedPrefix)
	if id != "" && !marked {
		return "", fault.New(fault.InvalidInput, refusal, name)
	}
	return id, nil
}
