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
	"portico/gateway/each"
)

// Range is a stretch of time that the overview offers, in bars of one width.
type Range struct {
	Name, Label string
	Width       time.Duration
	Bars        int
}

var lastDay = Range{"24h", "Last 24 hours", time.Hour, 24}

// Ranges lists what the overview offers.
var Ranges = []Range{
	LastHour,
	lastDay,
	{"7d", "Last 7 days", 6 * time.Hour, 28},
	{"30d", "Last 30 days", day, 30},
}

// Start is where the oldest bar begins. The newest one holds now.
func (r Range) Start(now time.Time) time.Time {
	return now.UTC().Truncate(r.Width).Add(-time.Duration(r.Bars-1) * r.Width)
}

// OverviewFilter selects the calls to add up.
type OverviewFilter struct {
	Range    string `query:"range" doc:"1h, 24h (the default), 7d or 30d."`
	Since    string `query:"since" doc:"In place of range: an RFC 3339 time, a date, or a length of time before now."`
	Until    string `query:"until" doc:"In the same forms as since. Both are widened to whole bars."`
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

// Bar is the calls that began in one interval.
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

// Link is the calls that one agent got from one caller, or from one hosted agent that delegated to it.
type Link struct {
	FromID    string `json:"fromId"`
	From      string `json:"from"`
	Delegated bool   `json:"delegated,omitempty" doc:"The calls come from a hosted agent."`
	AgentID   string `json:"agentId"`
	Agent     string `json:"agent"`
	Calls     int64  `json:"calls"`
	Failures  int64  `json:"failures"`
}

// Overview is the calls of one window. Of one agent or caller it gives the Name,
// and of several the busiest.
type Overview struct {
	Window Window `json:"-"`
	Subject
	Bars    []Bar     `json:"bars"`
	Agents  []Subject `json:"agents,omitempty"`
	Callers []Subject `json:"callers,omitempty"`
	Links   []Link    `json:"links,omitempty"`
	// OwnOnly says that the reader may see no one else's calls here.
	OwnOnly bool `json:"-"`
}

// Overview adds up the calls that ListTraces would show the principal, but for unauthenticated ones.
func (s *Service) Overview(ctx context.Context, p *access.Principal, f OverviewFilter) (Overview, error) {
	f = OverviewFilter{
		typed(f.Range), typed(f.Since), typed(f.Until), typed(f.Folder), typed(f.AgentID), typed(f.CallerID),
	}
	window, err := windowOf(f, time.Now())
	if err != nil {
		return Overview{}, err
	}
	folderID, err := s.folderID(ctx, p, f.Folder)
	if err != nil {
		return Overview{}, err
	}
	v := viewOf(s.DB, p, window, folderID)
	rows, err := v.totals(ctx, f.AgentID, f.CallerID)
	if err != nil {
		return Overview{}, err
	}
	overview := Overview{Window: window, OwnOnly: v.everyones == nil, Bars: barsOf(rows, window.Range, v.since)}
	overview.Totals = totalsOf(rows)
	if f.AgentID == "" && f.CallerID == "" {
		err = v.addBusiest(ctx, &overview)
	} else if len(rows) > 0 { // A name is told only to someone who sees its calls.
		overview.ID = cmp.Or(f.AgentID, f.CallerID)
	}
	if err != nil {
		return Overview{}, err
	}
	err = s.nameSubjects(ctx, p.Tenant.ID, &overview)
	return overview, err
}

// nameSubjects gives agents and callers their present names.
func (s *Service) nameSubjects(ctx context.Context, tenantID string, o *Overview) error {
	ids, labels := []string{o.ID}, []*string{&o.Name}
	for _, subjects := range [][]Subject{o.Agents, o.Callers} {
		for i, subject := range subjects {
			ids, labels = append(ids, subject.ID), append(labels, &subjects[i].Name)
		}
	}
	for i, link := range o.Links {
		ids, labels = append(ids, link.FromID, link.AgentID), append(labels, &o.Links[i].From, &o.Links[i].Agent)
	}
	names, err := s.namesOf(ctx, tenantID, ids, ids)
	for i, id := range ids {
		*labels[i] = cmp.Or(names[id].Name, *labels[i], id)
	}
	return err
}

// RecentlyLost counts the traces that any replica failed to store in the last day.
func (s *Service) RecentlyLost(ctx context.Context) (int64, error) {
	unsaved := s.Lost() - s.rollups.lostSaved.Load()
	rows, err := s.DB.ListRollups(ctx, db.RollupQuery{Kind: lostTraces, Width: lastDay.Width, Since: db.At(lastDay.Start(time.Now()))})
	return unsaved + totalsOf(rows).Calls, err
}

func barsOf(rows []db.Rollup, r Range, start time.Time) []Bar {
	bars := make([]Bar, r.Bars)
	for i := range bars {
		at := start.Add(time.Duration(i) * r.Width)
		within := each.Where(rows, func(row db.Rollup) bool { return row.StartsAt.Equal(at) })
		bars[i] = Bar{StartsAt: at, Totals: totalsOf(within)}
	}
	return bars
}

func totalsOf(rows []db.Rollup) (sum Totals) {
	latencies := histogram{}
	for _, row := range rows {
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
