-- +goose Up
-- One row for each running master. A master can write only while its row is there. The lowest term leads.
CREATE TABLE masters (
    term        INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT   NOT NULL, -- its host and data_dir
    version     TEXT   NOT NULL,
    fingerprint TEXT   NOT NULL, -- of its cluster key
    expires_at  BIGINT NOT NULL  -- by the database's clock
);

CREATE TABLE connections (
    minion  TEXT   NOT NULL REFERENCES minions (id) ON DELETE CASCADE,
    master  BIGINT NOT NULL, -- a term
    process TEXT   NOT NULL, -- the minion's name for its process; empty if it has none
    address TEXT   NOT NULL,
    PRIMARY KEY (minion, master)
) WITHOUT ROWID;

-- Counters, by which a master learns what another has done.
ALTER TABLE ledger ADD COLUMN releases BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ledger ADD COLUMN revocations BIGINT NOT NULL DEFAULT 0;
ALTER TABLE targets ADD COLUMN released_in BIGINT NOT NULL DEFAULT 0; -- the count of releases at its own

-- The term of the master that runs it, for a job of the masters' own. If there is no such master, it is the leader's.
ALTER TABLE jobs ADD COLUMN owner BIGINT NOT NULL DEFAULT 0;
ALTER TABLE blobs ADD COLUMN stored_at BIGINT NOT NULL DEFAULT 0;
