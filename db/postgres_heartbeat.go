package db

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	heartbeatEvery   = 500 * time.Millisecond
	heartbeatTimeout = 5 * time.Second
)

// heartbeat asks on a connection of its own, so that neither a busy pool nor a
// long statement is mistaken for a server that is gone.
type heartbeat struct {
	*link
	conn    *pgx.Conn
	failing bool
}

func (h *heartbeat) run(ctx context.Context) {
	defer h.hangUp()
	for {
		err := h.beat(ctx)
		if ctx.Err() != nil {
			return
		}
		h.note(err)
		select {
		case <-time.After(heartbeatEvery):
		case <-ctx.Done():
			return
		}
	}
}

func (h *heartbeat) beat(ctx context.Context) (err error) {
	if h.conn != nil {
		if err = h.ask(ctx); err == nil {
			return nil
		}
		h.hangUp()
		// Any other failure may be of this one session, which connecting will tell.
		if isTimeout(err) && ctx.Err() == nil {
			h.note(err)
		}
	}
	if h.conn, err = pgx.ConnectConfig(ctx, h.config); err != nil {
		return err
	}
	h.endOrphans(ctx)
	return nil
}

func (h *heartbeat) ask(ctx context.Context) error {
	asking, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	if err := pgconn.ValidateConnectTargetSessionAttrsReadWrite(asking, h.conn.PgConn()); err != nil {
		if errors.Is(err, pgconn.ErrReadOnlyConnection) {
			h.dropAll() // The next connection may find a new primary, and the pool must follow.
		}
		return err
	}
	h.endOrphans(ctx)
	return nil
}

// endOrphans is a best effort: the server's own timeouts end what it misses.
func (h *heartbeat) endOrphans(ctx context.Context) {
	if ids := h.takeOrphans(); len(ids) > 0 {
		ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
		defer cancel()
		_, _ = h.conn.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE `+backendID+` = ANY($1)`, ids)
	}
}

func (h *heartbeat) note(err error) {
	const tooManyConnections = "53300"
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == tooManyConnections {
		err = nil // The server is there, and the connections that are open work.
	}
	h.silent.Store(isTimeout(err))
	switch {
	case err != nil:
		h.dropAll()
		if !h.failing {
			slog.Warn("PostgreSQL is out of reach or read-only; reconnecting", "error", err)
		}
	case h.failing:
		slog.Info("PostgreSQL is back")
	}
	h.failing = err != nil
}

func (h *heartbeat) hangUp() {
	if h.conn != nil {
		h.link.hangUp(h.conn)
		h.conn = nil
	}
}

func isTimeout(err error) bool {
	e, ok := errors.AsType[net.Error](err)
	return ok && e.Timeout() || pgconn.Timeout(err)
}
