package db

import "context"

// RelayClient tells the other replicas which one holds a relay's client.
type RelayClient struct {
	ID         string
	RelayID    string
	ReplicaID  string
	ReplicaURL string
	Status     JSON[RelayClientStatus]
	SeenAt     Time
}

// RelayClientStatus describes one connected `portico relay`.
type RelayClientStatus struct {
	Hostname    string   `json:"hostname" doc:"As the client reports it."`
	Version     string   `json:"version" doc:"As the client reports it."`
	Allow       []string `json:"allow" nullable:"false" doc:"The client's --allow list, as it reports it."`
	ConnectedAt Time     `json:"connectedAt"`
	RoundTripMs float64  `json:"roundTripMs" doc:"Of the last ping; 0 before the first."`
	Connections int      `json:"connections" doc:"Open connections, idle ones included."`
	Refused     []string `json:"refused" nullable:"false" doc:"The latest destinations that the client refused. Each needs an --allow."`
	Draining    bool     `json:"draining,omitempty" doc:"The client or its replica is stopping, so new calls go to another if they can."`
}

// SaveRelayClient stores a client, or its newer status.
func (d *DB) SaveRelayClient(ctx context.Context, client RelayClient) error {
	return d.execNamed(ctx, `INSERT INTO relay_clients (id, relay_id, replica_id, replica_url, status, seen_at)
		VALUES (:id, :relay_id, :replica_id, :replica_url, :status, :seen_at)
		ON CONFLICT (id) DO UPDATE SET status = excluded.status, seen_at = excluded.seen_at`, client)
}

// ListRelayClients gives the clients of a relay that were seen after a time.
func (d *DB) ListRelayClients(ctx context.Context, relayID string, seenAfter Time) ([]RelayClient, error) {
	return many[RelayClient](ctx, d, `SELECT * FROM relay_clients WHERE relay_id = $1 AND seen_at > $2
		ORDER BY seen_at DESC`, relayID, seenAfter)
}

// DeleteRelayClient forgets a client that has left.
func (d *DB) DeleteRelayClient(ctx context.Context, id string) error {
	return d.exec(ctx, `DELETE FROM relay_clients WHERE id = $1`, id)
}

// DeleteRelayClients forgets every client of a relay.
func (d *DB) DeleteRelayClients(ctx context.Context, relayID string) error {
	return d.exec(ctx, `DELETE FROM relay_clients WHERE relay_id = $1`, relayID)
}

// DeleteStaleRelayClients forgets the clients of replicas that died.
func (d *DB) DeleteStaleRelayClients(ctx context.Context, seenBefore Time) error {
	return d.exec(ctx, `DELETE FROM relay_clients WHERE seen_at < $1`, seenBefore)
}
