-- A guardian is a recipient. One who was made as a guardian, and is in no group, is not among `everyone`.
ALTER TABLE recipients ADD COLUMN only_guardian BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE recipients ADD COLUMN inbox_opened BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE recipients SET inbox_opened = TRUE WHERE id IN (SELECT recipient_id FROM inbox_items WHERE read_at IS NOT NULL);

CREATE TABLE guardians (
    learner_id INTEGER NOT NULL,
    recipient_id INTEGER NOT NULL,
    relation TEXT,
    -- An ended link keeps its row, so that a restore does not bring it back.
    ended_at INTEGER,
    -- Only staff can then restore it.
    ended_by_staff BOOLEAN NOT NULL,
    PRIMARY KEY (learner_id, recipient_id)
) WITHOUT ROWID;
CREATE INDEX guardians_by_recipient ON guardians (recipient_id);

-- The learner whom a guardian's task is about.
ALTER TABLE tasks ADD COLUMN subject_id INTEGER;
-- The same recipient's task that carries these words, such as that about a twin.
ALTER TABLE tasks ADD COLUMN combined_into INTEGER;
CREATE INDEX tasks_by_subject ON tasks (subject_id, id) WHERE subject_id IS NOT NULL;
CREATE INDEX tasks_combined ON tasks (combined_into) WHERE combined_into IS NOT NULL;

ALTER TABLE events ADD COLUMN deliver_to TEXT NOT NULL DEFAULT 'learner';
ALTER TABLE events ADD COLUMN question TEXT;
-- For the reminder of a question, and for an all-clear: the event that came first.
ALTER TABLE events ADD COLUMN follows INTEGER;
ALTER TABLE events ADD COLUMN is_emergency BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX events_following ON events (follows) WHERE follows IS NOT NULL;
CREATE INDEX events_of_emergencies ON events (org_id, id) WHERE is_emergency;
ALTER TABLE deadlines ADD COLUMN deliver_to TEXT;

-- When each open question must next be checked for a reminder.
CREATE TABLE question_reminders (
    event_id INTEGER PRIMARY KEY,
    org_id INTEGER NOT NULL,
    due_at INTEGER NOT NULL
);
CREATE INDEX question_reminders_by_time ON question_reminders (due_at);

-- A row is never changed. A changed answer is a new row.
CREATE TABLE answers (
    id INTEGER PRIMARY KEY,
    event_id INTEGER NOT NULL,
    subject_id INTEGER NOT NULL,
    recipient_id INTEGER NOT NULL,
    choice TEXT NOT NULL,
    at INTEGER NOT NULL,
    -- The staff member who recorded an answer that was given on paper.
    recorded_by TEXT,
    -- It came through an address that the learner has too.
    shared_address BOOLEAN NOT NULL,
    -- The comment, and the words and the language that were shown.
    sealed_record BLOB NOT NULL
);
CREATE INDEX answers_by_event ON answers (event_id, subject_id, id);
CREATE INDEX answers_by_subject ON answers (subject_id);
CREATE INDEX answers_by_recipient ON answers (recipient_id);

-- Organisations whose approvers have not been told that something waits.
CREATE TABLE approval_notices (
    org_id INTEGER PRIMARY KEY,
    author TEXT NOT NULL,
    due_at INTEGER NOT NULL
);

-- For a session that began with a code: the address to which the code went.
ALTER TABLE sessions ADD COLUMN address_hash BLOB;
ALTER TABLE sessions ADD COLUMN is_remembered BOOLEAN NOT NULL DEFAULT FALSE;
-- An install that is upgraded did not choose to let people in by their addresses.
INSERT INTO settings (name, value) SELECT 'inbox_sign_in', 'false' WHERE EXISTS (SELECT 1 FROM scenario_revisions);
