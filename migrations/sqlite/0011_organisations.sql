-- What is stored already belongs to organisation 1. A deleted organisation keeps a bare row, and its usage.
CREATE TABLE organisations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    -- The value of the counter `catalogue` after its latest change.
    revision INTEGER NOT NULL DEFAULT 0,
    suspended BOOLEAN NOT NULL DEFAULT FALSE,
    created_at INTEGER NOT NULL,
    deleted_at INTEGER,
    -- All its rows have been removed.
    purged BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE UNIQUE INDEX organisations_by_key ON organisations (key) WHERE deleted_at IS NULL;
CREATE INDEX organisations_by_revision ON organisations (revision);
INSERT INTO organisations (key, name, created_at) SELECT 'default', '', coalesce(min(created_at), 0) FROM scenario_revisions;

-- What providers accepted, by the quarter hour. Nodes write to different shards, so that they do not wait for each other.
CREATE TABLE usage_counts (
    org_id INTEGER NOT NULL,
    start INTEGER NOT NULL,
    channel TEXT NOT NULL,
    -- Whose provider it was: `own`, `lent` or `sandbox`.
    source TEXT NOT NULL,
    shard INTEGER NOT NULL,
    sent INTEGER NOT NULL,
    parts INTEGER NOT NULL,
    PRIMARY KEY (org_id, start, channel, source, shard)
) WITHOUT ROWID;

-- An organisation's count against its daily quota on lent providers.
CREATE TABLE quota_meters (
    org_id INTEGER NOT NULL,
    channel TEXT NOT NULL,
    meter TEXT,
    PRIMARY KEY (org_id, channel)
) WITHOUT ROWID;

-- An account's roles in one organisation.
CREATE TABLE staff_roles (
    org_id INTEGER NOT NULL,
    staff_id INTEGER NOT NULL,
    roles TEXT NOT NULL,
    -- The groups of a teacher.
    group_ids TEXT NOT NULL DEFAULT '[]',
    -- Only in organisation 1: an administrator of every organisation.
    whole_install BOOLEAN NOT NULL,
    deactivated_at INTEGER,
    -- Set until the invitation is accepted. The roles grant nothing before that.
    invited_until INTEGER,
    invitation_hash BLOB UNIQUE,
    PRIMARY KEY (org_id, staff_id)
);
CREATE INDEX staff_roles_by_staff ON staff_roles (staff_id);
INSERT INTO staff_roles (org_id, staff_id, roles, whole_install, deactivated_at)
SELECT 1, id, roles, roles LIKE '%"admin"%', deactivated_at FROM staff;
ALTER TABLE staff DROP COLUMN roles;
ALTER TABLE staff DROP COLUMN deactivated_at;
ALTER TABLE staff ADD COLUMN sealed_second_factor BLOB;
-- The password was chosen through a link that an organisation's own administrator saw, who may therefore know it.
ALTER TABLE staff ADD COLUMN is_unproven BOOLEAN NOT NULL DEFAULT FALSE;
-- It began at the identity provider, which is responsible for a second factor.
ALTER TABLE sessions ADD COLUMN by_provider BOOLEAN NOT NULL DEFAULT FALSE;

-- Tasks, deliveries and inbox items belong to the organisation of their event or their recipient.
ALTER TABLE api_keys ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE audit_log ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE events ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE expansions ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE queue ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE suppressions ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE receipts ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE alerts ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE announcements ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE notes ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE past_members ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE dead_letters ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE calls ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;

ALTER TABLE api_keys ADD COLUMN all_organisations BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE api_keys SET all_organisations = TRUE WHERE scopes LIKE '%"admin"%';
-- An event may use a scenario or a template that its organisation inherits.
ALTER TABLE events ADD COLUMN scenario_org_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE events ADD COLUMN template_org_id INTEGER NOT NULL DEFAULT 1;
-- The owner of `lease_provider`.
ALTER TABLE queue ADD COLUMN lease_org_id INTEGER NOT NULL DEFAULT 1;

-- SQLite cannot change a table's key, so these tables are made again.
ALTER TABLE settings RENAME TO old_settings;
ALTER TABLE templates RENAME TO old_templates;
ALTER TABLE template_versions RENAME TO old_template_versions;
ALTER TABLE scenario_revisions RENAME TO old_scenario_revisions;
ALTER TABLE providers RENAME TO old_providers;
ALTER TABLE pauses RENAME TO old_pauses;
ALTER TABLE alert_targets RENAME TO old_alert_targets;
ALTER TABLE alert_messages RENAME TO old_alert_messages;
ALTER TABLE backlog_samples RENAME TO old_backlog_samples;
ALTER TABLE statistics RENAME TO old_statistics;
ALTER TABLE groups RENAME TO old_groups;
ALTER TABLE deadlines RENAME TO old_deadlines;
ALTER TABLE webhooks RENAME TO old_webhooks;

