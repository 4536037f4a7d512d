// Package ledger keeps a record of each task: whose it is, and its last known state.
// Calls report what they see, and the records are written in batches, off their path.
package ledger

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"portico/db"
	"portico/gateway/change"
	"portico/gateway/wait"
)

const (
	// flushEvery is long enough for a busy caller's tasks to fill a bundle.
	flushEvery = 250 * time.Millisecond
	// maxQueued bounds memory while the database is away. Past it, sightings are lost.
	maxQueued = 50_000
	// maxID keeps an id within what PostgreSQL can index. A task with a longer one has no record.
	maxID = 2048
	// A replica's streams count for leaseTime after its last sign of life.
	renewEvery, leaseTime = 5 * time.Second, 20 * time.Second
	pruneEvery            = time.Hour
	lastTryFor            = 3 * time.Second
)

// Sighting is what a call, or a notification, showed of a remote agent's task.
type Sighting struct {
	db.TaskGroup
	Target            string
	TaskID, ContextID string
	// Session is the Headers of a [db.TaskSighting].
	Session string
	// State is as A2A 0.3 spells it, and is empty if none was shown.
	// [db.TaskUnknown] says that the agent does not have the caller's task.
	State string
	// Began says that the call made the task, and Fresh that it began a context too.
	Began, Fresh bool
	// Active is set for a message or an event, as opposed to a read. It ends the task's idle time.
	Active bool
	// StartedAt is when the call did. It may be zero.
	StartedAt time.Time

	at time.Time
}

// Ref names a task.
type Ref struct{ AgentID, TaskID string }

func (r Ref) key() []byte { return db.TaskKey(r.AgentID, r.TaskID) }

// Ledger keeps the records of tasks.
type Ledger struct {
	db        *db.DB
	hub       *change.Hub
	retention time.Duration
	complain  rate.Sometimes
	peers     peers
	hosted    hostedCopy

	// flushing guards the three fields below it.
	flushing *semaphore.Weighted
	unsaved  []write
	// spare is the queue's other buffer.
	spare []Sighting
	// stored holds the counts of streams that the database has, or is about to.
	stored map[Ref]int

	mu     sync.Mutex
	queued []Sighting
	// streams counts this replica's open streams. changed holds the tasks whose count has moved.
	streams map[Ref]int
	changed map[Ref]struct{}
	// lost is set from when a sighting is dropped until the gap is stored.
	lost bool
}

// New returns a ledger that keeps a record for so long after its task was last seen.
func New(store *db.DB, hub *change.Hub, retention time.Duration) *Ledger {
	l := &Ledger{
		db: store, hub: hub, retention: retention, complain: rate.Sometimes{Interval: time.Minute},
		flushing: semaphore.NewWeighted(1), hosted: hostedCopy{turn: semaphore.NewWeighted(1)},
		stored: map[Ref]int{}, streams: map[Ref]int{}, changed: map[Ref]struct{}{},
	}
	l.listenToPeers()
	return l
}

// Note queues a sighting, without waiting.
func (l *Ledger) Note(s Sighting) {
	s.at = time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queued) >= maxQueued {
		l.lost = true
		return
	}
	l.queued = append(l.queued, s)
}

// CountStream notes that a stream of a task has opened (+1) or closed (-1) on this replica.
func (l *Ledger) CountStream(task Ref, by int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.streams[task] += by; l.streams[task] == 0 {
		delete(l.streams, task)
	}
	if len(l.changed) < maxQueued || by < 0 {
		l.changed[task] = struct{}{}
	}
}

// Begin notes, before the first call, the gap that a dead writer left. A database that
// takes no writes must not stop the start, so a failure is left for Run to make up.
func (l *Ledger) Begin(ctx context.Context) { l.warn(l.renewLease(ctx)) }

// Run writes records until ctx ends, and then writes what is left.
func (l *Ledger) Run(ctx context.Context) error {
	var chores sync.WaitGroup
	chores.Go(func() { l.repeat(ctx, renewEvery, l.renewLease) })
	chores.Go(func() { l.repeat(ctx, flushEvery, l.flush) })
	chores.Go(func() { l.repeat(ctx, copyEvery, l.copyHosted) })
	chores.Go(func() { l.answerPeers(ctx) })
	chores.Go(func() { l.hub.Every(ctx, "task-retention", pruneEvery, l.prune) })
	chores.Wait()
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastTryFor)
	defer cancel()
	// If either fails, the lease runs out, which tells of the gap.
	if err := l.flush(stopping); err == nil {
		l.warn(l.db.EndTaskWriter(stopping, l.hub.ReplicaID(), false))
	}
	return nil
}

func (l *Ledger) repeat(ctx context.Context, interval time.Duration, chore func(context.Context) error) {
	for ticks := time.Tick(interval); ; {
		if err := chore(ctx); ctx.Err() == nil {
			l.warn(err)
		}
		if !wait.For(ctx, ticks) {
			return
		}
	}
}

func (l *Ledger) warn(err error) {
	if err != nil {
		l.complain.Do(func() { slog.Warn("The records of tasks are behind, and will be tried again", "error", err) })
	}
}

func (l *Ledger) renewLease(ctx context.Context) error {
	if err := l.flushing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.flushing.Release(1)
	isNew, err := l.db.RenewTaskWriter(ctx, l.hub.ReplicaID(), db.At(time.Now().Add(leaseTime)))
	if isNew { // Another replica may have taken this one for dead, and removed its streams.
		l.mu.Lock()
		defer l.mu.Unlock()
		for task := range l.streams {
			l.changed[task] = struct{}{}
			l.stored[task] = -1
		}
	}
	return err
}

func (l *Ledger) prune(ctx context.Context) error {
	return l.db.PruneTasks(ctx, db.At(time.Now().Add(-l.retention)))
}

// IsOpen reports whether a state is that of a task which has not ended.
func IsOpen(state string) bool { return slices.Contains(db.OpenTaskStates, state) }

// storable is empty for an id that would fail a whole batch on PostgreSQL.
func storable(id string) string {
	if len(id) > maxID || !utf8.ValidString(id) || strings.IndexByte(id, 0) >= 0 {
		return ""
	}
	return id
}
