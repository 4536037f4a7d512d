package agent

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// AwaitTask polls a task that is under way, at growing intervals, until it no longer is or a poll fails.
func AwaitTask(ctx context.Context, poll func() (underWay bool, err error)) error {
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 25 * time.Millisecond, Multiplier: 1.5, MaxInterval: 2 * time.Second,
	}
	for {
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if underWay, err := poll(); !underWay || err != nil {
			return err
		}
	}
}
