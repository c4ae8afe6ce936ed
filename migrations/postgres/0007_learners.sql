-- The tasks whose mail goes, or went, in a digest.
CREATE TABLE digest_items (
    member BIGINT PRIMARY KEY,
    -- The member whose delivery sends the digest.
    carrier BIGINT NOT NULL,
    recipient_id BIGINT NOT NULL,
    -- The recipient's own date, as 2027-01-15.
    day TEXT NOT NULL
);
CREATE INDEX digest_items_by_carrier ON digest_items (carrier);
CREATE INDEX digest_items_by_recipient ON digest_items (recipient_id, day);

-- The QR code that binds whoever scans it to a recipient, once.
CREATE TABLE wechat_codes (
    recipient_id BIGINT PRIMARY KEY,
    scene_hash BYTEA NOT NULL UNIQUE,
    sealed_url BYTEA NOT NULL,
    expires_at BIGINT NOT NULL
);
