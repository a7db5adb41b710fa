-- +goose Up
CREATE TABLE tokens (
    digest     BLOB PRIMARY KEY, -- the token's SHA-256
    account    BLOB   NOT NULL,  -- packed
    issued_at  BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX tokens_expiry ON tokens (expires_at);
