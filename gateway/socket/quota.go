package socket

import (
	"container/list"
	"context"
	"net"
	"sync"
	"time"
)

// Quota caps a set of connections. When it is full, the one that has been idle
// longest makes room.
type Quota struct {
	size int
	// grace is how long an idle connection is safe, as its request or reply may be on the way.
	grace time.Duration
	// spare is how much of the quota favored connections cannot keep from others.
	spare int

	mu            sync.Mutex
	taken, busy   int
	idle, favored list.List     // of idle *Conn, the oldest first
	changed       chan struct{} // nil unless someone waits
}

// NewQuota returns a quota of so many descriptors, for connections that go out.
func NewQuota(size int) *Quota { return &Quota{size: size} }

// Reserve waits until n descriptors are free, or can be freed. When ctx ends
// first, it fails with [ErrFull]. Pass each to [Quota.Release] or [Quota.Adopt].
func (q *Quota) Reserve(ctx context.Context, n int) error {
	for {
		changed, retry := q.tryReserve(n)
		if changed == nil {
			return nil
		}
		select {
		case <-changed:
		case <-retry:
		case <-ctx.Done():
			return ErrFull
		}
	}
}

// tryReserve gives nil, or else what to wait for.
func (q *Quota) tryReserve(n int) (changed <-chan struct{}, retry <-chan time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.taken+n > q.size {
		if oldest := q.nextToGo(); oldest != nil {
			safe := q.grace - time.Since(oldest.idleSince)
			if safe <= 0 {
				_ = oldest.closeLocked()
				continue
			}
			retry = time.After(safe)
		}
		if q.changed == nil {
			q.changed = make(chan struct{})
		}
		return q.changed, retry
	}
	q.taken += n
	return nil, nil
}

func (q *Quota) nextToGo() *Conn {
	oldest := q.idle.Front()
	if q.favored.Len() > 0 && q.idle.Len() < q.spare {
		oldest = q.favored.Front()
	}
	if oldest == nil {
		return nil
	}
	return oldest.Value.(*Conn)
}

// Release gives back n reserved descriptors.
func (q *Quota) Release(n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.taken -= n
	q.wake()
}

// Adopt gives one reserved descriptor to a connection, which is not idle before its first use.
func (q *Quota) Adopt(conn net.Conn) *Conn { return &Conn{Conn: conn, quota: q} }

func (q *Quota) wake() {
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
}
