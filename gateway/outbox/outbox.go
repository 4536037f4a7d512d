// Package outbox makes HTTP deliveries that must not be lost: stored with the change that
// causes them, sent through the egress guard at least once, and in order within a queue.
package outbox

import (
	"cmp"
	"context"
	"net/http"

	"portico/db"
	"portico/gateway/change"
	"portico/gateway/egress"
	"portico/gateway/fault"
)

// MaxQueued is how many deliveries may wait in one queue.
const MaxQueued = 1000

const wakeTopic = "outbox"

// ErrFull refuses a delivery to a queue that has MaxQueued. It does not spoil the caller's transaction.
var ErrFull = fault.New(fault.Overloaded, "%d deliveries are waiting for this receiver already. Try again later.",
	MaxQueued)

// Service stores deliveries and sends them.
type Service struct {
	db      *db.DB
	hub     *change.Hub
	egress  *egress.Service
	kinds   map[string]prepare
	senders *Workers
}

// New returns an outbox. Register every kind before Run.
func New(store *db.DB, hub *change.Hub, out *egress.Service) *Service {
	s := &Service{db: store, hub: hub, egress: out, kinds: map[string]prepare{}}
	s.senders = &Workers{
		Bell: hub.NewBell(wakeTopic), IdleCheck: idleCheck, Stalled: "Deliveries wait for the database",
	}
	return s
}

// Envelope is what is stored of a delivery in the clear, so it holds no secret and no content.
type Envelope struct {
	// Queue orders the deliveries of one kind: each waits until those before it have ended.
	Queue string
	// Receiver groups queues that fail together, so that they cannot take up every sender. Queue by default.
	Receiver string
	// Subject is whose log it shows in. Queue by default.
	Subject string
	// PrincipalID, if set, is the user or app with whom it is deleted.
	PrincipalID string
	// Label says in the log what was sent.
	Label string
}

// Request is a POST to make. Its Content-Type is JSON's unless Header names another.
type Request struct {
	URL    string
	Header http.Header
	Body   []byte
	Route  egress.Route
}

// Veto is the error with which a kind drops a delivery for good. Its text shows in the log.
type Veto string

func (v Veto) Error() string { return string(v) }

type prepare func(context.Context, db.Delivery) (Request, error)

// Kind is one sort of delivery, whose payloads are of type P and are stored as sealed JSON.
type Kind[P any] struct {
	outbox *Service
	name   string
}

// Register adds a kind. Before every attempt, request turns the payload into what is sent; id is the
// same at each. It may return a [Veto]. After any other error the delivery is tried again.
func Register[P any](
	s *Service, name string, request func(ctx context.Context, id string, payload P) (Request, error),
) Kind[P] {
	s.kinds[name] = func(ctx context.Context, row db.Delivery) (Request, error) {
		var payload P
		if err := s.db.Unseal(db.DeliveriesTable, row.ID, row.Sealed, &payload); err != nil {
			return Request{}, err
		}
		return request(ctx, row.ID, payload)
	}
	return Kind[P]{s, name}
}

// Enqueue stores a delivery in ctx's transaction, or else in one of its own. It is sent after the commit.
func (k Kind[P]) Enqueue(ctx context.Context, to Envelope, payload P) error {
	row, err := k.newRow(to, payload)
	if err != nil {
		return err
	}
	return k.outbox.db.Tx(ctx, func(ctx context.Context) error {
		queued, err := k.outbox.db.QueueDelivery(ctx, row, k.key(cmp.Or(to.Receiver, to.Queue)), MaxQueued)
		if err != nil {
			return err
		} else if !queued {
			return ErrFull
		}
		return k.outbox.senders.Bell.RingAll(ctx)
	})
}

// SendNow makes one attempt ahead of the queue, and logs it. It must not be called in a transaction.
func (k Kind[P]) SendNow(ctx context.Context, to Envelope, payload P) (Delivery, error) {
	row, err := k.newRow(to, payload)
	if err != nil {
		return Delivery{}, err
	}
	row, _ = k.outbox.attempt(ctx, row)
	if row.Sealed = nil; row.State == db.DeliveryPending {
		row.State = Failed
	}
	if err := k.outbox.db.LogDelivery(ctx, row); err != nil {
		return Delivery{}, err
	}
	return describe(row), k.outbox.db.TrimDeliveries(ctx, row.Subject, LogSize)
}

// Hurry ends a queue's wait between attempts, as when its receiver's address was corrected.
func (k Kind[P]) Hurry(ctx context.Context, queue string) error {
	if err := k.outbox.db.HurryQueue(ctx, k.key(queue)); err != nil || db.Drafting(ctx) {
		return err
	}
	return k.outbox.senders.Bell.RingAll(ctx)
}

// Forget deletes a subject's deliveries, pending or logged.
func (k Kind[P]) Forget(ctx context.Context, subject string) error {
	return k.outbox.db.DeleteDeliveriesAbout(ctx, k.key(subject))
}

func (k Kind[P]) key(name string) string { return k.name + "/" + name }

func (k Kind[P]) newRow(to Envelope, payload P) (row db.Delivery, err error) {
	now := db.Now()
	row = db.Delivery{
		ID: db.NewID(), Kind: k.name, QueueID: k.key(to.Queue), Subject: k.key(cmp.Or(to.Subject, to.Queue)),
		PrincipalID: db.Ref(to.PrincipalID), Label: storable(to.Label), State: db.DeliveryPending,
		CreatedAt: now, UpdatedAt: now,
	}
	row.Sealed, err = k.outbox.db.Seal(db.DeliveriesTable, row.ID, payload)
	return row, err
}
