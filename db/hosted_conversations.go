package db

import (
	"cmp"
	"context"
	"errors"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// Conversation is one caller's task with a hosted agent.
type Conversation struct {
	ID, AgentID, PrincipalID string
	ContextID                string
	// Superseded marks an ended conversation whose context id a newer one has taken.
	Superseded bool
	// OpeningID is the id of the first message, if that named no context.
	OpeningID Ref
	// FirstID is the task that began the conversation, if this is a later one. They
	// share a key, and their turns are numbered through.
	FirstID Ref
	State   a2a.TaskState
	// Reply is loaded only by ReadConversation and ListConversations.
	Reply *a2a.Message `db:"-"`
	// Memory is JSON: the variables, and the contexts open at tools. Lists leave it out.
	Memory string `db:"-"`
	// Turn is the number of the latest turn.
	Turn int
	// Nested says that another agent's tool call started that turn.
	Nested bool
	// ReplicaID runs the turn, and has until LeaseUntil to show that it still
	// does. LeaseUntil is zero between turns.
	ReplicaID  string
	LeaseUntil Time
	UpdatedAt  Time

	key conversationKey
}

const conversationColumns = `id, agent_id, principal_id, context_id, superseded, opening_id, state, turn, nested,
	replica_id, lease_until, updated_at, first_id, sealed`

// Continue makes a conversation that is yet to be created the next task of an earlier one.
func (c *Conversation) Continue(last Conversation) {
	c.FirstID, c.Turn, c.Memory, c.key = Ref(last.firstID()), last.Turn, last.Memory, last.key
}

func (c *Conversation) firstID() string { return cmp.Or(string(c.FirstID), c.ID) }

// conversationRow is a conversation with those of its sealed parts that were asked for.
type conversationRow struct {
	Conversation
	Measured
	Sealed, SealedMemory, SealedReply []byte
}

func (d *DB) openConversation(row conversationRow) (c Conversation, err error) {
	c = row.Conversation
	if c.key, err = d.openConversationKey(c.ID, row.Sealed); err != nil {
		return c, err
	}
	err = errors.Join(c.key.openText(partMemory, 0, row.SealedMemory, &c.Memory),
		c.key.openJSON(partReply, 0, row.SealedReply, &c.Reply))
	return c, err
}

// ConversationFilter picks among one caller's conversations with one agent.
type ConversationFilter struct {
	AgentID, PrincipalID string
	// ContextID, State and Since are ignored when zero.
	ContextID string
	State     a2a.TaskState
	Since     Time
}

func (f ConversationFilter) args(more ...any) []any {
	return append([]any{f.AgentID, f.PrincipalID, f.ContextID, string(f.State), f.Since}, more...)
}

// LockCaller makes ctx's transaction the only one that starts turns for this
// principal. SQLite has one writer anyway.
func (d *DB) LockCaller(ctx context.Context, principalID string) error {
	if !d.IsPostgres() {
		return nil
	}
	return d.exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "turns of "+principalID)
}

// CreateConversation gives the conversation its key, or ErrConflict if the context id is taken.
func (d *DB) CreateConversation(ctx context.Context, c *Conversation) (err error) {
	sealed := d.newConversationKey(c.ID)
	if c.FirstID != "" {
		sealed = d.keys.seal(c.key.secret, "conversations", c.ID)
	}
	if c.key, err = d.openConversationKey(c.ID, sealed); err != nil {
		return err
	}
	return d.exec(ctx, `INSERT INTO conversations (`+conversationColumns+`, sealed_memory, reply, memory)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, '', '')`,
		c.ID, c.AgentID, c.PrincipalID, c.ContextID, c.Superseded, c.OpeningID, string(c.State), c.Turn, c.Nested,
		c.ReplicaID, c.LeaseUntil, c.UpdatedAt, c.FirstID, sealed, c.key.seal(partMemory, 0, []byte(c.Memory)))
}

func (d *DB) findConversation(ctx context.Context, agentID, principalID, where, key string) (Conversation, error) {
	row, err := one[conversationRow](ctx, d, `SELECT `+conversationColumns+`, sealed_memory FROM conversations
		WHERE agent_id = $1 AND principal_id = $2 AND `+where, agentID, principalID, key)
	if err != nil {
		return Conversation{}, err
	}
	return d.openConversation(row)
}

// FindConversation finds a caller's conversation by its task id.
func (d *DB) FindConversation(ctx context.Context, agentID, principalID, id string) (Conversation, error) {
	return d.findConversation(ctx, agentID, principalID, `id = $3`, id)
}

// FindConversationByContext finds the caller's conversation that holds a context id.
func (d *DB) FindConversationByContext(ctx context.Context, agentID, principalID, id string) (Conversation, error) {
	return d.findConversation(ctx, agentID, principalID, `context_id = $3 AND NOT superseded`, id)
}

// FindConversationByOpening finds the caller's conversation that a message began.
func (d *DB) FindConversationByOpening(ctx context.Context, agentID, principalID, id string) (Conversation, error) {
	return d.findConversation(ctx, agentID, principalID, `opening_id = $3`, id)
}

