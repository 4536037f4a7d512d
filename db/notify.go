package db

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// listenerName marks the one connection that each running replica listens on.
const listenerName = "portico-listener"

// listenerProbe is how long a listener stays silent before it tests its link.
const listenerProbe = 5 * time.Second

// Notify sends message to every listening replica, this one included, when
// ctx's transaction commits. On SQLite there is no one to tell.
func (d *DB) Notify(ctx context.Context, message string) error {
	if !d.IsPostgres() {
		return nil
	}
	_, err := one[string](ctx, d, `SELECT pg_notify('portico', $1)::text`, message)
	return err
}

// Listen hands each notification to receive, until ctx ends or the link fails.
func (d *DB) Listen(ctx context.Context, receive func(message string)) error {
	config := d.postgres.config.Copy()
	config.RuntimeParams["application_name"] = listenerName
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return classify(err)
	}
	defer d.postgres.hangUp(conn)
	starting, cancel := d.withDeadline(ctx)
	defer cancel()
	if _, err := conn.Exec(starting, `LISTEN portico`); err != nil {
		return classify(err)
	}
	for ctx.Err() == nil {
		if err := awaitNotification(ctx, conn, receive); err != nil {
			return classify(err)
		}
	}
	return ctx.Err()
}

// RunningReplicas counts the servers on this PostgreSQL database.
func (d *DB) RunningReplicas(ctx context.Context) (int, error) {
	return one[int](ctx, d, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = $1`, listenerName)
}

func awaitNotification(ctx context.Context, conn *pgx.Conn, receive func(string)) error {
	waiting, stopWaiting := context.WithTimeout(ctx, listenerProbe)
	defer stopWaiting()
	notification, err := conn.WaitForNotification(waiting)
	if err == nil {
		receive(notification.Payload)
		return nil
	}
	if !pgconn.Timeout(err) {
		return err
	}
	probing, stopProbing := context.WithTimeout(ctx, listenerProbe)
	defer stopProbing()
	return conn.Ping(probing)
}
