package db

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"
)

type installation struct {
	ID     string
	Sealed []byte
	secret []byte
}

func (d *DB) loadInstallation(ctx context.Context) (err error) {
	d.installation, err = one[installation](ctx, d, `SELECT id, sealed FROM installation`)
	if errors.Is(err, ErrNotFound) {
		return d.createInstallation(ctx)
	} else if err != nil {
		return err
	}
	return d.Unseal("installation", d.installation.ID, d.installation.Sealed, &d.installation.secret)
}

// createInstallation lets the first of several replicas win.
func (d *DB) createInstallation(ctx context.Context) error {
	id := NewID()
	sealed, err := d.Seal("installation", id, randomBytes(keySize))
	if err != nil {
		return err
	}
	if err := d.exec(ctx, `INSERT INTO installation (id, sealed) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, sealed); err != nil {
		return err
	}
	return d.loadInstallation(ctx)
}

// InstallationID is the same on every replica.
func (d *DB) InstallationID() string { return d.installation.ID }

// DeriveKey returns 32 secret bytes for one purpose. They are the same on every
// replica, and outlive a rotation of the master key.
func (d *DB) DeriveKey(purpose string) []byte {
	mac := hmac.New(sha256.New, d.installation.secret)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Revision names the newest change of configuration, or gives ErrOutdated.
func (d *DB) Revision(ctx context.Context) (int64, error) {
	return d.revision(ctx, `SELECT revision, oldest_format FROM installation`)
}

func (d *DB) revision(ctx context.Context, query string, args ...any) (int64, error) {
	row, err := one[struct{ Revision, OldestFormat int64 }](ctx, d, query, args...)
	if row.OldestFormat > d.format {
		return 0, fmt.Errorf("%w: %w", ErrUnavailable, ErrOutdated)
	}
	return row.Revision, err
}

// NextRevision names one more change. It follows the clock, so that it also
// rises past what replicas remember after the database went back in time, as in
// a failover. It locks the row until the transaction ends, so changes run one at
// a time on PostgreSQL as they do on SQLite.
func (d *DB) NextRevision(ctx context.Context) (int64, error) {
	return d.revision(ctx, `UPDATE installation
		SET revision = CASE WHEN revision < $1 THEN $1 ELSE revision + 1 END RETURNING revision, oldest_format`, Now())
}

// ClaimJob reports whether the named job last began an interval ago or more, and
// if so notes that it begins now. Of several replicas, one wins. A beginning in
// the future was noted by a clock that has been set back since, and does not count.
func (d *DB) ClaimJob(ctx context.Context, name string, interval time.Duration) (bool, error) {
	now := `CAST(unixepoch('subsec') * 1e6 AS INTEGER)`
	if d.IsPostgres() { // The replicas' own clocks may disagree.
		now = `CAST(extract(epoch FROM clock_timestamp()) * 1e6 AS BIGINT)`
	}
	claimed, err := d.affect(WithoutSync(ctx), `INSERT INTO jobs (name, began_at) VALUES ($1, `+now+`)
		ON CONFLICT (name) DO UPDATE SET began_at = excluded.began_at
		WHERE jobs.began_at < excluded.began_at - $2 OR jobs.began_at > excluded.began_at + $3`,
		name, interval.Microseconds(), min(interval, time.Minute).Microseconds())
	return claimed > 0, err
}
