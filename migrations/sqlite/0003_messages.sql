-- These tables are written in bulk, so they have no foreign keys and few indexes. An index whose keys come in no order
-- begins with an era, the high bits of a rising number, and the views at the end list them.

-- A deleted recipient keeps a bare row, so that a replayed event still finds its task.
CREATE TABLE recipients (
    id INTEGER PRIMARY KEY,
    platform_id TEXT NOT NULL UNIQUE,
    name TEXT,
    locale TEXT,
    time_zone TEXT,
    sealed_addresses BLOB,
    email_hash BLOB,
    phone_hash BLOB,
    wechat_hash BLOB,
    -- NULL until something is chosen.
    preferences TEXT,
    created_at INTEGER NOT NULL,
    deleted BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX recipients_by_email ON recipients ((id >> 15), email_hash) WHERE email_hash IS NOT NULL;
CREATE INDEX recipients_by_phone ON recipients ((id >> 15), phone_hash) WHERE phone_hash IS NOT NULL;
CREATE INDEX recipients_by_wechat ON recipients ((id >> 15), wechat_hash) WHERE wechat_hash IS NOT NULL;

CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    scenario TEXT NOT NULL,
    scenario_revision INTEGER NOT NULL,
    template TEXT NOT NULL,
    template_version INTEGER NOT NULL,
    biz_type TEXT,
    biz_id TEXT,
    occasion TEXT NOT NULL,
    channels TEXT,
    sealed_variables BLOB,
    created_at INTEGER NOT NULL,
    send_at INTEGER NOT NULL,
    expires_at INTEGER,
    occurred_at INTEGER,
    -- The recipients reached so far, duplicates included: the last task number given out.
    reached INTEGER NOT NULL,
    duplicates INTEGER NOT NULL,
    caller TEXT NOT NULL,
    idempotency_key TEXT,
    request_hash BLOB,
    replaces BOOLEAN NOT NULL,
    -- For a deadline's reminder or notice: the time that it tells of.
    deadline_at INTEGER,
    cancelled BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE UNIQUE INDEX events_by_idempotency_key ON events (idempotency_key, caller) WHERE idempotency_key IS NOT NULL;
CREATE INDEX events_by_business_object ON events (biz_id, id) WHERE biz_id IS NOT NULL;
CREATE INDEX events_scheduled ON events (send_at, id) WHERE send_at > created_at;
CREATE INDEX events_by_scenario ON events (scenario, id);
CREATE INDEX events_by_template ON events (template, id);
CREATE INDEX events_by_version ON events (template, template_version, id);
-- A statement that also knows the `biz_id` says `biz_type || ''`, so that this index is not taken for it.
CREATE INDEX events_by_business_type ON events (biz_type, id) WHERE biz_type IS NOT NULL;
CREATE INDEX events_by_time ON events (created_at, id);

-- The events whose audience is still being turned into tasks.
CREATE TABLE expansions (
    event_id INTEGER PRIMARY KEY,
    rank INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    crowd TEXT NOT NULL,
    -- Those who got their tasks at intake, or were cancelled before their turn.
    passed_over TEXT NOT NULL,
    -- The deadline that it is for, and what it tells.
    deadline TEXT,
    last_recipient_id INTEGER NOT NULL
);
CREATE INDEX expansions_in_order ON expansions (rank, due_at, event_id);

-- The id holds the event's id above its low 24 bits.
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    recipient_id INTEGER,
    status TEXT NOT NULL,
    -- The business key and the recipient.
    unique_key TEXT,
    -- Set when a cap delayed the task.
    held_until INTEGER,
    -- Set when the recipient's own variables give another expiry than the event's.
    expires_at INTEGER,
    -- The recipient's own variables and one-off addresses.
    sealed_personal BLOB
);
CREATE UNIQUE INDEX tasks_by_unique_key ON tasks (unique_key) WHERE unique_key IS NOT NULL;
CREATE INDEX tasks_by_recipient ON tasks ((id >> 46), recipient_id);
CREATE INDEX tasks_by_status ON tasks (status, id) WHERE status <> 'succeeded';

-- `sending` is never stored: it is a queued delivery under a lease.
CREATE TABLE deliveries (
    task_id INTEGER NOT NULL,
    channel TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT,
    shortened BOOLEAN NOT NULL,
    -- The address, name, locale and zone that the message was made for.
    sealed_envelope BLOB,
    address_hash BLOB,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (task_id, channel)
) WITHOUT ROWID;
CREATE INDEX deliveries_by_address ON deliveries ((task_id >> 46), address_hash, task_id) WHERE address_hash IS NOT NULL;
CREATE INDEX deliveries_outside ON deliveries (channel, task_id) WHERE channel <> 'in_app';
CREATE INDEX deliveries_failed ON deliveries (task_id) WHERE status IN ('failed', 'dead', 'unknown', 'expired');

