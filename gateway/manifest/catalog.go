package manifest

import (
	"cmp"
	"slices"
	"strings"

	"portico/gateway/access"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// deletedPrefix marks the id of something that is referred to and no longer
// exists. Leaving the reference out would send its calls another way.
const deletedPrefix = "deleted:"

// key tells things apart. A folder's key is empty for what is in no folder.
type key struct{ kind, folderKey, name string }

func keyOf(kind, folderKey, name string) key { return key{kind, folderKey, input.Fold(name)} }

// catalog turns ids into names and back. It includes personal workspaces, which
// a document does not describe but may refer to. A folder's id here is its key,
// and a hosted agent's its release id.
type catalog struct {
	// storedFolders are as they were read, by name.
	storedFolders []access.Folder
	folders       map[string]access.Folder
	hasAgents     map[string]bool // by folder id

	ids    map[key][]string
	things map[key]thing // by kind and id
}

type thing struct{ folderKey, name string }

func newCatalog(folders []access.Folder) catalog {
	c := catalog{folders, map[string]access.Folder{}, map[string]bool{}, map[key][]string{}, map[key]thing{}}
	for _, folder := range folders {
		c.addFolder(folder)
	}
	return c
}

// add enters a thing, or its new name.
func (c catalog) add(kind, id, folderKey, name string) {
	was := keyOf(kind, folderKey, c.thing(kind, id).name)
	c.ids[was] = slices.DeleteFunc(c.ids[was], func(other string) bool { return other == id })
	is := keyOf(kind, folderKey, name)
	c.ids[is], c.things[key{kind: kind, name: id}] = append(c.ids[is], id), thing{folderKey, name}
}

func (c catalog) addFolder(folder access.Folder) {
	c.folders[folder.Key] = folder
	c.add(kindFolder, folder.Key, "", folder.Name)
}

// thing is zero for an unknown id.
func (c catalog) thing(kind, id string) thing { return c.things[key{kind: kind, name: id}] }

// folderNamed prefers the folder that was given the name last.
func (c catalog) folderNamed(name string) *access.Folder {
	keys := c.ids[keyOf(kindFolder, "", name)]
	if len(keys) == 0 {
		return nil
	}
	return at(c.folders, keys[len(keys)-1])
}

func (c catalog) relayName(id string) string { return cmp.Or(c.thing(kindRelay, id).name, deleted(id)) }

func (c catalog) relayID(name string) (string, error) {
	if ids := c.ids[keyOf(kindRelay, "", name)]; len(ids) > 0 {
		return ids[0], nil
	}
	return deletedID(name, "There is no relay named %q. Add it under relays, or correct the name.")
}

// connectionName is how something in a folder refers to a connection.
func (c catalog) connectionName(from access.Folder, id string) string {
	switch found := c.thing(kindConnection, id); found.folderKey {
	case "":
		return deleted(id)
	case from.Key:
		return found.name
	default:
		return c.folders[found.folderKey].Name + "/" + found.name
	}
}

// connectionKeys are the ways to read a reference, in which a slash may be part of either name.
func (c catalog) connectionKeys(from access.Folder, name string) []key {
	keys := []key{keyOf(kindConnection, from.Key, name)}
	for i, letter := range name[:min(len(name), 4*input.MaxName)] {
		if letter != '/' {
			continue
		}
		if folder := c.folderNamed(name[:i]); folder != nil {
			keys = append(keys, keyOf(kindConnection, folder.Key, name[i+1:]))
		}
	}
	return keys
}

func (c catalog) connectionID(from access.Folder, name string) (string, error) {
	var ids []string
	for _, k := range c.connectionKeys(from, name) {
		ids = append(ids, c.ids[k]...)
	}
	switch len(ids) {
	case 0:
		return deletedID(name,
			"There is no shared connection named %q. Add it under connections, or write Folder/name for one in another folder.")
	case 1:
		return ids[0], nil
	}
	return "", fault.New(fault.InvalidInput, "%q could be any of %d connections. Take the slash out of their names.", name, len(ids))
}

// hostedKnownAs finds a folder's hosted agents by release id or by name, which several may share.
func (c catalog) hostedKnownAs(folder access.Folder, name string) []string {
	if releaseID := input.Fold(name); c.thing(kindHosted, releaseID).folderKey == folder.Key {
		return []string{releaseID}
	}
	return c.ids[keyOf(kindHosted, folder.Key, name)]
}

// hostedName is a hosted agent's name or, if that is shared, its release id.
func (c catalog) hostedName(folder access.Folder, releaseID string) string {
	if name := c.thing(kindHosted, releaseID).name; slices.Equal(c.hostedKnownAs(folder, name), []string{releaseID}) {
		return name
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
