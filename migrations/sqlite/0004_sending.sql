CREATE TABLE pauses (
    subject TEXT PRIMARY KEY,
    since INTEGER NOT NULL,
    actor TEXT NOT NULL,
    sealed_error BLOB
);

CREATE TABLE suppressions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    address_hash BLOB NOT NULL UNIQUE,
    sealed_address BLOB NOT NULL,
    cause TEXT NOT NULL,
    sealed_detail BLOB,
    created_at INTEGER NOT NULL
);

-- What vendors have reported, until it has been matched to an attempt.
CREATE TABLE receipts (
    provider_message_id TEXT NOT NULL,
    -- NULL for a bounce, which may concern any mail provider.
    provider TEXT,
    message_id TEXT,
    -- NULL when the message was delivered.
    sealed_failure BLOB,
    received_at INTEGER NOT NULL,
    due_at INTEGER NOT NULL
);
CREATE UNIQUE INDEX receipts_by_message ON receipts (provider_message_id, coalesce(provider, ''));
CREATE INDEX receipts_in_order ON receipts (due_at);

-- The signatures of callbacks that were taken, for as long as a replay would be fresh.
CREATE TABLE callback_nonces (
    nonce TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL
);

CREATE TABLE alert_targets (
    name TEXT PRIMARY KEY,
    sealed_request BLOB NOT NULL,
    updated_at INTEGER NOT NULL,
    -- Keeps the target's rate limit, and a second node from sending the same message.
    next_at INTEGER NOT NULL DEFAULT 0,
    sealed_error BLOB
);

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cause TEXT NOT NULL,
    sealed_detail BLOB NOT NULL,
    occurrences INTEGER NOT NULL,
    began_at INTEGER NOT NULL,
    announced_at INTEGER,
    -- When it will be over, unless its cause comes back first.
    ends_at INTEGER NOT NULL,
    ended BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE UNIQUE INDEX alerts_open ON alerts (cause) WHERE NOT ended;

-- What each target has yet to be told.
CREATE TABLE alert_messages (
    target TEXT NOT NULL REFERENCES alert_targets ON DELETE CASCADE,
    alert_id INTEGER NOT NULL,
    stage TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (target, alert_id, stage)
);

-- How many deliveries were waiting for their turn, in each of the last few minutes in which any were.
CREATE TABLE backlog_samples (
    channel TEXT NOT NULL,
    minute INTEGER NOT NULL,
    ready INTEGER NOT NULL,
    PRIMARY KEY (channel, minute)
);
