package access

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"portico/db"
	"portico/gateway/wait"
)

const (
	// usePrecision is how far a token's last use may lag, so that a busy token
	// costs one write a minute.
	usePrecision  = time.Minute
	useFlushEvery = time.Second
)

// tokenUse remembers when a cached token's use was last noted.
type tokenUse struct {
	tokenID string
	notedAt atomic.Int64
}

func newTokenUse(tokenID string, last db.Time) *tokenUse {
	use := &tokenUse{tokenID: tokenID}
	use.notedAt.Store(last.UnixMicro())
	return use
}

// useLog gathers the uses of tokens, and stores them away from any call.
type useLog struct {
	mu      sync.Mutex
	pending []db.Token
}

func (l *useLog) note(use *tokenUse, now time.Time) {
	last := use.notedAt.Load()
	if now.UnixMicro()-last < usePrecision.Microseconds() || !use.notedAt.CompareAndSwap(last, now.UnixMicro()) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending = append(l.pending, db.Token{ID: use.tokenID, LastUsedAt: db.At(now)})
}

type useStore func(context.Context, []db.Token) error

func (l *useLog) run(ctx context.Context, store useStore) {
	for ticks := time.Tick(useFlushEvery); ctx.Err() == nil; {
		wait.For(ctx, ticks)
		l.flush(context.WithoutCancel(ctx), store)
	}
}

// flush drops what it cannot store: a token in use is noted again within a minute.
func (l *useLog) flush(ctx context.Context, store useStore) {
	l.mu.Lock()
	uses := l.pending
	l.pending = nil
	l.mu.Unlock()
	if len(uses) == 0 {
		return
	}
	// One order on every replica, or two batches could wait on each other's rows.
	slices.SortFunc(uses, func(a, b db.Token) int { return strings.Compare(a.ID, b.ID) })
	if err := store(ctx, uses); err != nil {
		slog.Warn("Could not store when tokens were last used", "error", err)
	}
}
