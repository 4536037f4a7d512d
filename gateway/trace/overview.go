package trace

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/fault"
)

const busiestShown = 8

// Range is a stretch of time that the overview offers, in bars of one width.
type Range struct {
	Name, Label string
	Width       time.Duration
	Bars        int
}

var lastDay = Range{"24h", "Last 24 hours", time.Hour, 24}

// Ranges lists what the overview offers.
var Ranges = []Range{
	{"1h", "Last hour", 2 * time.Minute, 30},
	lastDay,
	{"7d", "Last 7 days", 6 * time.Hour, 28},
	{"30d", "Last 30 days", day, 30},
}

// start is where the oldest bar begins. The newest one holds now.
func (r Range) start(now time.Time) time.Time {
	return now.UTC().Truncate(r.Width).Add(-time.Duration(r.Bars-1) * r.Width)
}

// OverviewFilter selects the calls to add up. AgentID goes before CallerID.
type OverviewFilter struct {
	Range    string `query:"range" doc:"1h, 24h (the default), 7d or 30d."`
	Folder   string `query:"folder" doc:"A folder's key."`
	AgentID  string `query:"agentId"`
	CallerID string `query:"callerId"`
}

// Totals sum up some calls. Latencies are in microseconds.
type Totals struct {
	Calls    int64 `json:"calls"`
	Failures int64 `json:"failures"`
	P50      int64 `json:"p50Us"`
	P95      int64 `json:"p95Us"`
	P99      int64 `json:"p99Us"`
}

// FailureRate is from 0 to 1.
func (t Totals) FailureRate() float64 { return float64(t.Failures) / float64(max(t.Calls, 1)) }

// Bar is the calls that ended in one interval.
type Bar struct {
	StartsAt time.Time `json:"startsAt"`
	Totals
}

// Subject is an agent or a caller, with its calls.
type Subject struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Totals
}

// Overview is the calls of one range. Of one agent or caller it gives the Name,
// and of several the busiest.
type Overview struct {
	Range Range `json:"-"`
	Subject
	Bars    []Bar     `json:"bars"`
	Agents  []Subject `json:"agents,omitempty"`
	Callers []Subject `json:"callers,omitempty"`
}

// Overview adds up the calls in the folders where the principal has Traces.View.
func (s *Service) Overview(ctx context.Context, p *access.Principal, f OverviewFilter) (Overview, error) {
	folderIDs, err := s.foldersWith(ctx, p, typed(f.Folder), access.TracesView)
	if err != nil {
		return Overview{}, err
	}
	chosen := slices.IndexFunc(Ranges, func(r Range) bool { return r.Name == cmp.Or(f.Range, lastDay.Name) })
	if chosen < 0 {
		return Overview{}, fault.Invalid("range", "The range must be 1h, 24h, 7d or 30d.")
	}
	r := Ranges[chosen]
	q := db.RollupQuery{TenantID: p.Tenant.ID, Width: r.Width, Since: db.At(r.start(time.Now())), FolderIDs: folderIDs}
	rows, err := s.DB.ListRollups(ctx, f.series(q))
	if err != nil {
		return Overview{}, err
	}
	overview := Overview{Range: r, Subject: subjectOf(rows, everyRow), Bars: barsOf(rows, r, q.Since.Time)}
	if f.AgentID != "" || f.CallerID != "" {
		return overview, nil
	}
	if overview.Agents, err = s.busiest(ctx, q, byAgent); err != nil {
		return Overview{}, err
	}
	overview.Callers, err = s.busiest(ctx, q, byCaller)
	return overview, err
}

// series narrows a query to the coarsest series that answers the filter.
func (f OverviewFilter) series(q db.RollupQuery) db.RollupQuery {
	switch {
	case f.AgentID != "":
		q.Kind, q.SubjectIDs = byAgent, []string{typed(f.AgentID)}
	case f.CallerID != "":
		q.Kind, q.SubjectIDs = byCaller, []string{typed(f.CallerID)}
	case q.FolderIDs != nil:
		q.Kind, q.SubjectIDs = byFolder, []string{""}
	default:
		q.Kind = byTenant
	}
	return q
}

func (s *Service) busiest(ctx context.Context, q db.RollupQuery, kind string) (subjects []Subject, err error) {
	q.Kind = kind
	if q.SubjectIDs, err = s.DB.ListBusiestSubjects(ctx, q, busiestShown); err != nil {
		return nil, err
	}
	rows, err := s.DB.ListRollups(ctx, q)
	for _, id := range q.SubjectIDs {
		subjects = append(subjects, subjectOf(rows, func(row db.Rollup) bool { return row.SubjectID == id }))
	}
	return subjects, err
}

// RecentlyLost counts the traces that any replica failed to store in the last day.
func (s *Service) RecentlyLost(ctx context.Context) (int64, error) {
	unsaved := s.Lost() - s.rollups.lostSaved.Load()
	rows, err := s.DB.ListRollups(ctx, db.RollupQuery{Kind: lostTraces, Width: lastDay.Width, Since: db.At(lastDay.start(time.Now()))})
	return unsaved + subjectOf(rows, everyRow).Calls, err
}

func barsOf(rows []db.Rollup, r Range, start time.Time) []Bar {
	bars := make([]Bar, r.Bars)
	for i := range bars {
		at := start.Add(time.Duration(i) * r.Width)
		bars[i] = Bar{StartsAt: at, Totals: subjectOf(rows, func(row db.Rollup) bool { return row.StartsAt.Equal(at) }).Totals}
	}
	return bars
}

func everyRow(db.Rollup) bool { return true }

// subjectOf adds the wanted rows up, under the newest one's name.
func subjectOf(rows []db.Rollup, wanted func(db.Rollup) bool) (sum Subject) {
	latencies := histogram{}
	for _, row := range rows {
		if !wanted(row) {
			continue
		}
		sum.ID, sum.Name = row.SubjectID, row.Name
		sum.Calls += row.Calls
		sum.Failures += row.Failures
		for bin, count := range row.Latencies.V {
			latencies[bin] += count
		}
	}
	sum.P50, sum.P95, sum.P99 = latencies.percentile(0.5), latencies.percentile(0.95), latencies.percentile(0.99)
	return sum
}

// binsPerDoubling makes a percentile true to within a tenth.
const binsPerDoubling = 4

// histogram counts calls by the bin of their latency. Unlike percentiles, histograms add up.
type histogram map[int]int64

func binOf(latency time.Duration) int {
	return int(math.Round(binsPerDoubling * math.Log2(float64(max(latency.Microseconds(), 1)))))
}

// percentile is the latency that this share of the calls stayed within, in microseconds.
func (h histogram) percentile(share float64) int64 {
	var total, seen int64
	for _, count := range h {
		total += count
	}
	for _, bin := range slices.Sorted(maps.Keys(h)) {
		if seen += h[bin]; float64(seen) >= share*float64(total) {
			return int64(math.Round(math.Exp2(float64(bin) / binsPerDoubling)))
		}
	}
	return 0
}
