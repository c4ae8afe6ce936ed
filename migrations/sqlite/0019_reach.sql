-- For a delivery to several addresses: how far it has come, and where each attempt went.
ALTER TABLE queue ADD COLUMN progress TEXT;
ALTER TABLE attempts ADD COLUMN sealed_address BLOB;

-- A report from a mailbox or a mail service, which counts only if it matches a mail that was sent.
ALTER TABLE receipts ADD COLUMN sealed_bounce BLOB;

CREATE TABLE files (
    id TEXT PRIMARY KEY,
    org_id INTEGER NOT NULL,
    sealed_name BLOB NOT NULL,
    media_type TEXT NOT NULL,
    size INTEGER NOT NULL,
    -- When to remove it if nothing uses it then.
    check_at INTEGER
);
CREATE INDEX files_by_organisation ON files (org_id, id);
CREATE INDEX files_to_check ON files (check_at) WHERE check_at IS NOT NULL;

-- In the order of their ids.
CREATE TABLE file_parts (
    id INTEGER PRIMARY KEY,
    file_id TEXT NOT NULL,
    sealed_bytes BLOB NOT NULL
);
CREATE INDEX file_parts_by_file ON file_parts (file_id, id);

-- A file of a whole event is used by its task number 0, which no task has.
CREATE TABLE file_uses (
    task_id INTEGER NOT NULL,
    file_id TEXT NOT NULL,
    PRIMARY KEY (task_id, file_id)
) WITHOUT ROWID;
CREATE INDEX file_uses_by_file ON file_uses (file_id);

ALTER TABLE events ADD COLUMN attachments TEXT;
-- The deadline whose calendar entry it carries, with the entry's sequence number.
ALTER TABLE events ADD COLUMN calendar TEXT;
ALTER TABLE deadlines ADD COLUMN calendar BOOLEAN NOT NULL DEFAULT FALSE;
-- Raised whenever anybody's time changes.
ALTER TABLE deadlines ADD COLUMN sequence INTEGER NOT NULL DEFAULT 0;

CREATE TABLE calendar_feeds (
    recipient_id INTEGER PRIMARY KEY,
    token_hash BLOB NOT NULL UNIQUE,
    sealed_token BLOB NOT NULL,
    -- If it was made in a session that began with a code: the address to which the code went.
    address_hash BLOB
);
