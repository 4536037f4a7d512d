// Package health probes remote agents in the background. What it finds goes to each agent's monitor.
package health

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"portico/db"
	"portico/gateway/change"
	"portico/gateway/status"
)

const (
	checksAtOnce = 16
	checkBatch   = 200
	// maxUnchecked bounds the agents that wait for a check after being saved.
	maxUnchecked = 1024
)

// Options are the package's flags of `portico serve`.
type Options struct {
	HealthInterval string `default:"5m" placeholder:"DURATION" help:"How often each active agent is checked, or off."`
}

// Finding is what a probe showed of an agent, or of one of its targets.
type Finding struct {
	Monitor  *status.Monitor
	Evidence status.Evidence
}

// Report gives findings to their monitors, unless the end of ctx may be what failed them.
func Report(ctx context.Context, findings []Finding) {
	if ctx.Err() != nil {
		return
	}
	for _, found := range findings {
		found.Monitor.Report(found.Evidence)
	}
}

// Deps are what the checker builds on.
type Deps struct {
	DB    *db.DB
	Hub   *change.Hub
	Probe func(context.Context, db.Agent) ([]Finding, error)
	// Compare stores how the published card has drifted.
	Compare func(context.Context, db.Agent) error
}

// Checker decides which agent is examined when.
type Checker struct {
	Deps
	// interval is zero when checks are off.
	interval  time.Duration
	unchecked chan db.AgentPlace
	checkers  sync.WaitGroup
	// rechecking has the ids of the agents whose recheck is under way.
	rechecking sync.Map
}

// New returns the checker, or what is wrong with the options.
func New(options Options, deps Deps) (*Checker, error) {
	interval, err := readInterval(options.HealthInterval)
	return &Checker{Deps: deps, interval: interval, unchecked: make(chan db.AgentPlace, maxUnchecked)}, err
}

func readInterval(text string) (time.Duration, error) {
	if text == "off" {
		return 0, nil
	}
	interval, err := time.ParseDuration(text)
	if err != nil || interval != 0 && interval < 100*time.Millisecond {
		return 0, fmt.Errorf("--health-interval %q is neither off nor a duration of at least 100ms, such as 5m", text)
	}
	return interval, nil
}

// Run checks agents until ctx ends.
func (c *Checker) Run(ctx context.Context) error {
	if c.interval == 0 {
		return nil
	}
	for range checksAtOnce {
		c.checkers.Go(func() { c.checkSaved(ctx) })
	}
	if c.interval > recheckEvery {
		c.checkers.Go(func() { c.Hub.Every(ctx, "agent-recovery", recheckEvery, c.recheck) })
	}
	c.Hub.Every(ctx, "agent-health", c.interval, c.checkAll)
	c.checkers.Wait()
	return nil
}

// checkAll checks every active agent. One that cannot be checked does not hold up the rest.
func (c *Checker) checkAll(ctx context.Context) error {
	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	for after := ""; ; {
		rows, err := c.DB.ListActiveAgents(ctx, after, checkBatch)
		if err != nil || len(rows) == 0 {
			return errors.Join(err, checks.Wait())
		}
		for _, row := range rows {
			checks.Go(func() error { return c.check(ctx, row) })
			after = row.ID
		}
	}
}

// check reports its probe before it fetches the card, which may take as long again.
func (c *Checker) check(ctx context.Context, row db.Agent) error {
	findings, err := c.Probe(ctx, row)
	if err == nil {
		Report(ctx, findings)
		err = c.Compare(ctx, row)
	}
	if err != nil && ctx.Err() == nil { // That Portico is stopping says nothing about the agent.
		return fmt.Errorf("check agent %q: %w", row.Slug, err)
	}
	return nil
}

// Soon has an agent checked ahead of its turn. If too many are waiting, the next round gets to it.
func (c *Checker) Soon(agent db.AgentPlace) {
	if c.interval == 0 {
		return
	}
	select {
	case c.unchecked <- agent:
	default:
	}
}

// checkSaved checks agents as they are saved, until ctx ends.
func (c *Checker) checkSaved(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case agent := <-c.unchecked:
			if err := c.checkIfActive(ctx, agent); err != nil && ctx.Err() == nil {
				slog.Warn("An agent's health was not checked", "agent", agent.Slug, "error", err)
			}
		}
	}
}

// checkIfActive reads the agent again, as it may have changed while it waited.
func (c *Checker) checkIfActive(ctx context.Context, agent db.AgentPlace) error {
	row, err := c.DB.FindAgent(ctx, agent.FolderID, agent.Slug)
	if err != nil || !row.Active {
		return db.WhenAbsent(err, nil)
	}
	return c.check(ctx, row)
}