CREATE TABLE settings (
    org_id INTEGER NOT NULL DEFAULT 1,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (org_id, name)
);
INSERT INTO settings (name, value) SELECT * FROM old_settings;

CREATE TABLE templates (
    org_id INTEGER NOT NULL DEFAULT 1,
    code TEXT NOT NULL,
    disabled BOOLEAN NOT NULL DEFAULT FALSE,
    -- The number of a discarded draft is never given out again.
    last_version INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (org_id, code)
);
INSERT INTO templates (code, disabled, last_version) SELECT * FROM old_templates;

CREATE TABLE template_versions (
    org_id INTEGER NOT NULL DEFAULT 1,
    template TEXT NOT NULL,
    version INTEGER NOT NULL,
    status TEXT NOT NULL,
    -- The source's name and category, repeated so that lists need not read it.
    name TEXT NOT NULL,
    category TEXT NOT NULL,
    source TEXT NOT NULL,
    -- Rises with each save of a draft.
    revision INTEGER NOT NULL DEFAULT 1,
    authors TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    reviewer TEXT,
    reviewed_at INTEGER,
    comment TEXT,
    PRIMARY KEY (org_id, template, version),
    FOREIGN KEY (org_id, template) REFERENCES templates
);
INSERT INTO template_versions (template, version, status, name, category, source, revision, authors, created_at, updated_at, reviewer, reviewed_at, comment) SELECT * FROM old_template_versions;

CREATE TABLE scenario_revisions (
    org_id INTEGER NOT NULL DEFAULT 1,
    scenario TEXT NOT NULL,
    revision INTEGER NOT NULL,
    policy TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (org_id, scenario, revision)
);
INSERT INTO scenario_revisions (scenario, revision, policy, author, created_at) SELECT * FROM old_scenario_revisions;

CREATE TABLE providers (
    org_id INTEGER NOT NULL DEFAULT 1,
    name TEXT NOT NULL,
    sealed_request BLOB NOT NULL,
    -- Its breaker, and its counts against its limits.
    sealed_standing BLOB,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (org_id, name)
);
INSERT INTO providers (name, sealed_request, sealed_standing, updated_at) SELECT * FROM old_providers;

CREATE TABLE pauses (
    org_id INTEGER NOT NULL DEFAULT 1,
    subject TEXT NOT NULL,
    since INTEGER NOT NULL,
    actor TEXT NOT NULL,
    sealed_error BLOB,
    PRIMARY KEY (org_id, subject)
);
INSERT INTO pauses (subject, since, actor, sealed_error) SELECT * FROM old_pauses;

CREATE TABLE alert_targets (
    org_id INTEGER NOT NULL DEFAULT 1,
    name TEXT NOT NULL,
    sealed_request BLOB NOT NULL,
    updated_at INTEGER NOT NULL,
    -- Keeps the target's rate limit, and a second node from sending the same message.
    next_at INTEGER NOT NULL DEFAULT 0,
    sealed_error BLOB,
    PRIMARY KEY (org_id, name)
);
INSERT INTO alert_targets (name, sealed_request, updated_at, next_at, sealed_error) SELECT * FROM old_alert_targets;

CREATE TABLE alert_messages (
    org_id INTEGER NOT NULL DEFAULT 1,
    target TEXT NOT NULL,
    alert_id INTEGER NOT NULL,
    stage TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (org_id, target, alert_id, stage),
    FOREIGN KEY (org_id, target) REFERENCES alert_targets ON DELETE CASCADE
);
INSERT INTO alert_messages (target, alert_id, stage, created_at) SELECT * FROM old_alert_messages;

CREATE TABLE backlog_samples (
    org_id INTEGER NOT NULL DEFAULT 1,
    channel TEXT NOT NULL,
    minute INTEGER NOT NULL,
    ready INTEGER NOT NULL,
    PRIMARY KEY (org_id, channel, minute)
);
INSERT INTO backlog_samples (channel, minute, ready) SELECT * FROM old_backlog_samples;

CREATE TABLE statistics (
    org_id INTEGER NOT NULL DEFAULT 1,
    grain TEXT NOT NULL,
    start INTEGER NOT NULL,
    template TEXT NOT NULL,
    channel TEXT NOT NULL,
    provider TEXT NOT NULL,
    measure TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (org_id, grain, start, template, channel, provider, measure)
) WITHOUT ROWID;
INSERT INTO statistics (grain, start, template, channel, provider, measure, count) SELECT * FROM old_statistics;

CREATE TABLE groups (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org_id INTEGER NOT NULL DEFAULT 1,
    key TEXT NOT NULL,
    name TEXT,
    created_at INTEGER NOT NULL,
    UNIQUE (key, org_id)
);
INSERT INTO groups (id, key, name, created_at) SELECT * FROM old_groups;

