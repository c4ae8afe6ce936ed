-- Each server says here, every few seconds, that it is running. Nothing is decided by it.
CREATE TABLE nodes (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    version TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    seen_at INTEGER NOT NULL,
    -- How far its machine's clock is ahead of the database's.
    clock_ahead_ms INTEGER NOT NULL
);
