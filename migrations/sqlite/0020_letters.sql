-- Its words are in its variables, and not in its template.
ALTER TABLE events ADD COLUMN is_letter BOOLEAN NOT NULL DEFAULT FALSE;

-- For a repeating announcement that needs no approval, or has it: when it next goes out.
ALTER TABLE announcements ADD COLUMN next_at INTEGER;
CREATE INDEX announcements_in_order ON announcements (next_at) WHERE next_at IS NOT NULL;

CREATE TABLE drafts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org_id INTEGER NOT NULL,
    author TEXT NOT NULL,
    key TEXT NOT NULL,
    -- The browser tab that saved it last.
    tab TEXT NOT NULL,
    revision INTEGER NOT NULL,
    sealed_title BLOB NOT NULL,
    sealed_request BLOB NOT NULL,
    updated_at INTEGER NOT NULL,
    UNIQUE (org_id, author, key)
);
CREATE INDEX drafts_by_age ON drafts (updated_at);

CREATE INDEX deadlines_overdue ON deadlines (org_id, remind_at) WHERE remind_at > at;
