package push

import (
	"context"
	"errors"
	"sync"
	"time"

	"portico/db"
	"portico/gateway/task/ledger"
	"portico/gateway/wait"
)

const (
	// leaseTime is how long a configuration waits after the replica that worked on it was killed.
	leaseTime, renewEvery = 10 * time.Second, 3 * time.Second
	idleCheck             = 10 * time.Second
	// An agent that hangs takes up no more than turnsPerAgent of maxTurns.
	maxTurns, turnsPerAgent = 128, 16
	maxStirred              = 50_000
)

// Run gives each configuration that is due a turn, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	s.turns.Go(func() { s.deps.Hub.Every(ctx, "prune push configurations", time.Hour, s.prune) })
	s.turns.Run(ctx, s.dispatch)
	return nil
}

// dispatch starts the turns that there is room for, and says when the next is due.
func (s *Service) dispatch(ctx context.Context) (next db.Time, _ error) {
	if err := s.flushStirred(ctx); err != nil {
		return next, err
	}
	now := db.Now()
	due, err := s.db.ListDuePushConfigs(ctx, now, turnsPerAgent, maxTurns)
	if err != nil {
		return next, err
	}
	for _, listed := range due {
		if !s.hasRoom(listed.AgentID) {
			continue
		}
		lease := db.NewID()
		if err := s.db.LeasePushConfig(ctx, listed, lease, leaseEnd()); errors.Is(err, db.ErrNotFound) {
			continue
		} else if err != nil {
			return next, err
		}
		s.turns.Start(listed.AgentID, func() { s.takeTurn(ctx, listed.ID, lease) })
	}
	return s.db.NextPushTime(ctx, now)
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

func (s *Service) hasRoom(agentID string) bool {
	its, total := s.turns.Busy(agentID)
	return total < maxTurns && its < turnsPerAgent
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
	s.turns.Bell.Ring()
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
		return s.turns.Bell.RingAll(ctx)
	})
}
