-- Columns called "record" hold JSON of the Go type of the table's name.

-- +goose Up
ALTER TABLE jobs ADD COLUMN tracked BOOLEAN NOT NULL DEFAULT FALSE; -- the end of each target becomes a report
ALTER TABLE returns ADD COLUMN findings BLOB;                       -- a wire.Findings without its reads

-- What auto-apply has yet to learn of.
CREATE TABLE reports (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    minion   TEXT NOT NULL,
    jid      TEXT NOT NULL, -- empty if the minion's key was removed
    state    TEXT NOT NULL,
    findings BLOB           -- a wire.Findings
);

CREATE TABLE revisions (
    seq    BIGINT PRIMARY KEY,
    at     BIGINT  NOT NULL,
    files  TEXT    NOT NULL, -- the digests of its snapshots
    pillar TEXT    NOT NULL,
    routed BOOLEAN NOT NULL
);

CREATE TABLE causes (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    revision BIGINT REFERENCES revisions (seq) ON DELETE CASCADE, -- NULL until one takes it
    at       BIGINT NOT NULL,
    kind     TEXT   NOT NULL,
    subject  TEXT   NOT NULL,
    node     TEXT   NOT NULL,
    app      TEXT   NOT NULL
);
CREATE INDEX causes_revision ON causes (revision);
CREATE UNIQUE INDEX causes_waiting ON causes (kind, subject, node, app) WHERE revision IS NULL;

CREATE TABLE sources (
    name     TEXT PRIMARY KEY,
    position BLOB
);

CREATE TABLE read_sets (
    digest TEXT PRIMARY KEY,
    files  BLOB, -- apart from the rest, because a changed file is looked up in every set
    rest   BLOB  -- a wire.Reads
);

CREATE TABLE standings (
    minion TEXT PRIMARY KEY,
    record BLOB NOT NULL
);

CREATE TABLE value_digests (
    minion  TEXT PRIMARY KEY REFERENCES standings (minion) ON DELETE CASCADE,
    digests BLOB
);

-- One row for each minion that a revision nominated.
CREATE TABLE verdicts (
    revision BIGINT NOT NULL REFERENCES revisions (seq) ON DELETE CASCADE,
    minion   TEXT   NOT NULL,
    verdict  TEXT   NOT NULL,
    record   BLOB   NOT NULL,
    PRIMARY KEY (revision, minion)
);
CREATE INDEX verdicts_minion ON verdicts (minion, revision);

CREATE TABLE progress (record BLOB NOT NULL);
INSERT INTO progress (record) VALUES ('{}');
