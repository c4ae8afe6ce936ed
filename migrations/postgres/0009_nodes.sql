-- Each server says here, every few seconds, that it is running. Nothing is decided by it.
CREATE TABLE nodes (
    name TEXT COLLATE "C" PRIMARY KEY,
    role TEXT COLLATE "C" NOT NULL,
    version TEXT COLLATE "C" NOT NULL,
    started_at BIGINT NOT NULL,
    seen_at BIGINT NOT NULL,
    -- How far its machine's clock is ahead of the database's.
    clock_ahead_ms BIGINT NOT NULL
);
