-- Times are milliseconds since 1970. "Packed" is the form of wire.Pack.

-- +goose Up
CREATE TABLE ledger (
    id       TEXT   NOT NULL,
    last_jid TEXT   NOT NULL,
    alive_at BIGINT NOT NULL -- when a master last showed that it was running
);

CREATE TABLE minion_keys (
    minion     TEXT NOT NULL,
    public_key BLOB NOT NULL,
    status     TEXT NOT NULL,
    PRIMARY KEY (minion, public_key)
) WITHOUT ROWID;
-- An id has one key of its own, and the latest other key that claimed it.
CREATE UNIQUE INDEX minion_keys_owner ON minion_keys (minion, (status = 'denied'));
CREATE INDEX minion_keys_status ON minion_keys (status, minion);

-- One row for each accepted key.
CREATE TABLE minions (
    id        TEXT    PRIMARY KEY,
    connected BOOLEAN NOT NULL DEFAULT FALSE,
    seen_at   BIGINT  NOT NULL DEFAULT 0 -- when it last connected or went away
) WITHOUT ROWID;

CREATE TABLE facts (
    minion TEXT PRIMARY KEY REFERENCES minions (id) ON DELETE CASCADE,
    grains BLOB, -- packed; NULL is unknown
    pillar BLOB  -- packed, then sealed under the cluster key; NULL is unknown
);

CREATE TABLE mine (
    name       TEXT   NOT NULL,
    minion     TEXT   NOT NULL REFERENCES minions (id) ON DELETE CASCADE,
    digest     BLOB   NOT NULL,
    size       BIGINT NOT NULL,
    cleared_at BIGINT NOT NULL DEFAULT 0, -- if not 0, an operator has dropped the content
    allow_type TEXT   NOT NULL,
    allow      BLOB, -- packed target of the minions that may read it; NULL for all
    value      BLOB, -- packed
    PRIMARY KEY (name, minion)
);
CREATE INDEX mine_owner ON mine (minion);

-- Grows with every change that could alter an answer from the mine.
CREATE TABLE mine_revision (revision BIGINT NOT NULL);
INSERT INTO mine_revision (revision) VALUES (0);
CREATE TRIGGER mine_insert AFTER INSERT ON mine BEGIN UPDATE mine_revision SET revision = revision + 1; END;
CREATE TRIGGER mine_update AFTER UPDATE ON mine BEGIN UPDATE mine_revision SET revision = revision + 1; END;
CREATE TRIGGER mine_delete AFTER DELETE ON mine BEGIN UPDATE mine_revision SET revision = revision + 1; END;
CREATE TRIGGER facts_insert AFTER INSERT ON facts BEGIN UPDATE mine_revision SET revision = revision + 1; END;
CREATE TRIGGER facts_update AFTER UPDATE ON facts BEGIN UPDATE mine_revision SET revision = revision + 1; END;
CREATE TRIGGER facts_delete AFTER DELETE ON facts BEGIN UPDATE mine_revision SET revision = revision + 1; END;

CREATE TABLE jobs (
    jid        TEXT PRIMARY KEY,
    spec       BLOB    NOT NULL, -- a wire.Job
    origin     TEXT UNIQUE,      -- MINION/JID, for a job that a minion started itself
    timeout    BIGINT  NOT NULL DEFAULT 0,
    ttl        BIGINT  NOT NULL DEFAULT 0,
    batch_size BIGINT  NOT NULL DEFAULT 0,
    batch_wait BIGINT  NOT NULL DEFAULT 0,
    failhard   BOOLEAN NOT NULL DEFAULT FALSE,
    revision   BIGINT  NOT NULL DEFAULT 1, -- grows with each change to one of its targets
    changed_at BIGINT  NOT NULL
);
CREATE INDEX jobs_age ON jobs (changed_at);

-- Kept apart from the returns, so that a job's outcomes can be read without them.
CREATE TABLE targets (
    jid         TEXT    NOT NULL REFERENCES jobs (jid) ON DELETE CASCADE,
    minion      TEXT    NOT NULL, -- "/" for a job that runs on the master
    state       TEXT    NOT NULL, -- a job.State
    retcode     BIGINT  NOT NULL DEFAULT 0,
    pid         BIGINT  NOT NULL DEFAULT 0,
    released_at BIGINT, -- NULL while a batch holds it back
    deliver_by  BIGINT,
    ended_at    BIGINT, -- NULL while it is open
    revision    BIGINT  NOT NULL DEFAULT 1, -- the job's, at this target's last change
    PRIMARY KEY (jid, minion)
) WITHOUT ROWID;
CREATE INDEX targets_open ON targets (minion, jid) WHERE ended_at IS NULL;

CREATE TABLE returns (
    jid       TEXT NOT NULL,
    minion    TEXT NOT NULL,
    outputter TEXT NOT NULL,
    value     BLOB, -- packed
    PRIMARY KEY (jid, minion),
    FOREIGN KEY (jid, minion) REFERENCES targets (jid, minion) ON DELETE CASCADE
);

CREATE TABLE events (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    tag    TEXT   NOT NULL,
    at     BIGINT NOT NULL,
    data   BLOB, -- packed
    jid    TEXT, -- with minion, the return that is this event's data
    minion TEXT,
    origin TEXT  -- MINION/KEY, so that an event which is sent twice is stored once
);
CREATE UNIQUE INDEX events_origin ON events (origin) WHERE origin IS NOT NULL;

-- An orchestration as it was rendered, and how far it has come.
CREATE TABLE plans (
    jid  TEXT PRIMARY KEY REFERENCES jobs (jid) ON DELETE CASCADE,
    plan BLOB NOT NULL -- packed, then sealed under the cluster key
);

CREATE TABLE steps (
    jid        TEXT   NOT NULL REFERENCES jobs (jid) ON DELETE CASCADE,
    name       TEXT   NOT NULL,
    began_at   BIGINT NOT NULL,
    last_event BIGINT NOT NULL, -- when it began
    child      TEXT,            -- the job that it started
    result     BLOB,            -- packed; NULL until it has ended
    PRIMARY KEY (jid, name)
);
CREATE INDEX steps_child ON steps (child) WHERE child IS NOT NULL;

CREATE TABLE cursors (
    reader     TEXT PRIMARY KEY,
    last_event BIGINT NOT NULL
);

-- The file roots or the pillar roots at one moment, and their content.
CREATE TABLE snapshots (
    tree     TEXT   NOT NULL, -- files or pillar
    digest   TEXT   NOT NULL,
    used_at  BIGINT NOT NULL,
    manifest BLOB   NOT NULL, -- a wire.Manifest
    PRIMARY KEY (tree, digest)
);

CREATE TABLE blobs (
    tree    TEXT NOT NULL,
    hash    BLOB NOT NULL,
    content BLOB, -- the pillar's is sealed under the cluster key
    PRIMARY KEY (tree, hash)
);
