package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"portico/gateway/fault"
	"portico/gateway/status"
	"portico/gateway/wait"
)

const (
	readTimeout = 5 * time.Second
	retryEvery  = 5 * time.Second
	// readGap keeps an agent that refuses every call from flooding the store.
	readGap = 250 * time.Millisecond
	// overlap is how long a replaced value may serve an agent that does not take the new one yet.
	overlap = 5 * time.Minute
)

// Feed follows one source's value. Calls take it from memory, and wait only for the first read.
type Feed struct {
	options Options
	read    func(context.Context) (string, error)
	monitor *status.Monitor
	latest  atomic.Pointer[reading]
	// wantedAt is when an asset last had this source, in Unix seconds.
	wantedAt atomic.Int64

	mu sync.Mutex
	// underWay is closed when the read that is under way ends. It is nil if there is none.
	underWay chan struct{}
}

// reading is what is known after a read. Never change one.
type reading struct {
	began time.Time
	err   error
	// value is the last one that was read, and may be sent before expires.
	value   string
	expires time.Time
	// replaced is the value before it.
	replaced   string
	replacedAt time.Time
}

func newFeed(options Options, monitor *status.Monitor, read func(context.Context) (string, error)) *Feed {
	f := &Feed{options: options, read: read, monitor: monitor}
	f.latest.Store(&reading{})
	return f
}

// Value gives the value to send. The error says why there is none.
func (f *Feed) Value(ctx context.Context) (string, error) {
	known := f.latest.Load()
	if !known.usable() && known.err == nil {
		if known = f.await(ctx, known); known.err == nil {
			return known.value, nil
		}
	}
	if f.Poll(); !known.usable() {
		return "", known.err
	}
	return known.value, nil
}

// Usable reports whether there is a value to send.
func (f *Feed) Usable() bool { return f.latest.Load().usable() }

func (r *reading) usable() bool { return time.Now().Before(r.expires) }

// Replaced gives the value before the last rotation, if any, since an agent may still repeat it.
func (f *Feed) Replaced() string { return f.latest.Load().replaced }

// Instead gives the value to try after an agent refused one: the store's newest or, if that was the one refused and
// orReplaced is set, the one that it has just replaced. If there is no other, it gives the refused one.
func (f *Feed) Instead(ctx context.Context, refused string, orReplaced bool) string {
	known := f.latest.Load()
	if known.value == refused && !fault.Is(known.err, Outage) {
		known = f.readAfresh(ctx)
	}
	switch {
	case !known.usable():
		return refused
	case known.value == refused && orReplaced && known.replaced != "" && time.Since(known.replacedAt) < overlap:
		return known.replaced
	}
	return known.value
}

// Check reads the source now, so that its status is up to date.
func (f *Feed) Check(ctx context.Context) { f.readAfresh(ctx) }

// Poll starts a read if one is due, and does not wait for it.
func (f *Feed) Poll() {
	known, every := f.latest.Load(), f.options.Refresh
	if known.err != nil {
		every = min(every, retryEvery)
	}
	if time.Since(known.began) >= every {
		f.start(known)
	}
}

// readAfresh does not settle for a read that is under way, which may have missed a rotation.
func (f *Feed) readAfresh(ctx context.Context) *reading {
	asked := time.Now()
	known := f.await(ctx, f.latest.Load())
	if known.began.Before(asked) && !fault.Is(known.err, Outage) {
		return f.await(ctx, known)
	}
	return known
}

// await gives the reading that follows known. It has its own deadline, since reading a file takes none.
func (f *Feed) await(ctx context.Context, known *reading) *reading {
	ctx, cancel := context.WithTimeout(ctx, readGap+readTimeout+time.Second)
	defer cancel()
	if done := f.start(known); done != nil {
		if !wait.For(ctx, done) {
			late := *known
			late.err = fault.New(Outage, "The store did not answer in time.")
			return &late
		}
	}
	return f.latest.Load()
}

// start gives the one read that follows known, or nil if that is over.
func (f *Feed) start(known *reading) <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latest.Load() != known {
		return nil
	}
	if f.underWay == nil {
		f.underWay = make(chan struct{})
		go f.follow(known)
	}
	return f.underWay
}

// follow serves all who wait, so it does not end with any one of them.
func (f *Feed) follow(known *reading) {
	time.Sleep(time.Until(known.began.Add(readGap)))
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	began := time.Now()
	value, err := f.read(ctx)
	next := known.after(f.options, began, value, err)
	f.report(known, next)

	f.mu.Lock()
	defer f.mu.Unlock()
	f.latest.Store(next)
	close(f.underWay)
	f.underWay = nil
}

func (r reading) after(options Options, began time.Time, value string, err error) *reading {
	r.began, r.err = began, err
	switch soon := began.Add(options.Refresh); {
	case err == nil:
		if value != r.value {
			r.value, r.replaced, r.replacedAt = value, r.value, began
		}
		r.expires = soon.Add(options.Grace)
	case !fault.Is(err, Outage) && soon.Before(r.expires):
		r.expires = soon // Not at once: a file is missing or empty for a moment while some tools rewrite it.
	}
	return &r
}
