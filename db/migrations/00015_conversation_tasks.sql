-- +goose Up
-- Where each turn is a task, a later task names the first one of its conversation.
ALTER TABLE conversations ADD COLUMN first_id TEXT;
CREATE INDEX conversations_of_context ON conversations (agent_id, context_id, principal_id);
