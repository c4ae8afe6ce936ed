-- The groups that an event was for. Its tasks say who was in them.
CREATE TABLE audiences (
    event_id INTEGER PRIMARY KEY,
    crowd TEXT NOT NULL
);

-- What a recipient's timeline shows besides messages. Recipient 0 stands for a deadline's whole audience.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY,
    recipient_id INTEGER NOT NULL,
    at INTEGER NOT NULL,
    -- An event that named them, and made no task since they had it already.
    repeat_event_id INTEGER,
    sealed_change BLOB
);
CREATE INDEX notes_by_recipient ON notes (recipient_id, at);
CREATE INDEX notes_by_time ON notes (at);

CREATE TABLE past_members (
    id INTEGER PRIMARY KEY,
    recipient_id INTEGER NOT NULL,
    group_id INTEGER NOT NULL,
    added_at INTEGER NOT NULL,
    removed_at INTEGER NOT NULL
);
CREATE INDEX past_members_by_recipient ON past_members (recipient_id);
CREATE INDEX past_members_by_time ON past_members (removed_at);

-- The latest refused event for each recipient and business object. An empty recipient stands for a group or
-- everyone, and an empty object for none.
CREATE TABLE refusals (
    id INTEGER PRIMARY KEY,
    biz_id TEXT NOT NULL,
    biz_type TEXT NOT NULL,
    recipient TEXT NOT NULL,
    at INTEGER NOT NULL,
    sealed_cause BLOB NOT NULL,
    UNIQUE (biz_id, biz_type, recipient)
);
CREATE INDEX refusals_by_recipient ON refusals (recipient, at);
CREATE INDEX refusals_by_time ON refusals (at);

-- Outside deliveries that failed or are in doubt, until they are retried or dismissed.
CREATE TABLE dead_letters (
    task_id INTEGER NOT NULL,
    channel TEXT NOT NULL,
    cause TEXT NOT NULL,
    at INTEGER NOT NULL,
    expires_at INTEGER,
    PRIMARY KEY (task_id, channel)
) WITHOUT ROWID;
CREATE INDEX dead_letters_by_cause ON dead_letters (cause, task_id, expires_at, at);

CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    result TEXT NOT NULL,
    request TEXT NOT NULL,
    key_id INTEGER,
    method TEXT NOT NULL,
    route TEXT NOT NULL,
    status INTEGER NOT NULL,
    duration_ms INTEGER NOT NULL,
    -- The masked arguments, and why it was refused.
    sealed_detail BLOB NOT NULL,
    -- Calls like it in the same second, which were only counted.
    more INTEGER NOT NULL
);
CREATE INDEX calls_by_result ON calls (result, id);
CREATE INDEX calls_by_request ON calls (request);
CREATE INDEX calls_by_time ON calls (at);

-- Sums by the hour and the day in which events were accepted. An empty channel or provider is none.
CREATE TABLE statistics (
    grain TEXT NOT NULL,
    start INTEGER NOT NULL,
    template TEXT NOT NULL,
    channel TEXT NOT NULL,
    provider TEXT NOT NULL,
    measure TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (grain, start, template, channel, provider, measure)
) WITHOUT ROWID;
