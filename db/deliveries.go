package db

import "context"

// DeliveriesTable names the rows that a delivery's payload is sealed for.
const DeliveriesTable = "deliveries"

// DeliveryPending is the state of a delivery that has not ended.
const DeliveryPending = "pending"

// Delivery is one request that the outbox has to make, or has made.
type Delivery struct {
	ID          string
	Kind        string
	QueueID     string
	Position    int64
	Subject     string
	PrincipalID Ref
	Label       string
	Sealed      []byte
	State       string
	Attempts    int
	Status      int
	Detail      string
	CreatedAt   Time
	UpdatedAt   Time
}

// DeliveryQueue is a line of pending deliveries. While it is leased, DueAt is when the lease ends.
type DeliveryQueue struct {
	ID       string
	Receiver string
	DueAt    Time
	Lease    string
}

// QueueDelivery puts a delivery at the end of its queue, unless that has its most already.
func (d *DB) QueueDelivery(ctx context.Context, row Delivery, receiver string, most int) (queued bool, err error) {
	err = d.Tx(ctx, func(ctx context.Context) error {
		// This locks the queue's row, so positions follow the order of commits.
		row.Position, err = one[int64](ctx, d, `INSERT INTO delivery_queues (id, receiver, last_position, due_at, lease)
			VALUES ($1, $2, 1, $3, '')
			ON CONFLICT (id) DO UPDATE SET last_position = delivery_queues.last_position + 1, receiver = excluded.receiver
			RETURNING last_position`, row.QueueID, receiver, row.CreatedAt)
		if err != nil {
			return err
		}
		waiting, err := one[int](ctx, d,
			`SELECT count(*) FROM deliveries WHERE queue_id = $1 AND state = 'pending'`, row.QueueID)
		if queued = waiting < most; err != nil || !queued {
			return err
		}
		return d.insert(ctx, DeliveriesTable, row)
	})
	return queued, err
}

// ListDueQueues gives up to each of every receiver's due queues, with all receivers' first before any second.
func (d *DB) ListDueQueues(ctx context.Context, now Time, each, limit int) ([]DeliveryQueue, error) {
	return many[DeliveryQueue](ctx, d, `SELECT id, receiver, due_at, lease FROM (
			SELECT id, receiver, due_at, lease, row_number() OVER (PARTITION BY receiver ORDER BY due_at) AS turn
			FROM delivery_queues WHERE due_at <= $1
		) AS due WHERE turn <= $2 ORDER BY turn, due_at LIMIT $3`, now, each, limit)
}

// NextDeliveryTime is when the first queue that is not yet due will be, or zero.
func (d *DB) NextDeliveryTime(ctx context.Context, now Time) (Time, error) {
	return one[Time](ctx, d, `SELECT min(due_at) FROM delivery_queues WHERE due_at > $1`, now)
}

// LeaseQueue takes a queue that is still as it was listed, or gives ErrNotFound.
func (d *DB) LeaseQueue(ctx context.Context, listed DeliveryQueue, lease string, until Time) error {
	return d.execOne(WithoutSync(ctx),
		`UPDATE delivery_queues SET lease = $1, due_at = $2 WHERE id = $3 AND lease = $4 AND due_at = $5`,
		lease, until, listed.ID, listed.Lease, listed.DueAt)
}

// FirstDelivery is a queue's oldest pending one, or ErrNotFound.
func (d *DB) FirstDelivery(ctx context.Context, queueID string) (Delivery, error) {
	return one[Delivery](ctx, d,
		`SELECT * FROM deliveries WHERE queue_id = $1 AND state = 'pending' ORDER BY position LIMIT 1`, queueID)
}

// ReleaseQueue ends a lease and stores the outcome of its attempt, if there was one. It gives
// ErrNotFound, and stores nothing, if the lease has passed to another.
func (d *DB) ReleaseQueue(ctx context.Context, queueID, lease string, due Time, tried *Delivery) error {
	return d.Tx(WithoutSync(ctx), func(ctx context.Context) error {
		err := d.execOne(ctx, `UPDATE delivery_queues SET lease = '', due_at = $1 WHERE id = $2 AND lease = $3`,
			due, queueID, lease)
		if err == nil && tried != nil {
			err = d.execNamed(ctx, `UPDATE deliveries SET state = :state, attempts = :attempts, status = :status,
				detail = :detail, updated_at = :updated_at, sealed = CASE WHEN :state = 'pending' THEN sealed END
				WHERE id = :id`, tried)
		}
		if err != nil {
			return err
		}
		return d.exec(ctx, `DELETE FROM delivery_queues WHERE id = $1
			AND NOT EXISTS (SELECT 1 FROM deliveries WHERE queue_id = $1 AND state = 'pending')`, queueID)
	})
}

// HurryQueue makes a queue due now, unless it is being worked on.
func (d *DB) HurryQueue(ctx context.Context, queueID string) error {
	return d.exec(ctx, `UPDATE delivery_queues SET due_at = $1 WHERE id = $2 AND lease = ''`, Now(), queueID)
}

// LogDelivery stores one that has ended without being queued.
func (d *DB) LogDelivery(ctx context.Context, row Delivery) error {
	return d.insert(ctx, DeliveriesTable, row)
}

// ListDeliveries gives a subject's newest, without their payloads.
func (d *DB) ListDeliveries(ctx context.Context, subject string, limit int) ([]Delivery, error) {
	return many[Delivery](ctx, d, `SELECT id, kind, queue_id, position, subject, principal_id, label, state, attempts,
		status, detail, created_at, updated_at FROM deliveries WHERE subject = $1
		ORDER BY created_at DESC, position DESC LIMIT $2`, subject, limit)
}

// TrimDeliveries keeps only the newest of a subject's that have ended.
func (d *DB) TrimDeliveries(ctx context.Context, subject string, keep int) error {
	return d.exec(WithoutSync(ctx), `DELETE FROM deliveries WHERE subject = $1 AND state <> 'pending' AND created_at <=
		(SELECT created_at FROM deliveries WHERE subject = $1 AND state <> 'pending'
			ORDER BY created_at DESC LIMIT 1 OFFSET $2)`, subject, keep)
}

// DeleteOldDeliveries removes those that ended before the given time.
func (d *DB) DeleteOldDeliveries(ctx context.Context, before Time, batch int64) error {
	return d.pruneInBatches(WithoutSync(ctx), batch, `DELETE FROM deliveries WHERE id IN
		(SELECT id FROM deliveries WHERE state <> 'pending' AND updated_at < $1 LIMIT $2)`, before)
}

// DeleteDeliveriesAbout removes a subject's, pending or not. An emptied queue goes at its next turn.
func (d *DB) DeleteDeliveriesAbout(ctx context.Context, subject string) error {
	return d.exec(ctx, `DELETE FROM deliveries WHERE subject = $1`, subject)
}
