-- +goose Up
-- The keys that a Salt master had accepted. Each admits one key of Brine's.
CREATE TABLE salt_keys (
    minion     TEXT PRIMARY KEY,
    public_key BLOB    NOT NULL, -- PKCS #1
    spent      BOOLEAN NOT NULL
);
