// Package source finds the conditions that alerts are about. A new kind of alert is
// a file with its [alert.Kind] and its search, and a line in [All].
package source

import (
	"context"
	"errors"
	"time"

	"portico/db"
	"portico/gateway"
	"portico/gateway/access"
	"portico/gateway/alert"
	"portico/gateway/catalog/catalogid"
	"portico/gateway/fault"
)

// Options are the package's flags of `portico serve`.
type Options struct {
	AlertFailurePercent int           `default:"25" help:"Alert when this share of an agent's recent calls fail. 0 is never."`
	AlertStuckAfter     time.Duration `default:"1h" help:"Alert when an open task has had no update for this long. 0 is never."`
}

// finder has what sources read.
type finder struct {
	*gateway.Services
	Options
	db *db.DB
}

// All gives every source, or what is wrong with the options.
func All(options Options, services *gateway.Services, store *db.DB) ([]alert.Source, error) {
	if options.AlertFailurePercent < 0 || options.AlertFailurePercent > 100 || options.AlertStuckAfter < 0 {
		return nil, errors.New("--alert-failure-percent must be from 0 to 100, and --alert-stuck-after cannot be negative")
	}
	f := finder{services, options, store}
	return []alert.Source{
		Troubles(services),
		{Kinds: []alert.Kind{failureRate}, Find: f.findFailureRates},
		{Kinds: []alert.Kind{taskStuck}, Find: paced(f.findStuckTasks)},
		{Kinds: []alert.Kind{tokenExpiring}, Find: f.findExpiringTokens},
		{Kinds: []alert.Kind{groupsLapsing}, Find: f.findLapsingGroups},
		f.expiringSecrets(),
		{Kinds: []alert.Kind{tracesLost}, Find: f.findLostTraces},
		{Kinds: []alert.Kind{accessRequest}, Find: f.findAccessRequests},
	}, nil
}

// aboutAgent begins a condition of an agent of either kind. It reports false for one that was deleted.
func (f finder) aboutAgent(ctx context.Context, agentID string) (alert.Condition, catalogid.Ref, bool, error) {
	ref, err := f.Catalog.IDs.ByAgentID(ctx, agentID)
	var folder *access.Folder
	if err == nil {
		folder, err = f.Access.FolderByID(ctx, ref.FolderID)
	}
	if fault.Is(err, fault.NotFound) {
		return alert.Condition{}, ref, false, nil
	}
	c := alert.Condition{Key: agentID, Subject: "Agent " + ref.Name, Folder: folder}
	if ref.Hosted {
		c.Subject = "Hosted agent " + ref.Name
	}
	return c, ref, err == nil, err
}
