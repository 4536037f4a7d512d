-- +goose Up
-- Tasks are owned by destination, so an agent that moves must remember where it
-- has been. There is no foreign key: a row outlives its agent.
CREATE TABLE agent_destinations (
    tenant_id TEXT NOT NULL,
    folder_id TEXT NOT NULL,
    slug      TEXT NOT NULL,
    relay_id  TEXT NOT NULL,
    url       TEXT NOT NULL,
    used_at   BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, folder_id, slug, relay_id, url)
);

-- The audit log knows of earlier moves.
INSERT INTO agent_destinations (tenant_id, folder_id, slug, relay_id, url, used_at)
SELECT tenant_id, folder_id, object, coalesce(agent ->> 'relayId', ''),
    substring(endpoint ->> 'url' FROM '^[^/]*/*[^/?#]*'), max(at) -- A whole URL may not fit the index.
FROM (
    -- PostgreSQL reads no JSON that has a NUL in it.
    SELECT tenant_id, folder_id, object, at, nullif(replace(state, '\u0000', '\u0020'), '')::json AS agent
    FROM audit, unnest(ARRAY[before, after]) AS state
    WHERE action IN ('agent.create', 'agent.update', 'agent.refresh', 'agent.delete')
) AS states, json_array_elements(agent -> 'endpoints') AS endpoint
GROUP BY 1, 2, 3, 4, 5;
