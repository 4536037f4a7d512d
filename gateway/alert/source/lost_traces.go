package source

import (
	"context"
	"time"

	"github.com/dustin/go-humanize/english"

	"portico/gateway/alert"
)

// A loss is an alert for lossHold. One that follows a resolved alert holds longer, so that a trickle does not flap.
const lossHold, repeatedLossHold = 20 * time.Second, 5 * time.Minute

var tracesLost = alert.Kind{Name: "traces-lost", Label: "Lost traces", Steady: true}

// findLostTraces holds in every tenant, as nothing tells whose the traces were.
func (f finder) findLostTraces(ctx context.Context, in alert.Scope) ([]alert.Condition, error) {
	last, err := f.Trace.LastLoss(ctx)
	hold := lossHold
	if resolved := in.ResolvedAt(tracesLost, ""); !resolved.IsZero() {
		hold = min(repeatedLossHold, time.Since(resolved))
	}
	if err != nil || time.Since(last) > hold {
		return nil, err
	}
	lost, err := f.Trace.RecentlyLost(ctx)
	return []alert.Condition{{
		Kind: tracesLost, Subject: "Traces", Page: "/traces",
		Message: english.Plural(int(lost), "trace", "") + " could not be stored in the last day. The log has the cause.",
	}}, err
}
