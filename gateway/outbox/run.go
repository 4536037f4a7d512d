package outbox

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"portico/db"
)

const (
	// leaseTime outlasts an attempt. It is also how long a delivery waits after its replica was killed.
	leaseTime          = attemptTimeout + 5*time.Second
	idleCheck          = 30 * time.Second
	maxSenders         = 256
	sendersPerReceiver = 4
)

// Run sends what is due, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	s.senders.Go(func() { s.hub.Every(ctx, "prune the delivery log", time.Hour, s.pruneLog) })
	s.senders.Run(ctx, s.dispatch)
	return nil
}

// dispatch starts a sender for each due queue that there is room for, and says when the next is due.
// A queue that finds no room is looked at when a sender ends.
func (s *Service) dispatch(ctx context.Context) (next db.Time, _ error) {
	now := db.Now()
	due, err := s.db.ListDueQueues(ctx, now, sendersPerReceiver, 2*maxSenders)
	if err != nil {
		return next, err
	}
	for _, queue := range due {
		if !s.hasRoom(queue.Receiver) {
			continue
		}
		lease := db.NewID()
		if err := s.db.LeaseQueue(ctx, queue, lease, db.At(time.Now().Add(leaseTime))); errors.Is(err, db.ErrNotFound) {
			continue
		} else if err != nil {
			return next, err
		}
		s.senders.Start(queue.Receiver, func() {
			if err := s.serve(ctx, queue.ID, lease); err != nil && ctx.Err() == nil {
				slog.Warn("A delivery's outcome was not stored, so it may be sent again", "error", err)
			}
		})
	}
	return s.db.NextDeliveryTime(ctx, now)
}

// serve makes one attempt at a leased queue's first delivery.
func (s *Service) serve(ctx context.Context, queueID, lease string) error {
	storing := context.WithoutCancel(ctx)
	row, err := s.db.FirstDelivery(storing, queueID)
	if errors.Is(err, db.ErrNotFound) {
		return s.db.ReleaseQueue(storing, queueID, lease, db.Now(), nil)
	} else if err != nil {
		return err
	}
	row, wait := s.attempt(ctx, row)
	if ctx.Err() != nil && row.State != Delivered { // Stopping is no failure of the receiver's.
		return s.db.ReleaseQueue(storing, queueID, lease, db.Now(), nil)
	}
	err = s.db.ReleaseQueue(storing, queueID, lease, db.At(time.Now().Add(wait)), &row)
	if err != nil || row.State == Pending {
		return err
	}
	return s.db.TrimDeliveries(storing, row.Subject, LogSize)
}

// hasRoom keeps half of the senders for receivers that have none, as those that hang would take all.
func (s *Service) hasRoom(receiver string) bool {
	its, total := s.senders.Busy(receiver)
	if its == 0 {
		return total < maxSenders
	}
	return total < maxSenders/2 && its < sendersPerReceiver
}
