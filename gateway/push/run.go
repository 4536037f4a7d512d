package push

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"portico/db"
	"portico/gateway/task/ledger"
	"portico/gateway/wait"
)

const (
	// leaseTime is how long a configuration waits after the replica that worked on it was killed.
	leaseTime, renewEvery = 10 * time.Second, 3 * time.Second
	// idleCheck bounds the delay when another replica's announcement is lost.
	idleCheck = 10 * time.Second
	// An agent that hangs takes up no more than turnsPerAgent of maxTurns.
	maxTurns, turnsPerAgent = 128, 16
	maxStirred              = 50_000
)

// Run gives each configuration that is due a turn, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	turns := &turns{byAgent: map[string]int{}}
	defer turns.Wait()
	turns.Go(func() { s.deps.Hub.Every(ctx, "prune push configurations", time.Hour, s.prune) })
	for failing := false; ; {
		wait, err := s.dispatch(ctx, turns)
		if err != nil {
			if wait = time.Second; !failing && ctx.Err() == nil {
				slog.Warn("Push notifications wait for the database", "error", err)
			}
		}
		failing = err != nil
		select {
		case <-s.wake:
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
}

// dispatch starts the turns that there is room for, and says when to look again.
func (s *Service) dispatch(ctx context.Context, turns *turns) (time.Duration, error) {
	if err := s.flushStirred(ctx); err != nil {
		return 0, err
	}
	now := db.Now()
	due, err := s.db.ListDuePushConfigs(ctx, now, turnsPerAgent, maxTurns)
	if err != nil {
		return 0, err
	}
	for _, listed := range due {
		if !turns.hasRoom(listed.AgentID) {
			continue
		}
		lease := db.NewID()
		if err := s.db.LeasePushConfig(ctx, listed, lease, leaseEnd()); errors.Is(err, db.ErrNotFound) {
			continue
		} else if err != nil {
			return 0, err
		}
		turns.count(listed.AgentID, 1)
		turns.Go(func() {
			defer s.rouse()
			defer turns.count(listed.AgentID, -1)
			s.takeTurn(ctx, listed.ID, lease)
		})
	}
	next, err := s.db.NextPushTime(ctx, now)
	if next.IsZero() {
		return idleCheck, err
	}
	return min(time.Until(next.Time), idleCheck), err
}

func leaseEnd() db.Time { return db.At(time.Now().Add(leaseTime)) }

// keepLease renews a lease until ctx ends, or it has passed to another.
func (s *Service) keepLease(ctx context.Context, id, lease string, lost func()) {
	for ticks := time.Tick(renewEvery); wait.For(ctx, ticks); {
		if errors.Is(s.db.RenewPushLease(ctx, id, lease, leaseEnd()), db.ErrNotFound) {
			lost()
		}
	}
}

// turns counts those that run on this replica.
type turns struct {
	sync.WaitGroup
	mu      sync.Mutex
	byAgent map[string]int
	total   int
}

func (t *turns) hasRoom(agentID string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total < maxTurns && t.byAgent[agentID] < turnsPerAgent
}

func (t *turns) count(agentID string, change int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total += change
	if t.byAgent[agentID] += change; t.byAgent[agentID] == 0 {
		delete(t.byAgent, agentID)
	}
}

// stirred holds the tasks that calls have changed, so that no call waits for a query.
// One that is lost is made up for by the next poll.
type stirred struct {
	mu    sync.Mutex
	tasks map[ledger.Ref]bool
}

func (s *Service) stirLater(agentID, taskID string) {
	s.stirred.mu.Lock()
	defer s.stirred.mu.Unlock()
	if s.stirred.tasks == nil {
		s.stirred.tasks = map[ledger.Ref]bool{}
	}
	if len(s.stirred.tasks) < maxStirred {
		s.stirred.tasks[ledger.Ref{AgentID: agentID, TaskID: taskID}] = true
	}
	s.rouse()
}

func (s *Service) flushStirred(ctx context.Context) error {
	s.stirred.mu.Lock()
	tasks := s.stirred.tasks
	s.stirred.tasks = nil
	s.stirred.mu.Unlock()
	for task := range tasks {
		if err := s.stir(db.WithoutSync(ctx), task.AgentID, task.TaskID); err != nil {
			return err
		}
	}
	return nil
}

// stir has a task's configurations look at it soon.
func (s *Service) stir(ctx context.Context, agentID, taskID string) error {
	return s.db.Tx(ctx, func(ctx context.Context) error {
		if woken, err := s.db.StirPushConfigs(ctx, agentID, taskID); woken == 0 || err != nil {
			return err
		}
		return s.announce(ctx)
	})
}
