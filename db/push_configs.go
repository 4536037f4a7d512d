package db

import "context"

// PushConfigsTable names the rows that a configuration's values are sealed for.
const PushConfigsTable = "push_configs"

// PushConfig is one caller's wish to be notified of one task.
type PushConfig struct {
	ID          string
	TenantID    string
	AgentID     string
	PrincipalID string
	// TaskID is empty until the agent has named the task.
	TaskID string
	// Name is the id that the caller knows it by.
	Name   string
	Sealed []byte
	// Retired is set once it was replaced or stopped. It takes no more notifications.
	Retired bool
	// Missed is set once a notification was refused for a limit.
	Missed bool
	// Received counts the agent's notifications, and Backlog the bytes of those that wait.
	Received, Backlog int64
	PushProgress
	CreatedAt Time
	// StirredAt is when the agent last answered a call that may change the task.
	StirredAt Time
	// DueAt is when it next needs work, or zero. While it is leased, that is when the lease ends.
	DueAt Time
	Lease string
	// Woken says that there is news which the lease's holder may not have seen.
	Woken bool
}

// PushProgress is how far a configuration's caller has been told.
type PushProgress struct {
	State string
	// Digest stands for the latest notification if a poll caused it. Otherwise it is empty.
	Digest              string
	ChangedAt, PolledAt Time
}

// wakePush makes a configuration due at $1 at the latest, or has its lease's holder look again.
const wakePush = `woken = TRUE,
	due_at = CASE WHEN lease <> '' OR due_at > 0 AND due_at < $1 THEN due_at ELSE $1 END`

// ResealPushConfig replaces a configuration's values.
func (d *DB) ResealPushConfig(ctx context.Context, id string, sealed []byte) error {
	return d.exec(ctx, `UPDATE push_configs SET sealed = $1 WHERE id = $2`, sealed, id)
}

// FindPushConfig gives a configuration, or ErrNotFound.
func (d *DB) FindPushConfig(ctx context.Context, id string) (PushConfig, error) {
	return one[PushConfig](ctx, d, `SELECT * FROM push_configs WHERE id = $1`, id)
}

// ListPushConfigs gives those that a principal has for a task, oldest first.
func (d *DB) ListPushConfigs(ctx context.Context, agentID, taskID, principalID string) ([]PushConfig, error) {
	return many[PushConfig](ctx, d, `SELECT * FROM push_configs
		WHERE agent_id = $1 AND task_id = $2 AND principal_id = $3 AND NOT retired ORDER BY created_at, id`,
		agentID, taskID, principalID)
}

// BindPushConfig gives a configuration its task and its name, and makes it due. It ends any lease.
func (d *DB) BindPushConfig(ctx context.Context, id, taskID, name string) error {
	return d.exec(ctx, `UPDATE push_configs SET task_id = $1, name = $2, state = '', digest = '', lease = '',
		due_at = $3 WHERE id = $4`, taskID, name, Now(), id)
}

// StirPushConfigs notes that a task may have changed, and counts the configurations that it woke.
func (d *DB) StirPushConfigs(ctx context.Context, agentID, taskID string) (int64, error) {
	return d.affect(ctx, `UPDATE push_configs SET stirred_at = $1, `+wakePush+`
		WHERE agent_id = $2 AND task_id = $3 AND NOT retired`, Now(), agentID, taskID)
}

// MarkPushMissed notes that a notification was refused.
func (d *DB) MarkPushMissed(ctx context.Context, id string) error {
	return d.exec(ctx, `UPDATE push_configs SET missed = TRUE WHERE id = $1`, id)
}

// RetirePushConfig ends a configuration's work. What it has handed to the outbox stays there.
func (d *DB) RetirePushConfig(ctx context.Context, id string) error {
	return d.Tx(ctx, func(ctx context.Context) error {
		err := d.exec(ctx, `UPDATE push_configs SET retired = TRUE, due_at = 0, lease = '', backlog = 0, changed_at = $1
			WHERE id = $2`, Now(), id)
		if err != nil {
			return err
		}
		return d.exec(ctx, `DELETE FROM push_events WHERE config_id = $1`, id)
	})
}

// DeletePushConfig removes a configuration with what waits for it.
func (d *DB) DeletePushConfig(ctx context.Context, id string) error {
	return d.exec(ctx, `DELETE FROM push_configs WHERE id = $1`, id)
}

// DeleteOldPushConfigs removes those that have had no news: since ended if their work is
// over, and otherwise since idle.
func (d *DB) DeleteOldPushConfigs(ctx context.Context, ended, idle Time, batch int64) error {
	return d.pruneInBatches(WithoutSync(ctx), batch, `DELETE FROM push_configs WHERE id IN (SELECT id FROM push_configs
		WHERE changed_at < $1 AND (due_at = 0 OR changed_at < $2 AND stirred_at < $2) LIMIT $3)`, ended, idle)
}

// DuePushConfig is a configuration that needs work.
type DuePushConfig struct {
	ID, AgentID, Lease string
	DueAt              Time
}

// ListDuePushConfigs gives up to each of every agent's, with all agents' first before any second.
func (d *DB) ListDuePushConfigs(ctx context.Context, now Time, each, limit int) ([]DuePushConfig, error) {
	return many[DuePushConfig](ctx, d, `SELECT id, agent_id, lease, due_at FROM (
			SELECT id, agent_id, lease, due_at, row_number() OVER (PARTITION BY agent_id ORDER BY due_at) AS turn
			FROM push_configs WHERE due_at > 0 AND due_at <= $1
		) AS due WHERE turn <= $2 ORDER BY turn, due_at LIMIT $3`, now, each, limit)
}

// NextPushTime is when the first configuration that is not yet due will be, or zero.
func (d *DB) NextPushTime(ctx context.Context, now Time) (Time, error) {
	return one[Time](ctx, d, `SELECT min(due_at) FROM push_configs WHERE due_at > 0 AND due_at > $1`, now)
}

// LeasePushConfig takes one that is still as it was listed, or gives ErrNotFound.
func (d *DB) LeasePushConfig(ctx context.Context, listed DuePushConfig, lease string, until Time) error {
	return d.execOne(WithoutSync(ctx), `UPDATE push_configs SET lease = $1, due_at = $2, woken = FALSE
		WHERE id = $3 AND lease = $4 AND due_at = $5`, lease, until, listed.ID, listed.Lease, listed.DueAt)
}

// RenewPushLease gives ErrNotFound if the lease has passed to another.
func (d *DB) RenewPushLease(ctx context.Context, id, lease string, until Time) error {
	return d.execOne(WithoutSync(ctx), `UPDATE push_configs SET due_at = $1 WHERE id = $2 AND lease = $3`,
		until, id, lease)
}

// ReleasePushConfig ends the row's lease and stores its progress. It is due again at next or, if
// it was woken meanwhile, at soon. It gives ErrNotFound if the lease has passed to another.
func (d *DB) ReleasePushConfig(ctx context.Context, row PushConfig, next, soon Time) error {
	return d.execOne(ctx, `UPDATE push_configs SET lease = '', state = $1, digest = $2, changed_at = $3, polled_at = $4,
		due_at = CASE WHEN woken THEN CAST($5 AS BIGINT) ELSE CAST($6 AS BIGINT) END WHERE id = $7 AND lease = $8`,
		row.State, row.Digest, row.ChangedAt, row.PolledAt, soon, next, row.ID, row.Lease)
}
