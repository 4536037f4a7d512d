package db

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Ids are random, so each new row would cost SQLite a page of its own. A group
// of rows is instead appended to a journal as one value, kept in memory too, and
// later folded into the table in key order, when many rows share each page.
const (
	// foldAtRows puts ten rows on each page of a million tasks, and takes 25 MB.
	foldAtRows = 1 << 18
	foldAfter  = time.Minute
	// foldWhenQuiet uses a pause in the calls.
	foldWhenQuiet = time.Second
	// foldBatch keeps each transaction short, as calls wait for the same writer.
	foldBatch = 64 * rowsPerInsert
	foldLock  = "fold ownerships"
)

// ownershipJournal holds the rows that are committed but not yet folded.
type ownershipJournal struct {
	// appending is held from a write to the file until memory has it too.
	appending sync.Mutex
	lastID    int64

	mu sync.RWMutex
	// recent takes new rows; folding is on its way into the table.
	recent, folding      claims
	appendedAt, foldedAt time.Time
	foldingThrough       int64

	// filter is nil until Upkeep has built it.
	filter atomic.Pointer[keyFilter]
}

func (d *DB) loadJournal(ctx context.Context) error {
	if d.IsPostgres() {
		return nil
	}
	groups, err := many[struct {
		ID     int64
		Claims []byte
	}](ctx, d, `SELECT id, claims FROM ownership_journal ORDER BY id`)
	d.journal.recent, d.journal.foldedAt = claims{}, time.Now()
	for _, group := range groups {
		d.journal.lastID = group.ID
		err = errors.Join(err, d.journal.recent.addEncoded(group.Claims))
	}
	return err
}

func (d *DB) appendOwnerships(ctx context.Context, rows []Ownership) error {
	encoded, err := encodeOwnerships(rows)
	if err != nil {
		return err
	}
	j := &d.journal
	j.appending.Lock()
	defer j.appending.Unlock()
	j.lastID++
	if err := d.execAlone(ctx, `INSERT INTO ownership_journal (id, claims) VALUES ($1, $2)`, j.lastID, encoded); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.appendedAt = time.Now()
	return j.recent.addEncoded(encoded)
}

// find must be asked before the filter and the table are: a row is in both before it leaves memory.
func (j *ownershipJournal) find(keys [][]byte) claims {
	found := make(claims, len(keys))
	j.mu.RLock()
	defer j.mu.RUnlock()
	for _, wanted := range keys {
		key := claimKeyOf(wanted)
		for _, rows := range [...]claims{j.folding, j.recent} {
			if held, ok := rows[key]; ok {
				found.add(key, held)
			}
		}
	}
	return found
}

func (j *ownershipJournal) due() bool {
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.folding != nil || len(j.recent) >= foldAtRows ||
		len(j.recent) > 0 && (time.Since(j.foldedAt) > foldAfter || time.Since(j.appendedAt) > foldWhenQuiet)
}

// takeForFolding returns the rows of a fold that failed, or else all that are new.
func (j *ownershipJournal) takeForFolding() (rows claims, throughID int64) {
	j.appending.Lock()
	defer j.appending.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.folding == nil {
		j.folding, j.recent, j.foldingThrough = j.recent, claims{}, j.lastID
	}
	return j.folding, j.foldingThrough
}

var foldedRows = newBulkInsert(`INSERT INTO ownerships (key, owner, used_at)`, 3,
	`ON CONFLICT (key) DO UPDATE SET owner = excluded.owner, used_at = excluded.used_at
	WHERE excluded.owner IN (ownerships.owner, 0)`)

// foldJournal may be cut off anywhere: folding a row twice changes nothing.
func (d *DB) foldJournal(ctx context.Context) error {
	unlock, err := d.Lock(ctx, foldLock)
	if err != nil {
		return err
	}
	defer unlock()
	held, throughID := d.journal.takeForFolding()
	filter := d.journal.filter.Load()
	for rows := range slices.Chunk(held.inKeyOrder(), foldBatch) {
		values := make([]any, 0, len(rows)*foldedRows.columns)
		for i := range rows {
			filter.add(rows[i].key.bytes())
			values = append(values, rows[i].key.bytes(), rows[i].Owner, rows[i].UsedAt)
		}
		if err := foldedRows.run(ctx, d, values); err != nil {
			return err
		}
	}
	if err := d.exec(ctx, `DELETE FROM ownership_journal WHERE id <= $1`, throughID); err != nil {
		return err
	}
	d.journal.mu.Lock()
	defer d.journal.mu.Unlock()
	d.journal.folding, d.journal.foldedAt = nil, time.Now()
	return nil
}
