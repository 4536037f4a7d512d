-- +goose Up
-- Where a secret asset may be sent, and who entered it. The server fills in a
-- null when it starts, from the asset's uses.
ALTER TABLE assets ADD COLUMN binding TEXT NOT NULL DEFAULT 'null';

-- Who pointed an agent's reference to an asset at a destination. The asset need
-- not exist yet, so it is named as in the header.
CREATE TABLE asset_choices (
    agent_id     TEXT NOT NULL REFERENCES agents (id) ON DELETE CASCADE,
    folded_name  TEXT NOT NULL,
    origin       TEXT NOT NULL,
    relay_id     TEXT NOT NULL,
    principal_id TEXT NOT NULL,
    PRIMARY KEY (agent_id, folded_name, origin, relay_id)
);
CREATE INDEX asset_choices_by_principal ON asset_choices (principal_id, folded_name);

-- That a shared connection was assigned must outlive the connection.
ALTER TABLE user_configs ADD COLUMN assigned BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE user_configs SET assigned = TRUE WHERE connection_id IN (SELECT id FROM connections WHERE owner_id IS NULL);
