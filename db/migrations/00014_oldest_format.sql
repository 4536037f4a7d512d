-- +goose Up
-- A migration that running older replicas cannot work beside raises this to its own number.
-- They then refuse calls and report not ready.
ALTER TABLE installation ADD COLUMN oldest_format BIGINT NOT NULL DEFAULT 0;
