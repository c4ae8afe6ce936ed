CREATE TABLE templates (
    code TEXT COLLATE "C" PRIMARY KEY,
    disabled BOOLEAN NOT NULL DEFAULT FALSE,
    -- The number of a discarded draft is never given out again.
    last_version BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE template_versions (
    template TEXT COLLATE "C" NOT NULL REFERENCES templates,
    version BIGINT NOT NULL,
    status TEXT COLLATE "C" NOT NULL,
    -- The source's name and category, repeated so that lists need not read it.
    name TEXT NOT NULL,
    category TEXT NOT NULL,
    source TEXT NOT NULL,
    -- Rises with each save of a draft.
    revision BIGINT NOT NULL DEFAULT 1,
    authors TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    reviewer TEXT,
    reviewed_at BIGINT,
    comment TEXT,
    PRIMARY KEY (template, version)
);
CREATE UNIQUE INDEX template_versions_live ON template_versions (template) WHERE status = 'live';

-- Every change is a new row, and the highest revision is in force. Events pin the one they came under.
CREATE TABLE scenario_revisions (
    scenario TEXT COLLATE "C" NOT NULL,
    revision BIGINT NOT NULL,
    policy TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (scenario, revision)
);

CREATE TABLE providers (
    name TEXT PRIMARY KEY,
    sealed_request BYTEA NOT NULL,
    -- Its breaker, and its counts against its limits.
    sealed_standing BYTEA,
    updated_at BIGINT NOT NULL
);
