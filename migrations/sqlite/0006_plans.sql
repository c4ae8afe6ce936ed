-- A cancelled deadline stays, since those who were reminded are told of it from its audience.
CREATE TABLE deadlines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    biz_type TEXT NOT NULL,
    biz_id TEXT NOT NULL,
    scenario TEXT NOT NULL,
    at INTEGER NOT NULL,
    remind_before TEXT NOT NULL,
    crowd TEXT NOT NULL,
    channels TEXT,
    sealed_variables BLOB NOT NULL,
    caller TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    cancelled BOOLEAN NOT NULL,
    -- When it next needs looking at.
    remind_at INTEGER,
    -- Events that a change has cancelled, until their tasks are cancelled too.
    unswept TEXT NOT NULL,
    UNIQUE (biz_id, biz_type)
);
CREATE INDEX deadlines_in_order ON deadlines (remind_at) WHERE remind_at IS NOT NULL;
CREATE INDEX deadlines_by_time ON deadlines (at, id) WHERE NOT cancelled;

-- Learners with an extension, or who are done.
CREATE TABLE deadline_exceptions (
    deadline_id INTEGER NOT NULL,
    recipient_id INTEGER NOT NULL,
    at INTEGER,
    done BOOLEAN NOT NULL,
    remind_at INTEGER,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (deadline_id, recipient_id)
) WITHOUT ROWID;
CREATE INDEX deadline_exceptions_in_order ON deadline_exceptions (remind_at, deadline_id) WHERE remind_at IS NOT NULL;

-- Events that staff write in the console. One has its event once it needs no more approval.
CREATE TABLE announcements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sealed_request BLOB NOT NULL,
    forecast TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    -- Who approved it or turned it down.
    decided_by TEXT,
    event_id INTEGER
);
