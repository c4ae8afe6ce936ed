CREATE TABLE webhooks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    -- Its URL, topics and secrets.
    sealed_settings BLOB NOT NULL,
    enabled BOOLEAN NOT NULL,
    updated_at INTEGER NOT NULL
);

-- Both the queue and the log. It holds ids, never personal data, and outlasts a deleted webhook until it is pruned.
CREATE TABLE webhook_messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    webhook_id INTEGER NOT NULL,
    news TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    -- Under a lease, when that lapses.
    due_at INTEGER NOT NULL,
    lease_token INTEGER,
    attempts INTEGER NOT NULL DEFAULT 0,
    retries INTEGER NOT NULL DEFAULT 0,
    tried_at INTEGER,
    sealed_error BLOB
);
CREATE INDEX webhook_messages_unsent ON webhook_messages (webhook_id, status, due_at, id) WHERE status <> 'sent';
CREATE INDEX webhook_messages_in_order ON webhook_messages (webhook_id, id);
CREATE INDEX webhook_messages_by_time ON webhook_messages (created_at);
