package source

import (
	"context"
	"fmt"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/alert"
)

const (
	// failureWindow reaches back to the start of an interval of the rollups, so it spans 2 to 4 minutes.
	failureWindow = 2 * time.Minute
	// minCalls keeps a few failures at a quiet agent from counting as a rate.
	minCalls = 20
	// sampled is how many of the latest failures are read, to tell whose doing they are.
	sampled = 100
)

var failureRate = alert.Kind{Name: "failure-rate", Label: "High failure rate", Silencing: access.AgentsEdit}

func (f finder) findFailureRates(ctx context.Context, in alert.Scope) (found []alert.Condition, _ error) {
	if f.AlertFailurePercent == 0 {
		return nil, nil
	}
	agents, err := f.Trace.RecentAgentCalls(ctx, in.TenantID, failureWindow)
	for _, agent := range agents {
		percent := int(100 * agent.Failures / max(agent.Calls, 1))
		if 2*percent < f.AlertFailurePercent { // A rate that hovers at the threshold stays one alert.
			continue
		}
		// The window remembers an outage for minutes. A run of good calls since its last failure ends it sooner.
		calls, failures, err := f.Trace.LatestAgentCalls(ctx, in.TenantID, agent.SubjectID, agent.FailedAt.Time, minCalls)
		if err != nil {
			return nil, err
		} else if calls == minCalls && failures == 0 {
			continue
		}
		leftOver, err := f.isLeftOver(ctx, in, agent.SubjectID)
		if err != nil {
			return nil, err
		}
		c, ref, exists, err := f.aboutAgent(ctx, agent.SubjectID)
		if err != nil {
			return nil, err
		} else if !exists {
			continue
		}
		c.Kind, c.Urgent, c.Needs = failureRate, true, access.TracesView
		c.Message = fmt.Sprintf("%d%% of its %d calls in the last few minutes failed.", percent, agent.Calls)
		c.Page = "/traces?outcome=failure&agentId=" + ref.AgentID
		c.Fading = percent < f.AlertFailurePercent || agent.Calls < minCalls || leftOver || wasDown(in, ref.AgentID)
		if !c.Fading {
			if c.Fading, err = f.isCallersDoing(ctx, in, agent); err != nil {
				return nil, err
			}
		}
		found = append(found, c)
	}
	return found, err
}

// isCallersDoing keeps someone who may not call an agent, or calls it too fast, from paging its owner.
func (f finder) isCallersDoing(ctx context.Context, in alert.Scope, agent db.SubjectCalls) (bool, error) {
	share, err := f.Trace.TurnedAwayShare(ctx, in.TenantID, agent.SubjectID, time.Now().Add(-2*failureWindow), sampled)
	turnedAway := int64(share * float64(agent.Failures))
	calls, failures := agent.Calls-turnedAway, agent.Failures-turnedAway
	return calls < minCalls || 100*failures < int64(f.AlertFailurePercent)*calls, err
}

// isLeftOver keeps one stray failure from raising again an alert whose failures are still in the window.
func (f finder) isLeftOver(ctx context.Context, in alert.Scope, agentID string) (bool, error) {
	resolved := in.ResolvedAt(failureRate, agentID)
	if time.Since(resolved) > 2*failureWindow {
		return false, nil
	}
	_, failures, err := f.Trace.LatestAgentCalls(ctx, in.TenantID, agentID, resolved, minCalls)
	return 100*failures < f.AlertFailurePercent*minCalls, err
}

// wasDown keeps the calls that an outage failed from raising a second alert.
func wasDown(in alert.Scope, agentID string) bool {
	return in.Lately(agentDown, "agent/"+agentID, 2*failureWindow) ||
		in.Lately(modelDown, "hosted-agent/"+agentID, 2*failureWindow)
}
