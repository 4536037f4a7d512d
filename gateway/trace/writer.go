package trace

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/cenkalti/backoff/v7"
	"golang.org/x/time/rate"

	"portico/db"
)

const (
	// gatherFor is how long a record waits for company. Writing a batch holds up
	// the calls on its core, so batches stay small; and a crash loses little.
	gatherFor = 10 * time.Millisecond
	// retryEvery is the pause after a write that failed, and lastTriesFor how long a stopping process goes on trying.
	retryEvery, lastTriesFor = 500 * time.Millisecond, 3 * time.Second
	// maxQueued bounds what gathers during one write. Past it, records are lost.
	maxQueued = 50_000
	// maxField bounds what a caller or an agent can put into a record.
	maxField = 512
)

// writer stores records in batches, off the path of the call.
type writer struct {
	db *db.DB
	// anonymous samples unauthenticated requests, so that a flood of them costs
	// little and cannot push out real history.
	anonymous *rate.Limiter
	// observe sees each record once, before it is stored.
	observe  func([]*Record)
	lost     atomic.Int64
	complain rate.Sometimes
	// Only run touches backlog.
	backlog backlog

	mu     sync.Mutex
	queued []*Record
	// since is when the oldest of them was queued.
	since time.Time
	// waiting says that the queue is no longer empty, and gathered that it has waited enough.
	waiting, gathered chan struct{}
}

func newWriter(store *db.DB, observe func([]*Record)) *writer {
	return &writer{
		db: store, anonymous: rate.NewLimiter(1, 60), observe: observe,
		complain: rate.Sometimes{Interval: time.Second}, waiting: make(chan struct{}, 1), gathered: make(chan struct{}, 1),
	}
}

// add reports whether the record was queued.
func (w *writer) add(record *Record) bool {
	if record.CallerID == "" && !w.anonymous.Allow() {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.queued) >= maxQueued {
		w.lost.Add(1)
		return false
	}
	if w.queued = append(w.queued, record); len(w.queued) == 1 {
		w.since = time.Now()
		signal(w.waiting)
	} else if time.Since(w.since) >= gatherFor {
		signal(w.gathered)
	}
	return true
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// run writes until ctx ends, and then writes what is left.
func (w *writer) run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-w.waiting:
			// A call that has just ended is the best moment. A timer tends to fire
			// when the next call wakes the process, and would hold that one up.
			select {
			case <-w.gathered:
			case <-time.After(2 * gatherFor):
			}
		case <-ctx.Done():
		}
		_ = w.flushUntilStored(ctx) // What is left is kept for the next try.
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastTriesFor)
	defer cancel()
	w.trim(0, w.flushUntilStored(stopping))
}

// flushUntilStored tries at least once. The end of ctx stops the retries, and no write.
func (w *writer) flushUntilStored(ctx context.Context) error {
	_, err := backoff.Retry(ctx, func() (any, error) { return nil, w.flush(context.WithoutCancel(ctx)) },
		backoff.WithBackOff(backoff.NewConstantBackOff(retryEvery)), backoff.WithMaxElapsedTime(0))
	if err != nil {
		return backoff.AsRetryError(err).LastErr
	}
	return nil
}

// flush fails if the database is unavailable, and keeps the records for the next try.
func (w *writer) flush(ctx context.Context) error {
	for _, record := range w.take() {
		if err := w.backlog.add(w.db, record); err != nil {
			w.lose(1, err)
		}
	}
	for len(w.backlog.batches) > 0 {
		oldest := w.backlog.batches[0]
		err := w.db.CreateTraces(ctx, oldest.TraceBatch)
		if errors.Is(err, db.ErrUnavailable) {
			w.trim(maxBacklogBytes, err)
			return err
		}
		if count := w.backlog.pop(); err != nil {
			w.lose(count, err)
		}
	}
	return nil
}

func (w *writer) trim(toBytes int, cause error) {
	count := 0
	for w.backlog.bytes > toBytes {
		count += w.backlog.pop()
	}
	if count > 0 {
		w.lose(count, cause)
	}
}

func (w *writer) lose(count int, cause error) {
	total := w.lost.Add(int64(count))
	w.complain.Do(func() { slog.Error("Traces were lost", "total", total, "error", cause) })
}

// take empties the queue, and has its records observed.
func (w *writer) take() []*Record {
	w.mu.Lock()
	records := w.queued
	w.queued = nil
	select {
	case <-w.gathered:
	default:
	}
	w.mu.Unlock()
	if len(records) == 0 {
		return nil
	}
	for _, r := range records {
		for _, field := range [...]*string{&r.Agent, &r.FolderKey, &r.Operation, &r.Version, &r.TaskID, &r.ContextID, &r.TaskState, &r.Message, &r.Cause} {
			*field = storable(*field)
		}
	}
	// Calls end in another order than they began, and SQLite appends a row far more cheaply than it inserts one.
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Compare(a.ID, b.ID) })
	w.observe(records)
	return records
}

// storable keeps one odd value from failing a whole batch on PostgreSQL.
func storable(text string) string {
	if len(text) <= maxField && utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return text
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), maxField)], "\x00", ""), "")
}

// quotation also matches a quote that was cut short, and the rest of an HTTP parser's
// complaint about a line, which it does not always put in quotes.
var quotation = regexp.MustCompile(`(?s)"(\\.|[^"\\])*("|\\?$)|(malformed (MIME header|HTTP)[a-z :]*:) .*`)

// WithoutQuotes takes out of an error's text what it quotes of a request or a reply.
// Parsers quote what they could not read, and that may be message content.
func WithoutQuotes(text string) string { return quotation.ReplaceAllString(text, `$3"…"`) }
