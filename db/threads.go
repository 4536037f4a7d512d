package db

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
)

const threadsTable = "threads"

// Fingerprint is a digest with which nobody who lacks the master key can check a guess at the text.
// It changes with that key.
func (d *DB) Fingerprint(text string) string {
	digest := hmac.New(sha256.New, d.keys.fingerprintKey[:])
	digest.Write([]byte(text))
	return hex.EncodeToString(digest.Sum(nil))
}

// upsertThread skips a deleted principal's thread, which would fail its whole group.
const upsertThread = `INSERT INTO threads (id, principal_id, sealed, updated_at)
	SELECT $1, p.id, $3, $4 FROM principals p
	WHERE p.id = $2 AND NOT EXISTS (SELECT 1 FROM erasures WHERE principal_id = $2 AND serial >= $5)
	ON CONFLICT (id) DO UPDATE SET sealed = excluded.sealed, updated_at = excluded.updated_at`

type threadWrite struct {
	id, principalID string
	sealed          []byte
	began           int64
}

// SaveThread stores where a conversation at the MCP or the chat door stands, in place of what was there.
// It stores nothing for a request that began before its principal was erased.
func (d *DB) SaveThread(ctx context.Context, id, principalID string, began time.Time, value any) error {
	sealed, err := d.Seal(threadsTable, id, value)
	if err != nil {
		return err
	}
	write := threadWrite{id, principalID, sealed, SerialAt(began)}
	if InTx(ctx) {
		_, err = d.writeThreads(ctx, []threadWrite{write})
	} else {
		_, err = d.threads.Commit(ctx, write)
	}
	return err
}

func (d *DB) writeThreads(ctx context.Context, writes []threadWrite) (struct{}, error) {
	// Replicas that lock rows in one order cannot deadlock.
	slices.SortStableFunc(writes, func(a, b threadWrite) int { return strings.Compare(a.id, b.id) })
	now := Now()
	return struct{}{}, batch(ctx, d, upsertThread, writes, func(w threadWrite) []any {
		return []any{w.id, w.principalID, w.sealed, now, w.began}
	})
}

// BackdateThread makes a thread count as last saved at the given time.
func (d *DB) BackdateThread(ctx context.Context, id string, at Time) error {
	return d.exec(ctx, `UPDATE threads SET updated_at = $2 WHERE id = $1`, id, at)
}

// FindThread reads what SaveThread stored, or gives ErrNotFound.
func (d *DB) FindThread(ctx context.Context, id string, into any) error {
	sealed, err := one[[]byte](ctx, d, `SELECT sealed FROM threads WHERE id = $1`, id)
	if err != nil {
		return err
	}
	return d.Unseal(threadsTable, id, sealed, into)
}

// TakeThread is FindThread that also deletes the row, so that of two who race for it one gets it.
func (d *DB) TakeThread(ctx context.Context, id string, into any) error {
	return d.Tx(WithoutSync(ctx), func(ctx context.Context) error {
		sealed, err := one[[]byte](ctx, d, `DELETE FROM threads WHERE id = $1 RETURNING sealed`, id)
		if err != nil {
			return err
		}
		return d.Unseal(threadsTable, id, sealed, into)
	})
}

// DeleteIdleThreads removes up to limit that were last saved before the given time, and counts them.
func (d *DB) DeleteIdleThreads(ctx context.Context, before Time, limit int) (int64, error) {
	return d.pruneCounting(ctx, `DELETE FROM threads WHERE updated_at < $1 AND id IN
		(SELECT id FROM threads WHERE updated_at < $1 LIMIT $2)`, before, limit)
}