CREATE TABLE deadlines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org_id INTEGER NOT NULL DEFAULT 1,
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
    UNIQUE (biz_id, org_id, biz_type)
);
INSERT INTO deadlines (id, biz_type, biz_id, scenario, at, remind_before, crowd, channels, sealed_variables, caller, updated_at, cancelled, remind_at, unswept) SELECT * FROM old_deadlines;

CREATE TABLE webhooks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org_id INTEGER NOT NULL DEFAULT 1,
    name TEXT NOT NULL,
    -- Its URL, topics and secrets.
    sealed_settings BLOB NOT NULL,
    enabled BOOLEAN NOT NULL,
    updated_at INTEGER NOT NULL,
    UNIQUE (org_id, name)
);
INSERT INTO webhooks (id, name, sealed_settings, enabled, updated_at) SELECT * FROM old_webhooks;

-- The id of a deleted row is never used again.
DELETE FROM sqlite_sequence WHERE name IN ('groups', 'deadlines', 'webhooks');
UPDATE sqlite_sequence SET name = substr(name, 5) WHERE name IN ('old_groups', 'old_deadlines', 'old_webhooks');
DROP TABLE old_webhooks;
DROP TABLE old_deadlines;
DROP TABLE old_groups;
DROP TABLE old_statistics;
DROP TABLE old_backlog_samples;
DROP TABLE old_alert_messages;
DROP TABLE old_alert_targets;
DROP TABLE old_pauses;
DROP TABLE old_providers;
DROP TABLE old_scenario_revisions;
DROP TABLE old_template_versions;
DROP TABLE old_templates;
DROP TABLE old_settings;
CREATE UNIQUE INDEX template_versions_live ON template_versions (org_id, template) WHERE status = 'live';
CREATE INDEX deadlines_in_order ON deadlines (remind_at) WHERE remind_at IS NOT NULL;

-- Saved by an administrator of the whole install, so it may connect to a private address.
ALTER TABLE providers ADD COLUMN is_trusted BOOLEAN NOT NULL DEFAULT TRUE;
ALTER TABLE alert_targets ADD COLUMN is_trusted BOOLEAN NOT NULL DEFAULT TRUE;

CREATE INDEX deadlines_by_time ON deadlines (org_id, at, id);
DROP INDEX events_by_idempotency_key;
CREATE UNIQUE INDEX events_by_idempotency_key ON events (idempotency_key, org_id, caller) WHERE idempotency_key IS NOT NULL;
DROP INDEX events_by_business_object;
CREATE INDEX events_by_business_object ON events (biz_id, org_id, id) WHERE biz_id IS NOT NULL;
DROP INDEX events_scheduled;
CREATE INDEX events_scheduled ON events (org_id, send_at, id) WHERE send_at > created_at;
DROP INDEX events_by_template;
CREATE INDEX events_by_template ON events (template, org_id, id);
DROP INDEX queue_in_order;
CREATE INDEX queue_in_order ON queue (channel, org_id, rank, due_at, task_id) WHERE lease_token IS NULL;
DROP INDEX queue_at_gates;
CREATE INDEX queue_at_gates ON queue (channel, org_id, gate, attempts, task_id) WHERE gate IS NOT NULL;
DROP INDEX expansions_in_order;
CREATE INDEX expansions_in_order ON expansions (org_id, rank, due_at, event_id);
DROP INDEX dead_letters_by_cause;
CREATE INDEX dead_letters_by_cause ON dead_letters (org_id, cause, task_id, expires_at, at);
DROP INDEX notes_by_time;
CREATE INDEX notes_by_time ON notes (org_id, at);
DROP INDEX past_members_by_time;
CREATE INDEX past_members_by_time ON past_members (org_id, removed_at);
DROP INDEX calls_by_time;
CREATE INDEX calls_by_time ON calls (org_id, at);
DROP INDEX receipts_by_message;
CREATE UNIQUE INDEX receipts_by_message ON receipts (provider_message_id, coalesce(provider, ''), org_id);
DROP INDEX alerts_open;
CREATE UNIQUE INDEX alerts_open ON alerts (org_id, cause) WHERE NOT ended;
CREATE INDEX api_keys_by_organisation ON api_keys (org_id, id);
CREATE INDEX audit_log_by_organisation ON audit_log (org_id, id);
CREATE INDEX events_by_organisation ON events (org_id, id);
CREATE INDEX suppressions_by_organisation ON suppressions (org_id, id);
CREATE INDEX alerts_by_organisation ON alerts (org_id, id);
CREATE INDEX announcements_by_organisation ON announcements (org_id, id);
CREATE INDEX calls_by_organisation ON calls (org_id, id);
CREATE INDEX groups_by_organisation ON groups (org_id, id);
CREATE INDEX announcements_by_author ON announcements (org_id, author, id);

ALTER TABLE audiences ADD COLUMN org_id INTEGER NOT NULL DEFAULT 1;
CREATE INDEX audiences_by_organisation ON audiences (org_id, event_id);
