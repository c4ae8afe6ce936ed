-- Only those learners have this deadline whose exception says so.
ALTER TABLE deadlines ADD COLUMN only_some BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE deadlines ADD COLUMN remind_after TEXT NOT NULL DEFAULT '[]';
ALTER TABLE deadlines ADD COLUMN remind_after_to TEXT;
-- The connector that is asked for hand-ins before each reminder.
ALTER TABLE deadlines ADD COLUMN connector_id INTEGER;
ALTER TABLE deadlines ADD COLUMN checked_at INTEGER;
ALTER TABLE deadlines ADD COLUMN check_failed BOOLEAN NOT NULL DEFAULT FALSE;
-- Set while a reminder waits for that: the time from which a node may ask.
ALTER TABLE deadlines ADD COLUMN check_at INTEGER;
CREATE INDEX deadlines_to_check ON deadlines (check_at) WHERE check_at IS NOT NULL;

ALTER TABLE deadline_exceptions ADD COLUMN own_at INTEGER;
ALTER TABLE deadline_exceptions ADD COLUMN applies BOOLEAN;
-- The kind of connector whose source says that the learner has handed in, and the time that it gives.
ALTER TABLE deadline_exceptions ADD COLUMN handed_in_on TEXT;
ALTER TABLE deadline_exceptions ADD COLUMN handed_in_at INTEGER;

CREATE TABLE connectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    sealed_settings BLOB NOT NULL,
    -- Saved by an administrator of the whole install, so it may connect to a private address.
    is_trusted BOOLEAN NOT NULL,
    updated_at INTEGER NOT NULL,
    -- NULL while it has no schedule.
    next_at INTEGER,
    -- The sync that is running holds a lease.
    lease_token INTEGER,
    lease_until INTEGER,
    progress TEXT,
    -- When the latest sync began that read without an error, and the latest that read everything.
    read_at INTEGER,
    read_whole_at INTEGER,
    -- How the latest sync ended, and its first error.
    status TEXT,
    sealed_error BLOB,
    -- From this time it has an alert: a sync did not end well, or its token is about to expire.
    alert_from INTEGER,
    sealed_lti BLOB,
    UNIQUE (org_id, name)
);
CREATE INDEX connectors_due ON connectors (next_at) WHERE next_at IS NOT NULL;
CREATE INDEX connectors_in_trouble ON connectors (alert_from) WHERE alert_from IS NOT NULL;

-- The latest syncs of each connector.
CREATE TABLE syncs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org_id INTEGER NOT NULL,
    connector_id INTEGER NOT NULL REFERENCES connectors ON DELETE CASCADE,
    sealed_report BLOB NOT NULL
);
CREATE INDEX syncs_by_connector ON syncs (connector_id, id);

-- What each connector's source said last of each thing. A sync applies only the difference.
CREATE TABLE synced (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org_id INTEGER NOT NULL,
    connector_id INTEGER NOT NULL REFERENCES connectors ON DELETE CASCADE,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    -- For a person: the source's id, until they leave it. For a link: that of the person who lists it.
    source_id TEXT,
    -- The recipient, group, deadline or staff account.
    row_id INTEGER,
    -- The connector made it, and so may remove it.
    is_own BOOLEAN NOT NULL,
    digest BLOB,
    sealed_state BLOB,
    UNIQUE (connector_id, org_id, kind, key)
);
CREATE INDEX synced_by_key ON synced (key, org_id) WHERE kind <> 'link';
CREATE INDEX synced_people ON synced (connector_id, source_id) WHERE kind = 'person';
CREATE INDEX synced_teachers ON synced (org_id, id) WHERE kind = 'teacher';
