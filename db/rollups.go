package db

import (
	"context"
	"time"
)

// RollupKey names a series of totals: a kind of subject, and which one.
type RollupKey struct {
	TenantID, Kind, SubjectID, FolderID string
}

// Rollup is what one process counted for one series in one interval.
type Rollup struct {
	RollupKey
	Width     time.Duration
	StartsAt  Time
	ProcessID int64
	Name      string
	Calls     int64
	Failures  int64
	// FailedAt is when the latest of the failures was counted.
	FailedAt Time
	// Latencies counts calls by the bin of their latency.
	Latencies JSON[map[int]int64]
	// Minor keeps one of very many small series out of the search for the busiest.
	Minor bool
}

// RollupQuery selects the rollups of one kind and width.
type RollupQuery struct {
	TenantID, Kind string
	Width          time.Duration
	// Until is zero for no end.
	Since, Until Time
	// SubjectIDs and FolderIDs select all where they are nil.
	SubjectIDs, FolderIDs []string
	ExceptFolderIDs       []string
}

func (d *DB) rollupConditions(q RollupQuery) *conditions {
	where := &conditions{}
	where.add("tenant_id = ?", q.TenantID)
	where.add("kind = ?", q.Kind)
	where.add("width = ?", int64(q.Width))
	where.add("starts_at >= ?", q.Since)
	if !q.Until.IsZero() {
		where.add("starts_at < ?", q.Until)
	}
	if q.SubjectIDs != nil {
		where.require(d.amongMany(where, "subject_id", q.SubjectIDs))
	}
	if q.FolderIDs != nil {
		where.require(where.among("folder_id", q.FolderIDs))
	}
	where.require("NOT " + where.among("folder_id", q.ExceptFolderIDs))
	return where
}

// PutRollups stores rollups over their earlier values.
func (d *DB) PutRollups(ctx context.Context, rollups []Rollup) error {
	return batch(ctx, d, `INSERT INTO rollups
		(tenant_id, kind, width, subject_id, folder_id, starts_at, process_id, name, calls, failures, latencies, minor,
			failed_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT (tenant_id, kind, width, subject_id, folder_id, starts_at, process_id) DO UPDATE
		SET name = excluded.name, calls = excluded.calls, failures = excluded.failures, latencies = excluded.latencies,
			minor = excluded.minor, failed_at = excluded.failed_at`,
		rollups, func(r Rollup) []any {
			return []any{
				r.TenantID, r.Kind, int64(r.Width), r.SubjectID, r.FolderID, r.StartsAt, r.ProcessID,
				r.Name, r.Calls, r.Failures, r.Latencies, r.Minor, r.FailedAt,
			}
		})
}

// ListRollups gives the matching rollups, oldest first.
func (d *DB) ListRollups(ctx context.Context, q RollupQuery) ([]Rollup, error) {
	where := d.rollupConditions(q)
	ctx = WithStatementTimeout(ctx, SlowStatement)
	return many[Rollup](ctx, d, "SELECT * FROM rollups"+where.String()+" ORDER BY starts_at", where.args...)
}

// ListBusiestSubjects gives the ids of the subjects with the most calls.
func (d *DB) ListBusiestSubjects(ctx context.Context, q RollupQuery, limit int) ([]string, error) {
	where := d.rollupConditions(q)
	where.require("NOT minor")
	ctx = WithStatementTimeout(ctx, SlowStatement)
	return many[string](ctx, d, "SELECT subject_id FROM rollups"+where.String()+
		" GROUP BY subject_id ORDER BY sum(calls) DESC, subject_id LIMIT "+where.bind(limit), where.args...)
}

// SubjectCalls are the counts of one series.
type SubjectCalls struct {
	SubjectID, FolderID string
	Calls, Failures     int64
	FailedAt            Time
}

// SumRollups adds up each of the matching series.
func (d *DB) SumRollups(ctx context.Context, q RollupQuery) ([]SubjectCalls, error) {
	where := d.rollupConditions(q)
	return many[SubjectCalls](WithStatementTimeout(ctx, SlowStatement), d, `SELECT subject_id, folder_id,
		CAST(sum(calls) AS BIGINT) AS calls, CAST(sum(failures) AS BIGINT) AS failures, max(failed_at) AS failed_at
		FROM rollups`+where.String()+" GROUP BY subject_id, folder_id", where.args...)
}

// PruneRollups deletes the rollups of one width that start before a moment.
func (d *DB) PruneRollups(ctx context.Context, width time.Duration, before Time) error {
	return d.prune(ctx, `DELETE FROM rollups WHERE width = $1 AND starts_at < $2`, int64(width), before)
}
