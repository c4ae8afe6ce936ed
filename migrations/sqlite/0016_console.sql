-- The version that was live when work on this one began, or 0.
ALTER TABLE template_versions ADD COLUMN based_on INTEGER NOT NULL DEFAULT 0;
UPDATE template_versions SET based_on = coalesce(
    (SELECT version FROM template_versions live WHERE live.template = template_versions.template
        AND live.status = 'live' AND live.updated_at <= template_versions.created_at),
    (SELECT max(version) FROM template_versions past WHERE past.template = template_versions.template
        AND past.status = 'superseded' AND coalesce(past.reviewed_at, 0) <= template_versions.created_at),
    0
) WHERE status IN ('draft', 'in_review', 'rejected');

-- After a roll-back, the version in which the rest of the event is sent.
ALTER TABLE events ADD COLUMN restored_version INTEGER;

-- A group with a later id was made after the announcement, even if it has a key that the announcement names.
ALTER TABLE announcements ADD COLUMN last_group_id INTEGER NOT NULL DEFAULT 0;
UPDATE announcements SET last_group_id = coalesce((SELECT max(id) FROM groups WHERE created_at <= announcements.created_at), 0)
    WHERE event_id IS NULL;

-- A refusal that names no recipient has an audience: `everyone`, `group:KEY`, or nothing if it is not known.
ALTER TABLE refusals RENAME TO old_refusals;
CREATE TABLE refusals (
    id INTEGER PRIMARY KEY,
    biz_id TEXT NOT NULL,
    biz_type TEXT NOT NULL,
    recipient TEXT NOT NULL,
    at INTEGER NOT NULL,
    sealed_cause BLOB NOT NULL,
    audience TEXT NOT NULL DEFAULT '',
    scenario TEXT NOT NULL DEFAULT '',
    org_id INTEGER NOT NULL DEFAULT 1,
    UNIQUE (biz_id, org_id, biz_type, recipient, audience)
);
INSERT INTO refusals SELECT *, '', '', 1 FROM old_refusals;
DROP TABLE old_refusals;
CREATE INDEX refusals_by_recipient ON refusals (recipient, org_id, at);
CREATE INDEX refusals_by_time ON refusals (at);
CREATE INDEX refusals_by_organisation ON refusals (org_id, at);
CREATE INDEX refusals_by_audience ON refusals (audience, org_id, at) WHERE audience <> '';

-- What staff are doing or have just done in the console, so that it is not done twice.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,
    -- NULL while it runs.
    sealed_answer BLOB,
    expires_at INTEGER NOT NULL
);
CREATE INDEX actions_by_expiry ON actions (expires_at);

-- The recipients whom a deadline lists by id.
CREATE TABLE deadline_recipients (
    recipient_id INTEGER NOT NULL,
    deadline_id INTEGER NOT NULL REFERENCES deadlines ON DELETE CASCADE,
    PRIMARY KEY (recipient_id, deadline_id)
) WITHOUT ROWID;
CREATE INDEX deadline_recipients_by_deadline ON deadline_recipients (deadline_id);
INSERT INTO deadline_recipients
    SELECT value, deadlines.id FROM deadlines, json_each(CASE WHEN json_valid(crowd) THEN crowd END, '$.listed');
