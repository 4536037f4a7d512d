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
SELECT tenant_id, folder_id, object, coalesce(agent ->> 'relayId', ''), endpoint.value ->> 'url', max(at)
FROM (
    SELECT tenant_id, folder_id, object, action, at, nullif(before, '') AS agent FROM audit
    UNION ALL
    SELECT tenant_id, folder_id, object, action, at, nullif(after, '') FROM audit
) AS states, json_each(agent, '$.endpoints') AS endpoint
WHERE action IN ('agent.create', 'agent.update', 'agent.refresh', 'agent.delete')
GROUP BY 1, 2, 3, 4, 5;
