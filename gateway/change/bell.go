package change

import (
	"context"

	"portico/db"
)

// A Bell wakes one loop on each replica. Rings that come while the loop is busy count as one.
type Bell struct {
	hub   *Hub
	topic string
	rung  chan struct{}
}

// NewBell returns a bell that also rings when another replica publishes on topic.
func (h *Hub) NewBell(topic string) *Bell {
	b := &Bell{hub: h, topic: topic, rung: make(chan struct{}, 1)}
	h.Subscribe(topic, func(string) { b.Ring() })
	return b
}

// Rung is what the loop waits on.
func (b *Bell) Rung() <-chan struct{} { return b.rung }

// Ring wakes this replica's loop.
func (b *Bell) Ring() {
	select {
	case b.rung <- struct{}{}:
	default:
	}
}

// RingAll wakes every replica's once ctx's transaction commits.
func (b *Bell) RingAll(ctx context.Context) error {
	db.AfterCommit(ctx, b.Ring)
	return b.hub.Publish(ctx, b.topic, "")
}
