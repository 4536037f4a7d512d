package outbox

import (
	"context"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/each"
)

// The states of a delivery are part of the API.
const (
	Pending   = db.DeliveryPending
	Delivered = "delivered"
	// Failed means that Portico gave up.
	Failed = "failed"
	// Dropped means that it was vetoed.
	Dropped = "dropped"
)

const (
	// LogSize is how many deliveries that have ended are kept for one subject.
	LogSize      = 100
	logRetention = 7 * 24 * time.Hour
	pruneBatch   = 1000
	maxText      = 500
)

// Delivery is a line of the log.
type Delivery struct {
	ID        string    `json:"id" doc:"The same at every attempt."`
	Label     string    `json:"label"`
	State     string    `json:"state" enum:"pending,delivered,failed,dropped"`
	Attempts  int       `json:"attempts"`
	Status    int       `json:"status,omitempty" doc:"The HTTP status of the latest answer."`
	Detail    string    `json:"detail,omitempty" doc:"Why the latest attempt failed."`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// Log gives a subject's newest deliveries. It checks no permission.
func (k Kind[P]) Log(ctx context.Context, subject string) ([]Delivery, error) {
	rows, err := k.outbox.db.ListDeliveries(ctx, k.key(subject), LogSize)
	return each.Map(rows, describe), err
}

func describe(row db.Delivery) Delivery {
	return Delivery{
		ID: row.ID, Label: row.Label, State: row.State, Attempts: row.Attempts, Status: row.Status, Detail: row.Detail,
		CreatedAt: row.CreatedAt.Time, UpdatedAt: row.UpdatedAt.Time,
	}
}

func (s *Service) pruneLog(ctx context.Context) error {
	return s.db.DeleteOldDeliveries(ctx, db.At(time.Now().Add(-logRetention)), pruneBatch)
}

func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), maxText)], "\x00", ""), "")
}
