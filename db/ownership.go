package db

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"
)

// Ownership says whose a task or a context is. Key and Owner are digests;
// a key has 31 bytes at most.
type Ownership struct {
	Key    []byte
	Owner  int64
	UsedAt Time
}

// Nobody owns a key that two owners were given. It is never given back.
const Nobody int64 = 0

// ownershipsPerQuery keeps a query within both engines' limits on parameters.
const ownershipsPerQuery = 500

// FindOwnerships returns the rows of those keys that have one.
func (d *DB) FindOwnerships(ctx context.Context, keys [][]byte) ([]Ownership, error) {
	var found []Ownership
	for some := range slices.Chunk(keys, ownershipsPerQuery) {
		rows, err := d.findOwnerships(ctx, some)
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	return found, nil
}

func (d *DB) findOwnerships(ctx context.Context, keys [][]byte) ([]Ownership, error) {
	journaled := d.journal.find(keys)
	rows, err := d.readOwnerships(ctx, d.journal.filter.Load().candidates(keys))
	rows = slices.Grow(rows, len(journaled))
	for i, row := range rows {
		if later, ok := journaled[claimKeyOf(row.Key)]; ok {
			rows[i] = claim{row.Owner, row.UsedAt.UnixMicro()}.merge(later).of(row.Key)
			delete(journaled, claimKeyOf(row.Key))
		}
	}
	for _, key := range keys {
		if held, ok := journaled[claimKeyOf(key)]; ok {
			rows = append(rows, held.of(key))
			delete(journaled, claimKeyOf(key))
		}
	}
	return rows, err
}

func (d *DB) readOwnerships(ctx context.Context, keys [][]byte) ([]Ownership, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	query, args, err := sqlx.In(`SELECT key, owner, used_at FROM ownerships WHERE key IN (?)`, keys)
	if err != nil {
		return nil, err
	}
	return lookUp[Ownership](ctx, d, d.reader.Rebind(query), args...)
}

// upsertAndFindOwnerships updates even the rows that it leaves as they are, as
// only RETURNING sees what another replica committed while the statement waited.
// It has no *, which would cost each call a pass of schema.expand.
const upsertAndFindOwnerships = `WITH written AS (
		INSERT INTO ownerships AS o (key, owner, used_at)
		SELECT key, owner, used_at FROM unnest($1::bytea[], $2::bigint[], $3::bigint[]) AS given (key, owner, used_at)
		ON CONFLICT (key) DO UPDATE SET owner = CASE excluded.owner WHEN 0 THEN 0 ELSE o.owner END,
			used_at = CASE WHEN excluded.owner IN (o.owner, 0) THEN excluded.used_at ELSE o.used_at END
		RETURNING key, owner, used_at)
	SELECT key, owner, used_at FROM written
	UNION ALL SELECT key, owner, used_at FROM ownerships WHERE key = ANY ($4::bytea[])`

// NoteOwnerships stores new rows and renews their owners' old ones, in one
// transaction. A key that someone else owns is left as it is, unless it is given
// to [Nobody].
func (d *DB) NoteOwnerships(ctx context.Context, rows []Ownership) error {
	if !d.IsPostgres() {
		return d.appendOwnerships(ctx, rows)
	}
	_, err := d.NoteAndFindOwnerships(ctx, rows, nil)
	return err
}

// NoteAndFindOwnerships is NoteOwnerships that returns those rows as they then
// stand, and the rows of some other keys, without another round trip.
func (d *DB) NoteAndFindOwnerships(ctx context.Context, rows []Ownership, others [][]byte) ([]Ownership, error) {
	if !d.IsPostgres() {
		if err := d.appendOwnerships(ctx, rows); err != nil {
			return nil, err
		}
		keys := slices.Grow(slices.Clip(others), len(rows))
		for _, row := range rows {
			keys = append(keys, row.Key)
		}
		return d.FindOwnerships(ctx, keys)
	}
	merged := make(claims, len(rows)) // One statement may touch a row only once.
	for _, row := range rows {
		merged.add(claimKeyOf(row.Key), claim{row.Owner, row.UsedAt.UnixMicro()})
	}
	others = slices.DeleteFunc(slices.Clone(others), func(key []byte) bool {
		_, written := merged[claimKeyOf(key)]
		return written
	})
	var keys [][]byte
	var owners, uses []int64
	for _, row := range merged.inKeyOrder() { // Replicas that lock rows in one order cannot deadlock.
		keys, owners, uses = append(keys, row.key.bytes()), append(owners, row.Owner), append(uses, row.UsedAt)
	}
	// The statement is its own transaction, which spares calls the round trips of BEGIN and COMMIT.
	found, err := many[Ownership](ctx, d, upsertAndFindOwnerships, keys, owners, uses, others)
	d.health.observe(err)
	return found, err
}

// DeleteOwnerships removes the rows whose keys lie between from and to, and
// that were last used before the given time. It works in short transactions,
// since calls wait for the same writer.
func (d *DB) DeleteOwnerships(ctx context.Context, from, to []byte, usedBefore Time) error {
	if trusted, err := d.trustsClock(ctx); !trusted {
		return err
	}
	if !d.IsPostgres() {
		if err := d.foldJournal(ctx); err != nil { // It may hold a later use.
			return err
		}
	}
	for {
		keys, err := many[[]byte](ctx, d, `SELECT key FROM ownerships
			WHERE key > $1 AND key < $2 AND used_at < $3 ORDER BY key LIMIT 500`, from, to, usedBefore)
		if err != nil || len(keys) == 0 {
			return err
		}
		err = batch(ctx, d, `DELETE FROM ownerships WHERE key = $1 AND used_at < $2`,
			keys, func(key []byte) []any { return []any{key, usedBefore.UnixMicro()} })
		if err != nil {
			return err
		}
		from = keys[len(keys)-1]
	}
}
