package trace

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/each"
)

type usageColumn struct {
	name  string
	shown bool
	cell  func(UsageItem) string
}

func usageColumns(q db.UsageQuery) []usageColumn {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	return slices.DeleteFunc([]usageColumn{
		{"day", q.ByDay, func(u UsageItem) string { return u.Day }},
		{"agent", q.ByAgent, func(u UsageItem) string { return u.Agent }},
		{"agentName", q.ByAgent, func(u UsageItem) string { return u.AgentName }},
		{"agentId", q.ByAgent, func(u UsageItem) string { return u.AgentID }},
		{"caller", q.ByCaller, func(u UsageItem) string { return u.Caller }},
		{"callerId", q.ByCaller, func(u UsageItem) string { return u.CallerID }},
		{"folderKey", q.ByAgent || q.ByFolder, func(u UsageItem) string { return u.FolderKey }},
		{"folderName", q.ByAgent || q.ByFolder, func(u UsageItem) string { return u.FolderName }},
		{"calls", true, func(u UsageItem) string { return number(u.Calls) }},
		{"failures", true, func(u UsageItem) string { return number(u.Failures) }},
		{"inputTokens", true, func(u UsageItem) string { return number(u.InputTokens) }},
		{"outputTokens", true, func(u UsageItem) string { return number(u.OutputTokens) }},
	}, func(column usageColumn) bool { return !column.shown })
}

// ExportUsage gives every page of Usage as CSV.
func (s *Service) ExportUsage(ctx context.Context, p *access.Principal, f UsageFilter) (Export, error) {
	q, err := s.usageQuery(ctx, p, f)
	if err != nil {
		return Export{}, err
	}
	columns := usageColumns(q)
	head := each.Map(columns, func(column usageColumn) string { return column.name })
	items := func(write func(UsageItem) error) error { return s.eachUsageItem(ctx, p, q, write) }
	return csvExport("usage-"+q.First.String()+"-to-"+q.Last.String(), head, items, func(item UsageItem) []string {
		return each.Map(columns, func(column usageColumn) string { return column.cell(item) })
	}), nil
}

// eachUsageItem reads usage by day one day at a time, so that a long range takes no more memory than a short one.
func (s *Service) eachUsageItem(
	ctx context.Context, p *access.Principal, q db.UsageQuery, write func(UsageItem) error,
) error {
	parts := []db.UsageQuery{q}
	if today := db.DayOf(time.Now()); q.ByDay {
		parts = nil
		for part, day := q, max(q.First, today-UsageDays); day <= min(q.Last, today+1); day++ {
			part.First, part.Last = day, day
			parts = append(parts, part)
		}
	}
	for _, part := range parts {
		items, err := s.usageItems(ctx, p, part, 0, math.MaxInt32)
		if err != nil {
			return err
		}
		for _, item := range items {
			if err := write(item); err != nil {
				return err
			}
		}
	}
	return nil
}
