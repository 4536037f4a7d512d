package db

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// A serial is microseconds since 2026 above nine bits that tell replicas apart.
const replicaBits = 9

var (
	serialEpoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	replicaTag  = rand.Int64N(1 << replicaBits) //nolint:gosec // Not a secret.
	lastSerial  atomic.Int64
)

// NewSerial returns a unique number that grows with time, without asking the
// database. Traces and audit entries are keyed by it.
func NewSerial(now time.Time) int64 {
	for {
		last := lastSerial.Load()
		next := max(SerialAt(now)|replicaTag, last+1<<replicaBits)
		// Serials follow a clock that was set back, or searches and retention would misdate them.
		if ahead := SerialTime(last).Add(-time.Minute); ahead.After(now) && ahead.After(time.Now()) {
			next = SerialAt(now) | replicaTag
		}
		if lastSerial.CompareAndSwap(last, next) {
			return next
		}
	}
}

// SerialAt is the lowest serial of the given moment.
func SerialAt(t time.Time) int64 { return t.Sub(serialEpoch).Microseconds() << replicaBits }

// SerialTime is the moment at which a serial was made.
func SerialTime(serial int64) time.Time {
	return serialEpoch.Add(time.Duration(serial>>replicaBits) * time.Microsecond)
}
