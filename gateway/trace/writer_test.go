package trace

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
)

func TestTheNewestTracesOutlastAnOutage(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := dbtest.Open(t, db.Config{Dir: dir})
	file, err := sql.Open("sqlite", filepath.Join(dir, db.FileName))
	check(t, err)
	defer file.Close()
	_, err = file.ExecContext(t.Context(), `ALTER TABLE traces RENAME TO away`)
	check(t, err)

	const calls = 40
	observed, newest := 0, ID(0)
	w := newWriter(store, func(records []*Record) { observed += len(records) })
	for i := range calls {
		record := callTo("agent", time.Now().Add(time.Duration(i)*time.Second))
		record.Content, newest = &Content{Request: strings.Repeat("x", 1<<20)}, record.ID
		w.add(record)
		if w.flush(t.Context()) == nil || w.backlog.bytes > maxBacklogBytes {
			t.Fatalf("the write did not fail, or %d bytes are held", w.backlog.bytes)
		}
	}
	_, err = file.ExecContext(t.Context(), `ALTER TABLE away RENAME TO traces`)
	check(t, err)
	check(t, w.flush(t.Context()))
	var stored, last int64
	check(t, file.QueryRowContext(t.Context(), `SELECT count(*), max(id) FROM traces`).Scan(&stored, &last))
	if stored < 28 || stored+w.lost.Load() != calls || last != int64(newest) || observed != calls {
		t.Errorf("%d stored up to %d, %d lost, %d observed", stored, last, w.lost.Load(), observed)
	}
}

func TestTotalsFollowAClockThatWasSetBack(t *testing.T) {
	t.Parallel()
	s := newService(t)
	for lost, now := range []time.Time{time.Now(), time.Now().AddDate(1, 0, 0), time.Now()} {
		check(t, s.rollups.save(t.Context(), now, int64(lost)))
	}
	for _, v := range s.rollups.intervals {
		if v.start.After(time.Now()) {
			t.Errorf("calls are counted under %v", v.start)
		}
	}
}
