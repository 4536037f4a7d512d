-- +goose Up
-- A conversation has a key of its own, in sealed, and that key seals the rest.
-- The large columns come last: SQLite reads a row from its start.
ALTER TABLE conversations ADD COLUMN sealed BYTEA NOT NULL DEFAULT x'';
ALTER TABLE conversations ADD COLUMN sealed_memory BYTEA NOT NULL DEFAULT x'';
ALTER TABLE conversations ADD COLUMN sealed_reply BYTEA NOT NULL DEFAULT x'';
ALTER TABLE turns ADD COLUMN sealed_digest BYTEA NOT NULL DEFAULT x'';
ALTER TABLE turns ADD COLUMN sealed_reply BYTEA NOT NULL DEFAULT x'';
ALTER TABLE turns ADD COLUMN sealed_files BYTEA NOT NULL DEFAULT x'';
ALTER TABLE turns ADD COLUMN sealed_transcript BYTEA NOT NULL DEFAULT x'';
ALTER TABLE turns ADD COLUMN sealed_request BYTEA NOT NULL DEFAULT x'';
ALTER TABLE drafts ADD COLUMN sealed_text BYTEA NOT NULL DEFAULT x'';

-- Opening the database seals these, and empties their columns of clear text.
CREATE INDEX conversations_in_clear ON conversations (id) WHERE memory <> '';

-- A row here says that the database's files may hold clear text in space that is no longer used.
CREATE TABLE pending_vacuum (id TEXT PRIMARY KEY);
INSERT INTO pending_vacuum (id) SELECT id FROM installation;

-- These causes quote a model's error, which may quote a message.
UPDATE traces SET details = json_remove(details, '$.cause')
WHERE operation = 'ModelTurn' AND (details LIKE '%"cause":"HTTP %' OR details LIKE '%"cause":"received error %');
