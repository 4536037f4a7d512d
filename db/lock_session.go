package db

import (
	"context"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/semaphore"
)

const firstLockRetry, lastLockRetry = 5 * time.Millisecond, 250 * time.Millisecond

// sharedLocks holds all of a replica's advisory locks on one connection, so that
// slow holders use up nothing. A session may take its own lock twice, so
// localLocks must come first.
//
// A session that may be dead is retired: it takes no new lock, but stays open
// until its last is released, since the server may only have paused.
type sharedLocks struct {
	link *link

	mu      sync.Mutex
	current *lockSession
	// users counts the holders and askers of each open session.
	users map[*lockSession]int
}

// acquire polls, since a statement that waited would hold up every other lock.
func (l *sharedLocks) acquire(ctx context.Context, name string) (release func(), err error) {
	pauses := backoff.ExponentialBackOff{InitialInterval: firstLockRetry, Multiplier: 2, MaxInterval: lastLockRetry}
	for first := true; ; first = false {
		if err := l.link.check(); err != nil {
			return nil, err
		}
		session := l.join()
		taken, err := session.ask(`SELECT pg_try_advisory_lock(hashtextextended($1, 0))`, name)
		if taken {
			return func() {
				_, err := session.ask(`SELECT pg_advisory_unlock(hashtextextended($1, 0))`, name)
				l.leave(session, err)
			}, nil
		}
		l.leave(session, err)
		// A connection that broke while it was idle shows it only now, and is replaced once.
		if err != nil && (!first || isTimeout(err)) {
			return nil, err
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (l *sharedLocks) join() *lockSession {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current == nil || l.current.failures != l.link.failures.Load() {
		l.current = newLockSession(l.link)
		l.closeRetired()
	}
	l.users[l.current]++
	return l.current
}

// leave retires a session that failed, which may hold a lock that no one knows of.
func (l *sharedLocks) leave(session *lockSession, failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if failure != nil && l.current == session {
		l.current = nil
	}
	l.users[session]--
	l.closeRetired()
}

func (l *sharedLocks) closeRetired() {
	for session, users := range l.users {
		if users <= 0 && session != l.current {
			delete(l.users, session)
			go session.close()
		}
	}
}

// close gives up every lock.
func (l *sharedLocks) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for session := range l.users {
		session.close()
	}
}

type lockSession struct {
	link *link
	// failures is the link's count when the session began.
	failures int64
	// life is the context of every statement: pgx closes a connection whose statement is canceled.
	life context.Context
	end  context.CancelFunc
	// turn guards conn, which is nil until the first lock.
	turn *semaphore.Weighted
	conn *pgx.Conn
}

func newLockSession(l *link) *lockSession {
	life, end := context.WithCancel(context.Background())
	return &lockSession{link: l, failures: l.failures.Load(), life: life, end: end, turn: semaphore.NewWeighted(1)}
}

// ask stops waiting after statementTimeout, and leaves the statement running.
func (s *lockSession) ask(query, name string) (bool, error) {
	var answer bool
	done := make(chan error, 1)
	go func() { done <- s.run(query, name, &answer) }()
	select {
	case err := <-done:
		return answer, err
	case <-time.After(statementTimeout):
		return false, context.DeadlineExceeded
	}
}

func (s *lockSession) run(query, name string, answer *bool) (err error) {
	if err := s.turn.Acquire(s.life, 1); err != nil {
		return err
	}
	defer s.turn.Release(1)
	if s.conn == nil {
		config := s.link.config.Copy()
		config.AfterConnect = s.link.tracker(true)
		if s.conn, err = pgx.ConnectConfig(s.life, config); err != nil {
			return err
		}
	}
	return s.conn.QueryRow(s.life, query, name).Scan(answer)
}

func (s *lockSession) close() {
	s.end()
	_ = s.turn.Acquire(context.Background(), 1) // It fails only when its context ends.
	defer s.turn.Release(1)
	if s.conn != nil {
		s.link.hangUp(s.conn)
	}
}
