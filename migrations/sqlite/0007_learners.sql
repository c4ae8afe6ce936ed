-- The tasks whose mail goes, or went, in a digest.
CREATE TABLE digest_items (
    member INTEGER PRIMARY KEY,
    -- The member whose delivery sends the digest.
    carrier INTEGER NOT NULL,
    recipient_id INTEGER NOT NULL,
    -- The recipient's own date, as 2027-01-15.
    day TEXT NOT NULL
);
CREATE INDEX digest_items_by_carrier ON digest_items (carrier);
CREATE INDEX digest_items_by_recipient ON digest_items (recipient_id, day);

-- The QR code that binds whoever scans it to a recipient, once.
CREATE TABLE wechat_codes (
    recipient_id INTEGER PRIMARY KEY,
    scene_hash BLOB NOT NULL UNIQUE,
    sealed_url BLOB NOT NULL,
    expires_at INTEGER NOT NULL
);
