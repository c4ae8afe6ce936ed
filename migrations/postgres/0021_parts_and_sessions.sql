-- On PostgreSQL, a large audience is divided into parts by recipient id. Each has a row, and its own task numbers.
ALTER TABLE expansions ADD COLUMN up_to BIGINT NOT NULL DEFAULT 9223372036854775807;
ALTER TABLE expansions ADD COLUMN last_number BIGINT;
ALTER TABLE expansions DROP CONSTRAINT expansions_pkey, ADD PRIMARY KEY (event_id, up_to);

CREATE INDEX queue_retries ON queue (org_id, channel, due_at) WHERE attempts > 0 AND lease_token IS NULL AND gate IS NULL;

-- When a staff session was last used, to the nearest few minutes.
ALTER TABLE sessions ADD COLUMN used_at BIGINT;

CREATE INDEX attempts_by_provider ON attempts (provider, task_id);
