-- Times are milliseconds since the Unix epoch. A `sealed_` column is encrypted, and a `_hash` is keyed
-- unless what it hashes is itself random.

-- `catalogue` counts changes to what nodes keep in memory. The last two stand in for sequences.
CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO counters VALUES ('catalogue', 0), ('tasks_in_era', 0), ('event_ids', 0), ('inbox_arrivals', 0);

-- The keys that seal and hash data, themselves sealed with the secret key.
CREATE TABLE data_keys (
    id INTEGER PRIMARY KEY,
    sealed_key BLOB NOT NULL
);

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- Named for their content, and kept, since mail that has been sent goes on asking for them.
CREATE TABLE logos (
    name TEXT PRIMARY KEY,
    image BLOB NOT NULL
);

CREATE TABLE api_keys (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    secret_hash BLOB NOT NULL UNIQUE,
    -- The key's first characters, by which people tell it from the others.
    prefix TEXT NOT NULL,
    scopes TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    last_used_at INTEGER,
    revoked_at INTEGER
);

CREATE TABLE staff (
    id INTEGER PRIMARY KEY,
    email_hash BLOB NOT NULL UNIQUE,
    sealed_email BLOB NOT NULL,
    password_hash TEXT,
    -- Who they are to the identity provider.
    subject_hash BLOB UNIQUE,
    roles TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    signed_in_at INTEGER,
    deactivated_at INTEGER,
    -- The one link by which this person may choose a password.
    link_hash BLOB UNIQUE,
    link_expires_at INTEGER
);

CREATE TABLE sessions (
    id_hash BLOB PRIMARY KEY,
    staff_id INTEGER,
    recipient_id INTEGER,
    expires_at INTEGER NOT NULL,
    CHECK ((staff_id IS NULL) <> (recipient_id IS NULL))
) WITHOUT ROWID;
CREATE INDEX sessions_by_recipient ON sessions (recipient_id);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);

CREATE TABLE sign_in_tries (
    subject_hash BLOB PRIMARY KEY,
    tries INTEGER NOT NULL,
    forgotten_at INTEGER NOT NULL
) WITHOUT ROWID;

-- Holds ids, never personal data, so that erasure need not rewrite it.
CREATE TABLE audit_log (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL
);
