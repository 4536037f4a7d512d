package source

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/alert"
)

var taskStuck = alert.Kind{Name: "task-stuck", Label: "Stuck task", Silencing: access.AgentsEdit}

type find = func(context.Context, alert.Scope) ([]alert.Condition, error)

// paced repeats a tenant's last findings for as long as it takes to keep a search to a twentieth
// of the time. Counting reads every idle task, and there may be a million.
func paced(search find) find {
	type findings struct {
		conditions []alert.Condition
		until      time.Time
	}
	last := map[string]findings{} // Sources are consulted one at a time.
	return func(ctx context.Context, in alert.Scope) ([]alert.Condition, error) {
		began := time.Now()
		if known := last[in.TenantID]; began.Before(known.until) {
			return known.conditions, nil
		}
		found, err := search(ctx, in)
		if err == nil {
			last[in.TenantID] = findings{found, began.Add(min(20*time.Since(began), time.Minute))}
		}
		return found, err
	}
}

// findStuckTasks gives one condition for each agent, however many tasks it has.
func (f finder) findStuckTasks(ctx context.Context, in alert.Scope) (found []alert.Condition, _ error) {
	if f.AlertStuckAfter == 0 {
		return nil, nil
	}
	now := time.Now()
	agents, err := f.db.CountStuckTasks(ctx, in.TenantID, db.At(now.Add(-f.AlertStuckAfter)))
	for _, stuck := range agents {
		c, ref, exists, err := f.aboutAgent(ctx, stuck.AgentID)
		if err != nil {
			return nil, err
		} else if !exists {
			continue
		}
		idle := shortly(f.AlertStuckAfter)
		c.Kind, c.Needs, c.Since = taskStuck, access.TracesView, stuck.IdleSince.Time
		c.Message = fmt.Sprintf("It has %s with no update for over %s. Check or cancel what is listed.",
			english.Plural(stuck.Count, "open task", ""), idle)
		states := "open"
		if ref.Hosted { // Its conversations that rest are open too.
			states = "submitted,working"
		}
		c.Page = "/tasks?" + url.Values{"agent": {ref.CatalogID}, "state": {states}, "idleFor": {idle}}.Encode()
		found = append(found, c)
	}
	return found, err
}

// shortly writes an hour as 1h, not 1h0m0s.
func shortly(length time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(length.String())
}
