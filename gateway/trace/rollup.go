package trace

import (
	"sync"
	"sync/atomic"
	"time"

	"portico/db"
)

// The kinds of series.
const (
	byTenant = "tenant"
	byFolder = "folder"
	byAgent  = "agent"
	byCaller = "caller"
	// lostTraces is the installation's one series of records that were not stored.
	lostTraces = "lost"
)

const (
	// In each interval a tenant's first agents and callers get rows, and so does
	// any later one with a real share of its calls. That bounds what the overview reads.
	storedSubjects = 200
	heavyShare     = 0.01
)

// rollups adds up calls as they are recorded, so that the overview never reads traces.
type rollups struct {
	db        *db.DB
	processID int64

	mu        sync.Mutex
	intervals []*interval

	// unsaved is what the last write failed to store. Only run touches it.
	unsaved map[rowKey]db.Rollup
	// lostCounted is how many lost records are in the tallies; lostSaved, in the database.
	lostCounted int64
	lostSaved   atomic.Int64
}

// interval holds the running totals of one range's newest bar.
type interval struct {
	width   time.Duration
	start   time.Time
	tallies map[db.RollupKey]*tally
	// changed is what the database lacks.
	changed map[db.RollupKey]*tally
	// admitted counts the stored series of each tenant and kind.
	admitted map[db.RollupKey]int
}

type tally struct {
	name            string
	calls, failures int64
	latencies       histogram
	admitted        bool
}

func newRollups(store *db.DB) *rollups {
	r := &rollups{db: store, unsaved: map[rowKey]db.Rollup{}}
	r.startOver(time.Now())
	return r
}

func newInterval(width time.Duration, now time.Time) *interval {
	return &interval{
		width: width, start: now.Truncate(width),
		tallies: map[db.RollupKey]*tally{}, changed: map[db.RollupKey]*tally{}, admitted: map[db.RollupKey]int{},
	}
}

// add counts calls in the present interval. Unauthenticated ones are only sampled, and are left out.
func (r *rollups) add(records []*Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A busy gateway's calls are mostly of a few pairs, and each pair's series are looked up once.
	pairs := map[[4]string]*callGroup{}
	for _, record := range records {
		if record.CallerID == "" || record.Operation == ModelTurn {
			continue
		}
		pair := [4]string{record.TenantID, record.FolderID, record.CallerID, record.AgentID}
		if pairs[pair] == nil {
			pairs[pair] = &callGroup{tally: tally{latencies: histogram{}}}
		}
		pairs[pair].count(record)
	}
	for _, group := range pairs {
		for _, interval := range r.intervals {
			interval.add(group)
		}
	}
}

// callGroup adds up one caller's calls to one agent.
type callGroup struct {
	tally
	last *Record
}

func (g *callGroup) count(record *Record) {
	g.last = record
	g.calls++
	g.latencies[binOf(record.latency())]++
	if record.Outcome.IsFailure() {
		g.failures++
	}
}

func (v *interval) add(group *callGroup) {
	record := group.last
	tenant := db.RollupKey{TenantID: record.TenantID, Kind: byTenant}
	total := v.tally(tenant)
	total.add(group)
	v.changed[tenant] = total
	for _, series := range [...]struct{ kind, subjectID, name string }{
		{byFolder, "", ""}, {byCaller, record.CallerID, record.Caller}, {byAgent, record.AgentID, record.AgentName},
	} {
		if series.kind == byAgent && series.subjectID == "" {
			continue
		}
		key := db.RollupKey{TenantID: record.TenantID, Kind: series.kind, SubjectID: series.subjectID, FolderID: record.FolderID}
		t := v.tally(key)
		t.name = series.name
		t.add(group)
		if series.kind == byFolder || v.admit(key, t, total) {
			v.changed[key] = t
		}
	}
}

func (t *tally) add(group *callGroup) {
	t.calls += group.calls
	t.failures += group.failures
	for bin, calls := range group.latencies {
		t.latencies[bin] += calls
	}
}

func (v *interval) tally(key db.RollupKey) *tally {
	t := v.tallies[key]
	if t == nil {
		t = &tally{latencies: histogram{}}
		v.tallies[key] = t
	}
	return t
}

// admit reports whether an agent's or a caller's series is stored. One that is
// admitted late still has all of its calls.
func (v *interval) admit(key db.RollupKey, t, total *tally) bool {
	if t.admitted {
		return true
	}
	group := db.RollupKey{TenantID: key.TenantID, Kind: key.Kind}
	if t.admitted = v.admitted[group] < storedSubjects || float64(t.calls) > heavyShare*float64(total.calls); t.admitted {
		v.admitted[group]++
	}
	return t.admitted
}
