package trace

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/input"
)

const (
	// UsageDays is how long usage is kept.
	UsageDays        = 400
	defaultUsageDays = 30
	// DefaultGrouping is what usage is added up by, unless the filter says otherwise.
	DefaultGrouping = "agent,caller"
	maxUsageItems   = 10_000
)

// UsageFilter selects whole days of UTC, and says what to add up apart.
type UsageFilter struct {
	Since    string `query:"since" doc:"The first day, such as 2026-03-01. A time or a length of time stands for its day. Default: 30 days in all."`
	Until    string `query:"until" doc:"The last day, which is included. A time includes the days that began before it. Default: today."`
	By       string `query:"by" doc:"Any of day, agent, caller and folder, with commas. Default: agent,caller."`
	Folder   string `query:"folder" doc:"A folder's key."`
	AgentID  string `query:"agentId"`
	CallerID string `query:"callerId"`
}

// UsagePage asks for one stretch of usage. Its pages are large, as programs add them up.
type UsagePage struct {
	Cursor string `query:"cursor" doc:"The next value of the previous page."`
	Limit  int    `query:"limit" minimum:"0" maximum:"10000" doc:"Items a page; 10,000 by default."`
}

// UsageCounts are calls, failures and model tokens.
type UsageCounts = db.UsageCounts

// UsageItem has the fields that usage was grouped by, and the group's counts.
type UsageItem struct {
	Day        string `json:"day,omitempty"`
	Agent      string `json:"agent,omitempty" doc:"A slug or a release id. Calls that found no agent have none."`
	AgentName  string `json:"agentName,omitempty"`
	AgentID    string `json:"agentId,omitempty"`
	Caller     string `json:"caller,omitempty"`
	CallerID   string `json:"callerId,omitempty"`
	FolderKey  string `json:"folderKey,omitempty"`
	FolderName string `json:"folderName,omitempty"`
	UsageCounts
}

// Grouping says what is added up apart.
type Grouping struct{ Day, Agent, Caller, Folder bool }

// Usage is one page of usage: by day if it is grouped so, and then the most calls first.
type Usage struct {
	Since string      `json:"since" doc:"The first day."`
	Until string      `json:"until" doc:"The last day."`
	Total UsageCounts `json:"total" doc:"Of all pages."`
	Items []UsageItem `json:"items" nullable:"false"`
	Next  string      `json:"next"`
	By    Grouping    `json:"-"`
}

// Usage adds up the calls that ListTraces would show the principal, whether or not their traces are kept.
func (s *Service) Usage(ctx context.Context, p *access.Principal, f UsageFilter, page UsagePage) (Usage, error) {
	q, badFilter := s.usageQuery(ctx, p, f)
	offset, badCursor := input.ReadCursor[uint32](page.Cursor)
	if err := errors.Join(badFilter, badCursor); err != nil {
		return Usage{}, err
	}
	usage := Usage{Since: q.First.String(), Until: q.Last.String(), By: Grouping{q.ByDay, q.ByAgent, q.ByCaller, q.ByFolder}}
	size := min(cmp.Or(max(page.Limit, 0), maxUsageItems), maxUsageItems)
	err := s.DB.Snapshot(ctx, func(ctx context.Context) (err error) {
		if usage.Items, err = s.usageItems(ctx, p, q, int(offset), size+1); err != nil {
			return err
		}
		q.ByDay, q.ByAgent, q.ByCaller, q.ByFolder = false, false, false, false
		total, err := s.DB.ListUsage(ctx, q, 0, 1)
		if err == nil {
			usage.Total = total[0].UsageCounts
		}
		return err
	})
	if len(usage.Items) > size {
		usage.Items, usage.Next = usage.Items[:size], input.Cursor(int(offset)+size)
	}
	return usage, err
}

func (s *Service) usageQuery(ctx context.Context, p *access.Principal, f UsageFilter) (q db.UsageQuery, err error) {
	q = db.UsageQuery{Scope: scopeOf(p), AgentID: typed(f.AgentID), CallerID: typed(f.CallerID)}
	if q.FolderID, err = s.folderID(ctx, p, typed(f.Folder)); err != nil {
		return q, err
	}
	groups := map[string]*bool{"day": &q.ByDay, "agent": &q.ByAgent, "caller": &q.ByCaller, "folder": &q.ByFolder}
	for name := range strings.SplitSeq(strings.ToLower(cmp.Or(typed(f.By), DefaultGrouping)), ",") {
		group := groups[input.Trim(name)]
		if group == nil {
			return q, fault.Invalid("by", "Group by any of day, agent, caller and folder, with commas between them.")
		}
		*group = true
	}
	q.First, q.Last, err = daysBetween(typed(f.Since), typed(f.Until))
	return q, err
}

func daysBetween(since, until string) (first, last db.Day, err error) {
	last = db.DayOf(time.Now())
	if until != "" {
		end, err := input.Moment("until", until)
		if err != nil {
			return 0, 0, err
		}
		if _, notADate := time.Parse(time.DateOnly, until); notADate != nil {
			end = end.Add(-time.Nanosecond)
		}
		last = db.DayOf(end)
	}
	if since == "" {
		return last - defaultUsageDays + 1, last, nil
	}
	start, err := input.Moment("since", since)
	if first = db.DayOf(start); err == nil && first > last && until != "" {
		err = fault.Invalid("until", "The last day, %s, is before the first, %s. Choose a later one.", last, first)
	}
	return first, max(first, last), err
}

func (s *Service) usageItems(
	ctx context.Context, p *access.Principal, q db.UsageQuery, offset, limit int,
) ([]UsageItem, error) {
	rows, err := s.DB.ListUsage(ctx, q, offset, limit)
	if err != nil || len(rows) == 0 {
		return []UsageItem{}, err
	}
	names, err := s.namesOf(ctx, q.Scope.TenantID,
		each.Distinct(rows, func(u db.Usage) string { return u.AgentID }),
		each.Distinct(rows, func(u db.Usage) string { return u.CallerID }))
	if err != nil {
		return nil, err
	}
	folders, err := s.DB.FolderLabels(ctx, each.Distinct(rows, func(u db.Usage) string { return u.FolderID }))
	items := make([]UsageItem, len(rows))
	for i, row := range rows {
		agent, folder := names[row.AgentID], folders[row.FolderID]
		folder.Name = p.FolderName(&access.Folder{ID: row.FolderID, TenantID: p.Tenant.ID, Name: folder.Name})
		items[i] = UsageItem{
			Agent: agent.Alias, AgentName: agent.Name, AgentID: row.AgentID, FolderKey: folder.Key, FolderName: folder.Name,
			Caller: names[row.CallerID].Name, CallerID: row.CallerID, UsageCounts: row.UsageCounts,
		}
		if q.ByDay {
			items[i].Day = row.Day.String()
		}
	}
	return items, err
}
