-- Since when nothing but its providers has kept it from going. A fallback's wait is counted from then.
ALTER TABLE queue ADD COLUMN ready_at BIGINT;
UPDATE queue SET ready_at = 0 WHERE attempts > 0 OR gate IS NOT NULL OR lease_token IS NOT NULL;

-- The providers that have refused it, each with the round in which it first did.
ALTER TABLE queue ADD COLUMN refused_by TEXT;

-- What deleted or changed providers could take. The events up to `last_event` wait for the next provider.
CREATE TABLE former_providers (
    org_id BIGINT NOT NULL,
    coverage TEXT NOT NULL,
    last_event BIGINT NOT NULL,
    PRIMARY KEY (org_id, coverage)
);
