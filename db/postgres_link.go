package db

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// backendID tells one session of PostgreSQL from a later one with the same process id.
const backendID = `pid || ' ' || extract(epoch FROM backend_start)`

// setUpSession has the server end the sessions of a replica that vanished, whose
// locks would hold up the others.
const setUpSession = `SELECT ` + backendID + `, set_config('idle_in_transaction_session_timeout', '30s', false),
	set_config('tcp_keepalives_idle', '10', false), set_config('tcp_keepalives_interval', '5', false),
	set_config('tcp_keepalives_count', '3', false) FROM pg_stat_activity WHERE pid = pg_backend_pid()`

var errSilent = errors.New("PostgreSQL does not answer")

// link knows every connection to PostgreSQL, so that all can be dropped at once
// after a failover. Otherwise each would have to time out under some call.
type link struct {
	config *pgx.ConnConfig
	// silent is set from a heartbeat that timed out until the next that does not.
	silent atomic.Bool
	// failures counts failed heartbeats.
	failures      atomic.Int64
	stopHeartbeat func()

	mu   sync.Mutex
	open map[*pgconn.PgConn]backend
	// orphans are sessions that were closed here. The server may not have heard, and still hold their locks.
	orphans []string
}

type backend struct {
	// id is empty unless the session is this connection's alone.
	id     string
	socket net.Conn
	// holdsLocks spares a connection from dropAll: a server that only paused still honours its locks.
	holdsLocks bool
}

func newLink(config *pgx.ConnConfig) *link {
	l := &link{config: config, open: map[*pgconn.PgConn]backend{}}
	// A demoted primary takes no writes, and may have missed a revocation.
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	config.AfterConnect = l.tracker(false)
	ctx, cancel := context.WithCancel(context.Background())
	var beating sync.WaitGroup
	beating.Go(func() { (&heartbeat{link: l}).run(ctx) })
	l.stopHeartbeat = func() { cancel(); beating.Wait() }
	return l
}

func (l *link) tracker(holdsLocks bool) pgconn.AfterConnectFunc {
	return func(ctx context.Context, conn *pgconn.PgConn) error {
		ctx, cancel := context.WithTimeout(ctx, statementTimeout)
		defer cancel()
		result := conn.ExecParams(ctx, setUpSession, nil, nil, nil, nil).Read()
		if result.Err != nil {
			return result.Err
		}
		opened := backend{socket: conn.Conn(), holdsLocks: holdsLocks}
		// A pooler gives a process id of its own, and hands the session to its next client, who must keep it.
		if len(result.Rows) > 0 && bytes.HasPrefix(result.Rows[0][0], fmt.Appendf(nil, "%d ", conn.PID())) {
			opened.id = string(result.Rows[0][0])
		}
		if secured, ok := opened.socket.(*tls.Conn); ok {
			opened.socket = secured.NetConn() // Closing TLS writes, which can block.
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.open[conn] = opened
		return nil
	}
}

// check fails at once while the server is silent, so that a call's timeouts do not add up.
func (l *link) check() error {
	if l.silent.Load() {
		return errSilent
	}
	return nil
}

func (l *link) isOpen(conn *pgconn.PgConn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, open := l.open[conn]
	return open
}

// drop closes the chosen connections, also under a running statement.
func (l *link) drop(chosen func(*pgconn.PgConn, backend) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn, b := range l.open {
		if chosen(conn, b) {
			_ = b.socket.Close()
			delete(l.open, conn)
			if b.id != "" {
				l.orphans = append(l.orphans, b.id)
			}
		}
	}
}

func (l *link) dropAll() {
	l.failures.Add(1)
	l.drop(func(_ *pgconn.PgConn, b backend) bool { return !b.holdsLocks })
}

func (l *link) takeOrphans() (ids []string) {
	l.drop(func(conn *pgconn.PgConn, _ backend) bool {
		select {
		case <-conn.CleanupDone():
			return true
		default:
			return false
		}
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	ids, l.orphans = l.orphans, nil
	return ids
}

// hangUp closes a connection that no statement is using.
func (l *link) hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
	l.drop(func(each *pgconn.PgConn, _ backend) bool { return each == conn.PgConn() })
}
