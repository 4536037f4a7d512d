package ownership

import (
	"context"
	"runtime"
	"sync"
	"time"

	"portico/db"
)

const (
	// fullGroup is where waiting for more rows stops paying.
	fullGroup = 256
	// commitTimeout bounds a commit to a database that has stopped answering.
	commitTimeout = 15 * time.Second
)

// committer commits the rows of concurrent calls together. A lone call waits for
// no timer: a group is whatever gathered while the one before it was written.
type committer struct {
	store func(ctx context.Context, rows []db.Ownership, others [][]byte) ([]db.Ownership, error)

	mu      sync.Mutex
	open    *group
	writing bool
}

type group struct {
	rows   []db.Ownership
	others [][]byte
	done   chan struct{}
	stored holders
	err    error
}

// commit returns once the rows are durable, with who then holds the keys and the
// others. If ctx ends first they are still written.
func (c *committer) commit(ctx context.Context, keys, others []key, owner int64, now time.Time) (holders, error) {
	c.mu.Lock()
	if c.open == nil {
		c.open = &group{done: make(chan struct{})}
	}
	joined := c.open
	for i := range keys {
		joined.rows = append(joined.rows, db.Ownership{Key: keys[i][:], Owner: owner, UsedAt: db.At(now)})
	}
	joined.others = append(joined.others, bytesOf(others)...)
	if !c.writing {
		c.writing = true
		go c.write() //nolint:gosec // The group outlives any one of its callers.
	}
	c.mu.Unlock()
	select {
	case <-joined.done:
		return joined.stored, joined.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *committer) write() {
	for next := c.take(); next != nil; next = c.take() {
		ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
		rows, err := c.store(ctx, next.rows, next.others)
		next.stored, next.err = holdersOf(rows), err
		cancel()
		close(next.done)
	}
}

// take closes the open group. It first yields for as long as that makes the
// group grow: on a busy core, other calls are a step away from joining.
func (c *committer) take() *group {
	for size := 0; ; {
		runtime.Gosched()
		c.mu.Lock()
		open := c.open
		if open == nil || len(open.rows) == size || len(open.rows) >= fullGroup {
			c.open, c.writing = nil, open != nil
			c.mu.Unlock()
			return open
		}
		size = len(open.rows)
		c.mu.Unlock()
	}
}
