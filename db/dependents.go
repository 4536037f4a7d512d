package db

import (
	"context"
	"slices"
)

// Kinds of thing that are used, and whose dependents are known from other tables than uses.
const (
	KindFolder    = "folder"
	KindRole      = "role"
	KindPrincipal = "principal"
	KindIssuer    = "issuer"
	KindTenant    = "tenant"
	// KindNetwork is a folder's way to private networks. It has the folder's id.
	KindNetwork = "network"
)

// Kinds of dependent that are named, and have no row in uses.
const (
	KindApp   = "app"
	KindGroup = "group"
)

// Kinds of dependent that belong to someone, and so are counted and never named.
const (
	KindPersonalConnection = "personal-connection"
	KindAccount            = "account"
	KindUserConfig         = "user-config"
	KindGrant              = "grant"
	KindToken              = "token"
	KindOpenTask           = "open-task"
	KindLinkedUser         = "linked-user"
)

// A Tally counts the things of one kind.
type Tally struct {
	Kind  string
	Count int
}

const (
	inTheirFolders = ` d LEFT JOIN folders f ON f.id = d.folder_id ORDER BY folder_name, d.name`
	selectPlaced   = `SELECT DISTINCT d.kind, d.id, d.folder_id, d.handle, d.name,
		coalesce(f.key, '') AS folder_key, coalesce(f.name, '') AS folder_name FROM `
	configuredAgents = `SELECT '` + KindAgent + `' AS kind, a.id, a.folder_id, a.slug AS handle, a.name
		FROM agents a JOIN user_configs c ON c.agent_id = a.id WHERE c.connection_id `
	connectionUsers = `SELECT kind, id, folder_id, handle, name FROM uses
		WHERE used_kind = '` + KindConnection + `' AND used_id `
	folderConnections = `IN (SELECT id FROM connections WHERE folder_id = $1)`
	allAgents         = `SELECT * FROM (SELECT '` + KindAgent + `' AS kind, id, folder_id, slug AS handle, name FROM agents
		UNION ALL SELECT '` + KindHostedAgent + `', id, folder_id, release_id, name FROM hosted_agents) a WHERE `
	apps = `SELECT '` + KindApp + `' AS kind, p.id, '' AS folder_id, p.id AS handle, p.name FROM principals p `
	// issuerGroups has each group once for each folder in which it has a role or a grant.
	issuerGroups = `SELECT '` + KindGroup + `', g.name, g.folder_id, g.name, g.name FROM issuers i
		JOIN (SELECT issuer, name, folder_id FROM group_roles
			UNION SELECT issuer, group_name, folder_id FROM agent_grants) g ON g.issuer = i.url
		JOIN folders h ON h.id = g.folder_id AND h.tenant_id = i.tenant_id WHERE i.id = $1`
	linkedToIssuer = `JOIN issuers i ON i.url = p.issuer WHERE i.id = $1 AND NOT p.disabled AND `
)

// indirectUses finds, by the kind of thing used, the dependents that have no row in uses for it.
var indirectUses = map[string]string{
	KindConnection: configuredAgents + `= $1`,
	KindFolder:     connectionUsers + folderConnections + ` UNION ` + configuredAgents + folderConnections,
	KindPrincipal:  connectionUsers + `IN (SELECT id FROM connections WHERE owner_id = $1)`,
	KindIssuer:     apps + linkedToIssuer + `p.tenant_id = i.tenant_id UNION ` + issuerGroups,
	KindNetwork:    allAgents + `folder_id = $1`,
	KindTenant: apps + `WHERE p.tenant_id = $1 UNION ` +
		allAgents + `folder_id IN (SELECT id FROM folders WHERE tenant_id = $1)`,
	KindRole: `SELECT '` + KindFolder + `' AS kind, h.id, h.id AS folder_id, h.key AS handle, h.name
		FROM folders h JOIN roles r ON r.tenant_id = h.tenant_id WHERE r.id = $1 AND h.id IN (
			SELECT folder_id FROM members WHERE role = r.name
			UNION SELECT folder_id FROM group_roles WHERE role = r.name)`,
}

func tally(kind, rows string) string {
	return `SELECT '` + kind + `' AS kind, count(*) AS count FROM ` + rows
}

const (
	also           = ` UNION ALL `
	connectedCopy  = `connections c JOIN connection_tokens t ON t.id = c.id WHERE t.sealed IS NOT NULL AND `
	grantsOfAnyone = `agent_grants WHERE agent_id = $1`
)

// personalUses counts, by the kind of thing used, what people have made of it.
var personalUses = map[string]string{
	KindAgent: tally(KindUserConfig, `user_configs WHERE agent_id = $1`) + also + tally(KindGrant, grantsOfAnyone) +
		also + tally(KindOpenTask, `tasks WHERE agent_id = $1 AND listed AND state <> 'completed' AND state IN `+openTaskStates),

	KindHostedAgent: tally(KindGrant, grantsOfAnyone),
	KindConnection:  tally(KindAccount, connectedCopy+`c.template_id = $1`),
	KindFolder:      tally(KindPersonalConnection, `connections WHERE folder_id = $1 AND owner_id IS NOT NULL`),
	KindIssuer:      tally(KindLinkedUser, `principals p `+linkedToIssuer+`p.kind = 'user'`),
	KindTenant:      tally(KindToken, `tokens WHERE tenant_id = $1 AND NOT temporary`),
	KindPrincipal: tally(KindToken, `tokens WHERE principal_id = $1 AND NOT temporary`) + also +
		tally(KindGrant, `agent_grants WHERE principal_id = $1`) + also +
		tally(KindPersonalConnection, `connections WHERE owner_id = $1`),
}

// ListAllDependents is ListDependents with what uses a thing by way of another,
// such as the agents that use a folder's connections.
func (d *DB) ListAllDependents(ctx context.Context, used Used) ([]Dependent, error) {
	all, err := d.ListDependents(ctx, used)
	query := indirectUses[used.Kind]
	if err != nil || query == "" {
		return all, err
	}
	indirect, err := many[Dependent](ctx, d, selectPlaced+`(`+query+`)`+inTheirFolders, used.ID)
	return append(all, slices.DeleteFunc(indirect, func(other Dependent) bool {
		return slices.ContainsFunc(all, func(known Dependent) bool { return known.ID == other.ID })
	})...), err
}

// CountPersonalDependents leaves out the kinds of which there are none.
func (d *DB) CountPersonalDependents(ctx context.Context, used Used) ([]Tally, error) {
	query := personalUses[used.Kind]
	if query == "" {
		return nil, nil
	}
	tallies, err := many[Tally](ctx, d, query, used.ID)
	return slices.DeleteFunc(tallies, func(t Tally) bool { return t.Count == 0 }), err
}

// CountConnectedAccounts counts the users whose account, connected through a template, still has its token.
func (d *DB) CountConnectedAccounts(ctx context.Context, templateID string) (int, error) {
	return one[int](ctx, d, `SELECT count(*) FROM `+connectedCopy+`c.template_id = $1`, templateID)
}

// VacantSlug stands for a deleted agent. Tools name their agent by its slug, so they use the next one to have it.
func VacantSlug(folderID, slug string) Used {
	return Used{Kind: "vacant-slug", ID: folderID + "/" + slug}
}

// MoveUses makes the dependents of one thing those of another.
func (d *DB) MoveUses(ctx context.Context, from, to Used) error {
	return d.exec(ctx, `UPDATE uses SET used_kind = $1, used_id = $2 WHERE used_kind = $3 AND used_id = $4`,
		to.Kind, to.ID, from.Kind, from.ID)
}
