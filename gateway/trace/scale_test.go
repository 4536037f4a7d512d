package trace

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"portico/db"
	"portico/gateway/change"
)

// BenchmarkMillionTraces times what the console's pages ask for, after a day of
// calls spread evenly over 10,000 agents and as many callers.
func BenchmarkMillionTraces(b *testing.B) {
	s, ctx := newService(b), b.Context()
	fillWithADay(b, s, 1_000_000)
	search := func(filter Filter, budget time.Duration) func() error {
		return func() error {
			_, err := s.SearchTraces(ctx, admin, filter, change.Page{}, budget)
			return err
		}
	}
	for _, page := range []struct {
		name string
		load func() error
	}{
		{"newest", search(Filter{}, time.Hour)},
		{"first answer of a search", search(Filter{Agent: "absent"}, 30*time.Millisecond)},
		{"whole search by task", search(Filter{TaskID: "absent"}, time.Hour)},
		{"whole search by agent name", search(Filter{Agent: "absent"}, time.Hour)},
		{"overview", func() error { _, err := s.Overview(ctx, admin, OverviewFilter{}); return err }},
	} {
		b.Run(page.name, func(b *testing.B) {
			for b.Loop() {
				check(b, page.load())
			}
		})
	}
}

func fillWithADay(b *testing.B, s *Service, calls int) {
	start, random := time.Now().Add(-day), rand.New(rand.NewPCG(1, 2))
	for i, r := range Ranges {
		s.rollups.intervals[i] = newInterval(r.Width, start)
	}
	for i := range calls {
		at, agent := start.Add(day/time.Duration(calls)*time.Duration(i)), strconv.Itoa(random.IntN(10_000))
		record := callTo(agent, at)
		record.CallerID, record.TaskID, record.ContextID = strconv.Itoa(random.IntN(10_000)), db.NewID(), db.NewID()
		record.Details = Details{
			Caller: "caller " + record.CallerID, FolderKey: db.NewID(), Agent: "agent-" + agent, AgentName: "Agent " + agent,
			Version: "0.3", Dialect: "jsonrpc-0.3", Status: 200, Contacted: true, TaskState: "completed", CredentialSource: "headers",
			Timings: Timings{Authorized: 10, Credentials: 20, Connected: 30, FirstEvent: 900, End: 1000 + random.Int64N(1_000_000)},
		}
		if s.Record(record); i%5000 == 4999 {
			check(b, s.writer.flush(b.Context()))
			check(b, s.rollups.save(b.Context(), at, 0))
		}
	}
}
