-- On PostgreSQL, a large audience is divided into parts by recipient id. Each has a row, and its own task numbers.
ALTER TABLE expansions ADD COLUMN up_to INTEGER NOT NULL DEFAULT 9223372036854775807;
ALTER TABLE expansions ADD COLUMN last_number INTEGER;

CREATE INDEX queue_retries ON queue (org_id, channel, due_at) WHERE attempts > 0 AND lease_token IS NULL AND gate IS NULL;

-- When a staff session was last used, to the nearest few minutes.
ALTER TABLE sessions ADD COLUMN used_at INTEGER;

CREATE INDEX attempts_by_provider ON attempts (provider, task_id);
