package status

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"portico/db"
	"portico/gateway/fault"
)

const (
	topic = "status"
	// pause gathers the evidence of a subject that keeps changing into fewer writes.
	pause = 50 * time.Millisecond
	// pollEvery bounds how late a status arrives when its notification is lost, or its write fails.
	pollEvery = 2 * time.Second
	// renewEvery is how often evidence that changes nothing is stored all the same.
	renewEvery  = time.Minute
	syncTimeout = 5 * time.Second
	tidyEvery   = time.Hour
	// keepFormer is how long the status under former settings is kept, in case they come back.
	keepFormer = 30 * 24 * time.Hour
)

// Run stores this replica's evidence and follows that of the others, until ctx ends.
func (b *Board) Run(ctx context.Context) error {
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { b.hub.Every(ctx, "tidy statuses", tidyEvery, b.tidy) })
	poll, reload := time.NewTicker(pollEvery), time.NewTicker(tidyEvery)
	defer poll.Stop()
	defer reload.Stop()
	for {
		select {
		case <-b.bell.Rung():
		case <-poll.C:
			for m := range b.all() {
				m.age()
			}
		case <-reload.C:
			warnOf(b.Load(ctx))
		case <-ctx.Done():
			b.saveOrWarn(ctx)
			return nil
		}
		if b.saveOrWarn(ctx); b.db.IsPostgres() {
			warnOf(b.follow(ctx))
		}
		time.Sleep(pause)
	}
}

func (b *Board) tidy(ctx context.Context) error {
	return b.db.DeleteObsoleteStatuses(ctx, db.At(time.Now().Add(-keepFormer)))
}

// warnOf leaves an outage of the database to those who report it already.
func warnOf(err error) {
	if err != nil && !errors.Is(err, db.ErrUnavailable) && !errors.Is(err, context.Canceled) {
		slog.Warn("Statuses could not be shared through the database", "error", err)
	}
}

// Load reads every status, and forgets those that the database no longer has.
func (b *Board) Load(ctx context.Context) error {
	b.syncing.Lock()
	defer b.syncing.Unlock()
	serial, err := b.db.StatusSerial(ctx)
	if err != nil {
		return err
	}
	return b.readAll(ctx, serial)
}

func (b *Board) follow(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	b.syncing.Lock()
	defer b.syncing.Unlock()
	serial, err := b.db.StatusSerial(ctx)
	if err != nil {
		return err
	}
	return b.catchUp(ctx, serial)
}

// catchUp reads what was written up to a serial.
func (b *Board) catchUp(ctx context.Context, serial int64) error {
	if serial == b.serial {
		return nil
	}
	if serial < b.serial { // A failover lost the last writes.
		return b.readAll(ctx, serial)
	}
	rows, err := b.db.ListStatuses(ctx, b.serial)
	if err != nil {
		return err
	}
	for _, row := range rows {
		b.Watch(subjectOf(row)).adopt(statusOf(row))
	}
	b.serial = serial
	return nil
}

func (b *Board) readAll(ctx context.Context, serial int64) error {
	rows, err := b.db.ListStatuses(ctx, 0)
	if err != nil {
		return err
	}
	stored := map[*Monitor]Status{}
	for _, row := range rows {
		stored[b.Watch(subjectOf(row))] = statusOf(row)
	}
	for m := range b.all() {
		status, found := stored[m]
		if !found {
			status = unknown(m.subject.Kind)
		}
		m.adopt(status)
	}
	b.serial = serial
	return nil
}

// saveOrWarn stores all evidence that waits. What it cannot store waits on.
func (b *Board) saveOrWarn(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), syncTimeout)
	defer cancel()
	b.syncing.Lock()
	defer b.syncing.Unlock()
	var changed []*Monitor
	b.unsaved.Range(func(m, _ any) bool {
		b.unsaved.Delete(m)
		changed = append(changed, m.(*Monitor))
		return true
	})
	if len(changed) == 0 {
		return
	}
	written, err := b.write(ctx, changed)
	for i, m := range changed {
		if err == nil {
			m.endWrite(statusOf(written[i]))
		} else {
			m.abandonWrite()
			b.unsaved.Store(m, nil)
		}
	}
	warnOf(err)
}

// write lays this replica's evidence over what the others have stored, so that
// failures in a row add up wherever they happen.
func (b *Board) write(ctx context.Context, changed []*Monitor) (rows []db.Status, err error) {
	var serial int64
	err = b.db.Tx(db.WithoutSync(ctx), func(ctx context.Context) (err error) {
		if serial, err = b.db.NextStatusSerial(ctx); err != nil {
			return err
		}
		if err := b.catchUp(ctx, serial-1); err != nil {
			return err
		}
		rows = make([]db.Status, len(changed))
		for i, m := range changed {
			rows[i] = rowOf(m.subject, m.beginWrite(), serial)
		}
		if err := b.db.SaveStatuses(ctx, rows); err != nil {
			return err
		}
		return b.hub.Publish(ctx, topic, "")
	})
	if err == nil {
		b.serial = serial
	}
	return rows, err
}

func rowOf(subject Subject, s Status, serial int64) db.Status {
	return db.Status{
		Kind: string(subject.Kind), ID: subject.ID, Part: subject.Part, Version: subject.Version, RelayID: subject.RelayID,
		State: string(s.State), Since: db.At(s.Since), Evidence: string(s.Evidence), CheckedAt: db.At(s.CheckedAt),
		Failures: s.Failures, Reason: string(s.Reason), Detail: s.Detail, Serial: serial,
	}
}

func subjectOf(row db.Status) Subject {
	return Subject{Kind: Kind(row.Kind), ID: row.ID, Part: row.Part, Version: row.Version, RelayID: row.RelayID}
}

func statusOf(row db.Status) Status {
	return Status{
		Kind: Kind(row.Kind), State: State(row.State), Since: row.Since.Time, Evidence: Source(row.Evidence),
		CheckedAt: row.CheckedAt.Time, Failures: row.Failures, Reason: fault.Reason(row.Reason), Detail: row.Detail,
	}
}
