package db

import "context"

// A Row is of a table that takes it as it is. One that needs more, such as an agent, has methods of its own.
type Row interface {
	// stored gives the row itself too, so that a type that embeds one stores only that.
	stored() (table string, row Row)
}

func (r AccessRequest) stored() (string, Row)   { return "access_requests", r }
func (r AgentGrant) stored() (string, Row)      { return "agent_grants", r }
func (r AlertChannel) stored() (string, Row)    { return AlertChannelsTable, r }
func (r Asset) stored() (string, Row)           { return "assets", r }
func (r ClientToken) stored() (string, Row)     { return "client_tokens", r }
func (r Code) stored() (string, Row)            { return "codes", r }
func (r ConnectedClient) stored() (string, Row) { return "connected_clients", r }
func (r Folder) stored() (string, Row)          { return "folders", r }
func (r GroupRole) stored() (string, Row)       { return "group_roles", r }
func (r Issuer) stored() (string, Row)          { return "issuers", r }
func (r Principal) stored() (string, Row)       { return "principals", r }
func (r PushConfig) stored() (string, Row)      { return PushConfigsTable, r }
func (r Relay) stored() (string, Row)           { return "relays", r }
func (r Role) stored() (string, Row)            { return "roles", r }
func (r SCIMGroup) stored() (string, Row)       { return "scim_groups", r }
func (r SignIn) stored() (string, Row)          { return "sign_ins", r }
func (r Tenant) stored() (string, Row)          { return "tenants", r }
func (r Token) stored() (string, Row)           { return "tokens", r }

// Create stores a new row.
func (d *DB) Create(ctx context.Context, row Row) error {
	table, row := row.stored()
	noteNewRow(ctx, row)
	return d.insert(ctx, table, row)
}

// Update stores every field of a row under its id. It would undo what is written
// outside changes, such as a lease or a last use: such rows have methods of their own.
func (d *DB) Update(ctx context.Context, row Row) error {
	table, row := row.stored()
	return d.update(ctx, table, row)
}
