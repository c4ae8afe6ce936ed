-- An exception goes with its deadline. Erasure used to leave them behind. SQLite cannot add a foreign key to a table.
ALTER TABLE deadline_exceptions RENAME TO old_deadline_exceptions;
CREATE TABLE deadline_exceptions (
    deadline_id INTEGER NOT NULL REFERENCES deadlines ON DELETE CASCADE,
    recipient_id INTEGER NOT NULL,
    at INTEGER,
    done BOOLEAN NOT NULL,
    remind_at INTEGER,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (deadline_id, recipient_id)
) WITHOUT ROWID;
INSERT INTO deadline_exceptions SELECT * FROM old_deadline_exceptions WHERE deadline_id IN (SELECT id FROM deadlines);
DROP TABLE old_deadline_exceptions;
CREATE INDEX deadline_exceptions_in_order ON deadline_exceptions (remind_at, deadline_id) WHERE remind_at IS NOT NULL;
CREATE INDEX deadline_exceptions_by_recipient ON deadline_exceptions (recipient_id);
CREATE INDEX deadlines_unswept ON deadlines (remind_at) WHERE unswept <> '[]';
-- Erasure looks for deadlines of one recipient. A long list would not fit in an index.
CREATE INDEX deadlines_by_crowd ON deadlines (crowd) WHERE length(crowd) < 80;
CREATE INDEX events_of_deadlines ON events (biz_id, org_id, id) WHERE deadline_at IS NOT NULL;

-- The groups in each deadline's audience. An id below 1 is the `everyone` of an organisation.
CREATE TABLE deadline_groups (
    group_id INTEGER NOT NULL,
    deadline_id INTEGER NOT NULL REFERENCES deadlines ON DELETE CASCADE,
    -- No reminder is due before this time.
    reminds_from INTEGER NOT NULL,
    PRIMARY KEY (group_id, deadline_id)
) WITHOUT ROWID;
CREATE INDEX deadline_groups_by_deadline ON deadline_groups (deadline_id);
INSERT INTO deadline_groups SELECT 0, id, 0 FROM deadlines WHERE crowd LIKE '%"everyone":true%';
INSERT INTO deadline_groups
    SELECT value, deadlines.id, 0 FROM deadlines, json_each(CASE WHEN json_valid(crowd) THEN crowd END, '$.groups');

-- New members of a group, until its deadlines have been checked for a reminder that they missed.
CREATE TABLE new_members (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    group_id INTEGER NOT NULL,
    recipients TEXT NOT NULL
);

ALTER TABLE expansions ADD COLUMN deadline_id INTEGER;
UPDATE expansions SET deadline_id = json_extract(deadline, '$[0]') WHERE json_valid(deadline);
CREATE INDEX expansions_by_deadline ON expansions (deadline_id) WHERE deadline_id IS NOT NULL;

-- The recipient's previous message about the same deadline, which goes first.
ALTER TABLE queue ADD COLUMN after_task INTEGER;

CREATE INDEX sessions_by_staff ON sessions (staff_id) WHERE staff_id IS NOT NULL;
CREATE INDEX sign_in_tries_by_expiry ON sign_in_tries (forgotten_at);
CREATE INDEX callback_nonces_by_expiry ON callback_nonces (expires_at);
CREATE INDEX announcements_by_event ON announcements (event_id);
CREATE INDEX alerts_ended ON alerts (org_id, ends_at) WHERE ended;
