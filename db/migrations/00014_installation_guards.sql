-- +goose Up
-- A migration that running older replicas cannot work beside raises this to its own number.
-- They then refuse calls and report not ready.
ALTER TABLE installation ADD COLUMN oldest_format BIGINT NOT NULL DEFAULT 0;
-- The last time that retention believed, and how many checks have found the clock far ahead of it since.
ALTER TABLE installation ADD COLUMN clock_trusted_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE installation ADD COLUMN clock_doubts BIGINT NOT NULL DEFAULT 0;
