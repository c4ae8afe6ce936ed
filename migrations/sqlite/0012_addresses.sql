CREATE TABLE addresses (
    recipient_id INTEGER NOT NULL,
    channel TEXT NOT NULL,
    hash BLOB NOT NULL,
    sealed_value BLOB NOT NULL,
    -- Whether its owner follows the WeChat account, and when that was learned.
    state TEXT,
    state_at INTEGER,
    -- Who gave it: the platform, staff or the recipient.
    source TEXT NOT NULL,
    -- NULL for the address that the field `email`, `phone` or `wechat_openid` holds.
    sealed_details BLOB,
    PRIMARY KEY (recipient_id, channel, hash)
) WITHOUT ROWID;
CREATE INDEX addresses_by_hash ON addresses (hash);

-- SQL cannot decrypt or make a search key, so the engine moves these into `addresses` and `names` before it serves.
CREATE TABLE unmoved_recipients (
    recipient_id INTEGER PRIMARY KEY,
    name TEXT,
    sealed_addresses BLOB
);
INSERT INTO unmoved_recipients
    SELECT id, name, sealed_addresses FROM recipients WHERE name IS NOT NULL OR sealed_addresses IS NOT NULL;

-- When SQLite moves a row, it may leave a copy in the old page. These rows never change size, so they never move.
CREATE TABLE names (
    id INTEGER PRIMARY KEY,
    recipient_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    -- The name without case, accents or spaces.
    search_key TEXT NOT NULL,
    -- A name that was replaced or erased is overwritten with spaces.
    in_use BOOLEAN NOT NULL
);
CREATE UNIQUE INDEX names_by_recipient ON names (recipient_id) WHERE in_use;

-- Unsubscribed by the link in a mail to a one-off address.
CREATE TABLE address_opt_outs (
    hash BLOB NOT NULL,
    category TEXT NOT NULL,
    org_id INTEGER NOT NULL,
    PRIMARY KEY (hash, category)
) WITHOUT ROWID;
CREATE INDEX address_opt_outs_by_organisation ON address_opt_outs (org_id);

DROP VIEW recipient_eras;
ALTER TABLE recipients RENAME TO old_recipients;
-- A deleted recipient keeps a bare row, so that a replayed event still finds its task.
CREATE TABLE recipients (
    id INTEGER PRIMARY KEY,
    platform_id TEXT NOT NULL,
    locale TEXT,
    time_zone TEXT,
    -- NULL until something is chosen.
    preferences TEXT,
    created_at INTEGER NOT NULL,
    deleted BOOLEAN NOT NULL DEFAULT FALSE,
    -- What the platform last sent for the fields that staff or the recipient have changed.
    sealed_overridden BLOB,
    org_id INTEGER NOT NULL DEFAULT 1,
    UNIQUE (platform_id, org_id)
);
INSERT INTO recipients SELECT id, platform_id, locale, time_zone, preferences, created_at, deleted, NULL, 1 FROM old_recipients;
DROP TABLE old_recipients;
CREATE INDEX recipients_by_organisation ON recipients (org_id, id);
