package change

import (
	"context"

	"portico/db"
)

type aloneKey struct{}

// WriteDraft stores the changes in a draft, and then those that last makes, all or none.
// It gives [db.ErrStaleDraft] if another change has landed since the draft was begun.
func (h *Hub) WriteDraft(ctx context.Context, draft *db.Draft, last func(context.Context) error) error {
	defer h.takeTurn(ctx)()
	return h.db.Tx(db.WithStatementTimeout(ctx, db.SlowStatement), func(ctx context.Context) error {
		if err := h.db.WriteDraft(ctx, draft); err != nil {
			return err
		}
		return h.Together(ctx, last)
	})
}

// Alone runs work while other changes wait, so that a draft made in it stays current.
// Calls go on. Work must not wait on the network.
func (h *Hub) Alone(ctx context.Context, work func(context.Context) error) error {
	h.turn.Lock()
	defer h.turn.Unlock()
	ctx = context.WithValue(ctx, aloneKey{}, true)
	if !h.db.IsPostgres() {
		return work(ctx) // There is no other replica, and a transaction would keep calls from writing.
	}
	return h.db.Tx(db.WithStatementTimeout(ctx, db.SlowStatement), func(ctx context.Context) error {
		if _, err := h.db.HoldRevision(ctx); err != nil {
			return err
		}
		return work(ctx)
	})
}

func (h *Hub) takeTurn(ctx context.Context) (end func()) {
	if db.InTx(ctx) || ctx.Value(aloneKey{}) != nil {
		return func() {}
	}
	h.turn.RLock()
	return h.turn.RUnlock
}
