package db

import (
	"context"
	"errors"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// Turn is one message of a conversation, and what came of it. The methods that
// take a Conversation mean its turn numbered Turn, unless they list several.
type Turn struct {
	// ConversationID is loaded only by FindTurnByMessage.
	ConversationID string
	Number         int
	MessageID      string
	// Digest tells a repeated message from another one with the same id.
	Digest string `db:"-"`
	State  a2a.TaskState
	// Request is the caller's message as an event of A2A 1.0.
	Request string          `db:"-"`
	Reply   *a2a.Message    `db:"-"`
	Files   []*a2a.Artifact `db:"-"`
	// Transcript is JSON: the turn as the model saw it.
	Transcript string `db:"-"`
	// Weight is the transcript's cost against the model's history budget.
	Weight    int
	UpdatedAt Time
}

// turnRow is a turn with those of its sealed parts that were asked for.
type turnRow struct {
	Turn
	Measured
	SealedDigest, SealedRequest, SealedReply, SealedFiles, SealedTranscript []byte
}

func (k conversationKey) openTurn(row turnRow) (Turn, error) {
	t := row.Turn
	err := errors.Join(
		k.openText(partDigest, t.Number, row.SealedDigest, &t.Digest),
		k.openText(partRequest, t.Number, row.SealedRequest, &t.Request),
		k.openJSON(partReply, t.Number, row.SealedReply, &t.Reply),
		k.openJSON(partFiles, t.Number, row.SealedFiles, &t.Files),
		k.openText(partTranscript, t.Number, row.SealedTranscript, &t.Transcript))
	return t, err
}

func (d *DB) readTurns(ctx context.Context, c Conversation, charge Charge, query string, args ...any) ([]Turn, error) {
	rows, err := charged[turnRow](ctx, d, charge, query, append([]any{c.ID}, args...)...)
	turns := make([]Turn, len(rows))
	for i, row := range rows {
		if turns[i], err = c.key.openTurn(row); err != nil {
			return nil, err
		}
		rows[i] = turnRow{}
	}
	return turns, err
}

// CreateTurn stores a turn as it begins.
func (d *DB) CreateTurn(ctx context.Context, c Conversation, turn Turn) error {
	return d.exec(ctx, `INSERT INTO turns (conversation_id, number, message_id, state, weight, updated_at,
			sealed_digest, sealed_transcript, sealed_request, size, digest, reply, files, transcript, request)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0, '', '', '', '', '')`,
		c.ID, c.Turn, turn.MessageID, string(c.State), turn.Weight, c.UpdatedAt,
		c.key.seal(partDigest, c.Turn, []byte(turn.Digest)), c.key.seal(partTranscript, c.Turn, []byte(turn.Transcript)),
		c.key.seal(partRequest, c.Turn, []byte(turn.Request)))
}

// SaveTurnWork stores what a turn has produced so far.
func (d *DB) SaveTurnWork(ctx context.Context, c Conversation, turn Turn) error {
	files, err := c.key.sealJSON(partFiles, c.Turn, turn.Files)
	if err != nil {
		return err
	}
	return d.exec(ctx, `UPDATE turns SET sealed_files = $3, sealed_transcript = $4, weight = $5
		WHERE conversation_id = $1 AND number = $2`,
		c.ID, c.Turn, files, c.key.seal(partTranscript, c.Turn, []byte(turn.Transcript)), turn.Weight)
}

// EndTurn gives the conversation's latest turn its state and reply.
func (d *DB) EndTurn(ctx context.Context, ended Conversation) error {
	reply, err := ended.key.sealJSON(partReply, ended.Turn, ended.Reply)
	if err != nil {
		return err
	}
	return d.exec(ctx, `UPDATE turns SET state = $3, sealed_reply = $4, updated_at = $5
		WHERE conversation_id = $1 AND number = $2`, ended.ID, ended.Turn, string(ended.State), reply, ended.UpdatedAt)
}

// FindTurnByMessage gives the task, number, state and digest of the turn that a message began in c's context.
func (d *DB) FindTurnByMessage(ctx context.Context, c Conversation, messageID string) (Turn, error) {
	type messageRow struct {
		turnRow
		Sealed []byte
	}
	row, err := one[messageRow](ctx, d, `SELECT t.conversation_id, t.number, t.state, t.sealed_digest, c.sealed
		FROM conversations c JOIN turns t ON t.conversation_id = c.id
		WHERE c.agent_id = $1 AND c.context_id = $2 AND c.principal_id = $3 AND t.message_id = $4
		ORDER BY t.updated_at DESC LIMIT 1`, c.AgentID, c.ContextID, c.PrincipalID, messageID)
	if err != nil {
		return Turn{}, err
	}
	key, err := d.openConversationKey(row.ConversationID, row.Sealed)
	if err != nil {
		return Turn{}, err
	}
	return key.openTurn(row.turnRow)
}

// FindTurnOutcome gives a turn's state, reply, files and time.
func (d *DB) FindTurnOutcome(ctx context.Context, c Conversation, charge Charge) (Turn, error) {
	const total = `length(sealed_reply) + length(sealed_files)`
	return first(d.readTurns(ctx, c, charge, `SELECT number, state, updated_at, `+total+` AS total,
		CASE WHEN `+total+` <= CAST($1 AS BIGINT) THEN sealed_reply END AS sealed_reply,
		CASE WHEN `+total+` <= CAST($1 AS BIGINT) THEN sealed_files END AS sealed_files
		FROM turns WHERE conversation_id = $2 AND number = $3`, c.Turn))
}

// ListTranscripts gives the newest turns before this one whose transcripts' weights
// fit the budget together, oldest first. Those of the conversation's earlier tasks are among them.
func (d *DB) ListTranscripts(ctx context.Context, c Conversation, budget int, charge Charge) ([]Turn, error) {
	return d.readTurns(ctx, c, charge, `WITH
		measured AS MATERIALIZED (SELECT conversation_id, number, weight, length(sealed_transcript) AS bytes
			FROM turns WHERE number < $3 AND conversation_id IN (SELECT id FROM conversations
				WHERE agent_id = $5 AND context_id = $6 AND (id = $2 OR id = $7 OR first_id = $7))),
		newest AS (SELECT conversation_id, number, bytes, sum(weight) OVER (ORDER BY number DESC) AS weighed FROM measured),
		kept AS (SELECT conversation_id, number, CAST(sum(bytes) OVER () AS BIGINT) AS total
			FROM newest WHERE weighed <= CAST($4 AS BIGINT))
		SELECT number, total, CASE WHEN total <= CAST($1 AS BIGINT) THEN sealed_transcript END AS sealed_transcript
		FROM kept JOIN turns USING (conversation_id, number) ORDER BY number`,
		c.Turn, budget, c.AgentID, c.ContextID, c.firstID())
}

// History is what is wanted of a conversation's turns.
type History struct {
	// Messages counts requests and replies, from the newest.
	Messages int
	Files    bool
	// Bytes leaves out older turns, though never the newest that has something wanted.
	Bytes int
}

// ListExchanges gives the wanted requests, replies and files, oldest first, and loads no others.
func (d *DB) ListExchanges(ctx context.Context, c Conversation, wanted History, charge Charge) ([]Turn, error) {
	// A message's place counts from the newest. A turn that still runs has no reply.
	return d.readTurns(ctx, c, charge, `WITH
		measured AS MATERIALIZED (SELECT number,
			length(sealed_request) AS request_bytes, length(sealed_reply) AS reply_bytes,
			CASE WHEN CAST($4 AS BOOLEAN) THEN length(sealed_files) ELSE 0 END AS file_bytes
			FROM turns WHERE conversation_id = $2),
		placed AS (SELECT number, request_bytes, reply_bytes, file_bytes,
			sum(CASE WHEN reply_bytes > 0 THEN 2 ELSE 1 END) OVER (ORDER BY number DESC) AS request_place FROM measured),
		asked AS (SELECT number, file_bytes,
			CASE WHEN request_place <= CAST($3 AS BIGINT) THEN request_bytes ELSE 0 END AS request_bytes,
			CASE WHEN request_place - 1 <= CAST($3 AS BIGINT) THEN reply_bytes ELSE 0 END AS reply_bytes FROM placed),
		sized AS (SELECT number, request_bytes, reply_bytes, file_bytes, request_bytes + reply_bytes + file_bytes AS bytes,
			sum(request_bytes + reply_bytes + file_bytes) OVER (ORDER BY number DESC) AS running FROM asked),
		kept AS (SELECT number, request_bytes, reply_bytes, file_bytes, CAST(sum(bytes) OVER () AS BIGINT) AS total
			FROM sized WHERE bytes > 0 AND (running <= CAST($5 AS BIGINT) OR running = bytes))
		SELECT number, total,
			CASE WHEN total <= CAST($1 AS BIGINT) AND request_bytes > 0 THEN sealed_request END AS sealed_request,
			CASE WHEN total <= CAST($1 AS BIGINT) AND reply_bytes > 0 THEN sealed_reply END AS sealed_reply,
			CASE WHEN total <= CAST($1 AS BIGINT) AND file_bytes > 0 THEN sealed_files END AS sealed_files
		FROM kept JOIN turns USING (number) WHERE conversation_id = $2 ORDER BY number`,
		wanted.Messages, wanted.Files, wanted.Bytes)
}

// SaveDraft stores the text that a turn has written so far.
func (d *DB) SaveDraft(ctx context.Context, c Conversation, text string) error {
	return d.exec(ctx, `INSERT INTO drafts (conversation_id, turn, sealed_text, text) VALUES ($1, $2, $3, $4)
		ON CONFLICT (conversation_id) DO UPDATE SET turn = excluded.turn, sealed_text = excluded.sealed_text`,
		c.ID, c.Turn, c.key.seal(partDraft, c.Turn, []byte(text)), []byte{})
}

// FindDraft gives "" if the turn has written no more than known bytes, or a later one has written.
func (d *DB) FindDraft(ctx context.Context, c Conversation, known int, charge Charge) (text string, err error) {
	type draftRow struct {
		Measured
		SealedText []byte
	}
	rows, err := charged[draftRow](ctx, d, charge, `SELECT length(sealed_text) AS total,
		CASE WHEN length(sealed_text) <= CAST($1 AS BIGINT) THEN sealed_text END AS sealed_text
		FROM drafts WHERE conversation_id = $2 AND turn = $3 AND length(sealed_text) > CAST($4 AS BIGINT)`,
		c.ID, c.Turn, known+sealOverhead)
	if len(rows) > 0 {
		err = c.key.openText(partDraft, c.Turn, rows[0].SealedText, &text)
	}
	return text, err
}
