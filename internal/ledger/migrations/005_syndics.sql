-- +goose Up
-- One row for each accepted key that has served as a syndic.
CREATE TABLE syndics (
    id           TEXT   PRIMARY KEY REFERENCES minions (id) ON DELETE CASCADE,
    link         TEXT   NOT NULL, -- names its newest stream, the only one that may write
    lower_ledger TEXT   NOT NULL,
    last_event   BIGINT NOT NULL  -- of that ledger, and committed here
);

-- The minions below each syndic. Each has a row in minions, but no key.
CREATE TABLE routes (
    minion TEXT PRIMARY KEY REFERENCES minions (id) ON DELETE CASCADE,
    syndic TEXT NOT NULL REFERENCES syndics (id) ON DELETE CASCADE
);
CREATE INDEX routes_syndic ON routes (syndic);