// ReadConversation is FindConversation with the latest reply.
func (d *DB) ReadConversation(
	ctx context.Context, agentID, principalID, id string, charge Charge,
) (Conversation, error) {
	row, err := first(charged[conversationRow](ctx, d, charge, `SELECT `+conversationColumns+`, sealed_memory,
		length(sealed_reply) AS total,
		CASE WHEN length(sealed_reply) <= CAST($1 AS BIGINT) THEN sealed_reply END AS sealed_reply
		FROM conversations WHERE id = $4 AND agent_id = $2 AND principal_id = $3`, agentID, principalID, id))
	if err != nil {
		return Conversation{}, err
	}
	return d.openConversation(row)
}

// ListRunningConversations lists a caller's conversations, with any agent, that are in a turn.
// They have no content, and cannot be written back.
func (d *DB) ListRunningConversations(ctx context.Context, principalID string) ([]Conversation, error) {
	return many[Conversation](ctx, d, `SELECT id, agent_id, state, turn, nested, replica_id, lease_until
		FROM conversations WHERE principal_id = $1 AND lease_until > 0`, principalID)
}

// ConversationPage is a range of conversations, most recently updated first.
type ConversationPage struct {
	// AfterTime and AfterID are those of the last conversation of the page before.
	AfterTime Time
	AfterID   string
	// The page ends at Limit conversations, or with the one whose reply takes it past Bytes.
	Limit, Bytes int
}

// ListConversations gives a page with its replies, and reports whether more follow.
func (d *DB) ListConversations(
	ctx context.Context, filter ConversationFilter, page ConversationPage, charge Charge,
) (conversations []Conversation, more bool, err error) {
	type listedRow struct {
		conversationRow
		Found int
	}
	rows, err := charged[listedRow](ctx, d, charge, `WITH candidates AS (
			SELECT id, updated_at, length(sealed_reply) AS size FROM conversations
			WHERE agent_id = $2 AND principal_id = $3 AND ($4 = '' OR context_id = $4) AND ($5 = '' OR state = $5)
				AND updated_at >= $6 AND ($7 = '' OR (updated_at, id) < ($8, $7))
			ORDER BY updated_at DESC, id DESC LIMIT CAST($9 AS BIGINT) + 1),
		ranked AS (SELECT id, size, count(*) OVER () AS found, row_number() OVER newest AS place,
			sum(size) OVER newest - size AS earlier FROM candidates WINDOW newest AS (ORDER BY updated_at DESC, id DESC)),
		page AS (SELECT id, found, place, CAST(sum(size) OVER () AS BIGINT) AS total FROM ranked
			WHERE place <= CAST($9 AS BIGINT) AND earlier <= CAST($10 AS BIGINT))
		SELECT `+conversationColumns+`, found, total,
			CASE WHEN total <= CAST($1 AS BIGINT) THEN sealed_reply END AS sealed_reply
		FROM page JOIN conversations USING (id) ORDER BY place`,
		filter.args(page.AfterID, page.AfterTime, page.Limit, page.Bytes)...)
	for _, row := range rows {
		conversation, err := d.openConversation(row.conversationRow)
		if err != nil {
			return nil, false, err
		}
		conversations, more = append(conversations, conversation), row.Found > len(rows)
	}
	return conversations, more, err
}

// CountConversations counts all that match.
func (d *DB) CountConversations(ctx context.Context, filter ConversationFilter) (int, error) {
	return one[int](ctx, d, `SELECT count(*) FROM conversations WHERE agent_id = $1 AND principal_id = $2
		AND ($3 = '' OR context_id = $3) AND ($4 = '' OR state = $4) AND updated_at >= $5`, filter.args()...)
}

// MoveConversation stores next, provided that the row still has the state and
// turn of from. Otherwise it gives ErrNotFound: this is what settles races
// between a turn, a cancellation and another replica.
func (d *DB) MoveConversation(ctx context.Context, from, next Conversation) error {
	reply, err := from.key.sealJSON(partReply, 0, next.Reply)
	if err != nil {
		return err
	}
	return d.execOne(ctx, `UPDATE conversations SET state = $4, sealed_reply = $5, sealed_memory = $6, turn = $7,
		nested = $8, replica_id = $9, lease_until = $10, updated_at = $11 WHERE id = $1 AND state = $2 AND turn = $3`,
		from.ID, string(from.State), from.Turn, string(next.State), reply, from.key.seal(partMemory, 0, []byte(next.Memory)),
		next.Turn, next.Nested, next.ReplicaID, next.LeaseUntil, next.UpdatedAt)
}

// SupersedeConversation frees the context id of a conversation that has ended.
func (d *DB) SupersedeConversation(ctx context.Context, id string) error {
	return d.execOne(ctx, `UPDATE conversations SET superseded = TRUE WHERE id = $1`, id)
}

// RenewLease gives ErrNotFound if the turn has been ended by someone else.
func (d *DB) RenewLease(ctx context.Context, conversationID string, turn int, until Time) error {
	return d.execOne(ctx, `UPDATE conversations SET lease_until = $3 WHERE id = $1 AND turn = $2 AND lease_until > 0`,
		conversationID, turn, until)
}

// DeleteIdleConversations removes those that nothing has touched since before.
func (d *DB) DeleteIdleConversations(ctx context.Context, before Time, batch int64) error {
	return d.pruneInBatches(ctx, batch, `DELETE FROM conversations WHERE updated_at < $1 AND id IN
		(SELECT id FROM conversations WHERE updated_at < $1 AND lease_until < $1 LIMIT $2)`, before)
}
