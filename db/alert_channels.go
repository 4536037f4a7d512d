package db

import "context"

// AlertChannelsTable names the rows that a channel's secrets are sealed for.
const AlertChannelsTable = "alert_channels"

// AlertChannel is a receiver of a tenant's alerts.
type AlertChannel struct {
	ID         string
	TenantID   string
	Name       string
	Kind       string
	Kinds      JSON[[]string]
	FolderKeys JSON[[]string]
	Sealed     []byte
	CreatedAt  Time
}

// DeleteAlertChannel removes a channel.
func (d *DB) DeleteAlertChannel(ctx context.Context, id string) error {
	return d.execOne(ctx, `DELETE FROM alert_channels WHERE id = $1`, id)
}

// FindAlertChannel finds a channel of a tenant.
func (d *DB) FindAlertChannel(ctx context.Context, tenantID, id string) (AlertChannel, error) {
	return one[AlertChannel](ctx, d, `SELECT * FROM alert_channels WHERE tenant_id = $1 AND id = $2`, tenantID, id)
}

// ListAlertChannels gives all of a tenant's channels.
func (d *DB) ListAlertChannels(ctx context.Context, tenantID string) ([]AlertChannel, error) {
	return many[AlertChannel](ctx, d, `SELECT * FROM alert_channels WHERE tenant_id = $1 ORDER BY id`, tenantID)
}
