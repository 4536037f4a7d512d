package limit

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"portico/gateway/change"
)

const (
	usageTopic = "usage"
	// shareEvery is how late a replica learns what the others admitted. It then
	// takes that from its own bucket, into debt if need be, so the average holds.
	shareEvery = 100 * time.Millisecond
	// Stream counts are repeated, and forgotten when a replica stops repeating them.
	repeatEvery = 5 * time.Second
	forgetAfter = 3 * repeatEvery
	// reportsPerMessage keeps a message within PostgreSQL's limit.
	reportsPerMessage = 30
)

// usage is one replica's report on one bucket, or on one caller's streams.
type usage struct {
	Key      bucketKey
	Admitted int    `json:",omitempty"`
	Replica  string `json:",omitempty"`
	Open     int    `json:",omitempty"`
}

type streamReport struct {
	Open int
	At   time.Time
}

// Share tells the other replicas of this one's usage, until ctx ends.
func (l *Limiter) Share(ctx context.Context, hub *change.Hub) {
	hub.Subscribe(usageTopic, func(message string) {
		var reports []usage
		if json.Unmarshal([]byte(message), &reports) == nil {
			l.learn(reports, time.Now())
		}
	})
	sharing, tidying := time.NewTicker(shareEvery), time.NewTicker(repeatEvery)
	defer sharing.Stop()
	defer tidying.Stop()
	for {
		select {
		case <-sharing.C:
			for reports := range slices.Chunk(l.untold(hub.ReplicaID()), reportsPerMessage) {
				message, _ := json.Marshal(reports)
				// A lost report only makes the limit less exact for a moment.
				_ = hub.Publish(ctx, usageTopic, string(message))
			}
		case now := <-tidying.C:
			l.tidy(now)
		case <-ctx.Done():
			return
		}
	}
}

func (l *Limiter) untold(replica string) (reports []usage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, b := range l.buckets {
		if b.untold > 0 {
			reports = append(reports, usage{Key: key, Admitted: b.untold})
			b.untold = 0
		}
	}
	for caller := range l.streamsChanged {
		reports = append(reports, usage{Key: bucketKey{Caller: caller}, Replica: replica, Open: l.streams[caller]})
	}
	clear(l.streamsChanged)
	return reports
}

func (l *Limiter) learn(reports []usage, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, report := range reports {
		if caller := report.Key.Caller; report.Replica != "" {
			if l.elsewhere[caller] == nil {
				l.elsewhere[caller] = map[string]streamReport{}
			}
			l.elsewhere[caller][report.Replica] = streamReport{Open: report.Open, At: now}
			continue
		}
		b := l.bucket(report.Key)
		for owed := report.Admitted; owed > 0; owed -= b.Burst() {
			b.ReserveN(now, min(owed, b.Burst()))
		}
	}
}

// tidy forgets full buckets and silent replicas, and has stream counts repeated.
func (l *Limiter) tidy(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.buckets, func(_ bucketKey, b *bucket) bool { return b.TokensAt(now) >= float64(b.Burst()) })
	maps.DeleteFunc(l.elsewhere, func(_ string, replicas map[string]streamReport) bool {
		maps.DeleteFunc(replicas, func(_ string, report streamReport) bool { return now.Sub(report.At) > forgetAfter })
		return len(replicas) == 0
	})
	for caller := range l.streams {
		l.streamsChanged[caller] = true
	}
}