-- An inbox delivery that was sent has no row here: it has one attempt, at its `updated_at`.
CREATE TABLE attempts (
    task_id INTEGER NOT NULL,
    channel TEXT NOT NULL,
    number INTEGER NOT NULL,
    at INTEGER NOT NULL,
    provider TEXT,
    sandbox BOOLEAN NOT NULL,
    outcome TEXT NOT NULL,
    provider_message_id TEXT,
    sealed_error BLOB,
    duration_ms INTEGER NOT NULL,
    PRIMARY KEY (task_id, channel, number)
) WITHOUT ROWID;
CREATE INDEX attempts_by_message_id ON attempts (provider_message_id) WHERE provider_message_id IS NOT NULL;

-- Only the deliveries that are not final.
CREATE TABLE queue (
    task_id INTEGER NOT NULL,
    channel TEXT NOT NULL,
    rank INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    retries INTEGER NOT NULL DEFAULT 0,
    -- The providers that have failed it in this pass.
    tried TEXT NOT NULL DEFAULT '[]',
    -- What it waits for, when that is not a time. It is then due only at its expiry.
    gate TEXT,
    -- Set while a vendor is being asked whether it took the last attempt.
    doubt TEXT,
    -- A cancellation found it in flight or in doubt, so it gets no further try.
    cancelled BOOLEAN NOT NULL DEFAULT FALSE,
    -- Set when somebody has asked for it to be sent again: how often it had gone out by then.
    resend INTEGER,
    leased_at INTEGER,
    lease_token INTEGER,
    lease_until INTEGER,
    lease_provider TEXT,
    PRIMARY KEY (task_id, channel)
) WITHOUT ROWID;
CREATE INDEX queue_in_order ON queue (channel, rank, due_at, task_id) WHERE lease_token IS NULL;
CREATE INDEX queue_at_gates ON queue (channel, gate, attempts, task_id) WHERE gate IS NOT NULL;
CREATE INDEX queue_leases ON queue (lease_until) WHERE lease_token IS NOT NULL;

-- What counts against a scenario's caps, by scenario and recipient or address.
CREATE TABLE cap_uses (
    subject TEXT NOT NULL,
    at INTEGER NOT NULL,
    task_id INTEGER NOT NULL,
    PRIMARY KEY (subject, at, task_id)
) WITHOUT ROWID;
CREATE INDEX cap_uses_by_task ON cap_uses (task_id);

CREATE TABLE inboxes (
    recipient_id INTEGER PRIMARY KEY,
    unread INTEGER NOT NULL,
    -- Raised by every change, which is how open streams learn of it.
    version INTEGER NOT NULL DEFAULT 1
);

CREATE TABLE inbox_items (
    task_id INTEGER PRIMARY KEY,
    recipient_id INTEGER NOT NULL,
    -- Drawn while the inbox is locked, so within one inbox it follows the order of commits.
    arrival INTEGER NOT NULL,
    category TEXT NOT NULL,
    -- Either its own content, or the name of one of its event's wordings.
    sealed_content BLOB,
    wording TEXT,
    created_at INTEGER NOT NULL,
    read_at INTEGER,
    -- An archived item is read.
    archived BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX inbox_items_in_order ON inbox_items ((arrival >> 22), recipient_id, arrival);

-- Content that many of an event's recipients share, named by locale and zone.
CREATE TABLE inbox_wordings (
    event_id INTEGER NOT NULL,
    wording TEXT NOT NULL,
    sealed_content BLOB NOT NULL,
    PRIMARY KEY (event_id, wording)
);

CREATE VIEW recipient_eras AS WITH RECURSIVE eras (era) AS (
    SELECT min(id) >> 15 FROM recipients
    UNION ALL SELECT era + 1 FROM eras WHERE era < (SELECT max(id) >> 15 FROM recipients)
) SELECT era FROM eras;
CREATE VIEW task_eras AS WITH RECURSIVE eras (era) AS (
    SELECT min(id) >> 46 FROM tasks
    UNION ALL SELECT era + 1 FROM eras WHERE era < (SELECT max(id) >> 46 FROM tasks)
) SELECT era FROM eras;
CREATE VIEW queue_eras AS WITH RECURSIVE eras (era) AS (
    SELECT min(task_id) >> 46 FROM queue
    UNION ALL SELECT era + 1 FROM eras WHERE era < (SELECT max(task_id) >> 46 FROM queue)
) SELECT era FROM eras;
CREATE VIEW inbox_eras AS WITH RECURSIVE eras (era) AS (
    SELECT min(arrival >> 22) FROM inbox_items
    UNION ALL SELECT era + 1 FROM eras WHERE era < (SELECT max(arrival >> 22) FROM inbox_items)
) SELECT era FROM eras;
